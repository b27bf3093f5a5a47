"""Application of the built-in simulator's depth noise and dropout to Gazebo's noise-free depth images."""

import math

from pepper_model.geometry.se2 import Pose, compose_pose
from pepper_model.geometry.se3 import ZERO_VECTOR, Frame, Vector, add_scaled, transform_to_parent
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import Camera, compute_pixel_ray

from pepper_sim.physics.primitives import Solids, SurfaceType, compute_distance_to_solid
from pepper_sim.physics.robot import RobotState
from pepper_sim.sensors.depth_renderer import measure_pixel_depth

SURFACE_TOLERANCE_M = 0.01  # A point within this distance of a solid is on it.


@kernel
def apply_depth_noise(
    robot: RobotState,
    dropout_solids: Solids,
    camera: Camera,
    base_pose: Pose,
    camera_frame: Frame,
    true_depth_m: Array,
    depth_mm: Array,
) -> None:
    """Convert a noise-free depth image to a measured one.

    Args:
        robot: Provides the noise parameters. Its random state advances.
        dropout_solids: The black solids and the sunlit regions.
        camera: The camera model.
        base_pose: Pose of the base in the map frame at the time of the image.
        camera_frame: The true camera frame in the base frame.
        true_depth_m: Gazebo's image. Shape (camera.height, camera.width).
        depth_mm: The output, of the same shape, with 0 for invalid pixels.
    """
    for v in range(camera.height):
        neighbor_depth_m = math.nan
        for u in range(camera.width):
            depth_m = float(true_depth_m[v, u])
            dropout_probability = 0.0
            if len(dropout_solids):
                point_camera = add_scaled(ZERO_VECTOR, compute_pixel_ray(camera, float(u), float(v)), depth_m)
                point_base = transform_to_parent(camera_frame, point_camera)
                x, y, _ = compose_pose(base_pose, point_base[0], point_base[1], 0.0)
                dropout_probability = _compute_dropout_probability(dropout_solids, (x, y, point_base[2]))
            depth_mm[v, u] = measure_pixel_depth(robot, camera, depth_m, neighbor_depth_m, dropout_probability)
            neighbor_depth_m = depth_m


@kernel
def _compute_dropout_probability(dropout_solids: Solids, point_map: Vector) -> float:
    """Return 1 for a point on a black solid, the region's probability for one in sunlight, and otherwise 0."""
    x, y, z = point_map
    probability = 0.0
    for index in range(len(dropout_solids)):
        solid = dropout_solids[index]
        is_within_bound = abs(x - solid.x) < solid.bounding_radius + SURFACE_TOLERANCE_M
        if is_within_bound and compute_distance_to_solid(solid, x, y) < SURFACE_TOLERANCE_M:
            if solid.surface_type == SurfaceType.SUNLIGHT:
                probability = max(probability, solid.depth_dropout)
            elif solid.bottom - SURFACE_TOLERANCE_M < z < solid.top + SURFACE_TOLERANCE_M:
                probability = 1.0
    return probability
