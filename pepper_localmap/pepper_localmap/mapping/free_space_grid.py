"""The space in which the camera has recently observed nothing tall. Whatever appears there has moved."""

import math

import numpy as np
from pepper_model.geometry.se2 import Pose, rotate_vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field
from pepper_perception.depth.depth_scan import COLUMN_COUNT, TABLE_HEIGHT_M, DepthScan, compute_column_tangent

from pepper_localmap.mapping.ring_grid import draw_ray

FREE_CELL_SIZE_M = 0.125
FREE_GRID_SIZE = 128  # A power of two, because indices wrap around.
FREE_SPACE_RANGE_M = 5.5
FREE_SPACE_LIFETIME_M = 3.0  # Odometer distance.
OBSTACLE_MARGIN_M = 0.22  # Kept from every obstacle in the image, for the cell size and for drift.
ROTATION_MARGIN_COLUMNS = 2  # Added to that margin, for the error of the camera's heading while it turns.
MIN_INFLATED_RANGE_M = 0.2  # A column with a shorter clearing range gets only the rotation margin.
ODD_COLUMN_MIN_RANGE_M = 1.5  # Nearer than this, the even columns alone cover every cell.
RAY_STEP_CELLS = 0.8

_INDEX_OFFSET = 2.0**20  # Makes a cell coordinate positive, so that truncation rounds it down.


class FreeSpaceGrid(Record):
    """For each cell, the odometer reading until which it counts as free."""

    expiry_odometer_m: Array = array_field("f4", (FREE_GRID_SIZE, FREE_GRID_SIZE))


@kernel
def is_recently_free(grid: FreeSpaceGrid, odometer_m: float, x: float, y: float) -> bool:
    """Return whether (x, y), in the odometry frame, was observed to be free within `FREE_SPACE_LIFETIME_M`."""
    return grid.expiry_odometer_m[_get_cell_index(y), _get_cell_index(x)] > odometer_m


@kernel
def compute_free_ranges(depth_scan: DepthScan, free_ranges_m: Array) -> None:
    """Fill `free_ranges_m` (COLUMN_COUNT,) with the distance to which each column is free by `OBSTACLE_MARGIN_M`."""
    margin_columns_at_1_m = _compute_margin_columns(depth_scan)
    max_table_range_m = (depth_scan.camera_height_m - TABLE_HEIGHT_M) / max(-depth_scan.max_slope, 1e-6)
    for column in range(COLUMN_COUNT):
        free_ranges_m[column] = min(FREE_SPACE_RANGE_M, max_table_range_m)
    for column in range(COLUMN_COUNT):
        clearing_range_m = depth_scan.clearing_range_m[column]
        span = ROTATION_MARGIN_COLUMNS
        if clearing_range_m > MIN_INFLATED_RANGE_M:
            span += int(margin_columns_at_1_m / clearing_range_m)
        # Unsigned indices need no check for negative values, so the loop vectorizes.
        for neighbor in range(np.uint64(max(column - span, 0)), np.uint64(min(column + span + 1, COLUMN_COUNT))):
            free_ranges_m[neighbor] = min(free_ranges_m[neighbor], clearing_range_m - OBSTACLE_MARGIN_M)


@kernel
def mark_free_space(
    grid: FreeSpaceGrid, odometer_m: float, depth_scan: DepthScan, camera_pose: Pose, free_ranges_m: Array
) -> None:
    """Mark each column as free up to its range from `compute_free_ranges`. `camera_pose` is in the odometry frame."""
    cos = math.cos(camera_pose.yaw)
    sin = math.sin(camera_pose.yaw)
    margin_columns_at_1_m = _compute_margin_columns(depth_scan)
    expiry_m = odometer_m + FREE_SPACE_LIFETIME_M
    for column in range(COLUMN_COUNT):
        direction = rotate_vector(1.0, compute_column_tangent(depth_scan, column), cos, sin)
        columns_to_image_edge = min(column, COLUMN_COUNT - 1 - column) + 0.5
        start_m = max(depth_scan.min_table_range_m, margin_columns_at_1_m / columns_to_image_edge)
        if column % 2 == 1:
            start_m = max(start_m, ODD_COLUMN_MIN_RANGE_M)
        end_m = free_ranges_m[column]
        cells = grid.expiry_odometer_m
        draw_ray(cells, FREE_CELL_SIZE_M, camera_pose, direction, start_m, end_m, RAY_STEP_CELLS, expiry_m)


@kernel
def _get_cell_index(coordinate_m: float) -> int:
    return int(coordinate_m / FREE_CELL_SIZE_M + _INDEX_OFFSET) & (FREE_GRID_SIZE - 1)


@kernel
def _compute_margin_columns(depth_scan: DepthScan) -> float:
    """Return the number of columns that `OBSTACLE_MARGIN_M` covers at a distance of 1 m."""
    return OBSTACLE_MARGIN_M * COLUMN_COUNT / (2.0 * depth_scan.half_fov_tan)
