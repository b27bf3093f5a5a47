"""Leaves that pull the robot aside for a pedestrian, where the passage is too narrow for both."""

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.planning.global_planner import WAITING_SEARCH_RANGE_M
from pepper_localmap.planning.path_tracker import resample_path
from pepper_model.jit.record import Array
from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.config import YieldingConfig
from pepper_unfreeze_bt.control.head_controller import HeadController
from pepper_unfreeze_bt.control.path_driver import PathDriver
from pepper_unfreeze_bt.control.pose_controller import PoseController
from pepper_unfreeze_bt.geometry import compute_direction_rad
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory
from pepper_unfreeze_bt.state.path_state import PathState
from pepper_unfreeze_bt.status import BehaviorState

ARRIVAL_TOLERANCE_M = 0.2
HEADING_POINT_COUNT = 20  # The first points of a path, which give the direction in which it is extended backward.
LOOKAHEAD_POINT_COUNT = 20  # while it waits, the robot faces the last of these points of its path


def extend_backward(path: Array) -> Array:
    """Return the evenly spaced `path` (n, 2), extended in a straight line before its first point.

    An oncoming pedestrian continues beyond where the robot's trip began, so that line is no place to wait.
    """
    heading_rad = compute_direction_rad(path[:HEADING_POINT_COUNT][-1], path[0])
    far_end = path[0] + WAITING_SEARCH_RANGE_M * np.array([np.cos(heading_rad), np.sin(heading_rad)])
    return resample_path(np.vstack([far_end, path]))


class RecordWalkingBlocker(ActionLeaf):
    """Marks the current freeze if a pedestrian has recently walked near it."""

    def __init__(self, tick: CurrentTick, local_map: LocalMap, freezes: FreezeHistory, config: YieldingConfig) -> None:
        super().__init__(tick, BehaviorState.GIVE_WAY)
        self._local_map = local_map
        self._freezes = freezes
        self._config = config

    def update(self) -> Status:
        """Always succeed."""
        since_time_s = self.input.time_s - self._config.activity_window_s
        has_walked = self._local_map.tracker.has_walking_track_near(
            self._freezes.current.position_odom, self._config.activity_radius_m, since_time_s
        )
        if has_walked and self.input.view.is_traffic_possible():
            self._freezes.mark_pedestrian_activity()
        return Status.SUCCESS


class RecordStoppedPedestrian(ActionLeaf):
    """Marks the current freeze if its blocker is a person, and someone walked or stepped aside not long ago."""

    def __init__(self, tick: CurrentTick, local_map: LocalMap, freezes: FreezeHistory, config: YieldingConfig) -> None:
        super().__init__(tick, BehaviorState.GIVE_WAY)
        self._local_map = local_map
        self._freezes = freezes
        self._config = config

    def update(self) -> Status:
        """Always succeed."""
        movement_time_s = max(self._local_map.tracker.last_traffic_time_s, self._freezes.last_movement_time_s)
        if self._freezes.current.is_person and self.input.time_s - movement_time_s < self._config.trapped_window_s:
            self._freezes.mark_pedestrian_activity()
        return Status.SUCCESS


class PlanToWaitingPosition(ActionLeaf):
    """Redirects the planner to the nearest position that is off both the driven and the planned path."""

    def __init__(self, tick: CurrentTick, local_map: LocalMap, path: PathState, freezes: FreezeHistory) -> None:
        super().__init__(tick, BehaviorState.GIVE_WAY)
        self._local_map = local_map
        self._path = path
        self._freezes = freezes

    def update(self) -> Status:
        """Fail if there is no such position. That counts as a yield too."""
        self._freezes.record_yield()
        plan = self._path.plan
        planned_path_odom = self.input.odom_pose.xy if plan is None else plan.path_odom
        whole_path_odom = resample_path(np.vstack([*self._path.position_history_odom, planned_path_odom]))
        waiting_position_map = self._path.planner.find_waiting_position(
            self._local_map, extend_backward(whole_path_odom)
        )
        if waiting_position_map is None:
            return Status.FAILURE
        self._path.planner.set_target(waiting_position_map)
        self._path.replan(self.input)
        return Status.SUCCESS


class DriveToWaitingPosition(ActionLeaf):
    """Drives as far toward the waiting position as possible. However that ends, the planner targets the goal again."""

    def __init__(self, tick: CurrentTick, driver: PathDriver, path: PathState) -> None:
        super().__init__(tick, BehaviorState.GIVE_WAY)
        self._driver = driver
        self._path = path

    def initialise(self) -> None:
        """Restart the progress check."""
        super().initialise()
        self._driver.reset()

    def update(self) -> Status:
        """Succeed on arrival, on a freeze, and if there is no plan."""
        plan = self._path.plan
        if plan is None or self.input.compute_distance_m(plan.path_odom[-1]) < ARRIVAL_TOLERANCE_M:
            return Status.SUCCESS
        return Status.RUNNING if self._driver.try_follow_plan() else Status.SUCCESS

    def terminate(self, new_status: Status) -> None:
        """Restore the planner on success or preemption. py_trees also calls this when it resets a finished leaf."""
        if new_status == Status.SUCCESS or self.status == Status.RUNNING:
            planner = self._path.planner
            planner.set_target(planner.goal_map)
            planner.cost_overrides.clear_gap_penalties()
            planner.blocked_passages.clear()


class WaitForPedestrians(ActionLeaf):
    """Plans to the goal again, and turns on the spot to face that path until the pedestrians have passed."""

    def __init__(
        self,
        tick: CurrentTick,
        pose_controller: PoseController,
        head: HeadController,
        path: PathState,
        config: YieldingConfig,
    ) -> None:
        super().__init__(tick, BehaviorState.GIVE_WAY)
        self._pose_controller = pose_controller
        self._head = head
        self._path = path
        self._config = config
        self._duration_s = config.wait_timeout_s

    def initialise(self) -> None:
        """Replan, and restore the full waiting time."""
        super().initialise()
        self._path.replan(self.input)
        self._duration_s = self._config.wait_timeout_s

    def update(self) -> Status:
        """Succeed `wait_after_passing_s` after the last pedestrian was near, at the timeout, or without a plan."""
        if self.input.view.get_nearest_pedestrian_distance_m() < self._config.passing_distance_m:
            self._duration_s = min(self.elapsed_s + self._config.wait_after_passing_s, self._config.wait_timeout_s)
        plan = self._path.plan
        if plan is None or self.elapsed_s > self._duration_s:
            return Status.SUCCESS
        robot_odom = self.input.odom_pose.xy
        lookahead_odom = plan.path_odom[:LOOKAHEAD_POINT_COUNT][-1]
        yaw_rad = compute_direction_rad(robot_odom, lookahead_odom)
        self._pose_controller.request_velocity(robot_odom, yaw_rad, max_speed_mps=0.0)
        self._head.sweep_toward(lookahead_odom)
        return Status.RUNNING
