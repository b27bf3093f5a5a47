import numpy as np
import pytest
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_sim.physics.clearance import compute_clearance, compute_clearance_grid, plan_ground_truth_path
from pepper_sim.physics.primitives import NO_OWNER, create_solids
from support.scenes import create_blocked_doorway_scene, create_doorway_scene


@pytest.mark.parametrize(
    ("fields", "ignored_owner", "expected_m"),
    [
        ({}, NO_OWNER, 0.5),
        ({"bottom": 1.5}, NO_OWNER, 2.0),
        ({"owner_index": 3}, 3, 2.0),
        ({"owner_index": 3}, 2, 0.5),
    ],
)
def test_compute_clearance_skips_overhead_solids_and_the_ignored_owner(fields, ignored_owner, expected_m):
    solids = create_solids(1, x=1.0, radius=0.5, top=2.0, **fields)
    assert compute_clearance(solids, 0.0, 0.0, 2.0, ignored_owner) == expected_m


def test_compute_clearance_grid_matches_the_point_query():
    solids = create_solids(1, x=1.0, y=0.5, half_x=0.3, half_y=0.1, cos=0.6, sin=0.8, top=1.0)
    grid = compute_clearance_grid(solids, np.zeros(2), np.array((2.0, 1.0)), 0.125, 0.5)
    centers = grid.get_centers(*np.indices(grid.cells.shape)).reshape(-1, 2)
    assert grid.cells.shape == (8, 16)
    assert grid.cells.ravel() == pytest.approx([compute_clearance(solids, x, y, 0.5, NO_OWNER) for x, y in centers])


def test_plan_ground_truth_path_open_door_keeps_the_base_clear():
    scene = create_doorway_scene()
    path = plan_ground_truth_path(scene.solids, scene.map.bounds, np.array((2.0, 1.0)), scene.goal)
    assert path[-1] == pytest.approx(scene.goal)
    assert min(compute_clearance(scene.solids, x, y, 1.0, NO_OWNER) for x, y in path) > BASE_RADIUS_M


def test_plan_ground_truth_path_blocked_door_returns_none():
    scene = create_blocked_doorway_scene("nothing")
    assert plan_ground_truth_path(scene.solids, scene.map.bounds, np.array((2.0, 3.0)), scene.goal) is None
