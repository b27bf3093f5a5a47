"""The floor around the robot that the depth camera has observed to be free, in the odometry frame.

The lasers do not contribute, because they miss tables. The grid also keeps the odometer: the accumulated motion of
the base, by which every layer of the local map measures the age of its data, since drift grows with motion.
"""

import math

import numpy as np
from pepper_model.geometry.se2 import Pose, PoseRecord, compute_norm, rotate_vector, set_pose, wrap_angle
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_perception.depth.depth_scan import COLUMN_COUNT, DepthScan, compute_column_tangent

from pepper_localmap.mapping.ring_grid import draw_ray

OBSERVED_CELL_SIZE_M = 0.1
OBSERVED_GRID_SIZE = 64  # A power of two, because indices wrap around.
MAX_MARKING_RANGE_M = 2.8
RAY_STEP_CELLS = 0.7
HEAD_DOWN_SLOPE = -1.5  # The head is fully lowered when the slope of the image's lower edge is below this.
OBSERVATION_LIFETIME_M = 5.0  # Odometer distance after which a cell must be observed again.
ODOMETER_M_PER_RAD = 0.5
RETENTION_RADIUS_M = 0.4  # Observed floor this near the base does not expire, so the base can reverse along its track.
START_MARGIN_M = 0.015  # Assumed free around the base at startup, so that it can move before looking behind itself.

# Bits of `ObservedGrid.cell_flags`. The lowest bits belong to the height layers of `invalid_depth_layer`.
NEAR_INVALID_DEPTH = 128  # The cell is near an obstacle that returns no depth.
NEAR_VALID_DEPTH = 64  # The cell is near an obstacle that does.

_INDEX_MASK = OBSERVED_GRID_SIZE - 1


class ObservedGrid(Record):
    """A window of cells centered on the robot. Cell (column, row) is stored at its indices modulo the grid size."""

    has_started: bool
    start_pose: PoseRecord
    pose: PoseRecord
    odometer_m: float
    center_column: int
    center_row: int
    expiry_odometer_m: Array = array_field("f4", (OBSERVED_GRID_SIZE, OBSERVED_GRID_SIZE))  # Observed until then.
    cell_flags: Array = array_field("u1", (OBSERVED_GRID_SIZE, OBSERVED_GRID_SIZE))

    def is_observed(self, points_odom: Array) -> Array:
        """Return whether each of `points_odom` (n, 2 or 3) lies on observed floor."""
        columns, rows = np.floor(points_odom[:, :2] / OBSERVED_CELL_SIZE_M).astype(int).T
        half_size = OBSERVED_GRID_SIZE // 2
        is_inside = (np.abs(columns - self.center_column) < half_size) & (np.abs(rows - self.center_row) < half_size)
        expiries_m = self.expiry_odometer_m[rows % OBSERVED_GRID_SIZE, columns % OBSERVED_GRID_SIZE]
        return is_inside & (expiries_m > self.odometer_m)

    def get_window(self) -> tuple[int, int, Array]:
        """Return the window's first column and row, and whether each of its cells, by [row, column], is observed."""
        first_column = int(self.center_column) - OBSERVED_GRID_SIZE // 2
        first_row = int(self.center_row) - OBSERVED_GRID_SIZE // 2
        cells = np.roll(self.expiry_odometer_m > self.odometer_m, (-first_row, -first_column), (0, 1))
        return first_column, first_row, cells

    def get_start_position(self) -> tuple[float, float]:
        """Return the robot's position, in the odometry frame, at the first update since the last reset."""
        return float(self.start_pose.x), float(self.start_pose.y)

    def reset_start(self) -> None:
        """Make the next update a startup, at which the whole footprint is assumed to be free."""
        self.has_started = False

    def mark_all_observed(self, pose_odom: Pose) -> None:
        """Move the window to `pose_odom` and mark every cell as observed, for operation without a depth camera."""
        move_window(self, pose_odom)
        self.expiry_odometer_m[:] = math.inf


@kernel
def to_cell_index(coordinate_m: float) -> int:
    """Return the column of an x coordinate, or the row of a y coordinate."""
    return int(math.floor(coordinate_m / OBSERVED_CELL_SIZE_M))  # noqa: RUF046 (on CUDA, floor returns a float)


@kernel
def is_cell_observed(grid: ObservedGrid, column: int, row: int) -> bool:
    """Return whether a cell is observed. The cell must be inside the window."""
    return grid.expiry_odometer_m[row & _INDEX_MASK, column & _INDEX_MASK] > grid.odometer_m


@kernel
def has_observed_neighbor(grid: ObservedGrid, x: float, y: float) -> bool:
    """Return whether any of the 3x3 cells around (x, y) is observed."""
    return _count_observed_neighbors(grid, x, y) > 0


@kernel
def is_surrounded_by_observed(grid: ObservedGrid, x: float, y: float) -> bool:
    """Return whether all 3x3 cells around (x, y) are observed. Those behind a static obstacle never are."""
    return _count_observed_neighbors(grid, x, y) == 3 * 3


@kernel
def is_frontier_cell(grid: ObservedGrid, column: int, row: int) -> bool:
    """Return whether a cell is unobserved and shares an edge with an observed one."""
    has_neighbor_in_row = is_cell_observed(grid, column - 1, row) | is_cell_observed(grid, column + 1, row)
    has_neighbor_in_column = is_cell_observed(grid, column, row - 1) | is_cell_observed(grid, column, row + 1)
    return (has_neighbor_in_row | has_neighbor_in_column) & (not is_cell_observed(grid, column, row))


@kernel
def get_frontier_point(grid: ObservedGrid, column: int, row: int) -> tuple[float, float]:
    """Return the point on a frontier cell's boundary that faces observed floor.

    Around the start pose it returns the cell's center, because the base has no more clearance than that there.
    """
    x = (column + 0.5) * OBSERVED_CELL_SIZE_M
    y = (row + 0.5) * OBSERVED_CELL_SIZE_M
    if compute_norm(x - grid.start_pose.x, y - grid.start_pose.y) < RETENTION_RADIUS_M + OBSERVED_CELL_SIZE_M / 2:
        return x, y
    offset_x = _get_edge_offset_m(is_cell_observed(grid, column - 1, row), is_cell_observed(grid, column + 1, row))
    offset_y = _get_edge_offset_m(is_cell_observed(grid, column, row - 1), is_cell_observed(grid, column, row + 1))
    return x + offset_x, y + offset_y


@kernel
def mark_unobserved(grid: ObservedGrid, x: float, y: float) -> None:
    """Mark the cell at (x, y) as unobserved."""
    _expire_cell(grid, to_cell_index(x), to_cell_index(y))


@kernel
def set_cell_flag(grid: ObservedGrid, x: float, y: float, flag: int) -> None:
    """Set a bit in the cell at (x, y)."""
    grid.cell_flags[to_cell_index(y) & _INDEX_MASK, to_cell_index(x) & _INDEX_MASK] |= flag


@kernel
def set_flag_around(grid: ObservedGrid, x: float, y: float, radius_cells: int, flag: int) -> None:
    """Set a bit in the square of cells within `radius_cells` of (x, y)."""
    for row in range(to_cell_index(y) - radius_cells, to_cell_index(y) + radius_cells + 1):
        for column in range(to_cell_index(x) - radius_cells, to_cell_index(x) + radius_cells + 1):
            grid.cell_flags[row & _INDEX_MASK, column & _INDEX_MASK] |= flag


@kernel
def has_cell_flag(grid: ObservedGrid, x: float, y: float, flag: int) -> bool:
    """Return whether a bit is set in the cell at (x, y)."""
    return grid.cell_flags[to_cell_index(y) & _INDEX_MASK, to_cell_index(x) & _INDEX_MASK] & flag != 0


@kernel
def is_near_dark_object(grid: ObservedGrid, x: float, y: float) -> bool:
    """Return whether (x, y) may be part of an object that returns no depth.

    A door frame beside such an object is not, since the camera measures it.
    """
    return has_cell_flag(grid, x, y, NEAR_INVALID_DEPTH) and not has_cell_flag(grid, x, y, NEAR_VALID_DEPTH)


@kernel
def move_window(grid: ObservedGrid, pose_odom: Pose) -> None:
    """Advance the odometer, center the window on `pose_odom`, and mark the floor under the base as observed."""
    if grid.has_started:
        distance_m = compute_norm(pose_odom.x - grid.pose.x, pose_odom.y - grid.pose.y)
        rotation_rad = abs(wrap_angle(pose_odom.yaw - grid.pose.yaw))
        grid.odometer_m += distance_m + ODOMETER_M_PER_RAD * rotation_rad
        footprint_radius_m = BASE_RADIUS_M - OBSERVED_CELL_SIZE_M / 2
    else:
        grid.has_started = True
        set_pose(grid.start_pose, pose_odom)
        footprint_radius_m = BASE_RADIUS_M + START_MARGIN_M
    set_pose(grid.pose, pose_odom)
    _set_center(grid, to_cell_index(pose_odom.x), to_cell_index(pose_odom.y))
    _mark_footprint(grid, pose_odom, footprint_radius_m)


@kernel
def mark_observed_floor(grid: ObservedGrid, depth_scan: DepthScan, camera_pose: Pose, occluder_ranges_m: Array) -> None:
    """Mark the floor that a depth scan shows to be free.

    The floor within half a meter is never in the image. With the head fully lowered, it counts as observed where no
    table is, up to the nearest stored point.

    Args:
        grid: Modified in place.
        depth_scan: The current scan.
        camera_pose: The scan's pose in the odometry frame.
        occluder_ranges_m: Forward distance of each column's nearest stored point. Shape (COLUMN_COUNT,).
    """
    cos = math.cos(camera_pose.yaw)
    sin = math.sin(camera_pose.yaw)
    is_head_down = depth_scan.min_slope < HEAD_DOWN_SLOPE
    half_cell_m = OBSERVED_CELL_SIZE_M / 2
    for column in range(0, COLUMN_COUNT, 2):
        direction = rotate_vector(1.0, compute_column_tangent(depth_scan, column), cos, sin)
        free_range_m = min(depth_scan.free_range_m[column], depth_scan.far_range_m, MAX_MARKING_RANGE_M)
        _mark_ray(grid, camera_pose, direction, depth_scan.near_range_m, free_range_m)
        # An obstacle that begins exactly where tables enter the image may extend nearer.
        if is_head_down and free_range_m > depth_scan.min_table_range_m + half_cell_m:
            end_m = min(free_range_m, depth_scan.near_range_m, occluder_ranges_m[column], occluder_ranges_m[column + 1])
            _mark_ray(grid, camera_pose, direction, depth_scan.min_table_range_m - half_cell_m, end_m)


@kernel
def _mark_ray(grid: ObservedGrid, origin: Pose, direction: tuple[float, float], start_m: float, end_m: float) -> None:
    expiry_m = grid.odometer_m + OBSERVATION_LIFETIME_M
    draw_ray(grid.expiry_odometer_m, OBSERVED_CELL_SIZE_M, origin, direction, start_m, end_m, RAY_STEP_CELLS, expiry_m)


@kernel
def _count_observed_neighbors(grid: ObservedGrid, x: float, y: float) -> int:
    """Count the observed cells among the 3x3 around (x, y). Returns 0 unless all are inside the window."""
    center_column = to_cell_index(x)
    center_row = to_cell_index(y)
    if max(abs(center_column - grid.center_column), abs(center_row - grid.center_row)) >= OBSERVED_GRID_SIZE // 2 - 1:
        return 0
    count = 0
    for row in range(center_row - 1, center_row + 2):
        for column in range(center_column - 1, center_column + 2):
            if is_cell_observed(grid, column, row):
                count += 1
    return count


@kernel
def _get_edge_offset_m(is_previous_observed: bool, is_next_observed: bool) -> float:
    """Return the offset along one axis from a cell's center to the edge that it shares with its observed neighbor."""
    if is_previous_observed == is_next_observed:
        return 0.0
    return OBSERVED_CELL_SIZE_M / 2 if is_next_observed else -OBSERVED_CELL_SIZE_M / 2


@kernel
def _expire_cell(grid: ObservedGrid, column: int, row: int) -> None:
    grid.expiry_odometer_m[row & _INDEX_MASK, column & _INDEX_MASK] = -1.0


@kernel
def _reset_cell(grid: ObservedGrid, column: int, row: int) -> None:
    _expire_cell(grid, column, row)
    grid.cell_flags[row & _INDEX_MASK, column & _INDEX_MASK] = 0


@kernel
def _set_center(grid: ObservedGrid, center_column: int, center_row: int) -> None:
    """Move the window, and reset the columns and rows that wrap from one of its edges to the other."""
    first_column = min(center_column, grid.center_column) + OBSERVED_GRID_SIZE // 2
    for offset in range(min(abs(center_column - grid.center_column), OBSERVED_GRID_SIZE)):
        for row in range(OBSERVED_GRID_SIZE):
            _reset_cell(grid, first_column + offset, row)
    first_row = min(center_row, grid.center_row) + OBSERVED_GRID_SIZE // 2
    for offset in range(min(abs(center_row - grid.center_row), OBSERVED_GRID_SIZE)):
        for column in range(OBSERVED_GRID_SIZE):
            _reset_cell(grid, column, first_row + offset)
    grid.center_column = center_column
    grid.center_row = center_row


@kernel
def _mark_footprint(grid: ObservedGrid, pose_odom: Pose, footprint_radius_m: float) -> None:
    """Mark the cells under the base as observed, and renew the observed cells within `RETENTION_RADIUS_M`."""
    span = int(RETENTION_RADIUS_M / OBSERVED_CELL_SIZE_M + 0.5)
    expiry_m = grid.odometer_m + OBSERVATION_LIFETIME_M
    for row in range(grid.center_row - span, grid.center_row + span + 1):
        for column in range(grid.center_column - span, grid.center_column + span + 1):
            dx = (column + 0.5) * OBSERVED_CELL_SIZE_M - pose_odom.x
            dy = (row + 0.5) * OBSERVED_CELL_SIZE_M - pose_odom.y
            squared_distance = dx**2 + dy**2
            if squared_distance >= RETENTION_RADIUS_M**2:
                continue
            if squared_distance < footprint_radius_m**2 or is_cell_observed(grid, column, row):
                grid.expiry_odometer_m[row & _INDEX_MASK, column & _INDEX_MASK] = expiry_m
