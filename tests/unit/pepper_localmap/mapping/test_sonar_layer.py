import numpy as np
import pytest
from pepper_localmap.mapping.scratch import MappingScratch
from pepper_localmap.mapping.sonar_layer import ARC_POINT_COUNT, SonarState, update_virtual_obstacles
from pepper_localmap.tracking.pedestrian_tracker import TrackerConfig
from pepper_model.geometry.se2 import IDENTITY_POSE
from support.map_fixtures import create_local_map


def integrate_echoes(local_map, range_pairs_m):
    scratch = MappingScratch.create()
    state = SonarState.create()
    config = TrackerConfig().to_record()
    for step, ranges_m in enumerate(range_pairs_m):
        update_virtual_obstacles(
            local_map, scratch, state, np.empty((0, 2)), ranges_m, IDENTITY_POSE, step / 10, config
        )


@pytest.mark.parametrize(
    ("front_ranges_m", "stored_points", "expected_count"),
    [
        ([0.8] * 3, [], ARC_POINT_COUNT),
        ([0.8] * 2, [], 0),
        ([1.5] * 3, [], 0),
        ([0.8] * 3, [(0.9, 0.0)], 0),
        ([0.8, 0.8, 0.8, 2.5], [], 0),
    ],
    ids=["persistent", "brief", "distant", "explained", "ended"],
)
def test_update_virtual_obstacles_only_persistent_unexplained_echo_adds_arc(
    front_ranges_m, stored_points, expected_count
):
    local_map = create_local_map(stored_points)
    integrate_echoes(local_map, [(range_m, 2.5) for range_m in front_ranges_m])
    assert local_map.virtual_obstacles.count == expected_count


@pytest.mark.parametrize(("step_m", "expected_count"), [(0.1, 1), (0.0, 0)])
def test_update_virtual_obstacles_only_approaching_rear_echo_starts_track(step_m, expected_count):
    local_map = create_local_map()
    integrate_echoes(local_map, [(2.5, 2.0 - step_m * step) for step in range(5)])
    assert local_map.tracker.track_count == expected_count
