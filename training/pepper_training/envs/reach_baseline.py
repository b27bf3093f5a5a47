"""The reach paper's task as published (sections V-B and V-C): no shield, no latency and no noise."""

import math

from pepper_model.geometry.se2 import clamp
from pepper_model.geometry.se3 import Vector, compute_distance
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, array_field
from pepper_model.robot.collision_geometry import compute_self_clearance
from pepper_model.robot.joints import JOINT_COUNT, RIGHT_ARM, STAND_POSITIONS_RAD
from pepper_model.robot.kinematics import compute_fingertip_position
from pepper_policies.learned.reach import REACH_JOINT_COUNT, get_reach_joint
from pepper_policies.learned.reach_baseline import (
    BASELINE_JOINT_SPEEDS_RADPS,
    REACH_BASELINE_SPEC,
    compute_head_directions,
    fill_baseline_observation,
)
from pepper_policies.safety.arm_shield import get_joint_range
from pepper_sim.generators.reach_targets import REACH_TOLERANCE_M, sample_baseline_target

from pepper_training.envs.task import EnvState, Task, create_env_dtype

STEP_DURATION_S = 5 / 240  # An action lasts five of the paper's physics steps.
EPISODE_DURATION_S = 5.0
ARM_REWARD_WEIGHT = 0.75
HEAD_REWARD_WEIGHT = 0.25


class ReachBaselineEnvState(EnvState):
    """One environment of the reach paper's task."""

    joint_positions: Array = array_field("f8", JOINT_COUNT)
    target_base: Array = array_field("f8", 3)
    step_count: int


@kernel
def compute_baseline_reward(
    fingertip_base: Vector, target_base: Vector, head_direction: Vector, target_direction: Vector
) -> float:
    """Return the reward of equations 1 to 3. Positions are in m, and directions are unit vectors from the head."""
    arm_reward = math.exp(-compute_distance(fingertip_base, target_base))
    head_reward = math.exp(-compute_distance(head_direction, target_direction))
    return ARM_REWARD_WEIGHT * arm_reward + HEAD_REWARD_WEIGHT * head_reward


@kernel
def step_reach_baseline(env: ReachBaselineEnvState) -> None:
    """Apply `env.action` as joint speeds, and write the observation, reward and flags. A self-collision terminates."""
    joint_positions = env.joint_positions
    target_base = _convert_to_vector(env.target_base)
    for index in range(REACH_JOINT_COUNT):
        joint, _ = get_reach_joint(index, RIGHT_ARM)
        lower_limit_rad, upper_limit_rad = get_joint_range(joint)
        speed_radps = clamp(float(env.action[index]), -1.0, 1.0) * BASELINE_JOINT_SPEEDS_RADPS[index]
        position_rad = joint_positions[joint] + speed_radps * STEP_DURATION_S
        joint_positions[joint] = clamp(position_rad, lower_limit_rad, upper_limit_rad)
    env.step_count += 1
    fill_baseline_observation(joint_positions, RIGHT_ARM, target_base, env.observation)
    fingertip_base = compute_fingertip_position(joint_positions, RIGHT_ARM)
    head_direction, target_direction = compute_head_directions(joint_positions, target_base)
    env.reward = compute_baseline_reward(fingertip_base, target_base, head_direction, target_direction)
    env.is_success = compute_distance(fingertip_base, target_base) < REACH_TOLERANCE_M
    env.terminated = compute_self_clearance(joint_positions, RIGHT_ARM) < 0.0
    env.truncated = env.step_count * STEP_DURATION_S >= EPISODE_DURATION_S


@kernel
def _convert_to_vector(values: Array) -> Vector:
    return values[0], values[1], values[2]


class ReachBaselineTask(Task[ReachBaselineEnvState]):
    """The task of the `paper-reach` policy."""

    spec = REACH_BASELINE_SPEC
    dtype = create_env_dtype(ReachBaselineEnvState, REACH_BASELINE_SPEC)
    step = staticmethod(step_reach_baseline)

    def start_episode(self, env_index: int, env: ReachBaselineEnvState) -> None:
        """Sample a target from the paper's distribution, and start from the standing posture."""
        env.joint_positions = STAND_POSITIONS_RAD
        env.target_base[:] = sample_baseline_target(RIGHT_ARM, self.rng)
        fill_baseline_observation(env.joint_positions, RIGHT_ARM, _convert_to_vector(env.target_base), env.observation)
