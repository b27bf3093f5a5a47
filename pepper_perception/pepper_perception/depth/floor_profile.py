"""Low obstacles, drops and level floor along each column of a depth image, by thresholds that follow the noise.

Heights are measured from the floor plane that was fitted to the same image. Three tests find a deviation. Single pixels
locate an edge exactly. The mean of a block resolves less in a noisy image. The change of that mean along a column
survives an error of the plane.
"""

import math

from pepper_model.geometry.se2 import compute_norm, interpolate_linear
from pepper_model.geometry.se3 import Vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field, scalar_field

from pepper_perception.depth.depth_scan import (
    COLUMN_COUNT,
    ROW_COUNT,
    DepthScan,
    ScanPoint,
    compute_column_tangent,
    store_if_nearer,
)
from pepper_perception.depth.floor_plane import PATCH_PIXEL_COUNT, FloorFit

MIN_RISE_M = 0.02  # Pepper crosses a threshold of 1.5 cm, and must avoid an object of 3 cm.
MIN_DROP_M = 0.03  # It must avoid a drop of 5 cm.
MAX_LEVEL_THRESHOLD_M = 0.04  # Floor counts as level only where a larger deviation would have been detected.
THRESHOLD_SIGMAS = 5.0  # An image has about 10,000 floor pixels, so this is one false pixel in 100 images.
MAX_PROFILE_RANGE_M = 3.5
MIN_DEVIATING_PIXELS = 2  # In one block.
MIN_POOLED_PIXELS = 3  # In a block and its left and right neighbors.
SAME_FACE_TOLERANCE_M = 0.06
MIN_FACE_HEIGHT_M = 0.07  # Raised pixels that are lower may be the top of a low object, behind its edge.
REFERENCE_GAIN = 0.3  # Per row, of the moving average of the floor that precedes a block.


class FloorBlock(Record):
    """The pixels of one block that are near floor level, or below it.

    Attributes:
        level_count: Number of pixels within the thresholds.
        height_sum_m: Sum of their heights.
        raised_count: Number of pixels above the threshold.
        sunken_count: Number of pixels below the threshold.
        nearest_raised: The nearest raised pixel, with the height of the highest one.
        nearest_sunken: The nearest point at which the ray of a sunken pixel crosses floor level.
    """

    level_count: int = scalar_field("i4")
    height_sum_m: float = scalar_field("f4")
    raised_count: int = scalar_field("i4")
    sunken_count: int = scalar_field("i4")
    nearest_raised: ScanPoint
    nearest_sunken: ScanPoint


class FloorProfile(Record):
    """The floor in one image. Thresholds are heights per meter of depth.

    Attributes:
        pixel_threshold: For one pixel.
        patch_threshold: For the mean of `PATCH_PIXEL_COUNT` pixels, relative to the floor next to them.
        plane_threshold: What the deviation of the floor from the plane adds to that, in quadrature.
        slope_tolerance: The possible slope of the floor relative to the plane.
        blocks: Indexed by [column, row].
        nearest_rise: The nearest low obstacle in the column that was traced last.
        nearest_drop: The nearest edge of a drop in that column.
    """

    pixel_threshold: float
    patch_threshold: float
    plane_threshold: float
    slope_tolerance: float
    blocks: RecordArray[FloorBlock] = array_field(FloorBlock, (COLUMN_COUNT, ROW_COUNT))
    nearest_rise: ScanPoint
    nearest_drop: ScanPoint


@kernel
def reset_floor_profile(profile: FloorProfile, fit: FloorFit, camera_height_m: float, slope_tolerance: float) -> None:
    """Empty the blocks, and derive the thresholds from the noise levels of `fit`."""
    scale_m = THRESHOLD_SIGMAS * camera_height_m
    plane_error_per_m = math.sqrt(max(fit.residual_per_m**2 - fit.patch_noise_per_m**2, 0.0))
    profile.pixel_threshold = scale_m * compute_norm(fit.pixel_noise_per_m, fit.residual_per_m) + slope_tolerance
    profile.patch_threshold = scale_m * fit.patch_noise_per_m
    profile.plane_threshold = scale_m * plane_error_per_m
    profile.slope_tolerance = slope_tolerance
    for column in range(COLUMN_COUNT):
        for row in range(ROW_COUNT):
            block = profile.blocks[column, row]
            block.level_count = 0
            block.height_sum_m = 0.0
            block.raised_count = 0
            block.sunken_count = 0


@kernel
def add_floor_pixel(
    block: FloorBlock, ray: Vector, depth_m: float, height_m: float, threshold_m: float, camera_height_m: float
) -> None:
    """Count a pixel that is not on a tall obstacle as raised, sunken or level.

    Args:
        block: The pixel's block, updated in place.
        ray: The pixel's ray in the scan frame, for a depth of 1 m.
        depth_m: The pixel's depth.
        height_m: Its height above the floor plane.
        threshold_m: The deviation that noise can cause at `depth_m`.
        camera_height_m: Height of the camera above the floor plane.
    """
    if height_m > max(threshold_m, MIN_RISE_M):
        if block.raised_count == 0:
            block.nearest_raised.forward_m = math.inf
            block.nearest_raised.height_m = 0.0
        block.raised_count += 1
        top_m = max(block.nearest_raised.height_m, height_m)
        store_if_nearer(block.nearest_raised, ray[0] * depth_m, ray[1] * depth_m, top_m)
        block.nearest_raised.height_m = top_m
    elif height_m < -max(threshold_m, MIN_DROP_M):
        if block.sunken_count == 0:
            block.nearest_sunken.forward_m = math.inf
        block.sunken_count += 1
        floor_depth_m = depth_m * camera_height_m / (camera_height_m - height_m)
        store_if_nearer(block.nearest_sunken, ray[0] * floor_depth_m, ray[1] * floor_depth_m, 0.0)
    else:
        block.level_count += 1
        block.height_sum_m += height_m


@kernel
def trace_floor_column(
    profile: FloorProfile, column: int, row_slopes: Array, depth_scan: DepthScan, max_gap_rows: int
) -> float:
    """Set `nearest_rise` and `nearest_drop` of `profile` for `column`.

    Args:
        profile: Its blocks must be complete.
        column: The column to trace, from the bottom of the image up.
        row_slopes: Slope at the lower edge of each row, and at the upper edge of the last one.
        depth_scan: Supplies the geometry.
        max_gap_rows: How many consecutive rows without evidence the level floor may span.

    Returns:
        The range, in m, up to which the floor is level from the lower edge of the image on, or 0.
    """
    profile.nearest_rise.forward_m = math.inf
    profile.nearest_drop.forward_m = math.inf
    camera_height_m = depth_scan.camera_height_m
    level_range_m = 0.0
    gap_row_count = 0
    reference_height_m = math.nan
    reference_range_m = math.nan
    for row in range(ROW_COUNT):
        if camera_height_m > -row_slopes[row] * MAX_PROFILE_RANGE_M:
            break
        if _store_deviating_pixels(profile, profile.blocks[column, row]):
            gap_row_count = ROW_COUNT
            continue
        height_m, noise_threshold = _pool_blocks(profile, column, row)
        range_m = camera_height_m / -row_slopes[row]
        depth_m = range_m * depth_scan.pitch_cos + camera_height_m * depth_scan.pitch_sin
        threshold_m = (compute_norm(noise_threshold, profile.plane_threshold) + profile.slope_tolerance) * depth_m
        step_threshold_m = noise_threshold * depth_m + profile.slope_tolerance * (range_m - reference_range_m)
        own_height_m = _get_mean_height(profile.blocks[column, row])
        step_m = height_m - reference_height_m
        deviation_m = _find_deviation(height_m, own_height_m, threshold_m)
        if deviation_m == 0.0:
            deviation_m = _find_deviation(step_m, own_height_m - reference_height_m, step_threshold_m)
        if deviation_m != 0.0:
            # The foot of a taller face also raises a block's mean. The next block locates that face more exactly.
            next_block = profile.blocks[column, min(row + 1, ROW_COUNT - 1)]
            has_raised_pixels = next_block.raised_count >= MIN_DEVIATING_PIXELS
            if deviation_m < 0.0 or not (has_raised_pixels and next_block.nearest_raised.height_m > MIN_FACE_HEIGHT_M):
                column_tangent = compute_column_tangent(depth_scan, column)
                _store_deviation(profile, deviation_m, range_m, column_tangent, camera_height_m)
            gap_row_count = ROW_COUNT
        elif gap_row_count <= max_gap_rows and (
            threshold_m < MAX_LEVEL_THRESHOLD_M or step_threshold_m < MAX_LEVEL_THRESHOLD_M
        ):
            level_range_m = camera_height_m / max(-row_slopes[row + 1], camera_height_m / MAX_PROFILE_RANGE_M)
            gap_row_count = 0
            is_first = math.isnan(reference_height_m)
            reference_height_m = height_m if is_first else reference_height_m + REFERENCE_GAIN * step_m
            reference_range_m = range_m if is_first else interpolate_linear(reference_range_m, range_m, REFERENCE_GAIN)
        else:
            gap_row_count += 1
            if gap_row_count > max_gap_rows:
                reference_height_m = math.nan
    return level_range_m


@kernel
def _store_deviating_pixels(profile: FloorProfile, block: FloorBlock) -> bool:
    """Store the raised or sunken pixels of `block` if there are enough of them, and return whether there are."""
    is_raised = block.raised_count >= MIN_DEVIATING_PIXELS
    is_sunken = block.sunken_count >= MIN_DEVIATING_PIXELS
    if is_raised:
        raised = block.nearest_raised
        _store_rise(profile.nearest_rise, raised.forward_m, raised.left_m, raised.height_m)
    if is_sunken:
        store_if_nearer(profile.nearest_drop, block.nearest_sunken.forward_m, block.nearest_sunken.left_m, 0.0)
    return is_raised or is_sunken


@kernel
def _store_rise(nearest: ScanPoint, forward_m: float, left_m: float, height_m: float) -> None:
    """Keep the nearest point in `nearest`, with the largest height that was seen on the same face."""
    if abs(forward_m - nearest.forward_m) < SAME_FACE_TOLERANCE_M:
        height_m = max(height_m, nearest.height_m)
        nearest.height_m = height_m
    store_if_nearer(nearest, forward_m, left_m, height_m)


@kernel
def _pool_blocks(profile: FloorProfile, column: int, row: int) -> tuple[float, float]:
    """Return the mean height of a block and its two neighbors, and its threshold per meter of depth, or two NaNs."""
    if profile.blocks[column, row].level_count == 0:
        return math.nan, math.nan
    count = 0
    height_sum_m = 0.0
    first_column = min(max(column - 1, 0), COLUMN_COUNT - 3)
    for neighbor in range(first_column, first_column + 3):
        count += profile.blocks[neighbor, row].level_count
        height_sum_m += profile.blocks[neighbor, row].height_sum_m
    if count < MIN_POOLED_PIXELS:
        return math.nan, math.nan
    return height_sum_m / count, profile.patch_threshold * math.sqrt(max(PATCH_PIXEL_COUNT / count, 1.0))


@kernel
def _get_mean_height(block: FloorBlock) -> float:
    return block.height_sum_m / max(block.level_count, 1)


@kernel
def _find_deviation(pooled_height_m: float, own_height_m: float, threshold_m: float) -> float:
    """Return `pooled_height_m` if it is significant, and otherwise 0. NaN is not significant.

    The block's own mean must agree, so that pooling does not widen an object into a gap beside it.
    """
    min_deviation_m = MIN_RISE_M if pooled_height_m > 0.0 else MIN_DROP_M
    is_significant = abs(pooled_height_m) > threshold_m and abs(pooled_height_m) > min_deviation_m
    return pooled_height_m if is_significant and own_height_m / pooled_height_m > 0.5 else 0.0


@kernel
def _store_deviation(
    profile: FloorProfile, deviation_m: float, floor_range_m: float, column_tangent: float, camera_height_m: float
) -> None:
    """Store a rise or a drop in the block whose lowest ray crosses floor level at `floor_range_m`."""
    if deviation_m > 0.0:
        forward_m = floor_range_m * (1.0 - deviation_m / camera_height_m)
        _store_rise(profile.nearest_rise, forward_m, forward_m * column_tangent, deviation_m)
    else:
        store_if_nearer(profile.nearest_drop, floor_range_m, floor_range_m * column_tangent, 0.0)
