"""The reach paper's policy as published (section V-B). It is a baseline, and is never used near people."""

import numpy as np
from pepper_model.geometry.se3 import ZERO_VECTOR, Vector, add_scaled, compute_distance, transform_to_parent
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.collision_geometry import HEAD_CENTER_OFFSET_M
from pepper_model.robot.joints import MOTION_TICK_S
from pepper_model.robot.kinematics import compute_fingertip_position, compute_head_frame, get_side_sign

from pepper_policies.learned.observation import write_values
from pepper_policies.learned.onnx_policy import OnnxPolicy, PolicySpec
from pepper_policies.learned.reach import (
    REACH_JOINT_COUNT,
    REACH_JOINT_SPEEDS_RADPS,
    REACH_SPEC,
    ReachController,
    get_reach_joint,
)
from pepper_policies.safety.arm_shield import get_joint_range

HEAD_SPEED_RADPS = 0.75
BODY_SPEED_RADPS = 1.0
POSITION_RANGE_M = 1.5  # Positions are observed as fractions of this.

REACH_BASELINE_SPEC = PolicySpec(
    name="paper-reach",
    input_sizes={
        "joint_angles": REACH_JOINT_COUNT,
        "robot_hand": 3,
        "target": 3,
        "head_direction": 3,
        "direction_to_target": 3,
    },
    output_limits={
        name: HEAD_SPEED_RADPS if name.startswith("Head") else BODY_SPEED_RADPS for name in REACH_SPEC.output_limits
    },
    period_s=MOTION_TICK_S,
)
BASELINE_JOINT_SPEEDS_RADPS = tuple(REACH_BASELINE_SPEC.output_limits.values())


def create_baseline_controller(policy: OnnxPolicy) -> ReachController:
    """Return a controller that runs a policy of `REACH_BASELINE_SPEC` and rescales its action to `REACH_SPEC`."""
    action_scales = np.divide(BASELINE_JOINT_SPEEDS_RADPS, REACH_JOINT_SPEEDS_RADPS, dtype=np.float32)

    def compute_action(commanded: Array, _measured: Array, arm: int, target_base: Vector) -> Array:
        fill_baseline_observation(commanded, arm, target_base, policy.observation)
        return policy.compute_action() * action_scales

    return compute_action


@kernel
def compute_head_directions(joint_positions: Array, target_base: Vector) -> tuple[Vector, Vector]:
    """Return two unit vectors in the base frame: the head's forward axis, and the direction from head to target."""
    head_frame = compute_head_frame(joint_positions)
    head_center = transform_to_parent(head_frame, HEAD_CENTER_OFFSET_M)
    offset = add_scaled(target_base, head_center, -1.0)
    return head_frame.forward, add_scaled(ZERO_VECTOR, offset, 1.0 / compute_distance(target_base, head_center))


@kernel
def fill_baseline_observation(joint_positions: Array, arm: int, target_base: Vector, observation: Array) -> None:
    """Write the inputs of `REACH_BASELINE_SPEC` to `observation`. They are mirrored for the left arm."""
    for index in range(REACH_JOINT_COUNT):
        joint, sign = get_reach_joint(index, arm)
        lower_rad, upper_rad = get_joint_range(joint)
        observation[index] = sign * (2.0 * (joint_positions[joint] - lower_rad) / (upper_rad - lower_rad) - 1.0)
    head_direction, target_direction = compute_head_directions(joint_positions, target_base)
    vectors_and_ranges = (
        (compute_fingertip_position(joint_positions, arm), POSITION_RANGE_M),
        (target_base, POSITION_RANGE_M),
        (head_direction, 1.0),
        (target_direction, 1.0),
    )
    mirror_sign = -get_side_sign(arm)
    offset = REACH_JOINT_COUNT
    for (x, y, z), value_range in vectors_and_ranges:
        offset = write_values(observation, offset, (x / value_range, mirror_sign * y / value_range, z / value_range))
