"""A depth scan computed directly from the solids, without rendering an image.

Training and the batched simulator use it because it is much faster than `depth_renderer` followed by obstacle
extraction. A test checks that both give the same result.
"""

import math

from pepper_model.geometry.se2 import clamp, compose_pose, get_pose, rotate_vector
from pepper_model.geometry.se3 import Frame, apply_pitch
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Record
from pepper_model.robot.sensors import DEPTH_CAMERA, Camera, compute_camera_frame
from pepper_perception.depth.depth_scan import (
    COLUMN_COUNT,
    MAX_OBSTACLE_HEIGHT_M,
    MIN_OBSTACLE_HEIGHT_M,
    PREFERRED_POINT_HEIGHT_M,
    DepthScan,
    compute_blind_zone_range,
    compute_column_tangent,
    compute_min_visible_range,
    set_scan_geometry,
)

from pepper_sim.physics.primitives import Solid, Solids, SurfaceType
from pepper_sim.physics.rng import sample_normal, sample_uniform
from pepper_sim.physics.robot import RobotState
from pepper_sim.sensors.ray_casting import (
    RayBundle,
    can_intersect_frustum,
    create_ray_bundle_field,
    intersect_rays,
    set_ray,
)

COLUMN_DROPOUT_PROBABILITY = 0.02
MAX_CAST_RANGE_M = 6.0  # The local map uses nothing beyond this.
NO_HIT_RANGE_M = MAX_CAST_RANGE_M + 1.0  # Finite, so that noise can be added to it.
DEPTH_NOISE_STD_M = 0.001
DEPTH_NOISE_QUADRATIC_COEFFICIENT = 0.0015  # In 1/m.


class DepthScanCaster(Record):
    """Scratch space of `cast_depth_scan`."""

    rays: RayBundle = create_ray_bundle_field(COLUMN_COUNT)


@kernel
def compute_true_camera_frame(robot: RobotState, camera: Camera) -> Frame:
    """Return the frame of the depth camera in the base frame, including its mounting error."""
    return apply_pitch(compute_camera_frame(camera, robot.joint_positions), robot.camera_pitch_error_rad)


@kernel
def compute_depth_noise_std(depth_m: float) -> float:
    """Return the nominal standard deviation in m. In a structured-light camera it grows with the square of depth."""
    return DEPTH_NOISE_STD_M + DEPTH_NOISE_QUADRATIC_COEFFICIENT * depth_m * depth_m


@kernel
def cast_depth_scan(caster: DepthScanCaster, robot: RobotState, solids: Solids, depth_scan: DepthScan) -> None:
    """Fill `depth_scan` with what the stock depth camera measures, including noise. Cliffs are not simulated."""
    set_scan_geometry(depth_scan, DEPTH_CAMERA, compute_true_camera_frame(robot, DEPTH_CAMERA))
    pose = compose_pose(get_pose(robot.pose), depth_scan.pose.x, depth_scan.pose.y, depth_scan.pose.yaw)
    cos = math.cos(pose.yaw)
    sin = math.sin(pose.yaw)
    for column in range(COLUMN_COUNT):
        direction = rotate_vector(1.0, compute_column_tangent(depth_scan, column), cos, sin)
        set_ray(caster.rays, column, pose.x, pose.y, direction)
        depth_scan.hit_forward_m[column] = math.inf
    for index in range(len(solids)):
        solid = solids[index]
        is_at_obstacle_height = solid.top > MIN_OBSTACLE_HEIGHT_M and solid.bottom < MAX_OBSTACLE_HEIGHT_M
        if not is_at_obstacle_height or solid.surface_type == SurfaceType.GLASS:
            continue
        if can_intersect_frustum(solid, pose.x, pose.y, cos, sin, depth_scan.half_fov_tan, MAX_CAST_RANGE_M):
            intersect_rays(caster.rays, solid)
            _update_nearest_hits(caster.rays, solid, depth_scan)
    _finalize_columns(robot, depth_scan)


@kernel
def _update_nearest_hits(rays: RayBundle, solid: Solid, depth_scan: DepthScan) -> None:
    """Reduce each column's `hit_forward_m` to the first visible point of `solid`, or to 0 if it blinds the column."""
    bottom_m = max(solid.bottom, MIN_OBSTACLE_HEIGHT_M)
    top_m = min(solid.top, MAX_OBSTACLE_HEIGHT_M)
    camera_height_m = depth_scan.camera_height_m
    min_slope = depth_scan.min_slope
    max_slope = depth_scan.max_slope
    is_taller_than_camera = top_m > camera_height_m

    lowest_ray_blind_m = depth_scan.min_depth_m / (depth_scan.pitch_cos - min_slope * depth_scan.pitch_sin)
    solid_blind_m = compute_blind_zone_range(depth_scan, bottom_m if is_taller_than_camera else top_m)
    min_measurable_m = max(lowest_ray_blind_m, solid_blind_m)
    bottom_visible_m = (bottom_m - camera_height_m) / max_slope if max_slope > 0.0 else 0.0
    min_visible_m = max(compute_min_visible_range(depth_scan, top_m), min_measurable_m, bottom_visible_m)
    max_visible_m = (camera_height_m - bottom_m) / -max_slope if max_slope < 0.0 else math.inf

    # Conditional expressions in place of branches let this loop vectorize.
    for column in range(COLUMN_COUNT):
        enter_m = rays.t_enter[column]
        forward_m = max(enter_m, min_visible_m)
        forward_m = forward_m if forward_m <= min(rays.t_exit[column], max_visible_m) else math.inf
        forward_m = 0.0 if is_taller_than_camera and enter_m < min_measurable_m else forward_m
        lowest_visible_m = max(bottom_m, camera_height_m + min_slope * forward_m)
        highest_visible_m = min(top_m, camera_height_m + max_slope * forward_m)
        height_m = clamp(PREFERRED_POINT_HEIGHT_M, lowest_visible_m, highest_visible_m)
        is_nearer = forward_m < depth_scan.hit_forward_m[column]
        depth_scan.hit_height_m[column] = height_m if is_nearer else depth_scan.hit_height_m[column]
        depth_scan.hit_forward_m[column] = forward_m if is_nearer else depth_scan.hit_forward_m[column]


@kernel
def _finalize_columns(robot: RobotState, depth_scan: DepthScan) -> None:
    """Add noise and dropout to the true `hit_forward_m`, and derive the other fields of each column from it."""
    noise_scale = robot.parameters.sensor_noise_scale
    max_floor_range_m = depth_scan.camera_height_m / max(-depth_scan.max_slope, 1e-6)
    for column in range(COLUMN_COUNT):
        forward_m = min(depth_scan.hit_forward_m[column], NO_HIT_RANGE_M)
        is_invalid = forward_m <= 0.0 or sample_uniform(robot.rng_state) < COLUMN_DROPOUT_PROBABILITY * noise_scale
        forward_m += compute_depth_noise_std(forward_m) * noise_scale * sample_normal(robot.rng_state)
        depth_scan.is_hit[column] = not is_invalid and forward_m <= depth_scan.far_range_m
        depth_scan.is_cliff[column] = False
        depth_scan.free_range_m[column] = 0.0 if is_invalid else min(forward_m, max_floor_range_m, MAX_CAST_RANGE_M)
        depth_scan.clearing_range_m[column] = depth_scan.free_range_m[column]
        depth_scan.hit_forward_m[column] = forward_m
        depth_scan.hit_left_m[column] = forward_m * compute_column_tangent(depth_scan, column)
