"""Reduction of a depth image to a `DepthScan`: the nearest obstacle or cliff, and the observed ranges, by column."""

import math

from pepper_model.geometry.se2 import compute_norm
from pepper_model.geometry.se3 import (
    IDENTITY_FRAME,
    Vector,
    add_scaled,
    apply_pitch,
    apply_roll,
    compute_dot_product,
    compute_roll,
    transform_to_parent,
)
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field
from pepper_model.robot.sensors import LASER_HEIGHT_M, Camera, compute_camera_frame, compute_pixel_ray

from pepper_perception.depth.depth_scan import (
    COLUMN_COUNT,
    MAX_DEPTH_RANGE_M,
    MAX_OBSTACLE_HEIGHT_M,
    MIN_OBSTACLE_HEIGHT_M,
    PREFERRED_POINT_HEIGHT_M,
    ROW_COUNT,
    DepthScan,
    ScanPoint,
    compute_column_coordinate,
    compute_level_view,
    compute_min_visible_range,
    compute_ray_slope,
    set_scan_geometry,
    store_if_nearer,
)
from pepper_perception.depth.floor_plane import (
    FitTolerance,
    FloorFit,
    compute_plane_distance,
    fit_floor_plane,
    get_floor_plane,
)
from pepper_perception.depth.floor_profile import FloorProfile, add_floor_pixel, reset_floor_profile, trace_floor_column
from pepper_perception.depth.invalid_regions import InvalidDepthRegions, find_invalid_regions
from pepper_perception.depth.resampling import METERS_PER_MILLIMETER, compute_pixel_stride

HEIGHT_BAND_COUNT = 12
HEIGHT_BAND_M = (MAX_OBSTACLE_HEIGHT_M - MIN_OBSTACLE_HEIGHT_M) / HEIGHT_BAND_COUNT

# How far the floor in one image may be from where the calibrated camera frame puts it. A farther plane is a step.
FLOOR_TILT_TOLERANCE_RAD = 0.015  # The body sways, and the joints have backlash.
FLOOR_HEIGHT_TOLERANCE_M = 0.02
FLOOR_RESIDUAL_TOLERANCE_PER_M = 0.004  # A height of 1 cm at 2 m.
# While the head pitches, a timing error tilts the floor. This fraction of the change between two images is 10 ms.
TIMING_ERROR_FRACTION = 0.1
MAX_RANGE_NOISE_M = 0.05  # The nearest of many noisier pixels would lie far in front of its surface.
FITTED_SLOPE_TOLERANCE = 0.002  # What remains of the tilt tolerance after a floor has been fitted.

# A low obstacle this near to a leg-high one may be a shoe, and is left to the lasers. The camera cannot see the floor
# near the base, so it could not clear the shoe after its owner has stepped aside.
SHOE_RADIUS_M = 0.25
MIN_LEG_HEIGHT_M = 0.3
MIN_SHOE_HEIGHT_M = LASER_HEIGHT_M + 0.012  # The lasers may pass over anything lower, such as the base plate of a post.

# Points in other height bands belong to the nearest surface if they are within this depth noise of it.
SAME_SURFACE_RANGE_RATIO = 1.01
SAME_SURFACE_TOLERANCE_M = 0.025

# A column with a smaller fraction of valid pixels is sparse, and may miss the near edge of an obstacle by the margin.
MIN_VALID_FRACTION = 0.7
SPARSE_CLEARING_MARGIN_M = 0.25
SPARSE_GAP_ROW_COUNT = 3  # In a sparse column, this many consecutive blocks may be empty by chance.


class DepthAccumulator(Record):
    """Per-column statistics of the latest depth image, and the state that persists across images.

    Attributes:
        pixel_count: Number of pixels that are valid or were expected to be.
        valid_count: Number of valid pixels.
        max_forward_m: Largest range of a valid pixel.
        nearest_obstacles: The nearest obstacle point, indexed by [column, height band].
        invalid_regions: The block ranges and the regions without depth.
        floor_fit: The floor plane, and the noise levels, which persist.
        floor_profile: The pixels near floor level.
        previous_pitch_sin: `DepthScan.pitch_sin` of the previous image. It persists.
    """

    pixel_count: Array = array_field("i8", COLUMN_COUNT)
    valid_count: Array = array_field("i8", COLUMN_COUNT)
    max_forward_m: Array = array_field("f8", COLUMN_COUNT)
    nearest_obstacles: RecordArray[ScanPoint] = array_field(ScanPoint, (COLUMN_COUNT, HEIGHT_BAND_COUNT))
    invalid_regions: InvalidDepthRegions
    floor_fit: FloorFit
    floor_profile: FloorProfile
    previous_pitch_sin: float

    def compute_invalid_fractions(self, depth_scan: DepthScan) -> tuple[float, float]:
        """Return the fractions of columns that were sparse, and sparse with no free range, in the latest image."""
        return _compute_invalid_fractions(self, depth_scan)


@kernel
def _compute_invalid_fractions(accumulator: DepthAccumulator, depth_scan: DepthScan) -> tuple[float, float]:
    sparse_count = 0
    blind_count = 0
    for column in range(COLUMN_COUNT):
        if accumulator.valid_count[column] < MIN_VALID_FRACTION * accumulator.pixel_count[column]:
            sparse_count += 1
            if depth_scan.free_range_m[column] == 0.0:
                blind_count += 1
    return sparse_count / COLUMN_COUNT, blind_count / COLUMN_COUNT


@kernel
def extract_depth_scan(
    depth_mm: Array, camera: Camera, joint_positions: Array, accumulator: DepthAccumulator, depth_scan: DepthScan
) -> None:
    """Overwrite `depth_scan` with the content of a depth image.

    Args:
        depth_mm: Depth along the optical axis, with 0 for invalid pixels. Shape (camera.height, camera.width).
        camera: The calibrated camera model of the image.
        joint_positions: The joint positions at the time of the image.
        accumulator: Updated in place. Pass the same record for every image of one camera.
        depth_scan: The output.
    """
    camera_frame = compute_camera_frame(camera, joint_positions)
    set_scan_geometry(depth_scan, camera, camera_frame)
    pitch_change = abs(depth_scan.pitch_sin - accumulator.previous_pitch_sin)
    accumulator.previous_pitch_sin = depth_scan.pitch_sin
    tilt_tolerance_rad = FLOOR_TILT_TOLERANCE_RAD + TIMING_ERROR_FRACTION * pitch_change + camera.pitch_uncertainty_rad
    tolerance = FitTolerance(tilt_tolerance_rad, FLOOR_HEIGHT_TOLERANCE_M, FLOOR_RESIDUAL_TOLERANCE_PER_M)
    fit_floor_plane(accumulator.floor_fit, depth_mm, camera, camera_frame, tolerance)
    profile = accumulator.floor_profile
    slope_tolerance = FITTED_SLOPE_TOLERANCE if accumulator.floor_fit.is_valid else tilt_tolerance_rad
    reset_floor_profile(profile, accumulator.floor_fit, depth_scan.camera_height_m, slope_tolerance)
    depth_scan.height_resolution_per_m = (
        compute_norm(profile.patch_threshold, profile.plane_threshold) + slope_tolerance
    )

    range_noise_per_m = max(accumulator.floor_fit.pixel_noise_per_m, 1e-6)
    depth_scan.far_range_m = min(depth_scan.far_range_m, math.sqrt(MAX_RANGE_NOISE_M / range_noise_per_m))

    _reset_statistics(accumulator)
    _accumulate_image(accumulator, depth_mm, camera, compute_roll(camera_frame), depth_scan)
    find_invalid_regions(accumulator.invalid_regions, depth_scan.min_depth_m)
    for column in range(COLUMN_COUNT):
        is_sparse = accumulator.valid_count[column] < MIN_VALID_FRACTION * accumulator.pixel_count[column]
        max_gap_rows = SPARSE_GAP_ROW_COUNT if is_sparse else 0
        row_slopes = accumulator.invalid_regions.row_slopes
        depth_scan.level_range_m[column] = trace_floor_column(profile, column, row_slopes, depth_scan, max_gap_rows)
        _set_column_hit(accumulator, column, depth_scan)
        _set_column_low_obstacle(profile.nearest_rise, column, depth_scan)
        _set_column_ranges(accumulator, column, is_sparse, depth_scan)
        if depth_scan.is_cliff[column]:  # A corner of the cliff may lie just below the image.
            depth_scan.near_range_m = compute_min_visible_range(depth_scan, 0.0)
    for column in range(COLUMN_COUNT):
        if depth_scan.has_low_obstacle[column] and _may_be_shoe(depth_scan, depth_scan.low_obstacles[column]):
            depth_scan.has_low_obstacle[column] = False


@kernel
def _reset_statistics(accumulator: DepthAccumulator) -> None:
    for column in range(COLUMN_COUNT):
        accumulator.pixel_count[column] = 0
        accumulator.valid_count[column] = 0
        accumulator.max_forward_m[column] = 0.0
        for band in range(HEIGHT_BAND_COUNT):
            accumulator.nearest_obstacles[column, band].forward_m = math.inf
        for row in range(ROW_COUNT):
            accumulator.invalid_regions.min_forward_m[column, row] = math.inf


@kernel
def _accumulate_image(
    accumulator: DepthAccumulator, depth_mm: Array, camera: Camera, roll_rad: float, depth_scan: DepthScan
) -> None:
    """Set the slopes of the rows, which are level at any roll, and add every sampled pixel to its block."""
    _, bottom_tan, top_tan = compute_level_view(camera, roll_rad)
    bottom_tan -= 0.5 / camera.fy  # From the center of a pixel to its edge.
    top_tan += 0.5 / camera.fy
    rows_per_tan = ROW_COUNT / (top_tan - bottom_tan)
    for edge in range(ROW_COUNT + 1):
        accumulator.invalid_regions.row_slopes[edge] = compute_ray_slope(depth_scan, bottom_tan + edge / rows_per_tan)

    pitch_rad = math.atan2(depth_scan.pitch_sin, depth_scan.pitch_cos)
    camera_axes = apply_roll(apply_pitch(IDENTITY_FRAME, pitch_rad), roll_rad)  # In the scan frame.
    level_up_camera = (0.0, math.sin(roll_rad), math.cos(roll_rad))
    plane = get_floor_plane(accumulator.floor_fit)
    camera_height_m = compute_plane_distance(plane)
    tan_per_pixel = 1.0 / camera.fx
    stride = compute_pixel_stride(camera)
    for v in range(0, camera.height, stride):
        first_ray_camera = compute_pixel_ray(camera, 0.0, float(v))
        first_ray = transform_to_parent(camera_axes, first_ray_camera)
        first_row = (compute_dot_product(level_up_camera, first_ray_camera) - bottom_tan) * rows_per_tan
        first_rise = -camera_height_m * compute_dot_product(plane, first_ray_camera)
        for u in range(0, camera.width, stride):
            right_tan = u * tan_per_pixel
            forward, left, _ = add_scaled(first_ray, camera_axes.left, -right_tan)
            column = compute_column_coordinate(depth_scan, forward, left)
            if forward > 0.0 and 0.0 <= column < COLUMN_COUNT:
                row = min(max(int(first_row - right_tan * level_up_camera[1] * rows_per_tan), 0), ROW_COUNT - 1)
                ray = (forward, left, first_rise + right_tan * camera_height_m * plane[1])
                depth_m = depth_mm[v, u] * METERS_PER_MILLIMETER
                _accumulate_pixel(accumulator, row, int(column), ray, depth_m, camera_height_m)


@kernel
def _accumulate_pixel(
    accumulator: DepthAccumulator, row: int, column: int, ray: Vector, depth_m: float, camera_height_m: float
) -> None:
    """Classify one pixel as invalid, near floor level or on an obstacle.

    `ray` is for a depth of 1 m, in the scan frame, except that its z component is normal to the fitted floor.
    """
    if not 0.0 < depth_m < math.inf:
        # In a large hall, only a ray that reaches the floor within the maximum range is expected to return a depth.
        if camera_height_m * ray[0] < -ray[2] * MAX_DEPTH_RANGE_M:
            accumulator.pixel_count[column] += 1
        return
    forward_m = ray[0] * depth_m
    height_m = camera_height_m + ray[2] * depth_m
    accumulator.pixel_count[column] += 1
    accumulator.valid_count[column] += 1
    accumulator.max_forward_m[column] = max(accumulator.max_forward_m[column], forward_m)
    regions = accumulator.invalid_regions
    regions.min_forward_m[column, row] = min(regions.min_forward_m[column, row], forward_m)
    threshold_m = accumulator.floor_profile.pixel_threshold * depth_m
    if height_m <= MIN_OBSTACLE_HEIGHT_M or height_m <= threshold_m:
        block = accumulator.floor_profile.blocks[column, row]
        add_floor_pixel(block, ray, depth_m, height_m, threshold_m, camera_height_m)
    elif height_m < MAX_OBSTACLE_HEIGHT_M:
        band = min(int((height_m - MIN_OBSTACLE_HEIGHT_M) / HEIGHT_BAND_M), HEIGHT_BAND_COUNT - 1)
        store_if_nearer(accumulator.nearest_obstacles[column, band], forward_m, ray[1] * depth_m, height_m)


@kernel
def _set_column_hit(accumulator: DepthAccumulator, column: int, depth_scan: DepthScan) -> None:
    """Store the nearest obstacle or cliff of `column`, whose floor must just have been traced, in `depth_scan`."""
    nearest = accumulator.nearest_obstacles[column, 0]
    for band in range(1, HEIGHT_BAND_COUNT):
        if accumulator.nearest_obstacles[column, band].forward_m < nearest.forward_m:
            nearest = accumulator.nearest_obstacles[column, band]
    height_m = _select_surface_height(accumulator, column, nearest)
    drop = accumulator.floor_profile.nearest_drop
    is_cliff = drop.forward_m < nearest.forward_m
    if is_cliff:
        nearest = drop
        height_m = 0.0
    depth_scan.is_hit[column] = nearest.forward_m <= depth_scan.far_range_m
    depth_scan.is_cliff[column] = is_cliff
    depth_scan.hit_forward_m[column] = nearest.forward_m
    depth_scan.hit_left_m[column] = nearest.left_m
    depth_scan.hit_height_m[column] = height_m


@kernel
def _select_surface_height(accumulator: DepthAccumulator, column: int, nearest: ScanPoint) -> float:
    """Return the height closest to `PREFERRED_POINT_HEIGHT_M` at which the surface of `nearest` was observed."""
    height_m = nearest.height_m
    max_forward_m = nearest.forward_m * SAME_SURFACE_RANGE_RATIO + SAME_SURFACE_TOLERANCE_M
    for band in range(HEIGHT_BAND_COUNT):
        point = accumulator.nearest_obstacles[column, band]
        is_preferable = abs(point.height_m - PREFERRED_POINT_HEIGHT_M) < abs(height_m - PREFERRED_POINT_HEIGHT_M)
        if point.forward_m < max_forward_m and is_preferable:
            height_m = point.height_m
    return height_m


@kernel
def _set_column_low_obstacle(rise: ScanPoint, column: int, depth_scan: DepthScan) -> None:
    """Store `rise` if it is not merely the base of the column's hit, which must already be stored."""
    surface_end_m = rise.forward_m * SAME_SURFACE_RANGE_RATIO + SAME_SURFACE_TOLERANCE_M
    depth_scan.has_low_obstacle[column] = surface_end_m < depth_scan.hit_forward_m[column]
    depth_scan.low_obstacles[column] = rise


@kernel
def _may_be_shoe(depth_scan: DepthScan, point: ScanPoint) -> bool:
    if point.height_m < MIN_SHOE_HEIGHT_M:
        return False
    for column in range(COLUMN_COUNT):
        offset_forward_m = depth_scan.hit_forward_m[column] - point.forward_m
        is_near = compute_norm(offset_forward_m, depth_scan.hit_left_m[column] - point.left_m) < SHOE_RADIUS_M
        if is_near and depth_scan.hit_height_m[column] > MIN_LEG_HEIGHT_M:
            return True
    return False


@kernel
def _set_column_ranges(accumulator: DepthAccumulator, column: int, is_sparse: bool, depth_scan: DepthScan) -> None:
    """Store the free range and the clearing range of `column`, and end its level floor at the first obstacle."""
    obstacle_range_m = min(depth_scan.hit_forward_m[column], accumulator.floor_profile.nearest_rise.forward_m)
    depth_scan.level_range_m[column] = min(depth_scan.level_range_m[column], obstacle_range_m)
    free_range_m = min(depth_scan.hit_forward_m[column], accumulator.max_forward_m[column])
    is_blind = accumulator.invalid_regions.is_blind[column]
    may_begin_below_image = depth_scan.is_cliff[column] and depth_scan.level_range_m[column] == 0.0
    if (is_sparse and is_blind) or may_begin_below_image:
        free_range_m = 0.0
    depth_scan.free_range_m[column] = free_range_m
    if is_blind:
        depth_scan.clearing_range_m[column] = 0.0
    elif is_sparse:
        depth_scan.clearing_range_m[column] = free_range_m - SPARSE_CLEARING_MARGIN_M
    else:
        depth_scan.clearing_range_m[column] = free_range_m
