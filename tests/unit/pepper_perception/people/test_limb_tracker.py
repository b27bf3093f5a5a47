import math
from dataclasses import replace

import numpy as np
import pytest
from pepper_model.robot.base import PERIOD_S
from pepper_perception.people.limb_fitting import fit_limb_axis
from pepper_perception.people.limb_tracker import (
    CONFIRMATION_DETECTION_COUNT,
    MAX_EXTRAPOLATION_S,
    TRACK_TIMEOUT_S,
    LimbTrack,
    update_limb_tracks,
)
from pepper_sim.physics.primitives import BodyPart, compute_distance_to_solid
from support.point_clouds import PERSON_POSITION, capture_cloud, create_people_simulator, get_hand_position
from support.scenes import create_gaze_positions

BLIND_ZONE_GAZE = create_gaze_positions(pitch=0.6)


def create_blind_zone_simulator():
    return create_people_simulator([{"pose": (*PERSON_POSITION, 1.57), "height": 2.0}], robot_x_m=2.45)


@pytest.mark.parametrize("camera_name", ["stock", "d435_rgbd"])
@pytest.mark.parametrize("yaw", [0.0, 0.8, 1.57])
@pytest.mark.parametrize("height_m", [1.5, 2.0])
def test_estimate_radius_flat_hand_at_any_yaw_gives_true_clearance(height_m, yaw, camera_name):
    people = [{"pose": (*PERSON_POSITION, yaw), "height": height_m}]
    simulator = create_people_simulator(people, camera_name=camera_name, robot_x_m=2.25)
    tracks = []
    for _ in range(2):
        cloud = capture_cloud(simulator, create_gaze_positions(pitch=0.5), get_hand_position(simulator))
        update_limb_tracks(tracks, cloud, PERSON_POSITION)
    to_robot = simulator.pose.xy - tracks[0].center_odom[:2]
    fingertip = tracks[0].center_odom[:2] + 0.06 * to_robot / np.linalg.norm(to_robot)
    hands = simulator.solids[simulator.solids["body_part"] == BodyPart.HAND]
    true_clearance_m = min(compute_distance_to_solid(hand, *fingertip) for hand in hands)
    clearance_m = 0.06 - tracks[0].estimate_radius_toward(fingertip)
    assert true_clearance_m - 0.012 < clearance_m < true_clearance_m + 0.005  # The estimate includes the wrist.


@pytest.mark.parametrize("radius_m", [0.035, 0.22])
def test_update_limb_tracks_detection_on_pole_creates_no_track(radius_m):
    pole = {"type": "cylinder", "position": (3 + radius_m, 3), "radius": radius_m, "height": 1.7}
    simulator = create_people_simulator(obstacles=[pole])
    cloud = capture_cloud(simulator, create_gaze_positions(pitch=0.45), np.array((3.0, 3.0, 0.75)))
    tracks = []
    assert update_limb_tracks(tracks, cloud, None)
    assert not tracks


def test_update_limb_tracks_repeated_detections_confirm_one_track():
    simulator = create_people_simulator([{"pose": (*PERSON_POSITION, 1.57)}])
    tracks = []
    for detection_count in range(1, CONFIRMATION_DETECTION_COUNT + 1):
        cloud = capture_cloud(simulator, create_gaze_positions(pitch=0.4), get_hand_position(simulator))
        update_limb_tracks(tracks, cloud, PERSON_POSITION)
        (track,) = tracks
        assert track.is_confirmed == (detection_count == CONFIRMATION_DETECTION_COUNT)


@pytest.mark.parametrize(("time_s", "expected_count"), [(TRACK_TIMEOUT_S - 0.1, 1), (TRACK_TIMEOUT_S, 0)])
def test_update_limb_tracks_unobserved_track_expires_at_timeout(time_s, expected_count):
    cloud = capture_cloud(create_people_simulator(), create_gaze_positions())
    tracks = [LimbTrack("hand", np.array((3.0, 3.0, 0.8)), 0.0)]
    update_limb_tracks(tracks, replace(cloud, time_s=time_s), None)
    assert len(tracks) == expected_count


@pytest.mark.parametrize(
    ("time_s", "measured_at_s", "expected_mps"),
    [(0.1, 0.0, 0.1), (0.5, 0.0, 0.0), (0.1, -1.0, 0.0)],
    ids=["consecutive", "after a gap", "after extrapolation"],
)
def test_update_position_measures_velocity_only_between_consecutive_depth_updates(time_s, measured_at_s, expected_mps):
    track = LimbTrack("hand", np.array((0.0, 0.0, 0.8)), 0.0, measured_at_s=measured_at_s)
    track.update_position(np.array((0.02, 0.0, 0.9)), time_s)
    assert track.velocity_mps == pytest.approx((expected_mps, 0.0, 0.0))
    assert track.center_odom == pytest.approx((0.02, 0.0, 0.8))


def test_update_from_cloud_stationary_hand_in_blind_zone_is_extrapolated_until_timeout():
    simulator = create_blind_zone_simulator()
    hand_position = get_hand_position(simulator)
    cloud = capture_cloud(simulator, BLIND_ZONE_GAZE, hand_position)
    assert fit_limb_axis(hand_position, cloud) is None
    track = LimbTrack("hand", np.add(hand_position, (0.0, 0.04, 0.0)), cloud.time_s, measured_at_s=cloud.time_s)
    for _ in range(10):
        assert track.update_from_cloud(capture_cloud(simulator, BLIND_ZONE_GAZE, hand_position, step_count=1), None)
    assert track.is_extrapolated
    assert math.dist(track.center_odom, hand_position) < 0.01
    step_count = round(MAX_EXTRAPOLATION_S / PERIOD_S)
    late_cloud = capture_cloud(simulator, BLIND_ZONE_GAZE, hand_position, step_count=step_count)
    assert not track.update_from_cloud(late_cloud, None)


@pytest.mark.parametrize(
    ("speed_mps", "offset_m"), [(0.07, 0.0), (0.0, 0.08)], ids=["moving", "detection outside the gate"]
)
def test_update_from_cloud_moving_or_unmatched_hand_in_blind_zone_is_not_observed(speed_mps, offset_m):
    simulator = create_blind_zone_simulator()
    hand_position = get_hand_position(simulator)
    cloud = capture_cloud(simulator, BLIND_ZONE_GAZE, hand_position)
    time_s = cloud.time_s - PERIOD_S
    center = np.add(hand_position, (0.0, offset_m, 0.0))
    track = LimbTrack("hand", center, time_s, np.array((0.0, speed_mps, 0.0)), measured_at_s=time_s)
    assert not track.update_from_cloud(cloud, None)
