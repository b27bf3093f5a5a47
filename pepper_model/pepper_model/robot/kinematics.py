"""Forward kinematics, with the joint offsets of naoqi_driver2's URDF. All results are in `base_footprint`."""

from typing import NamedTuple

from pepper_model.geometry.se3 import (
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    Frame,
    Vector,
    apply_pitch,
    apply_roll,
    apply_yaw,
    transform_to_parent,
    translate_frame,
)
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.joints import (
    ELBOW_ROLL,
    ELBOW_YAW,
    HEAD_PITCH,
    HEAD_YAW,
    HIP_PITCH,
    HIP_ROLL,
    KNEE_PITCH,
    LEFT_ARM,
    SHOULDER_PITCH,
    SHOULDER_ROLL,
    WRIST_YAW,
)

# The position of each joint in the frame of the previous one, from the floor up.
KNEE_OFFSET_M = (0.0, 0.0, 0.334)
HIP_PITCH_OFFSET_M = (0.0, 0.0, 0.268)
HIP_ROLL_OFFSET_M = (0.0, 0.0, 0.079)
TORSO_OFFSET_M = (-2e-5, 0.0, 0.139)
NECK_OFFSET_M = (-0.038, 0.0, 0.1699)

# The left arm, starting from the torso. `apply_side_sign` mirrors an offset for the right arm.
SHOULDER_OFFSET_M = (-0.057, 0.14974, 0.08682)
ELBOW_OFFSET_M = (0.1812, 0.015, 0.00013)
ELBOW_PITCH_RAD = -0.157079  # A fixed rotation between the upper arm and the elbow.
WRIST_OFFSET_M = (0.15, 0.0, 0.0)

# In the wrist frame.
GRIPPER_OFFSET_M = (0.025, 0.0, 0.0)
FINGERTIP_OFFSET_M = (0.09, 0.0, 0.0)
HAND_BACK_OFFSET_M = (0.0523, 0.0, 0.0304)


class ArmFrames(NamedTuple):
    """The shoulder position, the elbow position and the wrist frame of one arm."""

    shoulder: Vector
    elbow: Vector
    wrist: Frame


@kernel
def compute_torso_frame(joint_positions: Array) -> Frame:
    """Return the torso frame in `base_footprint`."""
    # The URDF's leg chain runs from the torso down, so its joint angles are negated on the way up.
    tibia = Frame(KNEE_OFFSET_M, X_AXIS, Y_AXIS, Z_AXIS)
    pelvis = translate_frame(apply_pitch(tibia, -joint_positions[KNEE_PITCH]), HIP_PITCH_OFFSET_M)
    hip = translate_frame(apply_pitch(pelvis, -joint_positions[HIP_PITCH]), HIP_ROLL_OFFSET_M)
    return translate_frame(apply_roll(hip, -joint_positions[HIP_ROLL]), TORSO_OFFSET_M)


@kernel
def compute_head_frame(joint_positions: Array) -> Frame:
    """Return the head frame in `base_footprint`."""
    neck = translate_frame(compute_torso_frame(joint_positions), NECK_OFFSET_M)
    return apply_pitch(apply_yaw(neck, joint_positions[HEAD_YAW]), joint_positions[HEAD_PITCH])


@kernel
def get_side_sign(arm: int) -> float:
    """Return the sign of y on the side of `arm`: 1 for `LEFT_ARM` and -1 for `RIGHT_ARM`."""
    return 1.0 if arm == LEFT_ARM else -1.0


@kernel
def apply_side_sign(offset: Vector, arm: int) -> Vector:
    """Convert an offset of the left arm to the corresponding offset of `arm`."""
    return offset[0], offset[1] * get_side_sign(arm), offset[2]


@kernel
def compute_arm_frames(joint_positions: Array, arm: int) -> ArmFrames:
    """Return the shoulder, elbow and wrist of `arm` (`LEFT_ARM` or `RIGHT_ARM`) in `base_footprint`."""
    shoulder = translate_frame(compute_torso_frame(joint_positions), apply_side_sign(SHOULDER_OFFSET_M, arm))
    upper_arm = apply_pitch(shoulder, joint_positions[arm + SHOULDER_PITCH])
    upper_arm = apply_yaw(upper_arm, joint_positions[arm + SHOULDER_ROLL])
    elbow = apply_pitch(translate_frame(upper_arm, apply_side_sign(ELBOW_OFFSET_M, arm)), ELBOW_PITCH_RAD)
    forearm = apply_roll(elbow, joint_positions[arm + ELBOW_YAW])
    forearm = apply_yaw(forearm, joint_positions[arm + ELBOW_ROLL])
    wrist = apply_roll(translate_frame(forearm, WRIST_OFFSET_M), joint_positions[arm + WRIST_YAW])
    return ArmFrames(shoulder.origin, elbow.origin, wrist)


@kernel
def compute_fingertip_position(joint_positions: Array, arm: int) -> Vector:
    """Return the position of the fingertip of `arm` in `base_footprint`, in m."""
    return transform_to_parent(compute_arm_frames(joint_positions, arm).wrist, FINGERTIP_OFFSET_M)
