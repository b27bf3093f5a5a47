"""Random targets for the reach policies."""

import math

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.geometry.se3 import transform_to_parent
from pepper_model.jit.record import Array
from pepper_model.robot.collision_geometry import compute_self_clearance
from pepper_model.robot.joints import (
    ELBOW_ROLL,
    HIP_PITCH,
    JOINT_LOWER_LIMITS_RAD,
    JOINT_UPPER_LIMITS_RAD,
    LEFT_ARM,
    SHOULDER_PITCH,
    SHOULDER_ROLL,
    STAND_POSITIONS_RAD,
)
from pepper_model.robot.kinematics import (
    GRIPPER_OFFSET_M,
    compute_arm_frames,
    compute_fingertip_position,
    get_side_sign,
)
from pepper_policies.safety.arm_shield import MAX_HIP_PITCH_RAD, MIN_HIP_PITCH_RAD

REACH_TOLERANCE_M = 0.02

# Reachable targets are in front of the body, at the height of a hand.
MIN_TARGET_HEIGHT_M = 0.55
MAX_TARGET_HEIGHT_M = 1.2
MIN_TARGET_FORWARD_M = 0.1

# The second robot of the reach paper's protocol.
PARTNER_FORWARD_RANGE_M = (0.65, 0.85)
PARTNER_RIGHT_RANGE_M = (-0.3, 1.0)
PARTNER_SHOULDER_PITCH_RANGE_RAD = (0.4, 0.8)
PARTNER_HAND_OFFSET_M = 0.05


def sample_baseline_target(arm: int, rng: np.random.Generator) -> Array:
    """Return a point beside the left hand of a second Pepper that faces this one (the reach paper, section V-C2).

    The point is in the base frame, shape (3,), and is mirrored for the left `arm`. Most such targets are out of reach.
    """
    partner_pose = Pose(rng.uniform(*PARTNER_FORWARD_RANGE_M), -rng.uniform(*PARTNER_RIGHT_RANGE_M), math.pi)
    partner_joint_positions = STAND_POSITIONS_RAD.copy()
    partner_joint_positions[LEFT_ARM + SHOULDER_PITCH] = rng.uniform(*PARTNER_SHOULDER_PITCH_RANGE_RAD)
    hand_partner = transform_to_parent(compute_arm_frames(partner_joint_positions, LEFT_ARM).wrist, GRIPPER_OFFSET_M)
    x, y, z = partner_pose.to_parent(np.array(hand_partner))
    return np.array((x, -get_side_sign(arm) * (y + PARTNER_HAND_OFFSET_M), z))


def sample_reachable_target(arm: int, rng: np.random.Generator) -> Array:
    """Return a point in the base frame, shape (3,), that the fingertip of `arm` can reach without self-collision.

    It is the fingertip's position for uniformly sampled angles of the four joints that move it.
    """
    joint_positions = STAND_POSITIONS_RAD.copy()
    arm_joints = [arm + SHOULDER_PITCH, arm + SHOULDER_ROLL, arm + ELBOW_ROLL]
    while True:
        joint_positions[arm_joints] = rng.uniform(
            JOINT_LOWER_LIMITS_RAD[arm_joints], JOINT_UPPER_LIMITS_RAD[arm_joints]
        )
        joint_positions[HIP_PITCH] = rng.uniform(MIN_HIP_PITCH_RAD, MAX_HIP_PITCH_RAD)
        x, y, z = compute_fingertip_position(joint_positions, arm)
        is_in_workspace = x > MIN_TARGET_FORWARD_M and MIN_TARGET_HEIGHT_M < z < MAX_TARGET_HEIGHT_M
        if is_in_workspace and compute_self_clearance(joint_positions, arm) > 0.0:
            return np.array((x, y, z))
