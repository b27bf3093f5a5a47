"""Minimum-cost paths over a grid, by scikit-image's Dijkstra search."""

import numpy as np
from pepper_model.jit.record import Array
from scipy.ndimage import gaussian_filter1d
from skimage.graph import MCP_Geometric

from pepper_localmap.grid import Grid
from pepper_localmap.planning.path_tracker import resample_path

SMOOTHING_STD_WAYPOINTS = 1.2


def find_min_cost_cell(cost: Grid, start: Array, is_candidate: Array) -> Array | None:
    """Return the center of the cell in the mask `is_candidate` that costs least to reach, or None if none is."""
    total_costs, _ = MCP_Geometric(cost.cells).find_costs([_get_cell(cost, start)])
    best_cell = np.unravel_index(np.argmin(np.where(is_candidate, total_costs, np.inf)), total_costs.shape)
    if is_candidate[best_cell] and np.isfinite(total_costs[best_cell]):
        return cost.get_centers(*np.array(best_cell))
    return None


def find_min_cost_path(cost: Grid, start: Array, goal: Array) -> Array | None:
    """Return a smoothed, evenly spaced path (n, 2), or None if infinite costs separate `start` from `goal`.

    The search runs on blocks of 2x2 cells, which is four times faster. A block has the cost of its cheapest cell and
    the path passes through that cell, so narrow gaps stay open.
    """
    end_row, end_column = (length // 2 * 2 for length in cost.cells.shape)
    block_costs = np.stack([cost.cells[row:end_row:2, column:end_column:2] for row in (0, 1) for column in (0, 1)])
    blocks = Grid(block_costs.min(axis=0), 2 * cost.resolution_m, cost.origin)
    goal_block = _get_cell(blocks, goal)
    search = MCP_Geometric(blocks.cells)
    total_costs, _ = search.find_costs([_get_cell(blocks, start)], [goal_block])
    if not np.isfinite(total_costs[goal_block]):
        return None
    block_rows, block_columns = np.transpose(search.traceback(goal_block))
    row_offsets, column_offsets = np.divmod(block_costs[:, block_rows, block_columns].argmin(axis=0), 2)
    centers = cost.get_centers(2 * block_rows + row_offsets, 2 * block_columns + column_offsets)
    path = resample_path(np.vstack([start, centers[1:-1], goal]))
    path[1:-1] = gaussian_filter1d(path, SMOOTHING_STD_WAYPOINTS, axis=0, mode="nearest")[1:-1]
    return path


def _get_cell(grid: Grid, point: Array) -> tuple[int, int]:
    row, column = grid.get_indices(point)
    return int(row), int(column)
