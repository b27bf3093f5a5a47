import math

import numpy as np
import pytest
from pepper_model.geometry.se2 import IDENTITY_POSE
from pepper_unfreeze_bt.state.exploration_state import ExplorationState

NO_OBSTACLES = np.empty((0, 2))


@pytest.mark.parametrize(("second_x", "expected"), [(0.1, True), (1.0, False)])
def test_is_exploration_due_counts_from_the_last_new_cell(second_x, expected):
    exploration = ExplorationState()
    exploration.mark_visited(np.array([(0.0, 0.0)]), 0.0)
    exploration.mark_visited(np.array([(second_x, 0.0)]), 5.0)
    assert exploration.is_exploration_due(12.5) == expected


def test_find_path_on_open_floor_leads_straight_ahead():
    assert ExplorationState().find_path_to_unvisited_cells(IDENTITY_POSE, NO_OBSTACLES)[-1] == pytest.approx((3.0, 0.0))


def test_find_path_leads_away_from_visited_cells():
    exploration = ExplorationState()
    exploration.mark_visited(np.mgrid[0:4:0.4, -4:4:0.4].reshape(2, -1).T, 0.0)
    assert exploration.find_path_to_unvisited_cells(IDENTITY_POSE, NO_OBSTACLES)[-1, 0] < 0.0


def test_find_path_in_an_enclosure_returns_none():
    angles_rad = np.linspace(0.0, math.tau, 60)
    enclosure_base = 1.2 * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
    assert ExplorationState().find_path_to_unvisited_cells(IDENTITY_POSE, enclosure_base) is None
