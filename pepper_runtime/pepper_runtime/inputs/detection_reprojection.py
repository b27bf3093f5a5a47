"""Moves detections from the camera pose of their color image to that of a later depth frame."""

import math
from collections.abc import Iterable

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import Camera, compute_camera_frame, compute_pixel_ray, project_point
from pepper_perception.detection.types import Detection

from pepper_runtime.inputs.state_history import RobotConfiguration

ASSUMED_DEPTH_M = 0.8  # a detection has no depth, but compensating the camera's translation needs one
MAX_CAMERA_TRANSLATION_M = 0.05  # up to this, a hand 0.4 to 1.2 m away stays within 2.5 cm of its reprojected ray


def reproject_detections(
    detections: Iterable[Detection], camera: Camera, source: RobotConfiguration, target: RobotConfiguration
) -> tuple[Detection, ...]:
    """Return the pixels at which `camera` sees, in the `target` configuration, what it detected in `source`.

    Returns:
        The detections, whose pixels may now lie outside the image. Those behind the camera are dropped, and all are
        dropped if the camera has moved by more than `MAX_CAMERA_TRANSLATION_M`.
    """
    source_origin_odom, source_axes_odom = _compute_camera_pose(camera, source)
    target_origin_odom, target_axes_odom = _compute_camera_pose(camera, target)
    if math.dist(source_origin_odom, target_origin_odom) > MAX_CAMERA_TRANSLATION_M:
        return ()
    reprojected = []
    for detection in detections:
        point_source = ASSUMED_DEPTH_M * np.array(compute_pixel_ray(camera, detection.u, detection.v))
        point_odom = source_origin_odom + point_source @ source_axes_odom
        forward_m, left_m, up_m = (target_axes_odom @ (point_odom - target_origin_odom)).tolist()
        if forward_m > 0.0:
            reprojected.append(Detection(detection.limb_type, *project_point(camera, (forward_m, left_m, up_m))))
    return tuple(reprojected)


def _compute_camera_pose(camera: Camera, configuration: RobotConfiguration) -> tuple[Array, Array]:
    """Return the camera's origin (3,) and its axes as rows (3, 3), in the odometry frame."""
    frame_base = np.array(compute_camera_frame(camera, configuration.joint_positions))
    base_rotation = Pose(0.0, 0.0, configuration.odom_pose.yaw)
    return configuration.odom_pose.to_parent(frame_base[0]), base_rotation.to_parent(frame_base[1:])
