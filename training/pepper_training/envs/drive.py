"""The drive policy's task: follow a path through a scene that the path's planner knew only in part."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pepper_localmap.mapping.egocentric_view import EgocentricView, update_egocentric_view
from pepper_localmap.planning.path_tracker import TrackedPath, get_lookahead_point, update_path_progress
from pepper_model.geometry.se2 import Twist, TwistRecord, clamp, compute_norm, get_pose, get_twist, set_twist
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, array_field
from pepper_model.robot.base import MAX_FORWARD_SPEED_MPS, MAX_SPEED_NEAR_PEOPLE_MPS
from pepper_model.robot.joints import JOINT_COUNT, STAND_POSITIONS_RAD
from pepper_policies.controllers.gaze import GAZE_LOOKAHEAD_M, GazeConfig, compute_sweep_target, step_head
from pepper_policies.learned.drive import DRIVE_SPEC, decode_drive_action, fill_drive_observation
from pepper_policies.safety.base_shield import BaseShieldConfig
from pepper_policies.safety.command_filter import FilteredCommand, filter_command
from pepper_policies.safety.speed_limits import (
    SpeedLimitConfig,
    compute_goal_approach_speed_mps,
    compute_pedestrian_speed_mps,
)
from pepper_sim.batch import WorldSlot, load_slot, slot_type, step_slot
from pepper_sim.physics.base_collisions import CollisionState

from pepper_training.envs.domain_randomization import sample_simulation_parameters
from pepper_training.envs.drive_curriculum import Curriculum, SceneKey
from pepper_training.envs.drive_scenes import MAX_MAP_SOLID_COUNT, MAX_PERSON_COUNT, MAX_SOLID_COUNT
from pepper_training.envs.task import MAX_DIFFICULTY, EnvState, Task, create_env_dtype
from pepper_training.migration import FAILED_SCENES_KEY, SCENE_POOL_KEY

# Control periods per action. The base needs 1.7 s to reach full speed, so longer actions explore better.
ACTION_REPEAT = 2
UNSHIELDED_PROBABILITY = 0.12  # Per episode. The policy does not observe it, so it cannot rely on the shield.
REDUCED_SPEED_PROBABILITY = 0.3  # Per episode. It replaces the robot's speed limit beside a possible person.
BRAKING_DISTANCE_FACTOR = 1.0  # The robot brakes later for its goal: see `LATE_BRAKING_FACTOR`.
GOAL_TOLERANCE_M = 0.15
MIN_PROGRESS_M = 0.1
PROGRESS_TIMEOUT_S = 15.0  # An episode is truncated after this long without `MIN_PROGRESS_M`.
INITIAL_DIFFICULTY = 0.2
DIFFICULTY_INCREMENT = 1e-4  # Per successful episode.

# The reward is 1 per meter of progress, plus these terms. Per event:
SUCCESS_REWARD = 1.0
COLLISION_PENALTY = 4.0
WALKED_INTO_PENALTY = 1.0
# Per step:
ACTION_RATE_PENALTY = 0.005
# Per control period:
TIME_PENALTY = 0.01
OBSTACLE_PROXIMITY_PENALTY = 0.03
PERSON_PROXIMITY_PENALTY = 0.015
SHIELD_OVERRIDE_PENALTY = 0.008
LATERAL_MOTION_PENALTY = 0.012
TURN_RATE_PENALTY = 0.01
HEADING_ERROR_PENALTY = 0.01

MAX_REWARDED_PROGRESS_M = 0.15  # Per control period. It bounds the effect of a jump along the path.
OBSTACLE_PROXIMITY_RANGE_M = 0.3
PERSON_PROXIMITY_RANGE_M = 0.6
# The proximity penalties are scaled by an offset plus a multiple of the speed.
PROXIMITY_SCALE_AT_REST = 0.2
PROXIMITY_SCALE_PER_MPS = 2.0
REVERSE_MOTION_WEIGHT = 2.0  # Relative to lateral motion.
OVERRIDE_TOLERANCE_MPS = 1e-6
MIN_LOOKAHEAD_DISTANCE_M = 1e-6  # Prevents a division by zero.


class DriveEnvState(EnvState):
    """One environment of the drive task."""

    slot: WorldSlot  # Sized by `DriveTask`.
    egocentric_view: EgocentricView
    path: TrackedPath  # In the map frame.
    command: TwistRecord
    joint_targets: Array = array_field("f8", JOINT_COUNT)
    previous_action: Array = array_field("f8", 3)
    is_shielded: bool
    max_speed_mps: float
    remaining_distance_m: float
    progress_baseline_m: float  # The remaining distance at `progress_time_s`.
    progress_time_s: float
    speed_limit_config: SpeedLimitConfig
    shield_config: BaseShieldConfig
    gaze_config: GazeConfig


@kernel
def step_drive(env: DriveEnvState) -> None:
    """Apply `env.action` for `ACTION_REPEAT` control periods, and write the observation, reward and flags."""
    world = env.slot.world
    env.reward = 0.0
    for index in range(len(env.action)):
        env.reward -= ACTION_RATE_PENALTY * (env.action[index] - env.previous_action[index]) ** 2
        env.previous_action[index] = env.action[index]
    for _ in range(ACTION_REPEAT):
        env.reward += _run_control_period(env)
    if env.remaining_distance_m < env.progress_baseline_m - MIN_PROGRESS_M:
        env.progress_baseline_m = env.remaining_distance_m
        env.progress_time_s = world.time_s
    has_collided = world.collision_state.has_collided
    env.is_success = env.remaining_distance_m < GOAL_TOLERANCE_M and not has_collided
    env.terminated = env.is_success or has_collided
    env.truncated = world.time_s - env.progress_time_s > PROGRESS_TIMEOUT_S
    if env.is_success:
        env.reward += SUCCESS_REWARD
    if has_collided:
        env.reward -= COLLISION_PENALTY


@kernel
def _run_control_period(env: DriveEnvState) -> float:
    """Command the base and the head, advance the world by one period, and return that period's reward."""
    world = env.slot.world
    measured = get_twist(world.robot.measured_velocity)
    previous_distance_m = env.remaining_distance_m
    previous_walked_into_count = world.collision_state.walked_into_count

    filtered = _filter_action(env, measured)
    command = filtered.shielded if env.is_shielded else filtered.unshielded
    set_twist(env.command, command)
    lookahead_base = get_lookahead_point(env.path, get_pose(world.robot.map_pose), GAZE_LOOKAHEAD_M)
    head_target = compute_sweep_target(env.egocentric_view, lookahead_base, measured, world.time_s, env.gaze_config)
    step_head(env.joint_targets, head_target, env.gaze_config)
    step_slot(env.slot, command, env.joint_targets)
    _update_observation(env)

    progress_m = previous_distance_m - env.remaining_distance_m
    walked_into_count = world.collision_state.walked_into_count - previous_walked_into_count
    penalty = compute_motion_penalty(command, filtered, world.collision_state, walked_into_count, lookahead_base)
    return clamp(progress_m, -MAX_REWARDED_PROGRESS_M, MAX_REWARDED_PROGRESS_M) - TIME_PENALTY - penalty


@kernel
def _filter_action(env: DriveEnvState, measured: Twist) -> FilteredCommand:
    """Pass the action through the robot's command filter.

    The speed limit differs from the robot's. It has a random per-episode maximum instead of the rules for possible
    persons and degraded depth, and it approaches the goal with `BRAKING_DISTANCE_FACTOR` and no standoff distance.
    """
    latency_s = env.slot.world.robot.parameters.latency_s
    previous = get_twist(env.command)
    max_speed_mps = min(
        env.max_speed_mps,
        compute_goal_approach_speed_mps(env.remaining_distance_m, math.inf, BRAKING_DISTANCE_FACTOR),
        compute_pedestrian_speed_mps(env.egocentric_view, latency_s, env.speed_limit_config),
    )
    return filter_command(
        env.egocentric_view,
        decode_drive_action(env.action, previous),
        previous,
        measured,
        max_speed_mps=max_speed_mps,
        is_forward_only=True,
        latency_s=latency_s,
        shield_config=env.shield_config,
    )


@kernel
def compute_motion_penalty(
    command: Twist,
    filtered: FilteredCommand,
    collision_state: CollisionState,
    walked_into_count: int,
    lookahead_base: tuple[float, float],
) -> float:
    """Return the sum of the penalties of one control period, other than `TIME_PENALTY`.

    Args:
        command: The twist that the base received.
        filtered: The command filter's result. An override is penalized even if the episode is unshielded.
        collision_state: The true clearances at the end of the period.
        walked_into_count: The number of people who walked into the robot during the period.
        lookahead_base: A point ahead on the path, in the base frame, in m.
    """
    speed_scale = PROXIMITY_SCALE_AT_REST + PROXIMITY_SCALE_PER_MPS * compute_norm(command.vx, command.vy)
    obstacle_proximity = max(1.0 - collision_state.clearance_m / OBSTACLE_PROXIMITY_RANGE_M, 0.0) ** 2 * speed_scale
    person_proximity = max(1.0 - collision_state.person_clearance_m / PERSON_PROXIMITY_RANGE_M, 0.0) ** 2 * speed_scale
    override_mps = compute_norm(
        filtered.shielded.vx - filtered.unshielded.vx, filtered.shielded.vy - filtered.unshielded.vy
    )
    heading_cosine = lookahead_base[0] / max(compute_norm(*lookahead_base), MIN_LOOKAHEAD_DISTANCE_M)

    penalty = OBSTACLE_PROXIMITY_PENALTY * obstacle_proximity
    if override_mps > OVERRIDE_TOLERANCE_MPS:
        penalty += SHIELD_OVERRIDE_PENALTY
    penalty += LATERAL_MOTION_PENALTY * (abs(command.vy) + REVERSE_MOTION_WEIGHT * max(-command.vx, 0.0))
    penalty += TURN_RATE_PENALTY * command.wz**2
    penalty += PERSON_PROXIMITY_PENALTY * person_proximity + WALKED_INTO_PENALTY * walked_into_count
    penalty += HEADING_ERROR_PENALTY * (1.0 - heading_cosine)
    return penalty


@kernel
def _update_observation(env: DriveEnvState) -> None:
    """Update the egocentric view, the progress along the path and the observation."""
    world = env.slot.world
    pose_map = get_pose(world.robot.map_pose)
    pose_odom = get_pose(world.robot.odom)
    measured = get_twist(world.robot.measured_velocity)
    update_egocentric_view(
        env.egocentric_view,
        env.slot.local_map,
        pose_odom,
        world.time_s,
        is_depth_slow=False,
        tracker_config=env.slot.tracker_config,
    )
    env.remaining_distance_m = update_path_progress(env.path, pose_map)
    fill_drive_observation(
        env.egocentric_view,
        env.path,
        pose_map,
        env.remaining_distance_m,
        measured,
        get_twist(env.command),
        env.observation,
    )


class DriveTask(Task[DriveEnvState]):
    """The drive task, with the robot's default configuration. `maps` are map_server files to train on as well."""

    spec = DRIVE_SPEC
    step = staticmethod(step_drive)

    def __init__(self, maps: Sequence[Path] = ()) -> None:
        self._map_paths = tuple(map(Path, maps))
        solid_capacity = MAX_MAP_SOLID_COUNT if maps else MAX_SOLID_COUNT
        self.dtype = create_env_dtype(DriveEnvState, DRIVE_SPEC, slot=slot_type(solid_capacity, MAX_PERSON_COUNT))
        self._speed_limit_config = SpeedLimitConfig().to_record()
        self._shield_config = BaseShieldConfig().to_record()
        self._gaze_config = GazeConfig().to_record()
        super().__init__()

    def seed(self, seed: int) -> None:
        """Reset the random number generator and the curriculum."""
        super().seed(seed)
        self.difficulty = INITIAL_DIFFICULTY
        self._curriculum = Curriculum(self.rng, self._map_paths)
        self._active_scene_keys: dict[int, SceneKey] = {}

    def get_state(self) -> dict[str, Any]:
        """Return the checkpoint entries, in which scene keys are plain tuples."""
        return super().get_state() | {
            SCENE_POOL_KEY: [tuple(key) for key in self._curriculum.scene_pool],
            FAILED_SCENES_KEY: [tuple(key) for key in self._curriculum.failed_scenes],
        }

    def restore_state(self, state: dict[str, Any]) -> None:
        """Load a result of `get_state`. Call this before the first episode."""
        super().restore_state(state)
        self._curriculum.scene_pool.extend(SceneKey(*key) for key in state[SCENE_POOL_KEY])
        self._curriculum.failed_scenes.extend(SceneKey(*key) for key in state[FAILED_SCENES_KEY])

    def start_episode(self, env_index: int, env: DriveEnvState) -> None:
        """Load the curriculum's next scene, with a random initial heading and random simulation parameters."""
        rng = self.rng
        scene_key = self._curriculum.sample_scene_key(self.difficulty)
        self._active_scene_keys[env_index] = scene_key
        scene, path_map = self._curriculum.get_scene(scene_key)
        load_slot(env.slot, scene, sample_simulation_parameters(rng), rng)
        robot = env.slot.world.robot
        robot.pose.yaw = rng.uniform(-np.pi, np.pi)
        robot.map_pose.yaw = robot.pose.yaw
        env.path.set_path(path_map)
        env.joint_targets = STAND_POSITIONS_RAD
        env.progress_baseline_m = np.inf
        env.is_shielded = rng.random() > UNSHIELDED_PROBABILITY
        is_speed_reduced = rng.random() < REDUCED_SPEED_PROBABILITY
        env.max_speed_mps = MAX_SPEED_NEAR_PEOPLE_MPS if is_speed_reduced else MAX_FORWARD_SPEED_MPS
        env.speed_limit_config = self._speed_limit_config
        env.shield_config = self._shield_config
        env.gaze_config = self._gaze_config
        _update_observation(env)

    def record_outcome(self, env_index: int, is_success: bool) -> None:
        """Raise the difficulty after a success, and queue the scene for replay after a failure."""
        if is_success:
            self.difficulty = min(self.difficulty + DIFFICULTY_INCREMENT, MAX_DIFFICULTY)
        else:
            self._curriculum.failed_scenes.append(self._active_scene_keys[env_index])
