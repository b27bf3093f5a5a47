"""The volume that the depth camera has measured through, as a mask of height layers in each cell of the observed grid.

A voxel is free only if every ray through it has returned from beyond it. A missing return leaves it unknown.
"""

from pepper_model.geometry.se2 import compute_norm
from pepper_model.geometry.se3 import Frame, Vector
from pepper_model.jit.kernel import kernel
from pepper_model.robot.base import ROBOT_HEIGHT_M
from pepper_perception.depth.return_image import CELL_COLUMN_COUNT, CELL_WIDTH_PX, ReturnImage, project_to_cell

from pepper_localmap.mapping.observed_grid import (
    MAX_MARKING_RANGE_M,
    OBSERVED_CELL_SIZE_M,
    ObservedGrid,
    add_free_layers,
    get_free_layers,
    to_cell_index,
)

LAYER_COUNT = 32  # The bits of `ObservedGrid.free_layers`.

_LAYER_HEIGHT_M = ROBOT_HEIGHT_M / LAYER_COUNT
_CELL_RADIUS_M = OBSERVED_CELL_SIZE_M * 0.5**0.5
_RANGE_CELLS = int(MAX_MARKING_RANGE_M / OBSERVED_CELL_SIZE_M)


@kernel
def is_voxel_free(grid: ObservedGrid, point_odom: Vector) -> bool:
    """Return whether a point's voxel and the one above it are free. Space above the robot counts as the top layers.

    A surface's lower edge may extend into a voxel by less than a pixel, so one voxel alone proves too little.
    """
    x, y, z = point_odom
    if z < 0.0 or compute_norm(x - grid.pose.x, y - grid.pose.y) > MAX_MARKING_RANGE_M:
        return False
    layer = min(int(z / _LAYER_HEIGHT_M), LAYER_COUNT - 2)
    return (get_free_layers(grid, to_cell_index(x), to_cell_index(y)) >> layer) & 0b11 == 0b11


@kernel
def carve_free_volume(grid: ObservedGrid, image: ReturnImage, camera_frame: Frame) -> None:
    """Mark the voxels that `image` shows to be free. `camera_frame` is in the odometry frame."""
    for row in range(grid.center_row - _RANGE_CELLS, grid.center_row + _RANGE_CELLS + 1):
        for column in range(grid.center_column - _RANGE_CELLS, grid.center_column + _RANGE_CELLS + 1):
            x = (column + 0.5) * OBSERVED_CELL_SIZE_M
            y = (row + 0.5) * OBSERVED_CELL_SIZE_M
            image_column, _, depth_m = project_to_cell(image, camera_frame, (x, y, ROBOT_HEIGHT_M / 2))
            if 0.0 < image_column < CELL_COLUMN_COUNT and 0.0 < depth_m < MAX_MARKING_RANGE_M:
                _carve_cell(grid, image, camera_frame, column, row)


@kernel
def _carve_cell(grid: ObservedGrid, image: ReturnImage, camera_frame: Frame, column: int, row: int) -> None:
    x = (column + 0.5) * OBSERVED_CELL_SIZE_M
    y = (row + 0.5) * OBSERVED_CELL_SIZE_M
    cell_radius_per_m = _CELL_RADIUS_M / compute_norm(x - camera_frame.origin[0], y - camera_frame.origin[1])
    free_layers = get_free_layers(grid, column, row)
    for layer in range(LAYER_COUNT):
        if free_layers & (1 << layer):
            continue
        z = (layer + 0.5) * _LAYER_HEIGHT_M
        half_height_m = _LAYER_HEIGHT_M / 2 + cell_radius_per_m * abs(z - camera_frame.origin[2])
        if _is_measured_through(image, project_to_cell(image, camera_frame, (x, y, z)), half_height_m):
            free_layers |= 1 << layer
    add_free_layers(grid, column, row, free_layers)


@kernel
def _is_measured_through(image: ReturnImage, projection: tuple[float, float, float], half_height_m: float) -> bool:
    """Return whether a voxel is entirely in view, and most pixels of each cell that it covers return from beyond it."""
    center_column, center_row, depth_m = projection
    half_width = _CELL_RADIUS_M * image.fx / max(depth_m, 1e-6)
    half_height = half_height_m * image.fy / max(depth_m, 1e-6)
    is_in_columns = half_width <= center_column < CELL_COLUMN_COUNT - half_width
    if not (is_in_columns and half_height <= center_row < image.row_count - half_height):
        return False
    for row in range(int(center_row + half_height), int(center_row - half_height) - 1, -1):
        for column in range(int(center_column - half_width), int(center_column + half_width) + 1):
            is_sparse = 2 * image.valid_count[row, column] <= CELL_WIDTH_PX
            if is_sparse or image.depth_m[row, column] < depth_m + _CELL_RADIUS_M:
                return False
    return True
