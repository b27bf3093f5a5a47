"""Leaves that monitor the progress toward the goal, and that end a task short of it."""

import math

from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.planning.path_tracker import PATH_SPACING_M
from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.behaviors.nav2_recovery import classify_failure
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.control.goal_progress import GoalProgressMonitor
from pepper_unfreeze_bt.control.path_driver import PathDriver
from pepper_unfreeze_bt.reference_path import FollowPathGoal
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory
from pepper_unfreeze_bt.state.path_state import PathState
from pepper_unfreeze_bt.state.task_state import TaskState
from pepper_unfreeze_bt.status import BehaviorState, TaskOutcome

INTERACTION_RANGE_M = 2.5  # within this distance of a person at whom it has frozen, the robot may be waiting for them
# From the center of the base, at the free position next to an occupied goal.
OBSTACLE_CLEARANCE_M = 0.35
PERSON_CLEARANCE_M = 0.55
ARRIVAL_TOLERANCE_M = 0.1


class UpdatePlanProgress(ActionLeaf):
    """Updates the progress monitor from the planner's plan."""

    def __init__(
        self, tick: CurrentTick, monitor: GoalProgressMonitor, path: PathState, freezes: FreezeHistory
    ) -> None:
        super().__init__(tick, BehaviorState.DRIVE)
        self._monitor = monitor
        self._path = path
        self._freezes = freezes

    def update(self) -> Status:
        """Always succeed."""
        plan = self._path.plan
        blocker_odom = self._path.blocker_odom
        remaining_length_m = math.inf
        if plan is not None and plan.leads_to_goal:
            remaining_length_m = len(plan.path_odom) * PATH_SPACING_M
        blocker_distance_m = math.inf if blocker_odom is None else self.input.compute_distance_m(blocker_odom)
        involves_people = bool(self.input.view.has_recent_pedestrians) or self._is_at_person()
        self._monitor.update(self.input.readings.map_pose.xy, remaining_length_m, blocker_distance_m, involves_people)
        return Status.SUCCESS

    def _is_at_person(self) -> bool:
        if not self._freezes.events:
            return False
        freeze = self._freezes.current
        is_person = freeze.is_person or freeze.has_pedestrian_activity
        return is_person and self.input.compute_distance_m(freeze.position_odom) < INTERACTION_RANGE_M


class UpdateExternalPathProgress(ActionLeaf):
    """Updates the progress monitor from the paths that replace one another in a `FollowPath` task."""

    def __init__(self, tick: CurrentTick, monitor: GoalProgressMonitor, goal: FollowPathGoal) -> None:
        super().__init__(tick, BehaviorState.DRIVE)
        self._monitor = monitor
        self._goal = goal
        self._first_path = goal.path

    def update(self) -> Status:
        """Always succeed. A path to another goal resets the monitor."""
        path = self._goal.path
        if not path.has_same_goal(self._first_path):
            self._first_path = path
            self._monitor.reset()
        position = path.origin_odom.to_local(self.input.odom_pose.xy)
        self._monitor.update(position, path.remaining_length_m, math.inf, bool(self.input.view.has_recent_pedestrians))
        return Status.SUCCESS


class DriveToNearestFreePosition(ActionLeaf):
    """Drives as near to an occupied goal as possible. However that ends, the planner targets the goal again."""

    def __init__(
        self, tick: CurrentTick, driver: PathDriver, local_map: LocalMap, path: PathState, freezes: FreezeHistory
    ) -> None:
        super().__init__(tick, BehaviorState.DRIVE)
        self._driver = driver
        self._local_map = local_map
        self._path = path
        self._freezes = freezes

    def initialise(self) -> None:
        """Redirect the planner, and restart the progress check."""
        super().initialise()
        self._driver.reset()
        clearance_m = PERSON_CLEARANCE_M if self._freezes.current.is_person else OBSTACLE_CLEARANCE_M
        position_map = self._path.planner.find_position_near_goal(self._local_map, clearance_m)
        if position_map is not None:
            self._path.planner.set_target(position_map)
            self._path.replan(self.input)

    def update(self) -> Status:
        """Succeed on arrival, on a freeze, and if there is no such position."""
        plan = self._path.plan
        if plan is None or self.input.compute_distance_m(plan.path_odom[-1]) < ARRIVAL_TOLERANCE_M:
            return Status.SUCCESS
        return Status.RUNNING if self._driver.try_follow_plan() else Status.SUCCESS

    def terminate(self, new_status: Status) -> None:
        """Restore the planner on success or preemption. py_trees also calls this when it resets a finished leaf."""
        if new_status == Status.SUCCESS or self.status == Status.RUNNING:
            self._path.planner.set_target(self._path.planner.goal_map)


class ReportFailure(ActionLeaf):
    """Ends navigation, once the robot has stopped, with the last blocker or else with `open_path_outcome`."""

    def __init__(
        self,
        tick: CurrentTick,
        path: PathState,
        freezes: FreezeHistory,
        task: TaskState,
        open_path_outcome: TaskOutcome,
    ) -> None:
        super().__init__(tick, BehaviorState.GIVE_UP)
        self._path = path
        self._freezes = freezes
        self._task = task
        self._open_path_outcome = open_path_outcome

    def initialise(self) -> None:
        """Classify the failure now, since the plan may change while the robot brakes."""
        super().initialise()
        self._outcome = self._open_path_outcome
        if not self._path.is_open():
            blocked_freezes = [
                freeze
                for freeze in self._freezes.events
                if freeze.is_blocked and self._task.contains_time(freeze.time_s)
            ]
            self._outcome = classify_failure(blocked_freezes[-1:], self._path.plan)

    def update(self) -> Status:
        """Always run."""
        self._task.set_outcome_if_stopped(self._outcome, self.input)
        return Status.RUNNING
