"""Follows a path from an external planner to its final position and heading, for Nav2's `FollowPath` action."""

import math
from enum import Enum, auto

import numpy as np
from pepper_localmap.planning.global_planner import Plan
from pepper_model.jit.record import Array
from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.control.head_controller import HeadController
from pepper_unfreeze_bt.control.path_driver import PathDriver
from pepper_unfreeze_bt.control.pose_controller import PoseController
from pepper_unfreeze_bt.reference_path import MAX_PATH_DEVIATION_M, SEARCH_WINDOW_M, FollowPathGoal, ReferencePath
from pepper_unfreeze_bt.state.path_state import PathState
from pepper_unfreeze_bt.state.task_state import TaskState
from pepper_unfreeze_bt.status import BehaviorState, TaskOutcome

# The final approach starts within the first distance of the goal, and ends beyond the second.
FINAL_APPROACH_ENTRY_DISTANCE_M = 0.3
FINAL_APPROACH_EXIT_DISTANCE_M = 0.6
FINAL_APPROACH_MAX_PATH_LENGTH_M = SEARCH_WINDOW_M / 2  # a longer path only passes near its goal
FINAL_APPROACH_SPEED_MPS = 0.15
GAZE_DISTANCE_BEYOND_GOAL_M = 0.2


class FollowPhase(Enum):
    """The drive controller tracks the path, and the pose controller then drives straight to the goal pose."""

    TRACKING = auto()
    FINAL_APPROACH = auto()


def get_next_phase(phase: FollowPhase, goal_distance_m: float, remaining_length_m: float) -> FollowPhase:
    """Return the phase for this straight-line distance to the goal and this length of path that is left."""
    is_approaching = phase is FollowPhase.FINAL_APPROACH
    max_distance_m = FINAL_APPROACH_EXIT_DISTANCE_M if is_approaching else FINAL_APPROACH_ENTRY_DISTANCE_M
    if goal_distance_m < max_distance_m and remaining_length_m < FINAL_APPROACH_MAX_PATH_LENGTH_M:
        return FollowPhase.FINAL_APPROACH
    return FollowPhase.TRACKING


class FollowExternalPath(ActionLeaf):
    """Follows the goal's path, and sets the task's outcome on arrival or if the robot is far from the path."""

    def __init__(
        self,
        tick: CurrentTick,
        goal: FollowPathGoal,
        driver: PathDriver,
        pose_controller: PoseController,
        head: HeadController,
        path: PathState,
        task: TaskState,
    ) -> None:
        super().__init__(tick, BehaviorState.DRIVE)
        self._goal = goal
        self._driver = driver
        self._pose_controller = pose_controller
        self._head = head
        self._path = path
        self._task = task
        self._planned_path: ReferencePath | None = None
        self._phase = FollowPhase.TRACKING

    def initialise(self) -> None:
        """Restart the progress check."""
        super().initialise()
        self._driver.reset()

    def update(self) -> Status:
        """Run until the robot freezes, and then fail."""
        reference_path = self._goal.path
        plan = self._update_plan(reference_path)
        if self.input.compute_distance_m(plan.path_odom[0]) > MAX_PATH_DEVIATION_M:
            self._task.set_outcome(TaskOutcome.NO_PATH)
            return Status.RUNNING
        goal_odom = reference_path.origin_odom.to_parent(reference_path.points[-1])
        goal_distance_m = self.input.compute_distance_m(goal_odom)
        previous_phase = self._phase
        self._phase = get_next_phase(previous_phase, goal_distance_m, reference_path.remaining_length_m)
        if self._phase is FollowPhase.TRACKING:
            return Status.RUNNING if self._driver.try_follow_plan() else Status.FAILURE
        if previous_phase is FollowPhase.TRACKING:
            self._driver.reset()
        return self._move_to_goal(goal_odom, reference_path.origin_odom.yaw + reference_path.final_heading_rad)

    def _update_plan(self, reference_path: ReferencePath) -> Plan:
        """Transform the rest of the path to the odometry frame if it is new or the plan is out of date."""
        if reference_path is not self._planned_path or self._path.is_replan_due(self.input):
            self._planned_path = reference_path
            self._path.set_plan(Plan(reference_path.advance(self.input.odom_pose)), self.input)
        assert self._path.plan is not None
        return self._path.plan

    def _move_to_goal(self, goal_odom: Array, heading_rad: float) -> Status:
        """Run one tick of the final approach."""
        goal = self._goal
        if self._pose_controller.is_at_pose(goal_odom, heading_rad, goal.xy_tolerance_m, goal.yaw_tolerance_rad):
            self._task.set_outcome(TaskOutcome.ARRIVED if self.input.is_base_still else None)
            return Status.RUNNING
        self._pose_controller.request_velocity(goal_odom, heading_rad, FINAL_APPROACH_SPEED_MPS)
        heading_direction = np.array((math.cos(heading_rad), math.sin(heading_rad)))
        self._head.sweep_toward(goal_odom + GAZE_DISTANCE_BEYOND_GOAL_M * heading_direction)
        self._driver.progress_checker.update_stall_timer(self.input)
        return Status.FAILURE if self._driver.progress_checker.is_stalled() else Status.RUNNING
