"""Validation and conversion of ROS messages, whether rclpy delivered them or they were read from a bag.

An unusable message raises `InputError`. Its text continues the name of the topic, as in "/odom is not a number".
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import Pose, Twist, compose_pose
from pepper_model.geometry.se3 import compute_heading
from pepper_model.jit.record import Array
from pepper_model.robot.joints import JOINT_NAMES
from pepper_model.robot.kinematics import compute_torso_frame
from pepper_model.robot.sensors import (
    BEAMS_PER_LASER,
    DRIVER_SCAN_HALF_ANGLE_RAD,
    DRIVER_SCAN_SIZE,
    NOT_OBSERVED,
    Camera,
)
from pepper_perception.depth.resampling import check_image_size

Message: TypeAlias = Any


class DepthEncoding(NamedTuple):
    """The pixel type of a depth image, as a NumPy type code, and its unit."""

    type_code: str
    millimeters_per_unit: int


DEPTH_ENCODINGS = {
    "16UC1": DepthEncoding("u2", 1),
    "mono16": DepthEncoding("u2", 1),
    "32FC1": DepthEncoding("f4", 1000),
}
COLOR_CHANNEL_ORDERS = {"rgb8": "rgb", "bgr8": "bgr", "rgba8": "rgba", "bgra8": "bgra"}
MAX_DEPTH_MM = 65_000  # Some cameras mark an invalid pixel with the largest 16-bit value.
MAX_RAY_COUNT = 100_000
MAX_PATH_LENGTH_M = 10_000.0
MAX_PATH_COORDINATE_M = 1e7  # Allows UTM coordinates.
SCAN_ANGLE_TOLERANCE_RAD = 0.01


def to_seconds(time: Message) -> float:
    """Convert a `Time` or a `Duration` to seconds."""
    return time.sec + time.nanosec * 1e-9


def normalize_frame_id(frame_id: str) -> str:
    """Remove the leading slash that ROS 1 allows."""
    return frame_id.lstrip("/")


def parse_planar_pose(position: Message, orientation: Message) -> Pose:
    """Project a position and a quaternion onto the floor. As in `compute_heading`, the left axis gives the yaw."""
    yaw = math.atan2(
        2 * (orientation.w * orientation.z - orientation.x * orientation.y),
        orientation.w**2 - orientation.x**2 + orientation.y**2 - orientation.z**2,
    )
    return Pose(position.x, position.y, yaw)


def parse_joint_positions(joint_state: Message) -> Array:
    """Return the positions of a `JointState` in the order of `JOINT_NAMES`, in rad. Every joint must be present."""
    positions_by_name = dict(zip(joint_state.name, joint_state.position, strict=False))
    joint_positions = np.array([positions_by_name.get(name, math.nan) for name in JOINT_NAMES])
    is_finite = np.isfinite(joint_positions)
    if not is_finite.all():
        raise InputError(f"has no angle for {JOINT_NAMES[int(np.argmin(is_finite))]}")
    return joint_positions


def parse_odometry(odometry: Message, joint_positions: Array) -> tuple[Pose, Twist]:
    """Return the pose of `base_footprint` in the odometry frame, and its velocity.

    naoqi_driver reports the pose of the torso, which moves when the hip bends. `joint_positions` removes that offset.
    """
    pose = parse_planar_pose(odometry.pose.pose.position, odometry.pose.pose.orientation)
    twist = odometry.twist.twist
    velocity = Twist(twist.linear.x, twist.linear.y, twist.angular.z)
    if not all(map(math.isfinite, (*pose, *velocity))):
        raise InputError("is not a number")
    if odometry.child_frame_id.endswith("base_footprint"):
        return pose, velocity
    torso_frame = compute_torso_frame(joint_positions)
    pose_with_base_yaw = Pose(pose.x, pose.y, pose.yaw - compute_heading(torso_frame))
    return compose_pose(pose_with_base_yaw, -torso_frame.origin[0], -torso_frame.origin[1], 0.0), velocity


def is_driver_scan(scan: Message) -> bool:
    """Return whether a `LaserScan` comes from naoqi_driver, whose angle fields do not match its beams."""
    has_driver_angle = abs(scan.angle_min + DRIVER_SCAN_HALF_ANGLE_RAD) < SCAN_ANGLE_TOLERANCE_RAD
    if len(scan.ranges) != DRIVER_SCAN_SIZE or not has_driver_angle:
        return False
    return scan.header.frame_id.endswith("base_footprint") or scan.ranges[BEAMS_PER_LASER] == NOT_OBSERVED


def parse_ranges(scan: Message) -> Array:
    """Return a copy of the ranges of a `LaserScan`, in m."""
    if not 0 < len(scan.ranges) <= MAX_RAY_COUNT:
        raise InputError(f"has {len(scan.ranges)} ranges, but must have from 1 to {MAX_RAY_COUNT}")
    return np.array(scan.ranges, float)


def parse_lidar_rays(scan: Message) -> tuple[Array, Array]:
    """Return a lidar's ranges in m and their angles in rad. As in REP 117, infinity is no return and NaN is invalid."""
    ranges_m = parse_ranges(scan)
    if not (math.isfinite(scan.angle_min) and 0.0 < abs(scan.angle_increment) < math.inf and scan.range_max > 0.0):
        raise InputError("lacks its angle_min, angle_increment or range_max")
    ranges_m[ranges_m >= scan.range_max] = math.inf
    ranges_m[(ranges_m <= 0.0) | (ranges_m < scan.range_min)] = math.nan
    return ranges_m, scan.angle_min + scan.angle_increment * np.arange(len(ranges_m))


def parse_camera_info(info: Message, mounted_camera: Camera) -> Camera:
    """Return `mounted_camera` with the size and the intrinsics of a `CameraInfo`.

    Depth images are rectified, so the projection matrix P applies if it is set, and distortion is ignored.
    """
    intrinsics = info.p[[0, 2, 5, 6]] if info.p[0] else info.k[[0, 2, 4, 5]]
    fx, cx, fy, cy = map(float, intrinsics)
    if not (0 < fx < math.inf and 0 < fy < math.inf and 0 < cx < info.width and 0 < cy < info.height):
        raise InputError("holds no calibration")
    check_image_size(info.width, info.height)
    return mounted_camera._replace(width=info.width, height=info.height, fx=fx, fy=fy, cx=cx, cy=cy)


def parse_depth_image(image: Message, camera: Camera) -> Array:
    """Return the depth in mm as uint16, with 0 for an invalid pixel. Shape (camera.height, camera.width)."""
    if image.encoding not in DEPTH_ENCODINGS:
        raise InputError(f"is {image.encoding}, but must be one of {', '.join(DEPTH_ENCODINGS)}")
    if (image.width, image.height) != (camera.width, camera.height):
        raise InputError(f"is {image.width}x{image.height}, but its camera_info says {camera.width}x{camera.height}")
    type_code, millimeters_per_unit = DEPTH_ENCODINGS[image.encoding]
    byte_order = ">" if image.is_bigendian else "<"
    pixels = _get_pixel_view(image, np.dtype(byte_order + type_code))
    if millimeters_per_unit != 1:
        is_valid = (pixels > 0.0) & (pixels < MAX_DEPTH_MM / millimeters_per_unit)
        pixels = np.rint(np.where(is_valid, pixels, 0.0) * millimeters_per_unit)
    depth_mm = np.array(pixels, np.uint16, order="C")
    depth_mm[depth_mm >= MAX_DEPTH_MM] = 0
    return depth_mm


def parse_color_image(image: Message) -> Array:
    """Return the pixels in RGB order. Shape (height, width, 3)."""
    if image.encoding not in COLOR_CHANNEL_ORDERS:
        raise InputError(f"is {image.encoding}, but must be one of {', '.join(COLOR_CHANNEL_ORDERS)}")
    channel_order = COLOR_CHANNEL_ORDERS[image.encoding]
    pixels = _get_pixel_view(image, np.dtype(f"{len(channel_order)}u1"))
    return pixels.take([channel_order.index(channel) for channel in "rgb"], axis=2)


def parse_path_points(path: Message) -> Array:
    """Return the positions of a `Path` in its own frame, in m. Shape (n, 2). An error's text is a whole sentence."""
    points = np.array([(pose.pose.position.x, pose.pose.position.y) for pose in path.poses])
    if not len(points) or not (np.abs(points) < MAX_PATH_COORDINATE_M).all():
        raise InputError("the path is empty, or has a point that is not a number")
    if np.hypot(*np.diff(points, axis=0).T).sum() > MAX_PATH_LENGTH_M:
        raise InputError(f"the path is longer than {MAX_PATH_LENGTH_M:g} m")
    return points


def _get_pixel_view(image: Message, pixel_dtype: np.dtype[Any]) -> Array:
    """Return the image's data as an array without copying it. Rows may be padded."""
    check_image_size(image.width, image.height)
    has_valid_step = 0 < image.width * pixel_dtype.itemsize <= image.step
    if not has_valid_step or not 0 < image.step * image.height <= len(image.data):
        raise InputError("is empty, or has fewer bytes than its size needs")
    return np.ndarray((image.height, image.width), pixel_dtype, image.data, strides=(image.step, pixel_dtype.itemsize))
