import numpy as np
import pytest
from pepper_localmap.mapping.observed_grid import OBSERVED_GRID_SIZE, ObservedGrid, move_window
from pepper_model.geometry.se2 import IDENTITY_POSE, Pose


def create_started_grid():
    grid = ObservedGrid.create()
    move_window(grid, IDENTITY_POSE)
    return grid


def test_move_window_at_startup_observes_only_footprint():
    assert create_started_grid().is_observed(np.array([(0.2, 0.0), (0.4, 0.0)])).tolist() == [True, False]


def test_move_window_translation_and_rotation_advance_odometer():
    grid = create_started_grid()
    move_window(grid, Pose(0.3, 0.4, 1.0))
    assert grid.odometer_m == pytest.approx(1.0)


def test_move_window_cell_expires_after_lifetime():
    grid = create_started_grid()
    for yaw in (0.0, 3.0, 0.0):
        move_window(grid, Pose(1.0, 0.0, yaw))
    assert grid.is_observed(np.zeros((1, 2)))[0]
    move_window(grid, Pose(1.0, 0.0, 3.0))
    assert not grid.is_observed(np.zeros((1, 2)))[0]


def test_move_window_wrapped_cells_are_unobserved():
    grid = ObservedGrid.create()
    grid.mark_all_observed(IDENTITY_POSE)
    move_window(grid, Pose(1.05, 0.0, 0.0))
    first_column, _, cells = grid.get_window()
    assert first_column == 10 - OBSERVED_GRID_SIZE // 2
    assert cells[:, :-10].all()
    assert not cells[:, -10:].any()


def test_reset_start_next_pose_becomes_start_position():
    grid = create_started_grid()
    grid.reset_start()
    move_window(grid, Pose(1.0, 2.0, 0.0))
    assert grid.get_start_position() == (1.0, 2.0)
