"""The start time and the outcome of the current task."""

import math

from pepper_unfreeze_bt.blackboard import TickInput
from pepper_unfreeze_bt.status import TaskOutcome


class TaskState:
    """Owns the outcome of the current task. The tree is still ticked after an outcome has been set."""

    def __init__(self) -> None:
        self.start(-math.inf)

    def start(self, time_s: float) -> None:
        """Clear the outcome. `time_s` is the time of the last step before the new task."""
        self._previous_step_time_s = time_s
        self._outcome: TaskOutcome | None = None

    @property
    def outcome(self) -> TaskOutcome | None:
        """How the task ended, or None while it is in progress."""
        return self._outcome

    def contains_time(self, time_s: float) -> bool:
        """Return whether a step at `time_s` belongs to the current task."""
        return time_s > self._previous_step_time_s

    def set_outcome(self, outcome: TaskOutcome | None) -> None:
        """End the task or, with None, continue it."""
        self._outcome = outcome

    def set_outcome_if_stopped(self, outcome: TaskOutcome, tick_input: TickInput) -> None:
        """End the task, but only if the base is still and the arms are retracted."""
        if tick_input.is_base_still and not tick_input.is_arm_extended:
            self._outcome = outcome
