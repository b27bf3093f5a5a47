"""Extrinsics, intrinsics and measurement ranges of Pepper's lasers, sonars and cameras."""

import math
from typing import Literal, NamedTuple

import numpy as np

from pepper_model.geometry.se3 import (
    IDENTITY_FRAME,
    Frame,
    Vector,
    apply_pitch,
    apply_roll,
    compose_frames,
    translate_frame,
)
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.kinematics import compute_head_frame

# The lasers, in the order of the driver's scan. Poses are in `base_footprint`.
LASER_COUNT = 3
RIGHT_LASER, FRONT_LASER, LEFT_LASER = range(LASER_COUNT)
LASER_X_M = (-0.018, 0.0562, -0.018)
LASER_Y_M = (-0.0899, 0.0, 0.0899)
LASER_YAW_RAD = (-1.75728, 0.0, 1.75728)
LASER_HEIGHT_M = 0.034
LASER_MIN_RANGE_M = 0.1
LASER_MAX_RANGE_M = 3.0
LASER_PERIOD_S = 0.16
BEAMS_PER_LASER = 15
BEAM_SPACING_RAD = math.radians(4.0)
BEAM_COUNT = LASER_COUNT * BEAMS_PER_LASER

# The driver publishes one scan for all lasers, with `NOT_OBSERVED` entries between one laser and the next.
DRIVER_SCAN_SIZE = 61
DRIVER_SCAN_HALF_ANGLE_RAD = 2.0944  # As stated in the message. The true bearings differ.
NOT_OBSERVED = -1.0
_SCAN_GAP_SIZE = 8

# For each beam: its index in the driver's scan, and its origin and direction in `base_footprint`.
_LASER_INDICES, _INDICES_IN_LASER = np.divmod(np.arange(BEAM_COUNT), BEAMS_PER_LASER)
_BEAM_YAW_RAD = np.take(LASER_YAW_RAD, _LASER_INDICES) + (_INDICES_IN_LASER - BEAMS_PER_LASER // 2) * BEAM_SPACING_RAD
BEAM_SCAN_INDICES = _LASER_INDICES * (BEAMS_PER_LASER + _SCAN_GAP_SIZE) + _INDICES_IN_LASER
BEAM_X_M = np.take(LASER_X_M, _LASER_INDICES)
BEAM_Y_M = np.take(LASER_Y_M, _LASER_INDICES)
BEAM_COS = np.cos(_BEAM_YAW_RAD)
BEAM_SIN = np.sin(_BEAM_YAW_RAD)

FRONT_SONAR, BACK_SONAR = range(2)
SONAR_X_M = (0.0699, -0.0718)
SONAR_YAW_RAD = (0.0, math.pi)
SONAR_HEIGHT_M = (0.2317, 0.2806)
SONAR_CONE_RAD = math.radians(60.0)  # The full opening angle.
SONAR_MIN_RANGE_M = 0.25
SONAR_MAX_RANGE_M = 2.55


class Camera(NamedTuple):
    """A pinhole camera whose nominal optical axis is the x axis of the head frame.

    Attributes:
        mount_offset_m: Position in the head frame.
        width: Image width, in pixels.
        height: Image height, in pixels.
        fx: Horizontal focal length, in pixels.
        fy: Vertical focal length, in pixels.
        cx: Column of the principal point.
        cy: Row of the principal point.
        min_depth_m: Smallest depth that the camera measures. Anything nearer is in its blind zone.
        max_depth_m: Largest depth that the camera measures.
        has_color: True if hands are detected in this camera's own color image instead of the front camera's.
        pitch_error_rad: How much farther down the camera points than the head frame.
        roll_error_rad: Rotation of the camera about its optical axis, which raises its left side.
        head_motion: For a delayed image, the head frame at the exposure in the head frame at the image's stamp. It
            includes the motion of the base.
        pitch_uncertainty_rad: How far the head's pitch at the exposure may be from the one that was interpolated.
    """

    mount_offset_m: Vector
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    min_depth_m: float = 0.0
    max_depth_m: float = math.inf
    has_color: bool = False
    pitch_error_rad: float = 0.0
    roll_error_rad: float = 0.0
    head_motion: Frame = IDENTITY_FRAME
    pitch_uncertainty_rad: float = 0.0


# The Xtion in its 160x120 mode, with the data sheet's field of view of 58 x 45 degrees. That is narrower than the
# driver's intrinsics imply.
DEPTH_CAMERA = Camera(
    mount_offset_m=(0.05138, 0.039, 0.1194),
    width=160,
    height=120,
    fx=80 / math.tan(math.radians(29.0)),
    fy=60 / math.tan(math.radians(22.5)),
    cx=79.5,
    cy=59.5,
    min_depth_m=0.4,
    max_depth_m=8.0,
)
_D435_DEPTH_CAMERA = Camera(
    mount_offset_m=(0.06, 0.0, 0.24),
    width=424,
    height=240,
    fx=212.0,
    fy=212.0,
    cx=211.5,
    cy=119.5,
    min_depth_m=0.17,
    max_depth_m=8.0,
)
# The stereo pair of Pepper 1.8's head, in place of the Xtion. Its field of view is about 85 x 54 degrees.
STEREO_DEPTH_CAMERA = DEPTH_CAMERA._replace(width=640, height=360, fx=351.55, fy=351.22, cx=319.5, cy=179.5)

# The values of the `camera` launch argument. On a robot, the image size and the intrinsics come from `camera_info`.
CameraName = Literal["stock", "d435", "d435_rgbd"]
DEPTH_CAMERAS: dict[CameraName, Camera] = {
    "stock": DEPTH_CAMERA._replace(width=320, height=240, fx=262.5, fy=262.5, cx=159.75, cy=119.75),
    "d435": _D435_DEPTH_CAMERA,
    "d435_rgbd": _D435_DEPTH_CAMERA._replace(has_color=True),
}

COLOR_CAMERA = Camera((0.0868, 0.0, 0.1631), width=320, height=240, fx=274.14, fy=275.74, cx=141.18, cy=106.69)
# Its field of view is 69 x 42 degrees.
D435_COLOR_CAMERA = Camera((0.06, 0.015, 0.24), width=320, height=240, fx=232.0, fy=308.0, cx=159.5, cy=119.5)


def get_detection_camera(depth_camera: Camera) -> Camera:
    """Return the color camera whose pixel coordinates hand detections use when `depth_camera` is installed.

    A color camera in the depth camera's housing shares its mounting error.
    """
    if not depth_camera.has_color:
        return COLOR_CAMERA
    return D435_COLOR_CAMERA._replace(
        pitch_error_rad=depth_camera.pitch_error_rad, roll_error_rad=depth_camera.roll_error_rad
    )


@kernel
def compute_camera_frame(camera: Camera, joint_positions: Array) -> Frame:
    """Return the camera frame in `base_footprint`, with x along the optical axis, y left and z up."""
    head_frame = compose_frames(compute_head_frame(joint_positions), camera.head_motion)
    mount_frame = translate_frame(head_frame, camera.mount_offset_m)
    return apply_roll(apply_pitch(mount_frame, camera.pitch_error_rad), camera.roll_error_rad)


@kernel
def compute_pixel_ray(camera: Camera, u: float, v: float) -> Vector:
    """Return the point, in the camera frame, that pixel column `u` and row `v` show at a depth of 1 m."""
    return 1.0, (camera.cx - u) / camera.fx, (camera.cy - v) / camera.fy


@kernel
def project_point(camera: Camera, point_camera: Vector) -> tuple[float, float]:
    """Return the pixel (u, v) of a point in front of the camera. This is the inverse of `compute_pixel_ray`."""
    u = camera.cx - camera.fx * point_camera[1] / point_camera[0]
    v = camera.cy - camera.fy * point_camera[2] / point_camera[0]
    return u, v
