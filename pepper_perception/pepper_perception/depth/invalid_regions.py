"""Regions of invalid depth that are too large to be noise: surfaces that are black, sunlit or too near to measure."""

import math

from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field

from pepper_perception.depth.depth_scan import COLUMN_COUNT, MAX_DEPTH_RANGE_M, ROW_COUNT

NO_ROW = ROW_COUNT
MIN_REGION_BLOCKS = 3  # The minimum width and height of a region, and the width of the search window.
MAX_REGION_SLOPE = -0.14  # A region at this slope could be a table 2.5 m away. Higher regions are ignored.
BLIND_ZONE_MARGIN_M = 0.15  # A region that adjoins a surface this close to the minimum depth is in the blind zone.
WALL_RANGE_TOLERANCE_M = 0.08  # The largest change of the range to a wall over `MIN_REGION_BLOCKS` rows.
FLOOR_DROPOUT_RANGE_FRACTION = 0.85  # Beyond this fraction of the farthest visible floor, floor returns may be missing.
MIN_FLOOR_DEPTH_FRACTION = 0.85  # A block is floor if it is below the camera by this fraction of the camera's height.


class InvalidDepthRegions(Record):
    """The blocks of one depth image, and the invalid regions that were found in them.

    Attributes:
        row_slopes: Slope at the lower edge of each row, and at the upper edge of the last one.
        min_forward_m: Smallest range in each block, indexed by [column, row]; infinite if it has no valid pixel.
        first_invalid_row: Per column, the bottom row of the lowest region whose lower edge is in view, or `NO_ROW`.
        is_blind: Per column, nonzero if a region extends below the image or into the camera's blind zone.
    """

    row_slopes: Array = array_field("f8", ROW_COUNT + 1)
    min_forward_m: Array = array_field("f4", (COLUMN_COUNT, ROW_COUNT))
    first_invalid_row: Array = array_field("i8", COLUMN_COUNT)
    is_blind: Array = array_field("u1", COLUMN_COUNT)


@kernel
def find_invalid_regions(regions: InvalidDepthRegions, camera_height_m: float, min_depth_m: float) -> None:
    """Set `first_invalid_row` and `is_blind` of `regions` from its `row_slopes` and `min_forward_m`."""
    floor_range_m = _find_max_floor_range(regions, camera_height_m)
    for column in range(COLUMN_COUNT):
        regions.first_invalid_row[column] = NO_ROW
        regions.is_blind[column] = False
    for first_column in range(COLUMN_COUNT - MIN_REGION_BLOCKS + 1):
        invalid_row_count = 0
        for row in range(ROW_COUNT):
            is_invalid = get_window_min_forward(regions, first_column, row) == math.inf
            invalid_row_count = invalid_row_count + 1 if is_invalid else 0
            bottom_row = row + 1 - MIN_REGION_BLOCKS
            if invalid_row_count != MIN_REGION_BLOCKS or regions.row_slopes[bottom_row] > MAX_REGION_SLOPE:
                continue
            range_below_m = 0.0 if bottom_row == 0 else get_window_min_forward(regions, first_column, bottom_row - 1)
            # Distant floor returns no depth by itself, but a region that begins on a wall is not floor.
            dropout_range_m = max(MAX_DEPTH_RANGE_M, FLOOR_DROPOUT_RANGE_FRACTION * floor_range_m)
            is_distant = camera_height_m > -regions.row_slopes[bottom_row] * dropout_range_m
            is_distant_floor = is_distant and not _is_above_wall(regions, first_column, bottom_row, range_below_m)
            for column in range(first_column, first_column + MIN_REGION_BLOCKS):
                if range_below_m < min_depth_m + BLIND_ZONE_MARGIN_M:
                    regions.is_blind[column] = True
                elif not is_distant_floor:
                    regions.first_invalid_row[column] = min(regions.first_invalid_row[column], bottom_row)


@kernel
def get_window_min_forward(regions: InvalidDepthRegions, first_column: int, row: int) -> float:
    """Return the smallest range, in m, in the `MIN_REGION_BLOCKS` blocks of `row` that start at `first_column`."""
    return min(
        regions.min_forward_m[first_column, row],
        regions.min_forward_m[first_column + 1, row],
        regions.min_forward_m[first_column + 2, row],
    )


@kernel
def _is_above_wall(regions: InvalidDepthRegions, first_column: int, bottom_row: int, range_below_m: float) -> bool:
    """Return True if the rows below `bottom_row` have a nearly constant range, as on a vertical surface."""
    if bottom_row < MIN_REGION_BLOCKS:
        return False
    lower_range_m = get_window_min_forward(regions, first_column, bottom_row - MIN_REGION_BLOCKS)
    return abs(range_below_m - lower_range_m) < WALL_RANGE_TOLERANCE_M


@kernel
def _find_max_floor_range(regions: InvalidDepthRegions, camera_height_m: float) -> float:
    """Return the largest range at which a block shows the floor, or 0 if none does."""
    max_range_m = 0.0
    for column in range(COLUMN_COUNT):
        for row in range(ROW_COUNT):
            depth_below_camera_m = -regions.row_slopes[row] * regions.min_forward_m[column, row]
            if MIN_FLOOR_DEPTH_FRACTION * camera_height_m < depth_below_camera_m < math.inf:
                max_range_m = max(max_range_m, regions.min_forward_m[column, row])
    return max_range_m
