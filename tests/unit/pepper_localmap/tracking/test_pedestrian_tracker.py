import numpy as np
import pytest
from pepper_localmap.tracking.clustering import ClusterBuffer
from pepper_localmap.tracking.pedestrian_tracker import (
    PedestrianTracker,
    TrackerConfig,
    has_recent_pedestrians,
    is_starting_up,
    is_walking,
    update_tracks,
)
from support.config_bounds import assert_field_is_bounded

CONFIG = TrackerConfig().to_record()


def track_person(speed_mps, step_count, hit_count=5, is_dynamic=True):
    tracker = PedestrianTracker.create()
    buffer = ClusterBuffer.create()
    buffer.cluster_count = 1
    for step in range(step_count):
        buffer.clusters[0] = (speed_mps * step / 10, 2.0, 0.05, hit_count, is_dynamic, False)
        update_tracks(tracker, buffer, step / 10, CONFIG)
    return tracker


def test_update_tracks_constant_velocity_is_estimated():
    (track,) = track_person(1.0, 15).get_tracks()
    assert (track.vx, track.vy) == pytest.approx((1.0, 0.0), abs=0.05)
    assert is_walking(track)


def test_update_tracks_standing_person_is_not_walking():
    (track,) = track_person(0.0, 15).get_tracks()
    assert not is_walking(track)


def test_update_tracks_static_cluster_starts_no_track():
    assert track_person(0.0, 5, is_dynamic=False).track_count == 0


@pytest.mark.parametrize(
    ("step_count", "hit_count", "timeout_s"),
    [(15, 5, 3.0), (1, 5, 2.2), (1, 1, 0.8)],
    ids=["walking", "tentative", "noise"],
)
def test_update_tracks_unobserved_track_expires_after_its_timeout(step_count, hit_count, timeout_s):
    tracker = track_person(1.0, step_count, hit_count)
    expiry_time_s = tracker.time_s + timeout_s
    update_tracks(tracker, ClusterBuffer.create(), expiry_time_s - 0.05, CONFIG)
    assert tracker.track_count == 1
    update_tracks(tracker, ClusterBuffer.create(), expiry_time_s + 0.05, CONFIG)
    assert tracker.track_count == 0


def test_update_tracks_configured_timeout_keeps_track_longer():
    tracker = track_person(1.0, 15)
    update_tracks(tracker, ClusterBuffer.create(), 6.0, TrackerConfig(track_timeout_s=5.0).to_record())
    assert tracker.track_count == 1


@pytest.mark.parametrize(
    ("speed_mps", "time_s", "expected"), [(1.0, 40.0, True), (1.0, 50.0, False), (0.4, 2.0, False)]
)
def test_has_recent_pedestrians_requires_recent_fast_track(speed_mps, time_s, expected):
    assert has_recent_pedestrians(track_person(speed_mps, 15), time_s, CONFIG) == expected


@pytest.mark.parametrize(
    ("has_track", "time_s", "expected"),
    [(False, 2.0, True), (False, 3.0, False), (True, 7.0, True), (True, 9.0, False)],
)
def test_is_starting_up_lasts_longer_with_a_track(has_track, time_s, expected):
    assert is_starting_up(track_person(0.0, 1, is_dynamic=has_track), time_s, CONFIG) == expected


@pytest.mark.parametrize(("x", "since_time_s", "expected"), [(1.4, 1.0, True), (4.0, 1.0, False), (1.4, 2.0, False)])
def test_has_walking_track_near_requires_position_and_time(x, since_time_s, expected):
    assert track_person(1.0, 15).has_walking_track_near(np.array((x, 2.0)), 1.0, since_time_s) == expected


@pytest.mark.parametrize("name", TrackerConfig.model_fields)
def test_tracker_config_value_out_of_bounds_is_rejected(name):
    assert_field_is_bounded(TrackerConfig, name)
