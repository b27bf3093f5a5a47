"""The two stages that produce a path from a costmap: repair of the previous path, and a full search."""

from typing import NamedTuple

import numpy as np
from pepper_model.jit.record import Array

from pepper_localmap.planning.config import PlannerConfig
from pepper_localmap.planning.cost_overrides import CostOverrides
from pepper_localmap.planning.costmap import Costmap
from pepper_localmap.planning.grid_search import find_min_cost_path
from pepper_localmap.planning.path_tracker import PATH_SPACING_M


class SearchResult(NamedTuple):
    """A path (n, 2) and, if it is closed, the obstacle point (2,) that first blocks it. Both are in the map frame."""

    path: Array
    blocker: Array | None = None


def repair_path(costmap: Costmap, section: Array, tail: Array, config: PlannerConfig) -> Array | None:
    """Replan the first section of a path and keep the rest, which is all that most plans need.

    Args:
        costmap: Covers `section`.
        section: The robot's position, followed by the waypoints to replace. Shape (n, 2).
        tail: The waypoints after `section`. Shape (m, 2).
        config: Gives the clearance hysteresis and the longest acceptable extension.

    Returns:
        The whole repaired path, or None if the section is closed or has become too long.
    """
    cost = costmap.compute_traversable_cost(config.clearance_hysteresis_m)
    new_section = find_min_cost_path(cost, section[0], section[-1])
    if new_section is None or (len(new_section) - len(section)) * PATH_SPACING_M > config.max_repair_extension_m:
        return None
    return np.vstack([new_section, tail])


def search_path(
    costmap: Costmap, start: Array, goal: Array, obstacle_points: Array, overrides: CostOverrides
) -> SearchResult | None:
    """Search for an open path or, failing that, for the cheapest path through unmapped obstacles.

    Args:
        costmap: Covers the area to search.
        start: The robot's position. Shape (2,).
        goal: The position to reach. Shape (2,).
        obstacle_points: The points from which `costmap` was built. Shape (n, 2).
        overrides: Gives the cost of crossing each blocker.

    Returns:
        None if walls and excluded blockers leave no path.
    """
    path = find_min_cost_path(costmap.compute_traversable_cost(), start, goal)
    if path is not None:
        return SearchResult(path)
    is_closed = costmap.get_closed_cells()
    blocker_cost = overrides.compute_blocker_cost(costmap.cost.with_cells(costmap.sensed_distance_m))
    cost = costmap.cost.cells.copy()
    cost[is_closed] += blocker_cost[is_closed]
    path = find_min_cost_path(costmap.cost.with_cells(cost), start, goal)
    if path is None:
        return None
    return SearchResult(path, _find_first_blocker(costmap, path, obstacle_points))


def _find_first_blocker(costmap: Costmap, path: Array, obstacle_points: Array) -> Array:
    """Return the obstacle point nearest to where the path first reaches half of its largest clearance deficit."""
    deficits_m = (costmap.required_clearance_m - costmap.sensed_distance_m)[costmap.cost.get_indices(path)]
    threshold_m = min(deficits_m.max(), deficits_m.max() / 2)  # Smoothing can leave the largest deficit negative.
    entry_point = path[np.argmax(deficits_m >= threshold_m)]
    return obstacle_points[np.argmin(np.hypot(*(obstacle_points - entry_point).T))]
