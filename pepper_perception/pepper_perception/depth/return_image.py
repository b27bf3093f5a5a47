"""The return image: a depth image reduced to cells, with its dark regions and their lower edges.

A dark region is a set of missing returns that is too large to be speckle or a hole at a depth discontinuity. Its cause
is a black, sunlit or untextured surface, or one outside the camera's range. Cells are `CELL_WIDTH_PX` wide and one
pixel high, so that a thin horizontal object is resolved. Rows count from the top, and columns from the left.
"""

import math

from pepper_model.geometry.se3 import Frame, Vector, add_scaled, transform_to_local
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field
from pepper_model.robot.sensors import Camera

from pepper_perception.depth.depth_scan import MAX_DEPTH_RANGE_M, MIN_OBSTACLE_HEIGHT_M
from pepper_perception.depth.invalid_regions import BLIND_ZONE_MARGIN_M
from pepper_perception.depth.resampling import METERS_PER_MILLIMETER, WORKING_WIDTH

CELL_WIDTH_PX = 4  # At the working resolution.
CELL_COLUMN_COUNT = WORKING_WIDTH // CELL_WIDTH_PX
MAX_CELL_ROW_COUNT = 120
MAX_EDGE_COUNT = 4 * CELL_COLUMN_COUNT

MIN_REGION_COLUMNS = 3  # The projector's shadow beside a vertical edge is narrower.
MIN_REGION_ROWS = 2
# A region must be less likely than this under the speckle rate, which is estimated from the valid pixels next to it.
MAX_SPECKLE_PROBABILITY = 1e-10
SPECKLE_SAMPLE_PX = 12
MAX_SPECKLE_RATE = 0.93
MAX_EDGE_SLOPE = -0.02  # Forward motion gives no parallax for a ray that is nearer to the horizontal.
FADE_RANGE_FRACTION = 0.85  # Beyond this fraction of the farthest visible floor, floor returns may be missing.
FLOOR_RANGE_DECAY = 0.995  # Per image, because the range depends on the floor's material.
SAME_SURFACE_DEPTH_RATIO = 1.2  # Between the returns above and below a region.


class DarkEdge(Record):
    """The lowest cell of a dark region in one column. The surface is no farther than `max_depth_m`."""

    column: int
    row: int
    max_depth_m: float


class ReturnImage(Record):
    """The cells of the latest depth image.

    Attributes:
        row_count: Number of rows in use.
        min_depth_m: The camera's minimum depth.
        max_depth_m: The camera's maximum depth.
        fx: Horizontal focal length, in columns.
        fy: Vertical focal length, in rows.
        cx: Continuous column coordinate of the principal point. Column `c` covers [c, c + 1).
        cy: Continuous row coordinate of the principal point.
        floor_range_m: The largest depth at which the floor has recently returned. It persists.
        depth_m: Smallest depth in each cell, indexed by [row, column]; infinite if it has no valid pixel.
        valid_count: Number of valid pixels in each cell.
        speckle_count: Number of valid pixels in each cell whose neighbor is invalid.
        is_dark: Nonzero for the cells of a dark region.
        edge_count: Number of valid `edges`.
        edges: The lower edges at which a return was to be expected, in the order of their columns.
    """

    row_count: int
    min_depth_m: float
    max_depth_m: float
    fx: float
    fy: float
    cx: float
    cy: float
    floor_range_m: float
    depth_m: Array = array_field("f4", (MAX_CELL_ROW_COUNT, CELL_COLUMN_COUNT))
    valid_count: Array = array_field("u1", (MAX_CELL_ROW_COUNT, CELL_COLUMN_COUNT))
    speckle_count: Array = array_field("u1", (MAX_CELL_ROW_COUNT, CELL_COLUMN_COUNT))
    is_dark: Array = array_field("u1", (MAX_CELL_ROW_COUNT, CELL_COLUMN_COUNT))
    edge_count: int
    edges: RecordArray[DarkEdge] = array_field(DarkEdge, MAX_EDGE_COUNT)


@kernel
def update_return_image(image: ReturnImage, depth_mm: Array, camera: Camera, camera_frame: Frame) -> None:
    """Overwrite `image` with the content of a depth image.

    Args:
        image: Pass the same record for every image of one camera.
        depth_mm: Depth along the optical axis, with 0 for invalid pixels. Shape (camera.height, camera.width).
        camera: The camera model of the image.
        camera_frame: The calibrated camera frame, in any frame whose xy plane is the floor.
    """
    image.row_count = min(camera.height, MAX_CELL_ROW_COUNT)
    image.min_depth_m = camera.min_depth_m
    image.max_depth_m = camera.max_depth_m
    image.fx = camera.fx * CELL_COLUMN_COUNT / camera.width
    image.fy = camera.fy * image.row_count / camera.height
    image.cx = (camera.cx + 0.5) * CELL_COLUMN_COUNT / camera.width
    image.cy = (camera.cy + 0.5) * image.row_count / camera.height
    _reduce_pixels(image, depth_mm, camera)
    _update_floor_range(image, camera_frame)
    image.edge_count = 0
    for column in range(CELL_COLUMN_COUNT):
        run_length = 0
        for row in range(image.row_count + 1):
            if row < image.row_count and _is_in_wide_gap(image, row, column):
                run_length += 1
                continue
            if run_length >= MIN_REGION_ROWS and not _is_speckle(image, column, row - run_length, row):
                _add_region(image, camera_frame, column, row - run_length, row)
            run_length = 0


@kernel
def project_to_cell(image: ReturnImage, camera_frame: Frame, point: Vector) -> tuple[float, float, float]:
    """Return the continuous column and row of a point in the parent of `camera_frame`, and its depth in m."""
    depth_m, left_m, up_m = transform_to_local(camera_frame, point)
    inverse_depth = 1.0 / max(depth_m, 1e-6)
    return image.cx - image.fx * left_m * inverse_depth, image.cy - image.fy * up_m * inverse_depth, depth_m


@kernel
def compute_cell_ray(image: ReturnImage, camera_frame: Frame, column: int, row: int) -> Vector:
    """Return the displacement per meter of depth through a cell's center, in the parent of `camera_frame`."""
    ray = add_scaled(camera_frame.forward, camera_frame.left, (image.cx - column - 0.5) / image.fx)
    return add_scaled(ray, camera_frame.up, (image.cy - row - 0.5) / image.fy)


@kernel
def _reduce_pixels(image: ReturnImage, depth_mm: Array, camera: Camera) -> None:
    """Fill the cells from the image, sampled at the working resolution."""
    column_step = camera.width / WORKING_WIDTH
    for row in range(image.row_count):
        v = (2 * row + 1) * camera.height // (2 * image.row_count)
        was_valid = True
        for column in range(CELL_COLUMN_COUNT):
            min_depth_mm = math.inf
            valid_count = 0
            speckle_count = 0
            for offset in range(CELL_WIDTH_PX):
                pixel_mm = float(depth_mm[v, int((column * CELL_WIDTH_PX + offset + 0.5) * column_step)])
                is_valid = 0.0 < pixel_mm < math.inf
                if is_valid:
                    min_depth_mm = min(min_depth_mm, pixel_mm)
                    valid_count += 1
                    speckle_count += 0 if was_valid else 1
                was_valid = is_valid
            image.depth_m[row, column] = min_depth_mm * METERS_PER_MILLIMETER
            image.valid_count[row, column] = valid_count
            image.speckle_count[row, column] = speckle_count
            image.is_dark[row, column] = False


@kernel
def _update_floor_range(image: ReturnImage, camera_frame: Frame) -> None:
    image.floor_range_m *= FLOOR_RANGE_DECAY
    for row in range(image.row_count):
        for column in range(CELL_COLUMN_COUNT):
            depth_m = image.depth_m[row, column]
            if image.floor_range_m < depth_m < math.inf:
                rise = compute_cell_ray(image, camera_frame, column, row)[2]
                if camera_frame.origin[2] + rise * depth_m < MIN_OBSTACLE_HEIGHT_M:
                    image.floor_range_m = depth_m


@kernel
def _is_in_wide_gap(image: ReturnImage, row: int, column: int) -> bool:
    """Return whether a cell is one of `MIN_REGION_COLUMNS` adjacent cells without a valid pixel."""
    if image.valid_count[row, column] > 0:
        return False
    gap_width = 0
    for neighbor in range(max(column - MIN_REGION_COLUMNS + 1, 0), min(column + MIN_REGION_COLUMNS, CELL_COLUMN_COUNT)):
        gap_width = gap_width + 1 if image.valid_count[row, neighbor] == 0 else 0
        if gap_width == MIN_REGION_COLUMNS:
            return True
    return False


@kernel
def _is_speckle(image: ReturnImage, column: int, first_row: int, end_row: int) -> bool:
    """Return whether independent dropouts, at the rate above or below a run of rows, could have caused the run."""
    rate_above = _estimate_speckle_rate(image, column, first_row - 1, -1)
    rate_below = _estimate_speckle_rate(image, column, end_row, 1)
    pixel_count = (end_row - first_row) * MIN_REGION_COLUMNS * CELL_WIDTH_PX
    return min(max(rate_above, rate_below), MAX_SPECKLE_RATE) ** pixel_count > MAX_SPECKLE_PROBABILITY


@kernel
def _estimate_speckle_rate(image: ReturnImage, column: int, row: int, row_step: int) -> float:
    """Return the fraction of the first valid pixels from `row` on whose neighbor is invalid, or 0 if there are none.

    Unlike the fraction of invalid pixels, this is low beside another dark region.
    """
    valid_count = 0
    speckle_count = 0
    while 0 <= row < image.row_count and valid_count < SPECKLE_SAMPLE_PX:
        for neighbor in range(max(column - 1, 0), min(column + 2, CELL_COLUMN_COUNT)):
            valid_count += int(image.valid_count[row, neighbor])
            speckle_count += int(image.speckle_count[row, neighbor])
        row += row_step
    return speckle_count / max(valid_count, 1)


@kernel
def _find_next_depth_m(image: ReturnImage, column: int, row: int, row_step: int) -> float:
    """Return the first valid depth of a column from `row` on, or infinity."""
    while 0 <= row < image.row_count:
        if image.valid_count[row, column] > 0:
            return float(image.depth_m[row, column])
        row += row_step
    return math.inf


@kernel
def _add_region(image: ReturnImage, camera_frame: Frame, column: int, first_row: int, end_row: int) -> None:
    """Mark a run of rows as dark, and store its lower edge unless the camera's range limits explain the run."""
    for row in range(first_row, end_row):
        image.is_dark[row, column] = True
    depth_below_m = _find_next_depth_m(image, column, end_row, 1)
    depth_above_m = _find_next_depth_m(image, column, first_row - 1, -1)
    rise = compute_cell_ray(image, camera_frame, column, end_row - 1)[2]
    if rise > MAX_EDGE_SLOPE or not image.min_depth_m + BLIND_ZONE_MARGIN_M < depth_below_m < math.inf:
        return
    floor_depth_m = camera_frame.origin[2] / -rise
    reaches_floor = floor_depth_m < max(MAX_DEPTH_RANGE_M, FADE_RANGE_FRACTION * image.floor_range_m)
    max_enclosing_depth_m = SAME_SURFACE_DEPTH_RATIO * min(depth_above_m, depth_below_m)
    is_enclosed = max(depth_above_m, depth_below_m) < max_enclosing_depth_m < image.max_depth_m
    if (reaches_floor or is_enclosed) and image.edge_count < MAX_EDGE_COUNT:
        edge = image.edges[image.edge_count]
        edge.column = column
        edge.row = end_row - 1
        edge.max_depth_m = min(floor_depth_m, depth_below_m)
        image.edge_count += 1
