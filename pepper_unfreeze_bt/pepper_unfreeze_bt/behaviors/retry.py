"""The recoveries that address no person: clearing a stall, planning another path, and giving up."""

from pepper_localmap.mapping.local_map import LocalMap, prune_unobserved_points
from pepper_policies.controllers.gaze import GazeConfig
from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.blockers.person_selection import find_queue_neighbor
from pepper_unfreeze_bt.config import RetryConfig
from pepper_unfreeze_bt.control.head_controller import HeadController
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory
from pepper_unfreeze_bt.state.path_state import PathState
from pepper_unfreeze_bt.state.task_state import TaskState
from pepper_unfreeze_bt.status import BehaviorState, TaskOutcome


class PenalizeGap(ActionLeaf):
    """Raises the planner's cost of the gap at the first stall, and marks the gap impassable at a later one."""

    def __init__(self, tick: CurrentTick, path: PathState, freezes: FreezeHistory) -> None:
        super().__init__(tick, BehaviorState.BACK_OFF)
        self._path = path
        self._freezes = freezes

    def update(self) -> Status:
        """Always succeed."""
        freeze = self._freezes.current
        if freeze.occurrence_count > 1:
            self._path.planner.cost_overrides.mark_gap_impassable(freeze.position_odom)
        else:
            self._path.planner.cost_overrides.penalize_gap(freeze.position_odom)
        return Status.SUCCESS


class ScanSurroundings(ActionLeaf):
    """Sweeps the camera over the position of the freeze at every pitch, which clears stale points there."""

    def __init__(self, tick: CurrentTick, head: HeadController, freezes: FreezeHistory, config: GazeConfig) -> None:
        super().__init__(tick, BehaviorState.LOOK)
        self._head = head
        self._freezes = freezes
        self._config = config

    def update(self) -> Status:
        """Succeed after one `nod_period_s`."""
        self._head.sweep_toward(self._freezes.current.position_odom)
        return Status.RUNNING if self.elapsed_s < self._config.nod_period_s else Status.SUCCESS


class ReplanAroundBlocker(ActionLeaf):
    """Discards stale points, excludes the blocker and replans.

    A person who could have been touched but was out of reach is not excluded at first. The robot approaches them
    again, and addresses whoever stands in front of them.
    """

    def __init__(
        self, tick: CurrentTick, local_map: LocalMap, path: PathState, freezes: FreezeHistory, config: RetryConfig
    ) -> None:
        super().__init__(tick, BehaviorState.TRY_ELSEWHERE)
        self._local_map = local_map
        self._path = path
        self._freezes = freezes
        self._config = config
        self._attempt_count = 0

    def update(self) -> Status:
        """Succeed if there is a new plan. Fail if there is none, and after `max_reroute_count` attempts."""
        if self._attempt_count >= self._config.max_reroute_count:
            return Status.FAILURE
        self._attempt_count += 1
        self._clear_stale_obstacles()
        if self._should_approach_again():
            self._prepare_next_approach()
        else:
            self._path.planner.cost_overrides.exclude_blocker(self._freezes.current.position_odom)
        self._path.replan(self.input)
        return Status.FAILURE if self._path.plan is None else Status.SUCCESS

    def _clear_stale_obstacles(self) -> None:
        """Remove points that odometry drift may have displaced, and penalties that pedestrians may have caused."""
        planner = self._path.planner
        prune_unobserved_points(self._local_map)
        planner.clear_distant_points()
        if self.input.view.is_traffic_possible():
            planner.cost_overrides.clear_gap_penalties()
        planner.cost_overrides.set_person_position(None)

    def _should_approach_again(self) -> bool:
        freeze = self._freezes.current
        may_succeed = freeze.has_touch_candidate or freeze.queue_neighbor_odom is not None
        return may_succeed and freeze.occurrence_count <= self._config.max_reapproach_count

    def _prepare_next_approach(self) -> None:
        """Address the person in front of the blocker next, unless that has just been tried."""
        freeze = self._freezes.current
        neighbor_odom = None
        if freeze.queue_neighbor_odom is None:
            unmapped_points_odom = self._path.planner.get_unmapped_points(self._local_map)
            neighbor_odom = find_queue_neighbor(freeze.position_odom, unmapped_points_odom, self.input)
        self._freezes.set_touch_candidate(False)
        self._freezes.set_queue_neighbor(neighbor_odom)


class ResetRecoveries(ActionLeaf):
    """Clears all cost overrides and occurrence counts, which are stale if moving people closed the path."""

    def __init__(self, tick: CurrentTick, path: PathState, freezes: FreezeHistory, config: RetryConfig) -> None:
        super().__init__(tick, BehaviorState.TRY_ELSEWHERE)
        self._path = path
        self._freezes = freezes
        self._config = config
        self._reset_count = 0

    def update(self) -> Status:
        """Fail if no freeze involved a pedestrian, and after `max_restart_count` resets."""
        has_pedestrian_activity = any(freeze.has_pedestrian_activity for freeze in self._freezes.events)
        if self._reset_count >= self._config.max_restart_count or not has_pedestrian_activity:
            return Status.FAILURE
        self._reset_count += 1
        self._freezes.reset_occurrence_counts()
        self._path.planner.cost_overrides.clear()
        self._path.replan(self.input)
        return Status.SUCCESS


class GiveUp(ActionLeaf):
    """Ends the task once the robot has stopped."""

    def __init__(self, tick: CurrentTick, task: TaskState) -> None:
        super().__init__(tick, BehaviorState.GIVE_UP)
        self._task = task

    def update(self) -> Status:
        """Always run."""
        self._task.set_outcome_if_stopped(TaskOutcome.GAVE_UP, self.input)
        return Status.RUNNING
