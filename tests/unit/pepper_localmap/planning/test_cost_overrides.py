import numpy as np
import pytest
from pepper_localmap.planning.config import PlannerConfig
from pepper_localmap.planning.cost_overrides import IMPASSABLE_GAP_CLEARANCE_M, PERSON_CLEARANCE_M, CostOverrides
from pepper_localmap.planning.costmap import MIN_CLEARANCE_M
from support.map_fixtures import create_static_map

POSITION = np.array((4.0, 3.0))


@pytest.fixture
def overrides():
    return CostOverrides(create_static_map(), PlannerConfig())


def create_zero_grid():
    window = create_static_map().clearance
    return window.with_cells(np.zeros(window.cells.shape))


def compute_gap_penalty(overrides):
    cost = create_zero_grid()
    overrides.apply_gap_penalties(cost)
    return cost.get_values(POSITION)


def compute_blocker_cost(overrides):
    grid = create_zero_grid()
    return overrides.compute_blocker_cost(grid)[grid.get_indices(POSITION)]


def test_penalize_gap_adds_cost_until_cleared(overrides):
    overrides.penalize_gap(POSITION)
    assert compute_gap_penalty(overrides) == PlannerConfig().gap_penalty
    overrides.clear_gap_penalties()
    assert compute_gap_penalty(overrides) == 0.0


def test_mark_gap_impassable_raises_clearance_until_person_departs(overrides):
    overrides.mark_gap_impassable(POSITION)
    assert overrides.get_required_clearance_m(POSITION) == IMPASSABLE_GAP_CLEARANCE_M
    overrides.handle_person_departure(POSITION)
    assert overrides.get_required_clearance_m(POSITION) == MIN_CLEARANCE_M


def test_set_person_position_raises_clearance_only_nearby(overrides):
    overrides.set_person_position(POSITION)
    clearance = create_zero_grid()
    overrides.apply_clearance_overrides(clearance)
    assert clearance.get_values(np.array([POSITION, POSITION + 1.0])).tolist() == [PERSON_CLEARANCE_M, 0.0]


def test_prefer_blocker_lowers_its_cost(overrides):
    default_cost = compute_blocker_cost(overrides)
    overrides.prefer_blocker(POSITION)
    assert compute_blocker_cost(overrides) < default_cost / 10


def test_exclude_blocker_overrides_preference(overrides):
    overrides.exclude_blocker(POSITION)
    overrides.prefer_blocker(POSITION)
    assert compute_blocker_cost(overrides) == np.inf
