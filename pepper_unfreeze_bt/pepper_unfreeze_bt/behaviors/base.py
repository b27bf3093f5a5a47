"""The base class of action leaves."""

from py_trees.behaviour import Behaviour

from pepper_unfreeze_bt.blackboard import CurrentTick, MotionRequest, TickInput
from pepper_unfreeze_bt.status import BehaviorState


class ActionLeaf(Behaviour):
    """A leaf that writes the motion request or changes state.

    Attributes:
        state: What is reported for a tick that ends at this leaf. `name` is only for display.
    """

    def __init__(self, tick: CurrentTick, state: BehaviorState, name: str | None = None) -> None:
        super().__init__(name or type(self).__name__)
        self.state = state
        self._current_tick = tick
        self._start_time_s = 0.0

    def initialise(self) -> None:
        """Start the timer. py_trees calls this before `update` whenever the leaf was not running."""
        self._start_time_s = self.input.time_s

    @property
    def input(self) -> TickInput:
        """The input of the tick in progress."""
        return self._current_tick.input

    @property
    def request(self) -> MotionRequest:
        """The request of the tick in progress."""
        return self._current_tick.request

    @property
    def elapsed_s(self) -> float:
        """The time since the leaf started, on the robot's clock. The timers of py_trees read the wall clock."""
        return self.input.time_s - self._start_time_s
