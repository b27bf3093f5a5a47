"""A robust fit of the floor plane to one depth image, and the noise of its residuals.

Everything is in inverse depth, in 1/m. There a plane is linear in a pixel's ray, and the noise of a triangulating
camera does not depend on range. A residual `r` at the depth `d` is a height of `r * d * camera_height`.
"""

import math
from typing import NamedTuple

from pepper_model.geometry.se3 import ZERO_VECTOR, Frame, Vector, add_scaled, compute_dot_product
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field
from pepper_model.robot.sensors import Camera, compute_pixel_ray

from pepper_perception.depth.depth_scan import MAX_DEPTH_RANGE_M
from pepper_perception.depth.resampling import METERS_PER_MILLIMETER, compute_pixel_stride

# The image is sampled in a grid of square patches. Patch 0 is at the bottom left.
PATCH_COLUMN_COUNT = 12
PATCH_ROW_COUNT = 20
PATCH_COUNT = PATCH_COLUMN_COUNT * PATCH_ROW_COUNT
PATCH_SIDE = 4  # In sampled pixels.
PATCH_PIXEL_COUNT = PATCH_SIDE * PATCH_SIDE
MIN_PATCH_PIXEL_COUNT = 4  # Sunlight invalidates most pixels.
MIN_PATCH_DEPTH_M = 0.8  # The floor is never nearer.

# The decrease of inverse depth per unit of `up_tan`, times the camera's height, is the cosine of the camera's pitch on
# the floor. It is negative on a wall, and above 2 on a table.
MIN_FLOOR_GRADIENT = 0.5
MAX_FLOOR_GRADIENT = 1.4

HYPOTHESIS_COUNT = 24
HYPOTHESIS_STRIDES = (0.381966, 0.754878, 0.569840)  # Of a low-discrepancy sequence, which selects three patches.
SUFFICIENT_INLIER_FRACTION = 0.7
REFINEMENT_COUNT = 3
MIN_INLIER_COUNT = 16
INLIER_GATE_SIGMAS = 3.0
MAX_GRADIENT_STD_PER_M = 0.006  # A fit to a smaller region of the image does not determine the plane.
OUTLIER_VARIANCE_RATIO = 3.0  # A patch with this multiple of the mean variance contains an edge.


class FitTolerance(NamedTuple):
    """How far a fit may deviate from the expected floor, and the residual that always counts as an inlier."""

    tilt_rad: float
    height_m: float
    residual_per_m: float


class FloorPatch(Record):
    """The means over the valid pixels of a patch.

    Attributes:
        left_tan: `left / forward` of the ray in the camera frame.
        up_tan: `up / forward` of that ray.
        inverse_depth_per_m: 0 if the patch has too few valid pixels, or is out of range.
        pixel_variance: Variance of one pixel's inverse depth about the local plane; NaN if it was not measured.
        is_inlier: Whether the patch lies on the fitted plane.
    """

    left_tan: float
    up_tan: float
    inverse_depth_per_m: float
    pixel_variance: float
    is_inlier: bool


class FloorFit(Record):
    """The floor in the latest image. The noise levels are standard deviations, and persist while no floor is visible.

    Attributes:
        is_valid: Whether a floor was found. If not, `plane` is the expected floor.
        plane: The floor's inverse depth along a ray is the dot product of this and the result of `compute_pixel_ray`.
        pixel_noise_per_m: Noise of one pixel.
        patch_noise_per_m: Noise of a patch relative to the next, which includes noise that adjacent pixels share.
        residual_per_m: Deviation of the patches from the plane, which also includes uncorrected warp.
        patches: The samples of the image.
        candidate_count: Number of patches on horizontal surfaces.
        candidate_indices: Their indices.
    """

    is_valid: bool
    plane: Array = array_field("f8", 3)
    pixel_noise_per_m: float
    patch_noise_per_m: float
    residual_per_m: float
    patches: RecordArray[FloorPatch] = array_field(FloorPatch, PATCH_COUNT)
    candidate_count: int
    candidate_indices: Array = array_field("i8", PATCH_COUNT)


@kernel
def fit_floor_plane(
    fit: FloorFit, depth_mm: Array, camera: Camera, camera_frame: Frame, tolerance: FitTolerance
) -> None:
    """Update `fit` from a depth image, by RANSAC and least squares.

    Args:
        fit: Updated in place. Pass the same record for every image of one camera.
        depth_mm: Depth along the optical axis, with 0 for invalid pixels. Shape (camera.height, camera.width).
        camera: The camera model of the image.
        camera_frame: The expected camera frame, in a frame whose plane z = 0 is the floor.
        tolerance: A plane that is farther from the expected one, such as the floor below a step, is rejected.
    """
    camera_height_m = camera_frame.origin[2]
    axis_heights = (camera_frame.forward[2], camera_frame.left[2], camera_frame.up[2])
    expected_plane = add_scaled(ZERO_VECTOR, axis_heights, -1.0 / camera_height_m)
    for index in range(PATCH_COUNT):
        _sample_patch(fit.patches[index], index, depth_mm, camera)
    _select_candidates(fit, camera_height_m)
    if fit.residual_per_m == 0.0:  # Until a floor has been found, any surface tells the noise.
        _measure_pixel_noise(fit, False)
    gate_per_m = max(INLIER_GATE_SIGMAS * fit.patch_noise_per_m, tolerance.residual_per_m)

    plane = _find_best_hypothesis(fit, expected_plane, tolerance, gate_per_m)
    gradient_variance_factor = math.inf
    for _ in range(REFINEMENT_COUNT):
        if _mark_inliers(fit, plane, gate_per_m) < MIN_INLIER_COUNT:
            gradient_variance_factor = math.inf
            break
        plane, gradient_variance_factor = _solve_least_squares(fit)
    gradient_std_per_m = max(fit.patch_noise_per_m, tolerance.residual_per_m / INLIER_GATE_SIGMAS / 2)
    gradient_std_per_m *= math.sqrt(gradient_variance_factor)
    fit.is_valid = gradient_std_per_m < MAX_GRADIENT_STD_PER_M and _is_plausible(plane, expected_plane, tolerance)
    if fit.is_valid:
        _measure_pixel_noise(fit, True)
        _measure_residuals(fit, plane)
    for axis in range(3):
        fit.plane[axis] = plane[axis] if fit.is_valid else expected_plane[axis]


@kernel
def get_floor_plane(fit: FloorFit) -> Vector:
    """Return `fit.plane` as a vector."""
    return fit.plane[0], fit.plane[1], fit.plane[2]


@kernel
def compute_plane_distance(plane: Vector) -> float:
    """Return the distance, in m, from the camera to a plane in the form of `FloorFit.plane`."""
    return 1.0 / math.sqrt(compute_dot_product(plane, plane))


@kernel
def _sample_patch(patch: FloorPatch, index: int, depth_mm: Array, camera: Camera) -> None:
    stride = compute_pixel_stride(camera)
    extent_px = (PATCH_SIDE - 1) * stride + 1
    first_u = index % PATCH_COLUMN_COUNT * (camera.width - extent_px) // (PATCH_COLUMN_COUNT - 1)
    first_v = (PATCH_ROW_COUNT - 1 - index // PATCH_COLUMN_COUNT) * (camera.height - extent_px) // (PATCH_ROW_COUNT - 1)
    valid_count = 0
    u_sum = 0
    v_sum = 0
    inverse_depth_sum = 0.0
    difference_count = 0
    squared_difference_sum = 0.0
    for v in range(first_v, first_v + extent_px, stride):
        previous = 0.0
        before_previous = 0.0
        for u in range(first_u, first_u + extent_px, stride):
            depth_m = depth_mm[v, u] * METERS_PER_MILLIMETER
            inverse_depth = 0.0
            if MIN_PATCH_DEPTH_M < depth_m < 2.0 * MAX_DEPTH_RANGE_M:
                inverse_depth = 1.0 / depth_m
                valid_count += 1
                u_sum += u
                v_sum += v
                inverse_depth_sum += inverse_depth
                if previous > 0.0 and before_previous > 0.0:  # The second difference is 0 on any plane.
                    difference_count += 1
                    squared_difference_sum += (inverse_depth - 2.0 * previous + before_previous) ** 2
            before_previous = previous
            previous = inverse_depth
    patch.is_inlier = False
    patch.inverse_depth_per_m = 0.0
    patch.pixel_variance = math.nan
    if valid_count >= MIN_PATCH_PIXEL_COUNT and inverse_depth_sum * MAX_DEPTH_RANGE_M > valid_count:
        _, patch.left_tan, patch.up_tan = compute_pixel_ray(camera, u_sum / valid_count, v_sum / valid_count)
        patch.inverse_depth_per_m = inverse_depth_sum / valid_count
        if difference_count > 0:
            patch.pixel_variance = squared_difference_sum / (difference_count * (1 + 2**2 + 1))


@kernel
def _select_candidates(fit: FloorFit, camera_height_m: float) -> None:
    """List the patches whose gradient toward the patch above is that of a horizontal surface near floor level."""
    fit.candidate_count = 0
    for index in range(PATCH_COUNT):
        patch = fit.patches[index]
        is_in_top_row = index >= PATCH_COUNT - PATCH_COLUMN_COUNT
        neighbor = fit.patches[index - PATCH_COLUMN_COUNT if is_in_top_row else index + PATCH_COLUMN_COUNT]
        if patch.inverse_depth_per_m > 0.0 and neighbor.inverse_depth_per_m > 0.0:
            gradient = (patch.inverse_depth_per_m - neighbor.inverse_depth_per_m) / (neighbor.up_tan - patch.up_tan)
            if MIN_FLOOR_GRADIENT < gradient * camera_height_m < MAX_FLOOR_GRADIENT:
                fit.candidate_indices[fit.candidate_count] = index
                fit.candidate_count += 1


@kernel
def _measure_pixel_noise(fit: FloorFit, use_only_inliers: bool) -> None:
    """Set the pixel noise from the patches without edges, and the patch noise that independent pixels would have."""
    variance = math.inf
    for _ in range(REFINEMENT_COUNT + 1):
        count = 0
        variance_sum = 0.0
        for index in range(PATCH_COUNT):
            patch = fit.patches[index]
            if (patch.is_inlier or not use_only_inliers) and patch.pixel_variance <= OUTLIER_VARIANCE_RATIO * variance:
                count += 1
                variance_sum += patch.pixel_variance
        if count == 0:
            return
        variance = variance_sum / count
    fit.pixel_noise_per_m = math.sqrt(variance)
    fit.patch_noise_per_m = fit.pixel_noise_per_m / PATCH_SIDE


@kernel
def _measure_residuals(fit: FloorFit, plane: Vector) -> None:
    """Set `residual_per_m` from the inliers, and raise `patch_noise_per_m` to the noise between adjacent inliers."""
    count = 0
    squared_sum = 0.0
    pair_count = 0
    squared_difference_sum = 0.0
    for index in range(PATCH_COUNT):
        if not fit.patches[index].is_inlier:
            continue
        residual = _compute_residual(fit.patches[index], plane)
        count += 1
        squared_sum += residual**2
        if index >= PATCH_COLUMN_COUNT and fit.patches[index - PATCH_COLUMN_COUNT].is_inlier:
            pair_count += 1
            squared_difference_sum += (
                residual - _compute_residual(fit.patches[index - PATCH_COLUMN_COUNT], plane)
            ) ** 2
    fit.patch_noise_per_m = max(fit.patch_noise_per_m, math.sqrt(squared_difference_sum / (2 * max(pair_count, 1))))
    fit.residual_per_m = max(fit.patch_noise_per_m, math.sqrt(squared_sum / count))


@kernel
def _find_best_hypothesis(fit: FloorFit, expected_plane: Vector, tolerance: FitTolerance, gate_per_m: float) -> Vector:
    """Return the plane with the most inliers, among the expected one and plausible ones through three candidates."""
    best_plane = expected_plane
    best_count = _mark_inliers(fit, expected_plane, gate_per_m)
    for hypothesis in range(1, HYPOTHESIS_COUNT + 1):
        if best_count >= SUFFICIENT_INLIER_FRACTION * fit.candidate_count:
            break
        plane = _compute_plane_through(
            _select_patch(fit, hypothesis * HYPOTHESIS_STRIDES[0]),
            _select_patch(fit, hypothesis * HYPOTHESIS_STRIDES[1]),
            _select_patch(fit, hypothesis * HYPOTHESIS_STRIDES[2]),
        )
        if _is_plausible(plane, expected_plane, tolerance):
            count = _mark_inliers(fit, plane, gate_per_m)
            if count > best_count:
                best_plane = plane
                best_count = count
    return best_plane


@kernel
def _select_patch(fit: FloorFit, position: float) -> FloorPatch:
    """Return the candidate at the fractional part of `position` in the list."""
    return fit.patches[fit.candidate_indices[int(position % 1.0 * fit.candidate_count)]]


@kernel
def _compute_plane_through(first: FloorPatch, second: FloorPatch, third: FloorPatch) -> Vector:
    """Return the plane through three patches. It is not finite if they are collinear in the image."""
    second_offset = add_scaled(_get_sample(second), _get_sample(first), -1.0)
    third_offset = add_scaled(_get_sample(third), _get_sample(first), -1.0)
    return _solve_plane(_get_sample(first), second_offset, third_offset)


@kernel
def _solve_least_squares(fit: FloorFit) -> tuple[Vector, float]:
    """Return the plane of the inliers, and the variance of its gradient for residuals of unit variance."""
    count = 0
    sample_sum = ZERO_VECTOR
    left_moments = ZERO_VECTOR
    up_moments = ZERO_VECTOR
    for rank in range(fit.candidate_count):
        patch = fit.patches[fit.candidate_indices[rank]]
        if patch.is_inlier:
            count += 1
            sample_sum = add_scaled(sample_sum, _get_sample(patch), 1.0)
            left_moments = add_scaled(left_moments, _get_sample(patch), patch.left_tan)
            up_moments = add_scaled(up_moments, _get_sample(patch), patch.up_tan)
    mean = add_scaled(ZERO_VECTOR, sample_sum, 1.0 / count)
    left_moments = add_scaled(left_moments, sample_sum, -mean[0])
    up_moments = add_scaled(up_moments, sample_sum, -mean[1])
    determinant = left_moments[0] * up_moments[1] - left_moments[1] * up_moments[0]
    variance_factor = (left_moments[0] + up_moments[1]) / determinant if determinant > 0.0 else math.inf
    return _solve_plane(mean, left_moments, up_moments), variance_factor


@kernel
def _solve_plane(sample: Vector, first_direction: Vector, second_direction: Vector) -> Vector:
    """Return the plane through `sample` that contains two directions. All are (left_tan, up_tan, inverse depth)."""
    determinant = first_direction[0] * second_direction[1] - first_direction[1] * second_direction[0]
    if determinant == 0.0:
        return math.nan, math.nan, math.nan
    left_gradient = (first_direction[2] * second_direction[1] - first_direction[1] * second_direction[2]) / determinant
    up_gradient = (first_direction[0] * second_direction[2] - first_direction[2] * second_direction[0]) / determinant
    return sample[2] - left_gradient * sample[0] - up_gradient * sample[1], left_gradient, up_gradient


@kernel
def _is_plausible(plane: Vector, expected_plane: Vector, tolerance: FitTolerance) -> bool:
    distance_m = compute_plane_distance(plane)
    expected_distance_m = compute_plane_distance(expected_plane)
    tilt_cos = compute_dot_product(plane, expected_plane) * distance_m * expected_distance_m
    return abs(distance_m - expected_distance_m) < tolerance.height_m and tilt_cos > math.cos(tolerance.tilt_rad)


@kernel
def _mark_inliers(fit: FloorFit, plane: Vector, gate_per_m: float) -> int:
    """Set `is_inlier` of every candidate, and return the number of inliers."""
    count = 0
    for rank in range(fit.candidate_count):
        patch = fit.patches[fit.candidate_indices[rank]]
        patch.is_inlier = abs(_compute_residual(patch, plane)) < gate_per_m
        if patch.is_inlier:
            count += 1
    return count


@kernel
def _compute_residual(patch: FloorPatch, plane: Vector) -> float:
    return patch.inverse_depth_per_m - compute_dot_product(plane, (1.0, patch.left_tan, patch.up_tan))


@kernel
def _get_sample(patch: FloorPatch) -> Vector:
    return patch.left_tan, patch.up_tan, patch.inverse_depth_per_m
