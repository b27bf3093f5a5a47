"""Masking of the robot's own arms in its camera images.

Without it, an extended arm would be an obstacle, and the robot's own hand would be a touch target.
"""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from pepper_model.geometry.se3 import transform_to_local
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.collision_geometry import LINK_COUNT, LINK_RADII_M, UPPER_ARM_LINK, compute_link_centers
from pepper_model.robot.joints import ARM_NAMES, BODY_JOINT_INDICES, STAND_POSITIONS_RAD
from pepper_model.robot.sensors import Camera, compute_camera_frame, project_point

MASK_MARGIN_M = 0.012  # Covers the true shape of the links, and joint positions that are slightly older than the image.
REST_TOLERANCE_RAD = 0.1  # While all body joints are this close to the standing posture, the arms are out of view.
MIN_PROJECTION_DEPTH_M = 0.08


class ProjectedSphere(NamedTuple):
    """The image of a link's collision sphere. `center_px` is (u, v), and `depth_m` is the depth of its center."""

    center_px: tuple[int, int]
    radius_px: int
    depth_m: float


@kernel
def _is_standing(joint_positions: Array) -> bool:
    """Return whether every body joint is within `REST_TOLERANCE_RAD` of the standing posture."""
    is_standing = True
    for joint in BODY_JOINT_INDICES:
        is_standing &= abs(joint_positions[joint] - STAND_POSITIONS_RAD[joint]) < REST_TOLERANCE_RAD
    return is_standing


def project_arm_spheres(camera: Camera, joint_positions: Array, margin_m: float) -> list[list[ProjectedSphere]]:
    """Project the collision spheres of both arms, each enlarged by `margin_m`, into the image of `camera`.

    Returns:
        For each arm, the spheres in front of the camera, from the shoulder to the fingertip. The outer list is empty
        while the robot is in the standing posture.
    """
    if _is_standing(joint_positions):
        return []
    camera_frame = compute_camera_frame(camera, joint_positions)
    spheres_by_arm = []
    for arm in ARM_NAMES:
        centers_base = compute_link_centers(joint_positions, arm)
        spheres = []
        for link in range(UPPER_ARM_LINK, LINK_COUNT):
            center_camera = transform_to_local(camera_frame, centers_base[link])
            depth_m = center_camera[0]
            if depth_m > MIN_PROJECTION_DEPTH_M:
                u, v = project_point(camera, center_camera)
                radius_px = round((LINK_RADII_M[link] + margin_m) * camera.fx / depth_m)
                spheres.append(ProjectedSphere((round(u), round(v)), radius_px, depth_m))
        spheres_by_arm.append(spheres)
    return spheres_by_arm


def compute_arm_mask(camera: Camera, joint_positions: Array) -> Array | None:
    """Return a boolean image of the pixels that may show an arm, or None while the robot is in the standing posture."""
    spheres_by_arm = project_arm_spheres(camera, joint_positions, MASK_MARGIN_M)
    if not spheres_by_arm:
        return None
    mask = np.zeros((camera.height, camera.width), np.uint8)
    for spheres in spheres_by_arm:
        for sphere in spheres:
            cv2.circle(mask, sphere.center_px, sphere.radius_px, (1,), cv2.FILLED)
        for inner, outer in pairwise(spheres):
            thickness_px = max(2 * min(inner.radius_px, outer.radius_px), 1)
            cv2.line(mask, inner.center_px, outer.center_px, (1,), thickness_px)
    return mask.view(bool)
