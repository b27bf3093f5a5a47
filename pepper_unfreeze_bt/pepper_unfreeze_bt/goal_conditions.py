"""The conditions under which a task ends short of its goal."""

from pepper_unfreeze_bt.conditions import ConditionLeaf, is_blocked_at_freeze
from pepper_unfreeze_bt.control.goal_progress import GoalProgressMonitor
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory
from pepper_unfreeze_bt.state.path_state import PathState


class IsGoalOccupied(ConditionLeaf):
    """The robot cannot stand at the goal."""

    def __init__(self, path: PathState, freezes: FreezeHistory) -> None:
        super().__init__()
        self._path = path
        self._freezes = freezes

    def is_satisfied(self) -> bool:
        """Return whether the current freeze's blocker occupies the goal or, without a plan, the static map does."""
        plan = self._path.plan
        if plan is None:
            return self._path.planner.is_goal_occupied_on_map()
        return plan.is_goal_occupied and is_blocked_at_freeze(self._path, self._freezes)


class IsProgressTimedOut(ConditionLeaf):
    """The robot has come no nearer to the goal for too long."""

    def __init__(self, monitor: GoalProgressMonitor) -> None:
        super().__init__()
        self._monitor = monitor

    def is_satisfied(self) -> bool:
        """Return whether a timeout of `GoalProgressConfig` has expired."""
        return self._monitor.is_timed_out()
