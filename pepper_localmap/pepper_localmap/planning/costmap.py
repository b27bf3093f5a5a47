"""Obstacle distances and traversal costs on the planner's grid."""

from typing import NamedTuple

import numpy as np
from pepper_model.jit.record import Array
from scipy.spatial import KDTree

from pepper_localmap.grid import Grid, compute_distance_field

RESOLUTION_M = 0.05
MIN_CLEARANCE_M = 0.305  # From the center of the base.
PREFERRED_CLEARANCE_M = 0.85  # More clearance than this does not justify a detour.
# Cost per meter at the minimum clearance, of a gentle second-order term and a steep twelfth-order one.
GENTLE_COST_WEIGHT = 2.0
STEEP_COST_WEIGHT = 10.0

_QUADRANT_OFFSETS_M = RESOLUTION_M / 4 * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])[:, None]


class Costmap(NamedTuple):
    """Three layers over one window of the map.

    Attributes:
        cost: Cost per meter; infinite where a mapped wall is too near.
        sensed_distance_m: Distance to the nearest unmapped obstacle.
        required_clearance_m: The smallest `sensed_distance_m` at which a cell is traversable.
    """

    cost: Grid
    sensed_distance_m: Array
    required_clearance_m: Array

    def get_closed_cells(self, tolerance_m: float = 0.0) -> Array:
        """Return a mask of the cells that lack their required clearance by more than `tolerance_m`."""
        return self.sensed_distance_m < self.required_clearance_m - tolerance_m

    def compute_traversable_cost(self, tolerance_m: float = 0.0) -> Grid:
        """Return the cost, made infinite in the cells that `get_closed_cells` selects."""
        return self.cost.with_cells(np.where(self.get_closed_cells(tolerance_m), np.inf, self.cost.cells))


def compute_clearance_cost(clearance_m: Array, min_clearance_m: float) -> Array:
    """Return the cost per meter: 1 in open space, rising steeply as `clearance_m` approaches `min_clearance_m`."""
    proximity = np.clip((PREFERRED_CLEARANCE_M - clearance_m) / (PREFERRED_CLEARANCE_M - min_clearance_m), 0.0, 1.0)
    squared = proximity * proximity
    return 1.0 + GENTLE_COST_WEIGHT * squared + STEEP_COST_WEIGHT * np.square(np.square(squared) * squared)


def compute_point_distances(points: Array, window: Grid) -> Array:
    """Return the distance from each cell of `window` to the nearest of `points` (n, 2), in m.

    Less than one cell decides whether a narrow gap is passable. A cell near `MIN_CLEARANCE_M` therefore takes the
    exact distance of its best quadrant.
    """
    occupied = np.zeros(window.cells.shape, bool)
    occupied[window.get_indices(points[window.contains(points)])] = True
    distances_m = compute_distance_field(occupied, RESOLUTION_M)
    rows, columns = np.nonzero(np.abs(distances_m - MIN_CLEARANCE_M) < RESOLUTION_M)
    if len(rows):
        quadrant_distances_m, _ = KDTree(points).query(window.get_centers(rows, columns) + _QUADRANT_OFFSETS_M)
        distances_m[rows, columns] = quadrant_distances_m.max(axis=0)
    return distances_m
