"""The `reach` and `paper-reach` suites, in which a fingertip must reach a target while the head keeps it in view."""

import math
from functools import cache
from pathlib import Path

import numpy as np
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST
from pepper_model.geometry.se3 import Vector, transform_to_local
from pepper_model.io.onnx_loader import load_onnx_model
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.collision_geometry import compute_self_clearance
from pepper_model.robot.joints import LEFT_ARM, RIGHT_ARM, STAND_POSITIONS_RAD
from pepper_model.robot.kinematics import compute_fingertip_position
from pepper_model.robot.sensors import COLOR_CAMERA, compute_camera_frame, project_point
from pepper_policies.controllers.arm_trajectory import ArmTrajectory, ReachGoal
from pepper_policies.controllers.gaze import aim_head
from pepper_policies.controllers.inverse_kinematics import compute_damped_least_squares_action
from pepper_policies.learned.onnx_policy import OnnxPolicy
from pepper_policies.learned.reach import REACH_SPEC, ReachController, create_reach_controller
from pepper_policies.learned.reach_baseline import REACH_BASELINE_SPEC, create_baseline_controller
from pepper_sim.episodes.result import EpisodeOutcome
from pepper_sim.generators.random_streams import create_evaluation_rng
from pepper_sim.generators.reach_targets import REACH_TOLERANCE_M, sample_baseline_target, sample_reachable_target
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.robot import RobotState, initialize_robot, step_robot

from pepper_evaluation.types import BenchmarkConfig, EpisodeMetrics

TIME_LIMIT_S = 3.0
PAPER_TIME_LIMIT_S = 5.0


def run_reach_episode(config: BenchmarkConfig, seed: int, use_paper_protocol: bool = False) -> EpisodeMetrics:
    """Run one reach. It succeeds if the fingertip is on the target at the time limit, without a self-collision.

    Args:
        config: Selects the reach model or inverse kinematics.
        seed: Even seeds use the right arm, and odd seeds the left.
        use_paper_protocol: Whether to use the reach paper's targets and time limit.
    """
    rng = create_evaluation_rng(seed)
    arm = RIGHT_ARM if seed % 2 == 0 else LEFT_ARM
    sample_target = sample_baseline_target if use_paper_protocol else sample_reachable_target
    x, y, z = sample_target(arm, rng)
    target_base = (x, y, z)
    arm_trajectory = ArmTrajectory(_select_controller(config))
    commanded_positions = STAND_POSITIONS_RAD.copy()
    aim_head(commanded_positions, target_base)  # A reach starts when the camera has just found its target.
    robot = _create_robot(commanded_positions, rng)
    time_limit_s = PAPER_TIME_LIMIT_S if use_paper_protocol else TIME_LIMIT_S
    errors_m = []
    in_view_flags = []  # One for each step in which some head pose has the target in view.
    for _ in range(round(time_limit_s / PERIOD_S)):
        goal = ReachGoal(arm, target_base)
        commanded_positions = arm_trajectory.extend(goal, commanded_positions, robot.measured_joint_positions)[-1]
        step_robot(robot, ZERO_TWIST, commanded_positions)
        if compute_self_clearance(robot.joint_positions, arm) < 0.0:
            return EpisodeMetrics(seed, EpisodeOutcome.COLLIDED)
        errors_m.append(math.dist(compute_fingertip_position(robot.joint_positions, arm), target_base))
        is_in_view = _is_in_view(robot.joint_positions, target_base)
        if is_in_view or _can_be_in_view(robot.joint_positions, target_base):
            in_view_flags.append(is_in_view)
    return _create_metrics(seed, errors_m, in_view_flags)


def _create_robot(joint_positions: Array, rng: np.random.Generator) -> RobotState:
    """Create a robot that is at rest at `joint_positions`."""
    robot = RobotState.create()
    initialize_robot(robot, IDENTITY_POSE, SimulationParameters(), rng)
    robot.joint_positions[:] = joint_positions
    robot.measured_joint_positions[:] = joint_positions
    robot.queued_joint_positions[:] = joint_positions
    return robot


def _create_metrics(seed: int, errors_m: list[float], in_view_flags: list[bool]) -> EpisodeMetrics:
    episode_metrics = {"final_error_m": errors_m[-1]}
    if in_view_flags:
        episode_metrics["in_view"] = sum(in_view_flags) / len(in_view_flags)
    if errors_m[-1] > REACH_TOLERANCE_M:
        return EpisodeMetrics(seed, EpisodeOutcome.TIMEOUT, episode_metrics=episode_metrics)
    step_count = 1 + int(np.argmax(np.array(errors_m) <= REACH_TOLERANCE_M))
    success_metrics = {"time_s": step_count * PERIOD_S, "error_m": errors_m[-1]}
    return EpisodeMetrics(seed, EpisodeOutcome.ARRIVED, success_metrics, episode_metrics)


def _select_controller(config: BenchmarkConfig) -> ReachController:
    if config.use_inverse_kinematics:
        return compute_damped_least_squares_action
    return _load_learned_controller(config.options.reach_model)


@cache
def _load_learned_controller(model_path: Path | None) -> ReachController:
    """Load a model of the reach policy or of the reach paper's baseline, as its metadata says."""
    if model_path:
        session = load_onnx_model(model_path, "export one with `pepper-nav train reach`")
        if session.get_modelmeta().custom_metadata_map.get("policy") == REACH_BASELINE_SPEC.name:
            return create_baseline_controller(OnnxPolicy(REACH_BASELINE_SPEC, model_path))
    return create_reach_controller(OnnxPolicy(REACH_SPEC, model_path))


def _is_in_view(joint_positions: Array, target_base: Vector) -> bool:
    target_camera = transform_to_local(compute_camera_frame(COLOR_CAMERA, joint_positions), target_base)
    u, v = project_point(COLOR_CAMERA, target_camera)
    return target_camera[0] > 0 and 0 <= u < COLOR_CAMERA.width and 0 <= v < COLOR_CAMERA.height


def _can_be_in_view(joint_positions: Array, target_base: Vector) -> bool:
    """Return whether the target would be in view with the head aimed at it."""
    aimed_positions = joint_positions.copy()
    aim_head(aimed_positions, target_base)
    return _is_in_view(aimed_positions, target_base)
