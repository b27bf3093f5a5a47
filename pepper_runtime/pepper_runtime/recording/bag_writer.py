"""Converts buffered entries to ROS 2 messages, and writes those as a bag. It needs no ROS."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.robot.joints import JOINT_NAMES
from pepper_perception.laser.lidar_adapter import NO_RETURN_RANGE_M
from pepper_perception.laser.scan_merger import MERGED_SCAN_INCREMENT_RAD, MERGED_SCAN_MIN_ANGLE_RAD
from pepper_perception.readings import SensorReadings
from rosbags.interfaces import Connection
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from pepper_runtime.inputs.message_conversion import Message
from pepper_runtime.message_fields import build_driver_scan_fields
from pepper_runtime.recording import schema
from pepper_runtime.recording.message_factory import (
    BASE_FRAME,
    ODOM_FRAME,
    TYPESTORE,
    create_camera_info,
    create_header,
    create_image,
    create_laser_scan,
    create_message,
    create_odometry,
    create_pose,
    create_twist,
)
from pepper_runtime.recording.schema import Entry

BAG_METADATA_VERSION: Final = 8  # The version that ROS 2 Jazzy reads.
SONAR_TOPICS = ("/sonar/front", "/sonar/back")


def write_bag(directory: Path, messages: Iterable[Entry], label: str = "") -> Path:
    """Create `directory` as a ROS 2 bag, and return the path of its compressed MCAP file.

    Args:
        directory: It must not exist.
        messages: Entries whose values are ROS messages.
        label: Stored in the file as plain text.
    """
    writer = Writer(directory, version=BAG_METADATA_VERSION, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    writer.set_custom_data("label", label)
    connections: dict[tuple[str, str], Connection] = {}
    with writer:
        for time_s, topic, message in messages:
            message_type = message.__msgtype__
            if (topic, message_type) not in connections:
                connections[topic, message_type] = writer.add_connection(topic, message_type, typestore=TYPESTORE)
            data = TYPESTORE.serialize_cdr(message, message_type)
            writer.write(connections[topic, message_type], round(time_s * 1e9), data)
    return directory / f"{directory.name}.mcap"


def convert_entries(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Convert the values of `entries` to ROS messages. One `SensorReadings` becomes several of the driver's."""
    for entry in entries:
        if entry.topic == schema.READINGS_KEY:
            for topic, message in _create_driver_messages(entry.value, entry.time_s):
                yield Entry(entry.time_s, topic, message)
        else:
            yield entry._replace(value=_create_navigator_message(entry))


def _create_driver_messages(readings: SensorReadings, time_s: float) -> Iterator[tuple[str, Message]]:
    """Yield (topic, message) pairs, in the order in which a replay needs them."""
    header = create_header(time_s)
    joint_fields = {"name": list(JOINT_NAMES), "position": readings.joint_positions}
    yield "/joint_states", create_message("sensor_msgs/msg/JointState", header=header, **joint_fields)
    yield "/odom", create_odometry(time_s, readings.odom_pose, readings.twist)
    for topic, range_m in zip(SONAR_TOPICS, readings.sonar_ranges_m, strict=False):
        yield topic, create_message("sensor_msgs/msg/Range", header=header, range=range_m)
    scan = _create_scan_message(readings, create_header(time_s, BASE_FRAME))
    if scan is not None:
        yield "/laser", scan
    if readings.depth_mm is not None:
        depth_header = create_header(time_s, "CameraDepth_optical_frame")
        yield "/camera/depth/camera_info", create_camera_info(depth_header, readings.depth_camera)
        yield "/camera/depth/image_raw", create_image(depth_header, readings.depth_mm, "16UC1")


def _create_scan_message(readings: SensorReadings, header: Message) -> Message | None:
    """Return the lidar's full circle if there is one, otherwise the driver's scan, otherwise None."""
    if readings.lidar_ranges_m is not None:
        return create_laser_scan(
            header, readings.lidar_ranges_m, MERGED_SCAN_MIN_ANGLE_RAD, MERGED_SCAN_INCREMENT_RAD, NO_RETURN_RANGE_M
        )
    if readings.scan_ranges_m is None:
        return None
    ranges_m = readings.scan_ranges_m.astype(np.float32)
    fields = build_driver_scan_fields(len(ranges_m))
    return create_message("sensor_msgs/msg/LaserScan", header=header, ranges=ranges_m, **fields)


def _create_navigator_message(entry: Entry) -> Message:
    time_s, topic, value = entry
    match topic:
        case schema.COMMAND_TOPIC:
            return create_twist(value)
        case schema.COLOR_TOPIC:
            return create_image(create_header(time_s, "CameraTop_optical_frame"), value, "rgb8")
        case schema.DETECTIONS_TOPIC:
            detections = [
                create_message(
                    "pepper_interfaces/msg/Detection", kind=detection.limb_type, u=detection.u, v=detection.v
                )
                for detection in value
            ]
            return create_message(
                "pepper_interfaces/msg/Detections", header=create_header(time_s), detections=detections
            )
        case schema.ROUTE_TOPIC:
            poses = [
                create_message("geometry_msgs/msg/PoseStamped", pose=create_pose(Pose(x, y, 0.0))) for x, y in value
            ]
            return create_message("nav_msgs/msg/Path", header=create_header(time_s, ODOM_FRAME), poses=poses)
        case _:
            return create_message("std_msgs/msg/String", data=value)
