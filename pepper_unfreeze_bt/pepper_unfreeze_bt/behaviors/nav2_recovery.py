"""The leaves of the `Unfreeze` recovery for Nav2, which ends as soon as the path is open or will not open."""

from collections.abc import Iterable

from pepper_localmap.mapping.local_map import LocalMap, prune_unobserved_points
from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.control.freeze_detector import DetectedFreeze
from pepper_unfreeze_bt.control.path_driver import PathDriver
from pepper_unfreeze_bt.state.freeze_history import FreezeEvent, FreezeHistory
from pepper_unfreeze_bt.state.path_state import PathState
from pepper_unfreeze_bt.state.task_state import TaskState
from pepper_unfreeze_bt.status import BehaviorState, TaskOutcome

COSTMAP_UPDATE_DELAY_S = 1.2  # Nav2's costmaps need this long to clear a person who has left


def classify_failure(freezes: Iterable[FreezeEvent]) -> TaskOutcome:
    """Return why the path is still closed, given the freezes of one recovery."""
    blocked_freezes = [freeze for freeze in freezes if freeze.is_blocked]
    if not blocked_freezes:
        return TaskOutcome.NO_PATH
    return TaskOutcome.BLOCKED if any(freeze.is_person for freeze in blocked_freezes) else TaskOutcome.NOT_A_PERSON


class ReportOpenPath(ActionLeaf):
    """Ends the recovery at once if the path was never blocked, and otherwise once it has stayed open."""

    def __init__(self, tick: CurrentTick, path: PathState, task: TaskState) -> None:
        super().__init__(tick, BehaviorState.CLEAR)
        self._path = path
        self._task = task
        self._was_blocked = False

    def update(self) -> Status:
        """Run while the path is open, and fail while it is not."""
        if not self._path.is_open():
            self._was_blocked = True
            return Status.FAILURE
        if not self._was_blocked:
            self._task.set_outcome(TaskOutcome.NOT_BLOCKED)
        elif self.elapsed_s > COSTMAP_UPDATE_DELAY_S and not self.input.is_arm_extended:
            self._task.set_outcome(TaskOutcome.CLEARED)
        return Status.RUNNING


class DriveToBlocker(ActionLeaf):
    """Drives only as far as the blocker. Driving along an open path is left to Nav2's controller."""

    def __init__(self, tick: CurrentTick, driver: PathDriver, path: PathState) -> None:
        super().__init__(tick, BehaviorState.DRIVE)
        self._driver = driver
        self._path = path

    def initialise(self) -> None:
        """Restart the progress check."""
        super().initialise()
        self._driver.reset()

    def update(self) -> Status:
        """Succeed if the path opens. Fail on a freeze, which a person next to the start of the path causes at once."""
        plan = self._path.plan
        if plan is not None and plan.has_clearance and plan.blocker_odom is not None:
            self._driver.record_freeze(DetectedFreeze(plan.blocker_odom, is_blocked=True))
            return Status.FAILURE
        if self._path.is_open():
            return Status.SUCCESS
        return Status.RUNNING if self._driver.try_follow_plan() else Status.FAILURE


class PruneUnobservedPoints(ActionLeaf):
    """Removes the points that odometry drift may have displaced, before Nav2 plans again."""

    def __init__(self, tick: CurrentTick, local_map: LocalMap) -> None:
        super().__init__(tick, BehaviorState.GIVE_UP)
        self._local_map = local_map

    def update(self) -> Status:
        """Always succeed."""
        prune_unobserved_points(self._local_map)
        return Status.SUCCESS


class ReportClosedPath(ActionLeaf):
    """Ends the recovery, once the robot has stopped, with the reason why the path is still closed."""

    def __init__(self, tick: CurrentTick, freezes: FreezeHistory, task: TaskState) -> None:
        super().__init__(tick, BehaviorState.GIVE_UP)
        self._freezes = freezes
        self._task = task

    def update(self) -> Status:
        """Always run."""
        task_freezes = [freeze for freeze in self._freezes.events if self._task.contains_time(freeze.time_s)]
        self._task.set_outcome_if_stopped(classify_failure(task_freezes), self.input)
        return Status.RUNNING
