"""The poses of a recording's sensors on the base, for when Pepper's joint states do not give them."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pepper_model.errors import InputError
from pepper_model.geometry.se3 import Vector, transform_to_local
from pepper_model.jit.record import Array
from pepper_model.robot.joints import HEAD_PITCH, HEAD_YAW, HIP_PITCH, HIP_ROLL, KNEE_PITCH, STAND_POSITIONS_RAD
from pepper_model.robot.kinematics import compute_head_frame
from pepper_model.robot.sensors import LASER_HEIGHT_M
from pepper_perception.readings import SensorReadings
from pepper_runtime.inputs.message_conversion import Message
from pepper_runtime.inputs.transform_tree import TransformTree

from pepper_evaluation.replay.bag_reader import TopicInfo, decode_message
from pepper_evaluation.replay.config import ReplayConfig
from pepper_evaluation.replay.odometry_source import is_odometry_transform

BASE_FRAMES = ("base_footprint", "base_link")  # In order of preference.
MAX_CAMERA_ROLL_DEG = 10
UPRIGHT_POSITIONS_RAD = STAND_POSITIONS_RAD.copy()
UPRIGHT_POSITIONS_RAD[[KNEE_PITCH, HIP_PITCH, HIP_ROLL, HEAD_YAW, HEAD_PITCH]] = 0.0

NO_LIDAR_POSE_WARNING = "No transform places the lidar. It is taken to face forward from the centre; see --lidar-pose."
NO_CAMERA_POSE_WARNING = (
    "No joints or transforms place the camera. It is taken to be level, on the head; see --camera-pose."
)


class _CameraPose(NamedTuple):
    position_base: Vector
    yaw_rad: float
    pitch_rad: float


class SensorExtrinsics:
    """Finds a sensor's pose from the user's options, else from the recorded transforms, else by assumption."""

    def __init__(self, tf_topics: list[TopicInfo], config: ReplayConfig, add_warning: Callable[[str], None]) -> None:
        """Store the sources. `add_warning` is called whenever a pose has to be assumed."""
        self._tf_topics = tf_topics
        self._config = config
        self._add_warning = add_warning

    @cached_property
    def transform_tree(self) -> TransformTree:
        """The transforms, which start as the earliest of each frame. The replay adds later ones."""
        transform_tree = TransformTree()
        for message in reversed(self._first_tf_messages):
            transform_tree.add_transforms(message)
        return transform_tree

    def has_odometry_transform(self) -> bool:
        """Return whether the first TF messages include a transform from an odometry frame to the base."""
        transforms = (transform for message in self._first_tf_messages for transform in message.transforms)
        return any(map(is_odometry_transform, transforms))

    def lookup_lidar_pose(self, frame: str) -> Array:
        """Return the homogeneous pose of a lidar's `frame` in the base frame. Shape (4, 4)."""
        if self._config.lidar_pose is None:
            pose = np.eye(4) if frame.endswith(BASE_FRAMES[0]) else self._lookup_pose_on_base(frame)
            if pose is not None:
                return pose
            self._add_warning(NO_LIDAR_POSE_WARNING)
        x, y, yaw_rad = self._config.lidar_pose or (0.0, 0.0, 0.0)
        pose = np.eye(4)
        pose[:2, :2] = (math.cos(yaw_rad), -math.sin(yaw_rad)), (math.sin(yaw_rad), math.cos(yaw_rad))
        pose[:3, 3] = x, y, LASER_HEIGHT_M
        return pose

    def apply_camera_pose(self, readings: SensorReadings, frame: str) -> SensorReadings:
        """Return `readings` with a head orientation and a camera mount that reproduce the pose of the camera's `frame`.

        Raises:
            InputError: The camera is rolled, which no orientation of the head reproduces.
        """
        camera_pose = self._find_camera_pose(frame)
        if camera_pose is None:
            self._add_warning(NO_CAMERA_POSE_WARNING)
            return readings
        joint_positions = UPRIGHT_POSITIONS_RAD.copy()
        joint_positions[HEAD_YAW] = camera_pose.yaw_rad
        joint_positions[HEAD_PITCH] = camera_pose.pitch_rad
        mount_offset_m = transform_to_local(compute_head_frame(joint_positions), camera_pose.position_base)
        camera = readings.depth_camera._replace(mount_offset_m=mount_offset_m)
        return replace(readings, joint_positions=joint_positions, depth_camera=camera)

    @cached_property
    def _first_tf_messages(self) -> list[Message]:
        messages = (decode_message(sample) for topic in self._tf_topics for sample in topic.samples)
        return [message for message in messages if message]

    def _find_camera_pose(self, frame: str) -> _CameraPose | None:
        if self._config.camera_pose:
            height_m, pitch_rad = self._config.camera_pose
            return _CameraPose((0.0, 0.0, height_m), 0.0, pitch_rad)
        pose = self._lookup_pose_on_base(frame)
        return None if pose is None else _convert_to_camera_pose(pose, frame)

    def _lookup_pose_on_base(self, frame: str) -> Array | None:
        """Return the pose of `frame` in the first connected base frame, whose name may have a prefix."""
        known_frames = self.transform_tree.list_frames()
        for suffix in BASE_FRAMES:
            for base_frame in known_frames:
                pose = self.transform_tree.lookup_pose(frame, base_frame) if base_frame.endswith(suffix) else None
                if pose is not None:
                    return pose
        return None


def _convert_to_camera_pose(pose: Array, frame: str) -> _CameraPose:
    """Decompose the (4, 4) pose of either an optical frame (z forward, x right) or a body frame (x forward, y left)."""
    x_axis, y_axis, z_axis, position = pose[:3].T
    is_optical = abs(z_axis[2]) < abs(y_axis[2]) or "optical" in frame
    forward = z_axis if is_optical else x_axis
    right = x_axis if is_optical else -y_axis
    is_upside_down = np.cross(right, forward)[2] < 0.0
    if is_upside_down or abs(right[2]) > math.sin(math.radians(MAX_CAMERA_ROLL_DEG)):
        raise InputError(f"comes from a camera that is rolled by more than {MAX_CAMERA_ROLL_DEG} degrees")
    yaw_rad = math.atan2(right[0], -right[1])
    pitch_rad = math.atan2(-forward[2], math.hypot(*forward[:2]))
    return _CameraPose(tuple(position.tolist()), yaw_rad, pitch_rad)
