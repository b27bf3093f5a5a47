"""Exact clearances to solids, and the paths that a planner with complete knowledge of a scene would find."""

import numpy as np
from pepper_localmap.grid import Grid
from pepper_localmap.planning.costmap import PREFERRED_CLEARANCE_M, RESOLUTION_M, compute_clearance_cost
from pepper_localmap.planning.grid_search import find_min_cost_path
from pepper_model.geometry.se2 import Pose
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M, ROBOT_HEIGHT_M

from pepper_sim.physics.primitives import NO_OWNER, Solids, compute_distance_to_solid


@kernel
def compute_clearance(solids: Solids, x: float, y: float, max_clearance_m: float, ignored_owner: int) -> float:
    """Return the distance in m from (x, y) to the nearest solid that is low enough for the robot to hit.

    Args:
        solids: The solids to test.
        x: The point in the map frame.
        y: Its y coordinate.
        max_clearance_m: The result if no solid is nearer.
        ignored_owner: The index of a person whose solids are skipped, or NO_OWNER to skip none.
    """
    clearance_m = max_clearance_m
    for index in range(len(solids)):
        solid = solids[index]
        is_in_range = (solid.x - x) ** 2 + (solid.y - y) ** 2 < (clearance_m + solid.bounding_radius) ** 2
        is_ignored = solid.owner_index != NO_OWNER and solid.owner_index == ignored_owner
        if is_in_range and solid.bottom < ROBOT_HEIGHT_M and not is_ignored:
            clearance_m = max(min(clearance_m, compute_distance_to_solid(solid, x, y)), 0.0)
    return clearance_m


def compute_clearance_grid(
    solids: Solids,
    lower_corner: Array,
    upper_corner: Array,
    resolution_m: float,
    max_clearance_m: float = PREFERRED_CLEARANCE_M,
) -> Grid:
    """Return the clearance in m at each cell center of a rectangle in the map frame, up to `max_clearance_m`."""
    column_count, row_count = np.ceil((upper_corner - lower_corner) / resolution_m).astype(int)
    cells = np.full((row_count, column_count), max_clearance_m)
    _fill_clearances(solids, cells, lower_corner[0], lower_corner[1], resolution_m, max_clearance_m)
    return Grid(cells, resolution_m, Pose(lower_corner[0], lower_corner[1], 0.0))


def plan_ground_truth_path(solids: Solids, extent: tuple[Array, Array], start: Array, goal: Array) -> Array | None:
    """Return the robot's best path among `solids`, shape (n, 2), or None. `extent` is the search area's corners."""
    return plan_path_on_clearance_grid(compute_clearance_grid(solids, *extent, RESOLUTION_M), start, goal)


def plan_path_on_clearance_grid(clearance_grid: Grid, start: Array, goal: Array) -> Array | None:
    """Return the minimum-cost path on which the base fits, shape (n, 2), or None if there is none."""
    clearances_m = clearance_grid.cells
    costs = np.where(clearances_m > BASE_RADIUS_M, compute_clearance_cost(clearances_m, BASE_RADIUS_M), np.inf)
    return find_min_cost_path(clearance_grid.with_cells(costs), start, goal)


@kernel
def _fill_clearances(
    solids: Solids, cells: Array, origin_x: float, origin_y: float, resolution_m: float, max_clearance_m: float
) -> None:
    """Reduce each cell to its distance from the nearest solid, visiting only each solid's padded bounding box."""
    for index in range(len(solids)):
        solid = solids[index]
        if solid.bottom >= ROBOT_HEIGHT_M:
            continue
        extent_x_m = abs(solid.cos) * solid.half_x + abs(solid.sin) * solid.half_y + solid.radius + max_clearance_m
        extent_y_m = abs(solid.sin) * solid.half_x + abs(solid.cos) * solid.half_y + solid.radius + max_clearance_m
        start_row, end_row = _compute_cell_range(solid.y - origin_y, extent_y_m, resolution_m, cells.shape[0])
        start_column, end_column = _compute_cell_range(solid.x - origin_x, extent_x_m, resolution_m, cells.shape[1])
        for row in range(start_row, end_row):
            y = origin_y + (row + 0.5) * resolution_m
            for column in range(start_column, end_column):
                x = origin_x + (column + 0.5) * resolution_m
                cells[row, column] = min(cells[row, column], compute_distance_to_solid(solid, x, y))


@kernel
def _compute_cell_range(center_m: float, half_extent_m: float, resolution_m: float, cell_count: int) -> tuple[int, int]:
    """Return the half-open range of the cells on one axis that are within `half_extent_m` of `center_m`."""
    start_index = max(int((center_m - half_extent_m) / resolution_m), 0)
    end_index = min(int((center_m + half_extent_m) / resolution_m) + 1, cell_count)
    return start_index, end_index
