"""Damped least-squares inverse kinematics: the classical baseline that the reach policy is compared with."""

import numpy as np
from pepper_model.geometry.se3 import Vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.kinematics import compute_fingertip_position

from pepper_policies.controllers.gaze import compute_gaze_error
from pepper_policies.learned.reach import REACH_JOINT_SPEEDS_RADPS, get_reach_joint
from pepper_policies.safety.arm_shield import get_joint_range

FINGERTIP_OUTPUT_COUNT = 4  # The leading outputs of a reach action move the fingertip. The other two move the head.
POSITION_GAIN_PER_S = 8.0
DAMPING_MPS = 0.1
GAZE_GAIN_PER_RAD = 6.0
JOINT_LIMIT_MARGIN_RAD = 1e-3
FINITE_DIFFERENCE_STEP_RAD = 1e-6


def compute_damped_least_squares_action(
    commanded_positions: Array, _measured_positions: Array, arm: int, target_base: Vector
) -> Array:
    """Return a reach action that moves the fingertip towards `target_base`. This is a `ReachController`.

    It uses the reach policy's joints, weighted by their speed limits. A joint that the solution pushes into its limit
    is excluded, and the problem is solved again.

    Args:
        commanded_positions: The commanded joint positions, in rad. Shape (JOINT_COUNT,).
        _measured_positions: Not used.
        arm: `RIGHT_ARM` or `LEFT_ARM`.
        target_base: The target in the base frame, in m.
    """
    jacobian = np.empty((3, FINGERTIP_OUTPUT_COUNT))
    negative_travel_rad = np.empty(FINGERTIP_OUTPUT_COUNT)
    positive_travel_rad = np.empty(FINGERTIP_OUTPUT_COUNT)
    _compute_jacobian(commanded_positions.copy(), arm, jacobian, negative_travel_rad, positive_travel_rad)
    error_m = np.subtract(target_base, compute_fingertip_position(commanded_positions, arm))
    desired_velocity_mps = POSITION_GAIN_PER_S * error_m
    is_active = np.ones(FINGERTIP_OUTPUT_COUNT, bool)
    while True:
        active_jacobian = np.where(is_active, jacobian, 0.0)
        damped_matrix = active_jacobian @ active_jacobian.T + DAMPING_MPS**2 * np.eye(3)
        action = active_jacobian.T @ np.linalg.solve(damped_matrix, desired_velocity_mps)
        travel_rad = np.where(action < 0, negative_travel_rad, positive_travel_rad)
        is_at_limit = is_active & (travel_rad < JOINT_LIMIT_MARGIN_RAD)
        if not is_at_limit.any():
            break
        is_active &= ~is_at_limit
    normalized_action = action / max(np.abs(action).max(), 1.0)
    return np.append(normalized_action, _compute_head_action(commanded_positions, arm, target_base))


def _compute_head_action(joint_positions: Array, arm: int, target_base: Vector) -> Array:
    """Return the head's yaw and pitch outputs, proportional to the gaze error. Yaw is mirrored for the left arm."""
    yaw_error_rad, pitch_error_rad = compute_gaze_error(joint_positions, target_base)
    _, yaw_sign = get_reach_joint(FINGERTIP_OUTPUT_COUNT, arm)
    return GAZE_GAIN_PER_RAD * np.array((yaw_sign * yaw_error_rad, pitch_error_rad))


@kernel
def _compute_jacobian(
    joint_positions: Array, arm: int, jacobian: Array, negative_travel_rad: Array, positive_travel_rad: Array
) -> None:
    """Write the fingertip velocity per unit of each output, and each output's travel to its two joint limits.

    `joint_positions` is perturbed and restored, which may change its last bits.
    """
    fingertip = compute_fingertip_position(joint_positions, arm)
    for output in range(FINGERTIP_OUTPUT_COUNT):
        joint, sign = get_reach_joint(output, arm)
        lower_limit_rad, upper_limit_rad = get_joint_range(joint)
        to_lower_limit_rad = joint_positions[joint] - lower_limit_rad
        to_upper_limit_rad = upper_limit_rad - joint_positions[joint]
        negative_travel_rad[output] = to_lower_limit_rad if sign > 0 else to_upper_limit_rad
        positive_travel_rad[output] = to_upper_limit_rad if sign > 0 else to_lower_limit_rad
        joint_positions[joint] += sign * FINITE_DIFFERENCE_STEP_RAD
        perturbed_fingertip = compute_fingertip_position(joint_positions, arm)
        joint_positions[joint] -= sign * FINITE_DIFFERENCE_STEP_RAD
        for axis in range(3):
            derivative = (perturbed_fingertip[axis] - fingertip[axis]) / FINITE_DIFFERENCE_STEP_RAD
            jacobian[axis, output] = derivative * REACH_JOINT_SPEEDS_RADPS[output]
