"""Odometry corrected by KISS-ICP scan registration, which the wander paper proposes as future work."""

import math

import numpy as np
from kiss_icp.mapping import VoxelHashMap
from kiss_icp.registration import Registration
from pepper_model.geometry.se2 import IDENTITY_POSE, Pose, compose_pose, wrap_angle
from pepper_model.jit.record import Array

from pepper_localmap.mapping.point_buffer import MEMORY_RADIUS_M

VOXEL_SIZE_M = 0.4
MAX_POINTS_PER_VOXEL = 20
MAX_CORRESPONDENCE_DISTANCE_M = 0.4
KERNEL_WIDTH_M = 0.05
MIN_POINT_COUNT = 10
# The largest correction that odometry error can explain: a constant, plus a part per meter or radian of motion.
TRANSLATION_TOLERANCE_M = 0.05
TRANSLATION_TOLERANCE_PER_M = 0.15
ROTATION_TOLERANCE_RAD = 0.03
ROTATION_TOLERANCE_PER_MOTION = 0.15


class ScanMatcher:
    """Registers each scan with a voxel map of the earlier ones, using odometry as the initial guess."""

    def __init__(self) -> None:
        self._voxel_map = VoxelHashMap(VOXEL_SIZE_M, MEMORY_RADIUS_M, MAX_POINTS_PER_VOXEL)
        self._registration = Registration(max_num_iterations=50, convergence_criterion=1e-4, max_num_threads=1)
        self._previous_pose_odom: Pose | None = None
        self._corrected_pose = IDENTITY_POSE

    def correct_pose(self, pose_odom: Pose, points_base: Array) -> Pose:
        """Add a scan (n, 2), given in the base frame, and return the robot's pose in a frame that drifts less."""
        motion = pose_odom if self._previous_pose_odom is None else self._previous_pose_odom.to_local_pose(pose_odom)
        self._previous_pose_odom = pose_odom
        pose = compose_pose(self._corrected_pose, *motion)
        cloud_base = np.insert(np.asarray(points_base, float), 2, 0.0, axis=1)
        if len(cloud_base) >= MIN_POINT_COUNT and not self._voxel_map.empty():
            registered_pose = self._register_cloud(cloud_base, pose)
            if _is_plausible(pose.to_local_pose(registered_pose), motion):
                pose = registered_pose
        if len(cloud_base):
            self._voxel_map.update(cloud_base, _create_matrix(pose))
        self._corrected_pose = pose
        return pose

    def _register_cloud(self, cloud_base: Array, initial_pose: Pose) -> Pose:
        transform = self._registration.align_points_to_map(
            cloud_base, self._voxel_map, _create_matrix(initial_pose), MAX_CORRESPONDENCE_DISTANCE_M, KERNEL_WIDTH_M
        )
        return Pose(transform[0, 3], transform[1, 3], math.atan2(transform[1, 0], transform[0, 0]))


def _is_plausible(correction: Pose, motion: Pose) -> bool:
    """Return whether odometry error over `motion` can explain `correction`."""
    distance_m = math.hypot(motion.x, motion.y)
    total_motion = distance_m + abs(wrap_angle(motion.yaw))
    max_translation_m = TRANSLATION_TOLERANCE_M + TRANSLATION_TOLERANCE_PER_M * distance_m
    max_rotation_rad = ROTATION_TOLERANCE_RAD + ROTATION_TOLERANCE_PER_MOTION * total_motion
    is_translation_plausible = math.hypot(correction.x, correction.y) < max_translation_m
    return is_translation_plausible and abs(wrap_angle(correction.yaw)) < max_rotation_rad


def _create_matrix(pose: Pose) -> Array:
    cos = math.cos(pose.yaw)
    sin = math.sin(pose.yaw)
    return np.array([(cos, -sin, 0, pose.x), (sin, cos, 0, pose.y), (0, 0, 1, 0), (0, 0, 0, 1)], float)
