"""Pepper's joints and their limits.

Throughout the project, `joint_positions` is an array of shape (JOINT_COUNT,), in rad, in the order of `JOINT_NAMES`.
"""

from typing import NamedTuple

import numpy as np

from pepper_model.robot.base import PERIOD_S

MOTION_TICKS_PER_PERIOD = 5  # NAOqi's ALMotion runs at 50 Hz.
MOTION_TICK_S = PERIOD_S / MOTION_TICKS_PER_PERIOD


class Joint(NamedTuple):
    """A revolute joint. `stand_position_rad` is its position in NAOqi's standing posture."""

    name: str
    lower_limit_rad: float
    upper_limit_rad: float
    max_speed_radps: float
    stand_position_rad: float
    max_torque_nm: float


JOINTS = (
    Joint("KneePitch", -0.514872, 0.514872, 2.93276, 0.0, 27.702),
    Joint("HipPitch", -1.03847, 1.03847, 2.93276, -0.0261, 19.787),
    Joint("HipRoll", -0.514872, 0.514872, 2.27032, -0.0046, 10.1884),
    Joint("HeadYaw", -2.08567, 2.08567, 7.33998, -0.0077, 5.428),
    Joint("HeadPitch", -0.706858, 0.637045, 9.22756, -0.2117, 2.666),
    Joint("RShoulderPitch", -2.08567, 2.08567, 7.33998, 1.58, 5.428),
    Joint("RShoulderRoll", -1.56207, -0.00872665, 9.22756, -0.1150, 2.666),
    Joint("RElbowYaw", -2.08567, 2.08567, 7.33998, 1.2257, 5.428),
    Joint("RElbowRoll", 0.00872665, 1.56207, 9.22756, 0.5185, 2.666),
    Joint("RWristYaw", -1.82387, 1.82387, 17.3835, 0.0276, 0.2014),
    Joint("LShoulderPitch", -2.08567, 2.08567, 7.33998, 1.58, 5.428),
    Joint("LShoulderRoll", 0.00872665, 1.56207, 9.22756, 0.1166, 2.666),
    Joint("LElbowYaw", -2.08567, 2.08567, 7.33998, -1.2180, 5.428),
    Joint("LElbowRoll", -1.56207, -0.00872665, 9.22756, -0.5185, 2.666),
    Joint("LWristYaw", -1.82387, 1.82387, 17.3835, -0.0307, 0.2014),
)
JOINT_COUNT = len(JOINTS)
JOINT_NAMES = tuple(joint.name for joint in JOINTS)
JOINT_LOWER_LIMITS_RAD = np.array([joint.lower_limit_rad for joint in JOINTS])
JOINT_UPPER_LIMITS_RAD = np.array([joint.upper_limit_rad for joint in JOINTS])
JOINT_MAX_SPEEDS_RADPS = np.array([joint.max_speed_radps for joint in JOINTS])
STAND_POSITIONS_RAD = np.array([joint.stand_position_rad for joint in JOINTS])

# The fraction of the maximum joint speeds at which an arm returns to rest when it cannot retrace its trajectory.
ARM_RETURN_SPEED_FRACTION = 0.06

# Indices into `joint_positions`.
KNEE_PITCH, HIP_PITCH, HIP_ROLL, HEAD_YAW, HEAD_PITCH = range(5)

# An arm is identified by the index of its first joint. Its joints are at `arm + SHOULDER_PITCH`, and so on.
RIGHT_ARM = JOINT_NAMES.index("RShoulderPitch")
LEFT_ARM = JOINT_NAMES.index("LShoulderPitch")
ARM_NAMES = {RIGHT_ARM: "RArm", LEFT_ARM: "LArm"}  # NAOqi's chain names.
SHOULDER_PITCH, SHOULDER_ROLL, ELBOW_YAW, ELBOW_ROLL, WRIST_YAW = range(5)

BODY_JOINT_INDICES = np.setdiff1d(np.arange(JOINT_COUNT), (HEAD_YAW, HEAD_PITCH))  # All joints except the head's.
