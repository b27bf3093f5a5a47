"""Leaves that plan a path to the goal and follow it."""

from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.control.path_driver import PathDriver
from pepper_unfreeze_bt.state.path_state import PathState
from pepper_unfreeze_bt.status import BehaviorState


class ReplanIfDue(ActionLeaf):
    """Replans once per `REPLAN_PERIOD_S`."""

    def __init__(self, tick: CurrentTick, path: PathState) -> None:
        super().__init__(tick, BehaviorState.DRIVE)
        self._path = path

    def update(self) -> Status:
        """Always succeed, even if there is no path."""
        if self._path.is_replan_due(self.input):
            self._path.replan(self.input)
        return Status.SUCCESS


class FollowPlan(ActionLeaf):
    """Drives along the current plan."""

    def __init__(self, tick: CurrentTick, driver: PathDriver) -> None:
        super().__init__(tick, BehaviorState.DRIVE)
        self._driver = driver

    def initialise(self) -> None:
        """Restart the progress check."""
        super().initialise()
        self._driver.reset()

    def update(self) -> Status:
        """Run until the robot freezes, and then fail."""
        return Status.RUNNING if self._driver.try_follow_plan() else Status.FAILURE


class HoldAtGoal(ActionLeaf):
    """Keeps the base still."""

    def __init__(self, tick: CurrentTick) -> None:
        super().__init__(tick, BehaviorState.ARRIVED)

    def update(self) -> Status:
        """Run until preempted. The default request has zero velocity."""
        return Status.RUNNING
