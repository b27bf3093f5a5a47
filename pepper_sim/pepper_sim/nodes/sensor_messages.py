"""Creates the driver's scan, image, sonar and IMU messages, including their deviations from ROS conventions."""

import array

import numpy as np
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import DRIVER_SCAN_SIZE, SONAR_CONE_RAD, SONAR_MAX_RANGE_M, SONAR_MIN_RANGE_M, Camera
from pepper_runtime.message_fields import build_camera_info_fields, build_driver_scan_fields, build_image_fields
from sensor_msgs.msg import CameraInfo, Image, Imu, LaserScan, Range
from std_msgs.msg import Header

GRAVITY_MPS2 = 9.81


def create_scan_message(header: Header, ranges_m: Array) -> LaserScan:
    """Return the driver's scan, whose angle limits imply one more ray than `ranges_m` has."""
    return LaserScan(header=header, ranges=ranges_m.tolist(), **build_driver_scan_fields(DRIVER_SCAN_SIZE + 1))


def create_image_message(header: Header, pixels: Array) -> Image:
    """Return an rgb8 image for uint8 pixels (height, width, 3), or a 16UC1 image for uint16 pixels (height, width)."""
    image = Image(header=header, **build_image_fields(pixels))
    image.data = array.array("B", pixels.tobytes())
    return image


def create_black_pixels(camera: Camera, is_color: bool) -> Array:
    """Return an all-zero image, for the cameras that the simulators do not render."""
    if is_color:
        return np.zeros((camera.height, camera.width, 3), np.uint8)
    return np.zeros((camera.height, camera.width), np.uint16)


def create_camera_info_message(header: Header, camera: Camera) -> CameraInfo:
    """Return a calibration without a distortion model or coefficients, like the Xtion's."""
    return CameraInfo(header=header, **build_camera_info_fields(camera))


def create_sonar_message(header: Header, range_m: float) -> Range:
    """Return a sonar range. Like the driver's, its `field_of_view` is half of the cone's angle."""
    return Range(
        header=header,
        field_of_view=SONAR_CONE_RAD / 2,
        min_range=SONAR_MIN_RANGE_M,
        max_range=SONAR_MAX_RANGE_M,
        range=float(range_m),
    )


def create_imu_message(header: Header, yaw_rate_radps: float) -> Imu:
    """Return the reading of a level IMU that measures only gravity and the yaw rate."""
    imu = Imu(header=header)
    imu.angular_velocity.z = yaw_rate_radps
    imu.linear_acceleration.z = GRAVITY_MPS2
    return imu
