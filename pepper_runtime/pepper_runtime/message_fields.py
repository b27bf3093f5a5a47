"""Field values of ROS sensor messages, as keyword arguments for both rclpy and rosbags message classes.

The header and the bulk data (`ranges`, `data`) are left to the caller, because their types differ between the two.
"""

import math
from typing import Any

import numpy as np
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import (
    DRIVER_SCAN_HALF_ANGLE_RAD,
    DRIVER_SCAN_SIZE,
    LASER_MAX_RANGE_M,
    LASER_MIN_RANGE_M,
    Camera,
)

MessageFields = dict[str, Any]


def build_scan_fields(
    ray_count: int, angle_min_rad: float, angle_increment_rad: float, range_max_m: float
) -> MessageFields:
    """Return the angle and range limits of a `LaserScan` with `ray_count` evenly spaced rays."""
    return {
        "angle_min": angle_min_rad,
        "angle_max": angle_min_rad + angle_increment_rad * (ray_count - 1),
        "angle_increment": angle_increment_rad,
        "range_min": LASER_MIN_RANGE_M,
        "range_max": range_max_m,
    }


def build_driver_scan_fields(ray_count: int) -> MessageFields:
    """Return the angle and range limits of naoqi_driver's `LaserScan`, with `angle_max` at ray `ray_count - 1`."""
    angle_increment_rad = 2 * DRIVER_SCAN_HALF_ANGLE_RAD / DRIVER_SCAN_SIZE
    return build_scan_fields(ray_count, -DRIVER_SCAN_HALF_ANGLE_RAD, angle_increment_rad, LASER_MAX_RANGE_M)


def build_image_fields(pixels: Array, encoding: str | None = None) -> MessageFields:
    """Return the size and encoding of an `Image` without row padding.

    Args:
        pixels: Shape (height, width) or (height, width, channels).
        encoding: The ROS encoding. The default is "rgb8" if `pixels` has channels, otherwise "16UC1".
    """
    default_encoding = "rgb8" if pixels.ndim == 3 else "16UC1"
    return {
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "step": pixels[0].nbytes,
        "encoding": encoding or default_encoding,
    }


def build_camera_info_fields(camera: Camera) -> MessageFields:
    """Return the size and the matrices of a `CameraInfo`. As with the Xtion's, there is no distortion model."""
    intrinsics = np.array([(camera.fx, 0.0, camera.cx), (0.0, camera.fy, camera.cy), (0.0, 0.0, 1.0)])
    projection = np.column_stack([intrinsics, np.zeros(3)])
    return {
        "width": camera.width,
        "height": camera.height,
        "k": intrinsics.ravel(),
        "r": np.eye(3).ravel(),
        "p": projection.ravel(),
    }


def build_yaw_quaternion_fields(yaw_rad: float) -> MessageFields:
    """Return the nonzero components of the `Quaternion` for a rotation about the z axis."""
    return {"z": math.sin(yaw_rad / 2), "w": math.cos(yaw_rad / 2)}
