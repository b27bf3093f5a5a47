"""The observation and the action of the reach policy (section V-B of the reach paper).

The policy controls a right arm. For the left arm, its inputs and outputs are mirrored. Changing an observation scale
invalidates every trained model.
"""

import math
from collections.abc import Callable

from pepper_model.geometry.se2 import clamp
from pepper_model.geometry.se3 import Vector, add_scaled
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field
from pepper_model.robot.joints import (
    ELBOW_ROLL,
    HEAD_PITCH,
    HEAD_YAW,
    HIP_PITCH,
    JOINT_COUNT,
    MOTION_TICK_S,
    SHOULDER_PITCH,
    SHOULDER_ROLL,
)
from pepper_model.robot.kinematics import compute_fingertip_position, get_side_sign

from pepper_policies.controllers.gaze import compute_gaze_error
from pepper_policies.learned.observation import write_values
from pepper_policies.learned.onnx_policy import OnnxPolicy, PolicySpec
from pepper_policies.safety.arm_shield import ArmShieldConfig, Capsule, apply_arm_shield

REACH_SPEC = PolicySpec(
    name="reach",
    input_sizes={"joints": 6, "joint_lag": 6, "target": 3, "tip_error": 3, "tip_error_fine": 3, "gaze_error": 2},
    output_limits={
        "HipPitch": 0.5,
        "ShoulderPitch": 1.8,
        "ShoulderRoll": 1.8,
        "ElbowRoll": 2.0,
        "HeadYaw": 0.75,
        "HeadPitch": 0.75,
    },
    period_s=MOTION_TICK_S,
)
REACH_JOINT_SPEEDS_RADPS = tuple(REACH_SPEC.output_limits.values())
REACH_JOINT_COUNT = len(REACH_JOINT_SPEEDS_RADPS)
SPEED_SMOOTHING = 0.25  # The fraction of a change of joint speed that one tick makes.

HIP_SCALE_PER_RAD = 4.0  # The hip has a smaller range than the other joints, whose scale is 1.
JOINT_LAG_SCALE_PER_RAD = 3.0
GAZE_ERROR_SCALE_PER_RAD = 2.0
POSITION_SCALE_PER_M = 5.0
WORKSPACE_CENTER_M = (0.25, -0.25, 0.85)  # Of the right arm, in the base frame.
# The fine error is the error's direction times this scale, and becomes linear below this distance.
FINE_ERROR_SCALE = 1.5
FINE_ERROR_DISTANCE_M = 0.03

ReachController = Callable[[Array, Array, int, Vector], Array]
"""Maps the commanded and measured joint positions, the arm and the base-frame target to an action of `REACH_SPEC`."""


class ReachState(Record):
    """The state that `apply_reach_action` keeps between ticks."""

    joint_speeds_radps: Array = array_field("f8", JOINT_COUNT)
    proposed_positions: Array = array_field("f8", JOINT_COUNT)  # A work array.


def create_reach_controller(policy: OnnxPolicy) -> ReachController:
    """Return a controller that runs a policy of `REACH_SPEC`."""

    def compute_action(commanded: Array, measured: Array, arm: int, target_base: Vector) -> Array:
        fill_reach_observation(commanded, measured, arm, target_base, policy.observation)
        return policy.compute_action()

    return compute_action


@kernel
def get_reach_joint(output_index: int, arm: int) -> tuple[int, float]:
    """Return the index of the joint that a policy output controls, and the output's sign for `arm`."""
    mirror_sign = -get_side_sign(arm)
    joints = (HIP_PITCH, arm + SHOULDER_PITCH, arm + SHOULDER_ROLL, arm + ELBOW_ROLL, HEAD_YAW, HEAD_PITCH)
    signs = (1.0, 1.0, mirror_sign, mirror_sign, mirror_sign, 1.0)
    return joints[output_index], signs[output_index]


@kernel
def fill_reach_observation(
    commanded: Array, measured: Array, arm: int, target_base: Vector, observation: Array
) -> None:
    """Write the inputs of `REACH_SPEC` to `observation`.

    Args:
        commanded: Commanded joint positions, in rad. Errors are computed from these, which latency does not delay.
        measured: Measured joint positions, in rad.
        arm: `RIGHT_ARM` or `LEFT_ARM`.
        target_base: The fingertip's target in the base frame, in m.
        observation: Receives the result. Shape (REACH_SPEC.observation_size,).
    """
    for index in range(REACH_JOINT_COUNT):
        joint, sign = get_reach_joint(index, arm)
        observation[index] = sign * commanded[joint] * (HIP_SCALE_PER_RAD if joint == HIP_PITCH else 1.0)
        observation[REACH_JOINT_COUNT + index] = sign * (commanded[joint] - measured[joint]) * JOINT_LAG_SCALE_PER_RAD
    mirror_sign = -get_side_sign(arm)
    target = (target_base[0], mirror_sign * target_base[1], target_base[2])
    dx, dy, dz = add_scaled(target_base, compute_fingertip_position(commanded, arm), -1.0)
    error = (dx, mirror_sign * dy, dz)
    fine_scale = FINE_ERROR_SCALE / (FINE_ERROR_DISTANCE_M + math.sqrt(dx * dx + dy * dy + dz * dz))
    yaw_error_rad, pitch_error_rad = compute_gaze_error(commanded, target_base)
    offset = 2 * REACH_JOINT_COUNT
    offset = _write_scaled(observation, offset, add_scaled(target, WORKSPACE_CENTER_M, -1.0), POSITION_SCALE_PER_M)
    offset = _write_scaled(observation, offset, error, POSITION_SCALE_PER_M)
    offset = _write_scaled(observation, offset, error, fine_scale)
    yaw_feature = GAZE_ERROR_SCALE_PER_RAD * mirror_sign * yaw_error_rad
    write_values(observation, offset, (yaw_feature, GAZE_ERROR_SCALE_PER_RAD * pitch_error_rad))


@kernel
def apply_reach_action(
    state: ReachState,
    commanded: Array,
    action: Array,
    arm: int,
    target_base: Vector,
    capsules: RecordArray[Capsule],
    shield_config: ArmShieldConfig,
) -> bool:
    """Advance the joints by one motion tick of a smoothed and shielded action.

    Args:
        state: Modified in place.
        commanded: Commanded joint positions, in rad. Modified in place.
        action: Joint speeds, as fractions of `REACH_JOINT_SPEEDS_RADPS`. Shape (REACH_JOINT_COUNT,).
        arm: `RIGHT_ARM` or `LEFT_ARM`.
        target_base: The fingertip's target in the base frame, in m.
        capsules: The obstacles around the arm.
        shield_config: As a record.

    Returns:
        Whether the shield allowed the arm to move.
    """
    proposed = state.proposed_positions
    speeds_radps = state.joint_speeds_radps
    for joint in range(JOINT_COUNT):
        proposed[joint] = commanded[joint]
    for index in range(REACH_JOINT_COUNT):
        joint, sign = get_reach_joint(index, arm)
        requested_radps = sign * clamp(float(action[index]), -1.0, 1.0) * REACH_JOINT_SPEEDS_RADPS[index]
        smoothed_radps = speeds_radps[joint] + SPEED_SMOOTHING * (requested_radps - speeds_radps[joint])
        proposed[joint] += smoothed_radps * MOTION_TICK_S
    is_allowed = apply_arm_shield(commanded, proposed, arm, target_base, capsules, shield_config)
    for joint in range(JOINT_COUNT):
        speeds_radps[joint] = (proposed[joint] - commanded[joint]) / MOTION_TICK_S
        commanded[joint] = proposed[joint]
    return is_allowed


@kernel
def _write_scaled(observation: Array, offset: int, vector: Vector, scale: float) -> int:
    return write_values(observation, offset, (scale * vector[0], scale * vector[1], scale * vector[2]))
