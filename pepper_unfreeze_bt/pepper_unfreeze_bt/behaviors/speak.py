"""Leaves that speak to the blocker."""

from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.blockers.inspector import BlockerInspector
from pepper_unfreeze_bt.config import UnfreezeConfig
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory
from pepper_unfreeze_bt.state.interaction_state import InteractionState
from pepper_unfreeze_bt.status import BehaviorState


class AskToPass(ActionLeaf):
    """Asks the blocker to move."""

    def __init__(
        self, tick: CurrentTick, freezes: FreezeHistory, interaction: InteractionState, config: UnfreezeConfig
    ) -> None:
        super().__init__(tick, BehaviorState.ASK)
        self._freezes = freezes
        self._interaction = interaction
        self._config = config

    def update(self) -> Status:
        """Always succeed."""
        self._freezes.record_request()
        self._interaction.inspection.start_displacement_detection()
        self.request.speech = self._config.phrases.request
        return Status.SUCCESS


class WaitForResponse(ActionLeaf):
    """Inspects the blocker after a request. The tree preempts this leaf as soon as the path is clear."""

    def __init__(self, tick: CurrentTick, inspector: BlockerInspector, timeout_s: float) -> None:
        super().__init__(tick, BehaviorState.ASK)
        self._inspector = inspector
        self._timeout_s = timeout_s

    def update(self) -> Status:
        """Fail after `timeout_s`."""
        if self.elapsed_s >= self._timeout_s:
            return Status.FAILURE
        self._inspector.inspect_blocker()
        return Status.RUNNING


class AnnounceTouch(ActionLeaf):
    """Announces the reach that starts in this tick, if `announce` is set. Either way, thanks are due afterward."""

    def __init__(self, tick: CurrentTick, freezes: FreezeHistory, config: UnfreezeConfig) -> None:
        super().__init__(tick, BehaviorState.APPROACH)
        self._freezes = freezes
        self._config = config

    def update(self) -> Status:
        """Always succeed."""
        self._freezes.set_needs_thanks(True)
        if self._config.announce:
            self.request.speech = self._config.phrases.announcement
        return Status.SUCCESS


class ThankPerson(ActionLeaf):
    """Thanks a person who was asked or touched and was then seen to move, if `thank` is set."""

    def __init__(
        self, tick: CurrentTick, freezes: FreezeHistory, interaction: InteractionState, config: UnfreezeConfig
    ) -> None:
        super().__init__(tick, BehaviorState.THANK)
        self._freezes = freezes
        self._interaction = interaction
        self._config = config

    def update(self) -> Status:
        """Always succeed. The reported state is `THANK` only if the robot speaks, and `WAIT` otherwise."""
        self.state = BehaviorState.WAIT
        if self._interaction.inspection.has_person_moved() and self._freezes.current.needs_thanks:
            self._freezes.record_movement(self.input.time_s)
            if self._config.thank:
                self.request.speech = self._config.phrases.thanks
                self.state = BehaviorState.THANK
        return Status.SUCCESS
