"""Creates ROS 2 messages with rosbags' classes, so that no ROS installation is needed."""

from functools import cache
from typing import Any

import numpy as np
from pepper_model.geometry.se2 import Pose, Twist
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import Camera
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from pepper_runtime.inputs.message_conversion import Message
from pepper_runtime.message_fields import (
    build_camera_info_fields,
    build_image_fields,
    build_scan_fields,
    build_yaw_quaternion_fields,
)

BASE_FRAME = "base_footprint"
ODOM_FRAME = "odom"
# Copies of pepper_interfaces' definitions, which are not installed without ROS. A test keeps them equal.
INTERFACE_DEFINITIONS = {
    "pepper_interfaces/msg/Detection": "string HAND=hand\nstring ARM=arm\nstring kind\nfloat64 u\nfloat64 v",
    "pepper_interfaces/msg/Detections": "std_msgs/Header header\nDetection[] detections",
}


def _create_typestore() -> Typestore:
    typestore = get_typestore(Stores.ROS2_JAZZY)
    for message_type, definition in INTERFACE_DEFINITIONS.items():
        typestore.register(get_types_from_msg(definition, message_type))
    return typestore


TYPESTORE = _create_typestore()


def create_message(message_type: str, /, **fields: Any) -> Message:
    """Create a message of a type such as "std_msgs/msg/String". Fields that are not given are zero or empty."""
    return TYPESTORE.types[message_type](**_get_default_fields(message_type) | fields)


def create_header(time_s: float, frame_id: str = "") -> Message:
    """Create a `Header` whose stamp is `time_s`, rounded to nanoseconds."""
    sec, nanosec = divmod(round(time_s * 1e9), 10**9)
    stamp = create_message("builtin_interfaces/msg/Time", sec=sec, nanosec=nanosec)
    return create_message("std_msgs/msg/Header", stamp=stamp, frame_id=frame_id)


def create_pose(pose: Pose) -> Message:
    """Create a `Pose` on the floor."""
    position = create_message("geometry_msgs/msg/Point", x=pose.x, y=pose.y)
    orientation = create_message("geometry_msgs/msg/Quaternion", **build_yaw_quaternion_fields(pose.yaw))
    return create_message("geometry_msgs/msg/Pose", position=position, orientation=orientation)


def create_twist(velocity: Twist) -> Message:
    """Create a planar `Twist`."""
    linear = create_message("geometry_msgs/msg/Vector3", x=velocity.vx, y=velocity.vy)
    angular = create_message("geometry_msgs/msg/Vector3", z=velocity.wz)
    return create_message("geometry_msgs/msg/Twist", linear=linear, angular=angular)


def create_odometry(time_s: float, pose_odom: Pose, velocity: Twist, child_frame_id: str = BASE_FRAME) -> Message:
    """Create an `Odometry` message with zero covariances."""
    return create_message(
        "nav_msgs/msg/Odometry",
        header=create_header(time_s, ODOM_FRAME),
        child_frame_id=child_frame_id,
        pose=create_message("geometry_msgs/msg/PoseWithCovariance", pose=create_pose(pose_odom)),
        twist=create_message("geometry_msgs/msg/TwistWithCovariance", twist=create_twist(velocity)),
    )


def create_laser_scan(
    header: Message, ranges_m: Array, angle_min_rad: float, angle_increment_rad: float, range_max_m: float
) -> Message:
    """Create a `LaserScan` with evenly spaced rays."""
    fields = build_scan_fields(len(ranges_m), angle_min_rad, angle_increment_rad, range_max_m)
    return create_message("sensor_msgs/msg/LaserScan", header=header, ranges=ranges_m.astype(np.float32), **fields)


def create_camera_info(header: Message, camera: Camera) -> Message:
    """Create a `CameraInfo` without distortion."""
    return create_message("sensor_msgs/msg/CameraInfo", header=header, **build_camera_info_fields(camera))


def create_image(header: Message, pixels: Array, encoding: str) -> Message:
    """Create an `Image` from an array of shape (height, width) or (height, width, channels)."""
    data = pixels.ravel().view(np.uint8)
    return create_message("sensor_msgs/msg/Image", header=header, data=data, **build_image_fields(pixels, encoding))


@cache
def _get_default_fields(message_type: str) -> dict[str, Any]:
    _, field_definitions = TYPESTORE.fielddefs[message_type]
    return {name: _create_default_value(field_type) for name, field_type in field_definitions}


def _create_default_value(field_type: tuple[Nodetype, Any]) -> object:
    """Return the zero value of a field, given rosbags' description of its type."""
    node_type, details = field_type
    if node_type == Nodetype.NAME:
        return create_message(details)
    if node_type == Nodetype.BASE:
        return "" if details[0] == "string" else 0
    (element_node_type, element_details), length = details
    if element_node_type != Nodetype.BASE or element_details[0] == "string":
        return []
    return np.zeros(length if node_type == Nodetype.ARRAY else 0, element_details[0])
