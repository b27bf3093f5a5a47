"""Substitutes Nav2 for the navigation stack. It has the same sensors, limits and planner, and a fixed head."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from clouds import create_depth_cloud, create_laser_cloud, get_camera_pose
from lockstep import LockstepBridge
from pepper_evaluation.types import BenchmarkConfig
from pepper_localmap.planning.global_planner import GlobalPlanner
from pepper_localmap.planning.path_tracker import get_lookahead_point, resample_path, update_path_progress
from pepper_localmap.static_map import StaticMap
from pepper_model.geometry.se2 import Twist
from pepper_model.jit.record import Array
from pepper_model.robot.base import MAX_SPEED_NEAR_PEOPLE_MPS, NEAR_PEOPLE_CLEARANCE_M, limit_twist
from pepper_model.robot.joints import HEAD_PITCH, STAND_POSITIONS_RAD
from pepper_perception.readings import SensorReadings
from pepper_policies.safety.pedestrian_constraints import CONTACT_DISTANCE_M
from pepper_runtime.command import Command
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.status import InhibitStatus
from pepper_sim.episodes.result import EpisodeResult
from pepper_sim.episodes.runner import StepObserver, run_control_loop
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.scenarios.scene import Scene
from pepper_sim.simulator import Simulator
from pepper_unfreeze_bt.blackboard import TickInput
from pepper_unfreeze_bt.state.path_state import PathState
from pepper_unfreeze_bt.status import BehaviorState, TaskOutcome

HEAD_PITCH_RAD = 0.3  # Downward.
PATH_SPACING_M = 0.05  # The same as NavFn's.
MAX_PATH_POSE_COUNT = 120  # The controllers look 2.5 m ahead, and get a new path every second.
IMPASSABLE_GAP_LOOKAHEAD_M = 0.4  # Along the path, from a stalled robot to the gap that it failed to pass.


class PeerStack(NavigationStack):
    """Uses only the stack's world model and planner, and takes the velocity from Nav2. It is a `PathProvider`."""

    _tick_input: TickInput  # That of the last step.

    def __init__(self, scene: Scene, bridge: LockstepBridge) -> None:
        static_map = StaticMap(scene.map, scene.keep_out)
        super().__init__(static_map)
        self._bridge = bridge
        self._has_sent_goal = False
        self._path_state = PathState(self.world_model.local_map)
        self._path_state.reset(GlobalPlanner(static_map, scene.goal, self.options.config.planner))
        self._fixed_joint_positions = STAND_POSITIONS_RAD.copy()
        self._fixed_joint_positions[HEAD_PITCH] = HEAD_PITCH_RAD

    def step(self, readings: SensorReadings, inhibit: InhibitStatus | None = None) -> Command:
        """Pass `readings` to Nav2, and return its command within the speed limits. `inhibit` is ignored."""
        self.world_model.update(readings)
        self._tick_input = TickInput(readings, self.world_model.egocentric_view, self._fixed_joint_positions)
        if self._path_state.is_replan_due(self._tick_input):
            self._path_state.replan(self._tick_input)
        self._publish_readings(readings)
        # Nav2 may report success before the robot has truly arrived. It then gets the goal again.
        if not self._has_sent_goal or self._bridge.is_goal_finished:
            self._bridge.start_navigation(self._path_state.planner.goal_map, self)
            self._has_sent_goal = True
        velocity = _limit_along_arc(self._bridge.wait_for_command(), self._compute_speed_limit_mps())
        outcome = TaskOutcome.GAVE_UP if self._bridge.has_goal_failed else None
        return Command(velocity, self._fixed_joint_positions, BehaviorState.DRIVE, outcome=outcome)

    def get_path(self) -> Array | None:
        """Return the start of the plan in the map frame. Like the drive policy, a peer may drive up to a blocker."""
        plan = self._path_state.plan
        if plan is None:
            return None
        standoff_m = self.options.config.freeze_detector.standoff_distance_m
        if plan.blocker_odom is not None and self._tick_input.compute_distance_m(plan.blocker_odom) < standoff_m:
            return None
        path_map = self.world_model.static_map.alignment.to_map(plan.path_odom)
        return resample_path(path_map, PATH_SPACING_M)[:MAX_PATH_POSE_COUNT]

    def handle_costmap_clear(self) -> None:
        """Discard the distant obstacles and replan. If the plan had no blocker, avoid the gap just ahead."""
        path_state = self._path_state
        path_state.planner.clear_distant_points()
        if path_state.is_open():
            odom_pose = self._tick_input.odom_pose
            update_path_progress(path_state.tracked_path, odom_pose)
            gap_base = get_lookahead_point(path_state.tracked_path, odom_pose, IMPASSABLE_GAP_LOOKAHEAD_M)
            path_state.planner.cost_overrides.mark_gap_impassable(odom_pose.to_parent(np.array(gap_base)))
        path_state.replan(self._tick_input)

    def _publish_readings(self, readings: SensorReadings) -> None:
        depth_scan = self.world_model.depth_scan
        clouds_base = {
            "laser_points": create_laser_cloud(self.world_model.beams),
            "depth_points": create_depth_cloud(depth_scan),
        }
        camera_pose = get_camera_pose(depth_scan)
        self._bridge.publish_step(readings.odom_pose, readings.map_pose, readings.twist, camera_pose, clouds_base)

    def _compute_speed_limit_mps(self) -> float:
        """Return the limit near people that applies to every controller, without the additional pedestrian limits."""
        limit_mps = self.world_model.compute_speed_beside_people()
        pedestrian_distance_m = self.world_model.egocentric_view.get_nearest_pedestrian_distance_m()
        if pedestrian_distance_m < CONTACT_DISTANCE_M + NEAR_PEOPLE_CLEARANCE_M:
            return min(limit_mps, MAX_SPEED_NEAR_PEOPLE_MPS)
        return limit_mps


def _limit_along_arc(command: Twist, max_speed_mps: float) -> Twist:
    """Limit the speed but keep the curvature. Limiting only translation would tighten turns and cut corners."""
    speed_mps = math.hypot(command.vx, command.vy)
    limited = limit_twist(command, max_speed_mps)
    if speed_mps == 0.0:
        return limited
    return limited._replace(wz=limited.wz * math.hypot(limited.vx, limited.vy) / speed_mps)


@cache
def _get_bridge(parameter_paths: tuple[Path, ...]) -> LockstepBridge:
    """Start Nav2 once per process."""
    return LockstepBridge(parameter_paths)


@dataclass(frozen=True)
class PeerBenchmarkConfig(BenchmarkConfig):
    """Runs the episodes of a suite with a peer.

    Attributes:
        parameter_paths: Nav2's parameter files, which are applied in order after `nav2.yaml`.
    """

    parameter_paths: tuple[Path, ...] = ()

    def run_episode(self, scene: Scene, seed: int, observer: StepObserver) -> EpisodeResult:
        """Simulate one episode under nominal conditions."""
        bridge = _get_bridge(self.parameter_paths)
        simulator = Simulator(scene, seed, SimulationParameters())
        result = run_control_loop(simulator, PeerStack(scene, bridge), seed, observer)
        bridge.cancel_navigation()
        return result
