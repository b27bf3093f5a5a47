import numpy as np
import pytest
from pepper_localmap.planning.config import PlannerConfig
from pepper_localmap.planning.cost_overrides import CostOverrides
from pepper_localmap.planning.costmap import MIN_CLEARANCE_M, Costmap, compute_point_distances
from pepper_localmap.planning.path_search import repair_path, search_path
from support.map_fixtures import create_static_map

SECTION = np.linspace((1.0, 3.0), (5.0, 3.0), 41)
TAIL = np.linspace((5.1, 3.0), (7.0, 3.0), 20)
FULL_BARRIER = np.linspace((3.0, -0.2), (3.0, 6.2), 100)


def create_costmap(points):
    window = create_static_map().clearance
    shape = window.cells.shape
    return Costmap(
        window.with_cells(np.ones(shape)), compute_point_distances(points, window), np.full(shape, MIN_CLEARANCE_M)
    )


def search_among(points):
    overrides = CostOverrides(create_static_map(), PlannerConfig())
    return search_path(create_costmap(points), SECTION[0], TAIL[-1], points, overrides)


def test_repair_path_small_obstacle_is_avoided_and_tail_is_kept():
    path = repair_path(create_costmap(np.array([(3.0, 3.0)])), SECTION, TAIL, PlannerConfig())
    assert np.hypot(*(path - (3.0, 3.0)).T).min() > 0.25
    assert np.array_equal(path[-len(TAIL) :], TAIL)


def test_repair_path_long_detour_fails_unless_configured():
    costmap = create_costmap(np.linspace((3.0, 1.0), (3.0, 5.0), 80))
    assert repair_path(costmap, SECTION, TAIL, PlannerConfig()) is None
    assert repair_path(costmap, SECTION, TAIL, PlannerConfig(max_repair_extension_m=5.0)) is not None


def test_repair_path_closed_section_fails():
    assert repair_path(create_costmap(FULL_BARRIER), SECTION, TAIL, PlannerConfig()) is None


def test_search_path_open_path_has_no_blocker():
    assert search_among(np.array([(3.0, 3.0)])).blocker is None


def test_search_path_closed_path_reports_blocker():
    assert search_among(FULL_BARRIER).blocker[0] == pytest.approx(3.0)
