import math

import numpy as np
import pytest
from pepper_localmap.planning.blocked_passages import BlockedPassageMemory
from pepper_localmap.static_map import MapAlignment
from pepper_model.geometry.se2 import Pose
from support.map_fixtures import create_local_map, create_static_map

PATH = np.linspace((1.0, 3.0), (7.0, 3.0), 61)
BLOCKER_POINTS = np.linspace((3.7, 2.8), (3.7, 3.2), 9)


def get_stored_points(pose, sensed_points=(), is_floor_observed=True, recorded_points=BLOCKER_POINTS):
    """Record a passage, and return the stored points at `pose` and, afterward, from far away."""
    static_map = create_static_map()
    memory = BlockedPassageMemory(static_map)
    memory.record_passage(PATH, create_local_map(recorded_points))
    local_map = create_local_map(sensed_points)
    if is_floor_observed:
        local_map.observed_grid.mark_all_observed(pose)
    results = []
    for query_pose in (pose, Pose(0.5, 0.5, 0.0)):
        static_map.set_alignment(MapAlignment(query_pose, query_pose))
        memory.remove_open_passages(local_map)
        results.append(memory.get_points(local_map))
    return results


@pytest.mark.parametrize(
    ("pose", "is_floor_observed"),
    [(Pose(0.5, 3.0, 0.0), True), (Pose(1.7, 3.0, math.pi), True), (Pose(2.7, 3.0, 0.0), False)],
    ids=["far", "facing away", "behind a wall"],
)
def test_passage_out_of_view_stays_closed(pose, is_floor_observed):
    points, _ = get_stored_points(pose, is_floor_observed=is_floor_observed)
    assert points == pytest.approx(BLOCKER_POINTS)


def test_passage_in_view_and_blocked_is_left_to_the_local_map_but_kept():
    near_points, far_points = get_stored_points(Pose(1.7, 3.0, 0.0), BLOCKER_POINTS)
    assert len(near_points) == 0
    assert len(far_points) == len(BLOCKER_POINTS)


def test_passage_in_view_and_open_is_removed():
    _, far_points = get_stored_points(Pose(1.7, 3.0, 0.0))
    assert len(far_points) == 0


def test_record_passage_obstacle_beside_the_path_is_ignored():
    points, _ = get_stored_points(Pose(0.5, 3.0, 0.0), recorded_points=BLOCKER_POINTS + np.array((0.0, 0.6)))
    assert len(points) == 0
