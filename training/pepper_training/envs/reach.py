"""The reach policy's task: move the right fingertip to a swaying target while the head tracks it."""

import math

import numpy as np
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST, compute_norm
from pepper_model.geometry.se3 import Vector, compute_distance
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, RecordArray, array_field
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.joints import (
    HEAD_PITCH,
    HEAD_YAW,
    HIP_PITCH,
    JOINT_COUNT,
    MOTION_TICKS_PER_PERIOD,
    RIGHT_ARM,
    STAND_POSITIONS_RAD,
)
from pepper_model.robot.kinematics import compute_fingertip_position
from pepper_policies.controllers.gaze import aim_head, compute_gaze_error
from pepper_policies.learned.reach import (
    REACH_JOINT_COUNT,
    REACH_SPEC,
    ReachState,
    apply_reach_action,
    fill_reach_observation,
)
from pepper_policies.safety.arm_shield import ArmShieldConfig, Capsule, create_capsules
from pepper_sim.generators.reach_targets import REACH_TOLERANCE_M, sample_reachable_target
from pepper_sim.physics.rng import sample_normal
from pepper_sim.physics.robot import RobotState, initialize_robot, step_robot

from pepper_training.envs.domain_randomization import sample_simulation_parameters
from pepper_training.envs.reach_baseline import ARM_REWARD_WEIGHT, HEAD_REWARD_WEIGHT
from pepper_training.envs.task import EnvState, Task, create_env_dtype

EPISODE_STEPS = 36

SWAY_FREQUENCY_RADPS = 1.3
SWAY_AMPLITUDE_STD_M = (0.01, 0.01, 0.003)
MAX_TARGET_NOISE_STD_M = 0.004
INITIAL_GAZE_ERROR_STD_RAD = 0.15
# The bystander is beside the left arm. It never obstructs the reach, and only lowers the arm shield's speed limit.
BYSTANDER_PROBABILITY = 0.3
BYSTANDER_POSITION_BASE = (-0.1, 0.45)
BYSTANDER_HEIGHT_M = 2.0

REWARD_SCALE = 0.1
# The reach paper's arm reward, exp(-distance in m), is almost flat over the last 5 cm. These scales sharpen it.
COARSE_DISTANCE_SCALE_M = 0.25
FINE_DISTANCE_SCALE_M = 0.03
EFFORT_PENALTY = 0.01
SHIELD_OVERRIDE_PENALTY = 0.1
HIP_PITCH_PENALTY = 0.4


class ReachEnvState(EnvState):
    """One environment of the reach task."""

    robot: RobotState
    commanded_positions: Array = array_field("f8", JOINT_COUNT)
    reach_state: ReachState
    target_center_base: Array = array_field("f8", 3)
    sway_amplitude_m: Array = array_field("f8", 3)
    target_noise_std_m: float
    bystanders: RecordArray[Capsule] = array_field(Capsule, 1)
    bystander_count: int
    shield_config: ArmShieldConfig


@kernel
def step_reach(env: ReachEnvState) -> None:
    """Apply `env.action` for one control period, and write the observation, reward and flags.

    Holding an action for a period trains five times faster than a new action at each motion tick.
    """
    target_base = _sample_target(env, 0.0)
    bystanders = env.bystanders[: env.bystander_count]
    is_allowed = True
    for _ in range(MOTION_TICKS_PER_PERIOD):
        is_allowed &= apply_reach_action(
            env.reach_state, env.commanded_positions, env.action, RIGHT_ARM, target_base, bystanders, env.shield_config
        )
    step_robot(env.robot, ZERO_TWIST, env.commanded_positions)
    _update_observation(env)
    target_base = _sample_target(env, 0.0)
    env.reward = compute_reach_reward(env.commanded_positions, env.action, target_base, not is_allowed)
    env.truncated = env.robot.step_count >= EPISODE_STEPS
    fingertip_base = compute_fingertip_position(env.robot.joint_positions, RIGHT_ARM)
    env.is_success = compute_distance(fingertip_base, target_base) < REACH_TOLERANCE_M


@kernel
def compute_reach_reward(joint_positions: Array, action: Array, target_base: Vector, is_overridden: bool) -> float:
    """Return the reach paper's equations 1 to 3 with a sharper arm term, minus penalties.

    Args:
        joint_positions: The commanded positions at the end of the step, in rad.
        action: The step's action.
        target_base: The true target in the base frame, in m.
        is_overridden: True if the arm shield rejected a motion tick of the step.
    """
    distance_m = compute_distance(compute_fingertip_position(joint_positions, RIGHT_ARM), target_base)
    arm_reward = (math.exp(-distance_m / COARSE_DISTANCE_SCALE_M) + math.exp(-distance_m / FINE_DISTANCE_SCALE_M)) / 2
    head_reward = math.exp(-compute_norm(*compute_gaze_error(joint_positions, target_base)))
    effort = 0.0
    for index in range(REACH_JOINT_COUNT):
        effort += action[index] ** 2
    penalty = EFFORT_PENALTY * effort
    if is_overridden:
        penalty += SHIELD_OVERRIDE_PENALTY
    penalty += HIP_PITCH_PENALTY * joint_positions[HIP_PITCH] ** 2
    return REWARD_SCALE * (ARM_REWARD_WEIGHT * arm_reward + HEAD_REWARD_WEIGHT * head_reward - penalty)


@kernel
def _sample_target(env: ReachEnvState, noise_std_m: float) -> Vector:
    """Return the current target in the base frame, with Gaussian noise. Zero noise also advances the RNG."""
    sway = math.sin(SWAY_FREQUENCY_RADPS * env.robot.step_count * PERIOD_S)
    rng_state = env.robot.rng_state
    return (
        env.target_center_base[0] + sway * env.sway_amplitude_m[0] + noise_std_m * sample_normal(rng_state),
        env.target_center_base[1] + sway * env.sway_amplitude_m[1] + noise_std_m * sample_normal(rng_state),
        env.target_center_base[2] + sway * env.sway_amplitude_m[2] + noise_std_m * sample_normal(rng_state),
    )


@kernel
def _update_observation(env: ReachEnvState) -> None:
    measured_target_base = _sample_target(env, env.target_noise_std_m)
    fill_reach_observation(
        env.commanded_positions, env.robot.measured_joint_positions, RIGHT_ARM, measured_target_base, env.observation
    )


class ReachTask(Task[ReachEnvState]):
    """The reach task, with the arm shield's default configuration."""

    spec = REACH_SPEC
    dtype = create_env_dtype(ReachEnvState, REACH_SPEC)
    step = staticmethod(step_reach)

    def __init__(self) -> None:
        self._shield_config = ArmShieldConfig().to_record()
        self._bystanders = create_capsules(np.array([BYSTANDER_POSITION_BASE]), 0.0, BYSTANDER_HEIGHT_M)
        super().__init__()

    def start_episode(self, env_index: int, env: ReachEnvState) -> None:
        """Sample a reachable target, and start from the standing posture with the head roughly aimed at it."""
        rng = self.rng
        robot = env.robot
        initialize_robot(robot, IDENTITY_POSE, sample_simulation_parameters(rng), rng)
        x, y, z = sample_reachable_target(RIGHT_ARM, rng)
        env.target_center_base[:] = (x, y, z)
        joint_positions = STAND_POSITIONS_RAD.copy()
        aim_head(joint_positions, (x, y, z))
        joint_positions[[HEAD_YAW, HEAD_PITCH]] += rng.normal(0.0, INITIAL_GAZE_ERROR_STD_RAD, 2)
        env.commanded_positions = joint_positions
        robot.joint_positions = joint_positions
        robot.measured_joint_positions = joint_positions
        robot.queued_joint_positions = joint_positions
        env.bystanders = self._bystanders
        env.bystander_count = 1 if rng.random() < BYSTANDER_PROBABILITY else 0
        env.sway_amplitude_m = rng.normal(0.0, SWAY_AMPLITUDE_STD_M)
        env.target_noise_std_m = rng.uniform(0.0, MAX_TARGET_NOISE_STD_M)
        env.shield_config = self._shield_config
        _update_observation(env)
