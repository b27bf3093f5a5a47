"""Renders the depth camera's image, with its noise, blind zone and invalid pixels.

Solids are upright, so all pixels with the same azimuth share one horizontal ray. That ray is cast once, and each pixel
then searches the ray's spans (its intervals inside solids) for the first that is at the pixel's height.
"""

import math

from pepper_model.geometry.se2 import Pose, clamp, compose_pose, get_pose, rotate_vector
from pepper_model.geometry.se3 import Frame, Vector, add_scaled, compute_heading, remove_heading, transform_to_parent
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field
from pepper_model.robot.sensors import Camera, compute_pixel_ray

from pepper_sim.physics.primitives import WALL_HEIGHT_M, Solid, Solids, SurfaceType
from pepper_sim.physics.rng import sample_normal, sample_uniform
from pepper_sim.physics.robot import RobotState
from pepper_sim.sensors.analytic_depth import compute_depth_noise_std, compute_true_camera_frame
from pepper_sim.sensors.ray_casting import (
    RayBundle,
    can_intersect_frustum,
    create_ray_bundle_field,
    intersect_ray_range,
    set_ray,
)

AZIMUTH_COUNT = 384
MAX_SPANS_PER_AZIMUTH = 32  # The nearest are kept.
MAX_HALF_FOV_TAN = 3.0
MIN_RAY_FORWARD = 1e-3  # Avoids a division by zero for a ray that points straight down.
NEAR_PLANE_M = 0.01
EDGE_DEPTH_FRACTION = 0.15  # A larger relative difference between neighboring pixels is an edge.
EDGE_DROPOUT_PROBABILITY = 0.5  # Structured light fails at depth discontinuities.
SPECKLE_DROPOUT_PROBABILITY = 0.01

# The grayscale image.
FLOOR_TILE_SIZE_M = 1.0
DARK_TILE_INTENSITY = 100
LIGHT_TILE_INTENSITY = 140
MIN_SOLID_INTENSITY = 40
SOLID_INTENSITY_RANGE = 200
HEIGHT_HASH_FACTOR = 997  # Gives solids of similar heights different intensities.


class Span(Record):
    """The forward interval in which a horizontal ray is inside a solid's outline, and that solid's properties."""

    enter_m: float
    exit_m: float
    bottom_m: float
    top_m: float
    dropout_probability: float


class SpanTable(Record):
    """The spans of each azimuth, sorted by `enter_m`."""

    counts: Array = array_field("i8", AZIMUTH_COUNT)
    spans: RecordArray[Span] = array_field(Span, (AZIMUTH_COUNT, MAX_SPANS_PER_AZIMUTH))


class DepthRenderer(Record):
    """Scratch space of the rendering kernels."""

    rays: RayBundle = create_ray_bundle_field(AZIMUTH_COUNT)
    wall_forward_m: Array = array_field("f8", AZIMUTH_COUNT)  # To the nearest matte floor-to-ceiling solid.
    objects: SpanTable
    floor_patches: SpanTable  # Cliffs and sunlight.


@kernel
def render_depth(renderer: DepthRenderer, robot: RobotState, solids: Solids, camera: Camera, depth_mm: Array) -> None:
    """Render a noisy depth image into `depth_mm`, shape (camera.height, camera.width). Invalid pixels are 0."""
    camera_frame = compute_true_camera_frame(robot, camera)
    aligned_frame, half_fov_tan = _cast_azimuth_rays(renderer, robot, solids, camera, camera_frame)
    for v in range(camera.height):
        first_ray = transform_to_parent(aligned_frame, compute_pixel_ray(camera, 0.0, float(v)))
        neighbor_depth_m = math.nan
        for u in range(camera.width):
            ray = add_scaled(first_ray, aligned_frame.left, -u / camera.fx)
            depth_m, dropout_probability, _ = _cast_pixel_ray(renderer, half_fov_tan, camera_frame.origin[2], ray)
            depth_mm[v, u] = measure_pixel_depth(robot, camera, depth_m, neighbor_depth_m, dropout_probability)
            neighbor_depth_m = depth_m


@kernel
def render_noise_free_images(
    renderer: DepthRenderer, robot: RobotState, solids: Solids, camera: Camera, depth_mm: Array, gray_image: Array
) -> None:
    """Render a depth image without noise into `depth_mm`, and a matching grayscale image into `gray_image`.

    Both have the shape (camera.height, camera.width). A solid's intensity is a hash of its height, and the floor is a
    checkerboard.
    """
    camera_frame = compute_true_camera_frame(robot, camera)
    aligned_frame, half_fov_tan = _cast_azimuth_rays(renderer, robot, solids, camera, camera_frame)
    camera_pose = _compute_camera_pose(robot, camera_frame)
    cos = math.cos(camera_pose.yaw)
    sin = math.sin(camera_pose.yaw)
    for v in range(camera.height):
        first_ray = transform_to_parent(aligned_frame, compute_pixel_ray(camera, 0.0, float(v)))
        for u in range(camera.width):
            ray = add_scaled(first_ray, aligned_frame.left, -u / camera.fx)
            depth_m, _, top_m = _cast_pixel_ray(renderer, half_fov_tan, camera_frame.origin[2], ray)
            offset_x, offset_y = rotate_vector(ray[0] * depth_m, ray[1] * depth_m, cos, sin)
            gray_image[v, u] = _compute_intensity(camera_pose.x + offset_x, camera_pose.y + offset_y, top_m)
            depth_mm[v, u] = int(1000 * min(depth_m, camera.max_depth_m)) if depth_m >= camera.min_depth_m else 0


@kernel
def measure_pixel_depth(
    robot: RobotState, camera: Camera, depth_m: float, neighbor_depth_m: float, dropout_probability: float
) -> int:
    """Return one pixel's noisy depth in mm, or 0 if the pixel is invalid.

    Args:
        robot: Supplies the noise scale and the random state.
        camera: Supplies the depth range.
        depth_m: The pixel's true depth.
        neighbor_depth_m: The true depth of the previous pixel in its row, or NaN.
        dropout_probability: The probability that the surface returns no depth.
    """
    noise_scale = robot.parameters.sensor_noise_scale
    is_edge = abs(depth_m - neighbor_depth_m) > EDGE_DEPTH_FRACTION * depth_m
    sensor_dropout_probability = EDGE_DROPOUT_PROBABILITY if is_edge else SPECKLE_DROPOUT_PROBABILITY * noise_scale
    if not camera.min_depth_m <= depth_m <= camera.max_depth_m:
        return 0
    if sample_uniform(robot.rng_state) < max(sensor_dropout_probability, dropout_probability):
        return 0
    noise_m = compute_depth_noise_std(depth_m) * noise_scale * sample_normal(robot.rng_state)
    return int(1000.0 * (depth_m + noise_m) + 0.5)


@kernel
def _compute_intensity(x: float, y: float, top_m: float) -> int:
    """Return the gray level at (x, y) of a solid with the height `top_m`, or of the floor if `top_m` is 0."""
    if top_m != 0.0:
        return MIN_SOLID_INTENSITY + int(HEIGHT_HASH_FACTOR * top_m) % SOLID_INTENSITY_RANGE
    is_light_tile = (math.floor(x / FLOOR_TILE_SIZE_M) + math.floor(y / FLOOR_TILE_SIZE_M)) % 2 == 1
    return LIGHT_TILE_INTENSITY if is_light_tile else DARK_TILE_INTENSITY


@kernel
def _compute_camera_pose(robot: RobotState, camera_frame: Frame) -> Pose:
    """Return the camera's planar pose in the map frame."""
    origin = camera_frame.origin
    return compose_pose(get_pose(robot.pose), origin[0], origin[1], compute_heading(camera_frame))


@kernel
def _cast_azimuth_rays(
    renderer: DepthRenderer, robot: RobotState, solids: Solids, camera: Camera, camera_frame: Frame
) -> tuple[Frame, float]:
    """Fill the span tables. Return the camera's axes without its heading, and the largest left / forward ratio."""
    aligned_frame = remove_heading(camera_frame)
    half_fov_tan = 0.0
    for v in (0.0, camera.height - 1.0):
        corner_ray = transform_to_parent(aligned_frame, compute_pixel_ray(camera, 0.0, v))
        half_fov_tan = max(half_fov_tan, min(corner_ray[1] / max(corner_ray[0], MIN_RAY_FORWARD), MAX_HALF_FOV_TAN))
    _collect_spans(renderer, solids, _compute_camera_pose(robot, camera_frame), half_fov_tan, camera.max_depth_m)
    return aligned_frame, half_fov_tan


@kernel
def _collect_spans(
    renderer: DepthRenderer, solids: Solids, camera_pose: Pose, half_fov_tan: float, max_depth_m: float
) -> None:
    """Intersect every azimuth's ray with the visible solids, and store the nearest wall and the spans before it."""
    rays = renderer.rays
    cos = math.cos(camera_pose.yaw)
    sin = math.sin(camera_pose.yaw)
    for azimuth in range(AZIMUTH_COUNT):
        tangent = ((azimuth + 0.5) / (AZIMUTH_COUNT / 2) - 1.0) * half_fov_tan
        set_ray(rays, azimuth, camera_pose.x, camera_pose.y, rotate_vector(1.0, tangent, cos, sin))
        renderer.wall_forward_m[azimuth] = math.inf
        renderer.objects.counts[azimuth] = 0
        renderer.floor_patches.counts[azimuth] = 0
    for index in range(len(solids)):
        solid = solids[index]
        if solid.surface_type == SurfaceType.GLASS:
            continue
        if not can_intersect_frustum(solid, camera_pose.x, camera_pose.y, cos, sin, half_fov_tan, max_depth_m):
            continue
        start_azimuth, end_azimuth = _compute_azimuth_range(solid, camera_pose, cos, sin, half_fov_tan)
        intersect_ray_range(rays, solid, start_azimuth, end_azimuth)
        if solid.bottom == 0.0 and solid.top >= WALL_HEIGHT_M and solid.surface_type == SurfaceType.MATTE:
            for azimuth in range(start_azimuth, end_azimuth):
                renderer.wall_forward_m[azimuth] = min(renderer.wall_forward_m[azimuth], rays.t_enter[azimuth])
        else:
            is_floor_patch = solid.surface_type in (SurfaceType.CLIFF, SurfaceType.SUNLIGHT)
            table = renderer.floor_patches if is_floor_patch else renderer.objects
            for azimuth in range(start_azimuth, end_azimuth):
                if rays.t_enter[azimuth] < renderer.wall_forward_m[azimuth]:
                    _insert_span(table, azimuth, rays, solid)


@kernel
def _compute_azimuth_range(
    solid: Solid, camera_pose: Pose, cos: float, sin: float, half_fov_tan: float
) -> tuple[int, int]:
    """Return the half-open range of azimuth indices whose rays can intersect `solid`."""
    forward_m, left_m = rotate_vector(solid.x - camera_pose.x, solid.y - camera_pose.y, cos, -sin)
    near_m = forward_m - solid.bounding_radius
    far_m = forward_m + solid.bounding_radius
    if near_m < NEAR_PLANE_M:
        return 0, AZIMUTH_COUNT
    min_left_m = left_m - solid.bounding_radius
    max_left_m = left_m + solid.bounding_radius
    first_azimuth = (min(min_left_m / near_m, min_left_m / far_m) / half_fov_tan + 1.0) * (AZIMUTH_COUNT / 2)
    last_azimuth = (max(max_left_m / near_m, max_left_m / far_m) / half_fov_tan + 1.0) * (AZIMUTH_COUNT / 2)
    return int(clamp(first_azimuth, 0.0, AZIMUTH_COUNT)), int(clamp(last_azimuth + 1.0, 0.0, AZIMUTH_COUNT))


@kernel
def _insert_span(table: SpanTable, azimuth: int, rays: RayBundle, solid: Solid) -> None:
    """Insert the span of `solid` in sorted order. If the azimuth's row is full, the farthest span is dropped."""
    enter_m = rays.t_enter[azimuth]
    index = table.counts[azimuth]
    table.counts[azimuth] = min(index + 1, MAX_SPANS_PER_AZIMUTH)
    while index > 0 and table.spans[azimuth, index - 1].enter_m > enter_m:
        if index < MAX_SPANS_PER_AZIMUTH:
            table.spans[azimuth, index] = table.spans[azimuth, index - 1]
        index -= 1
    if index < MAX_SPANS_PER_AZIMUTH:
        span = table.spans[azimuth, index]
        span.enter_m = enter_m
        span.exit_m = rays.t_exit[azimuth]
        span.bottom_m = solid.bottom
        span.top_m = solid.top
        span.dropout_probability = 1.0 if solid.surface_type == SurfaceType.BLACK else solid.depth_dropout


@kernel
def _cast_pixel_ray(
    renderer: DepthRenderer, half_fov_tan: float, camera_height_m: float, ray: Vector
) -> tuple[float, float, float]:
    """Return the result of `_find_first_hit` for a pixel's ray, with depth in place of the forward distance."""
    inverse_forward = 1.0 / max(ray[0], MIN_RAY_FORWARD)
    azimuth = int((ray[1] * inverse_forward / half_fov_tan + 1.0) * (AZIMUTH_COUNT / 2))
    azimuth = min(max(azimuth, 0), AZIMUTH_COUNT - 1)
    slope = ray[2] * inverse_forward
    forward_m, dropout_probability, top_m = _find_first_hit(renderer, azimuth, camera_height_m, slope)
    return forward_m * inverse_forward, dropout_probability, top_m


@kernel
def _find_first_hit(
    renderer: DepthRenderer, azimuth: int, camera_height_m: float, slope: float
) -> tuple[float, float, float]:
    """Return the forward distance to a ray's first hit, its dropout probability, and the top of the solid, or 0."""
    inverse_slope = 1.0 / (slope if abs(slope) > 1e-9 else 1e-9)
    objects = renderer.objects
    floor_patches = renderer.floor_patches

    # The floor or the ceiling. A ray that enters a cliff continues to its bottom or its far side.
    hit_forward_m = max(-camera_height_m * inverse_slope, (WALL_HEIGHT_M - camera_height_m) * inverse_slope)
    for index in range(floor_patches.counts[azimuth]):
        span = floor_patches.spans[azimuth, index]
        if span.bottom_m < 0.0 and slope < 0.0 and span.enter_m <= hit_forward_m <= span.exit_m:
            hit_forward_m = min((span.bottom_m - camera_height_m) * inverse_slope, span.exit_m)

    top_m = WALL_HEIGHT_M if renderer.wall_forward_m[azimuth] < hit_forward_m else 0.0
    hit_forward_m = min(hit_forward_m, renderer.wall_forward_m[azimuth])

    dropout_probability = 0.0
    for index in range(objects.counts[azimuth]):
        span = objects.spans[azimuth, index]
        if span.enter_m >= hit_forward_m:
            break
        bottom_forward_m = (span.bottom_m - camera_height_m) * inverse_slope
        top_forward_m = (span.top_m - camera_height_m) * inverse_slope
        forward_m = max(span.enter_m, min(bottom_forward_m, top_forward_m))
        if forward_m <= min(span.exit_m, max(bottom_forward_m, top_forward_m), hit_forward_m):
            hit_forward_m = forward_m
            dropout_probability = span.dropout_probability
            top_m = span.top_m

    # Sunlight affects every surface within its patch.
    for index in range(floor_patches.counts[azimuth]):
        span = floor_patches.spans[azimuth, index]
        if span.enter_m <= hit_forward_m <= span.exit_m:
            dropout_probability = max(dropout_probability, span.dropout_probability)
    return hit_forward_m, dropout_probability, top_m
