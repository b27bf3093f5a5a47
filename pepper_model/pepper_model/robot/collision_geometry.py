"""Collision spheres of the head and the arms, the links that can extend beyond the footprint of the base.

The radii are estimates of the outer shell, because the URDF provides only meshes.
"""

import math

from pepper_model.geometry.se2 import clamp, compute_norm
from pepper_model.geometry.se3 import Vector, interpolate_vector, transform_to_local, transform_to_parent
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_model.robot.joints import LEFT_ARM, RIGHT_ARM
from pepper_model.robot.kinematics import (
    FINGERTIP_OFFSET_M,
    compute_arm_frames,
    compute_head_frame,
    compute_torso_frame,
)

# Indices into `LINK_RADII_M`, `LINK_SEGMENT_FRACTIONS` and the result of `compute_link_centers`.
HEAD_LINK, UPPER_ARM_LINK, ELBOW_LINK, FOREARM_LINK, WRIST_LINK, PALM_LINK, FINGERS_LINK, FINGERTIP_LINK = range(8)
LINK_RADII_M = (0.11, 0.045, 0.045, 0.04, 0.03, 0.03, 0.02, 0.012)
LINK_COUNT = len(LINK_RADII_M)
# The position of each sphere along its segment: the upper arm, the forearm or the hand.
LINK_SEGMENT_FRACTIONS = (0.0, 0.55, 0.0, 0.5, 0.0, 0.4, 0.72, 1.0)
HEAD_CENTER_OFFSET_M = (0.0, 0.0, 0.11)  # In the head frame.

# The trunk is a capsule along the z axis of the torso frame.
TRUNK_RADIUS_M = 0.11
TRUNK_BOTTOM_M = -0.4
TRUNK_TOP_M = 0.1


@kernel
def compute_link_centers(joint_positions: Array, arm: int) -> tuple[Vector, ...]:
    """Return the `LINK_COUNT` sphere centers of the head and of `arm`, in `base_footprint`."""
    frames = compute_arm_frames(joint_positions, arm)
    wrist = frames.wrist.origin
    fingertip = transform_to_parent(frames.wrist, FINGERTIP_OFFSET_M)
    return (
        transform_to_parent(compute_head_frame(joint_positions), HEAD_CENTER_OFFSET_M),
        interpolate_vector(frames.shoulder, frames.elbow, LINK_SEGMENT_FRACTIONS[UPPER_ARM_LINK]),
        frames.elbow,
        interpolate_vector(frames.elbow, wrist, LINK_SEGMENT_FRACTIONS[FOREARM_LINK]),
        wrist,
        interpolate_vector(wrist, fingertip, LINK_SEGMENT_FRACTIONS[PALM_LINK]),
        interpolate_vector(wrist, fingertip, LINK_SEGMENT_FRACTIONS[FINGERS_LINK]),
        fingertip,
    )


@kernel
def is_outside_footprint(joint_positions: Array) -> bool:
    """Return True if the head or an arm extends beyond the footprint of the base, or if its position is NaN."""
    for arm in (RIGHT_ARM, LEFT_ARM):
        centers = compute_link_centers(joint_positions, arm)
        for link in range(LINK_COUNT):
            if not compute_norm(centers[link][0], centers[link][1]) + LINK_RADII_M[link] <= BASE_RADIUS_M:
                return True
    return False


@kernel
def compute_self_clearance(joint_positions: Array, arm: int) -> float:
    """Return the clearance, in m, from the forearm and hand of `arm` to the trunk. It is negative if they overlap."""
    torso = compute_torso_frame(joint_positions)
    centers = compute_link_centers(joint_positions, arm)
    clearance_m = math.inf
    for link in range(FOREARM_LINK, LINK_COUNT):
        x, y, z = transform_to_local(torso, centers[link])
        dz = z - clamp(z, TRUNK_BOTTOM_M, TRUNK_TOP_M)
        clearance_m = min(clearance_m, math.sqrt(x * x + y * y + dz * dz) - TRUNK_RADIUS_M - LINK_RADII_M[link])
    return clearance_m
