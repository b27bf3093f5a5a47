"""The condition leaves. A condition reads state, changes nothing, and either succeeds or fails."""

import math
from abc import abstractmethod

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.config import RetryConfig, UnfreezeConfig
from pepper_unfreeze_bt.state.freeze_history import MERGE_DISTANCE_M, FreezeHistory
from pepper_unfreeze_bt.state.interaction_state import InteractionState
from pepper_unfreeze_bt.state.path_state import PathState

GOAL_TOLERANCE_M = 0.1
QUEUE_BLOCKER_DISTANCE_M = 1.6  # replaces MERGE_DISTANCE_M while the person in front of the blocker is addressed
FREEZES_PER_YIELD = 2  # the robot yields at every second freeze, and tries the other recoveries in between


def is_blocked_at_freeze(path: PathState, freezes: FreezeHistory) -> bool:
    """Return whether the plan's blocker is the one of the current freeze."""
    if path.blocker_odom is None:
        return False
    freeze = freezes.current
    max_distance_m = MERGE_DISTANCE_M if freeze.queue_neighbor_odom is None else QUEUE_BLOCKER_DISTANCE_M
    return math.dist(path.blocker_odom, freeze.position_odom) < max_distance_m


def has_path_past_freeze(path: PathState, freezes: FreezeHistory) -> bool:
    """Return whether there is a plan that is open, or that is blocked somewhere else than at the current freeze."""
    return path.plan is not None and not is_blocked_at_freeze(path, freezes)


class ConditionLeaf(Behaviour):
    """The base class of conditions."""

    def __init__(self) -> None:
        super().__init__(type(self).__name__)

    @abstractmethod
    def is_satisfied(self) -> bool:
        """Return whether the condition holds."""

    def update(self) -> Status:
        """Succeed if the condition holds, and fail otherwise."""
        return Status.SUCCESS if self.is_satisfied() else Status.FAILURE


class IsAtGoal(ConditionLeaf):
    """The robot is at the planner's goal."""

    def __init__(self, path: PathState) -> None:
        super().__init__()
        self._path = path

    def is_satisfied(self) -> bool:
        """Return whether the goal is within `GOAL_TOLERANCE_M`."""
        return self._path.planner.get_goal_distance_m() < GOAL_TOLERANCE_M


class IsStalledWithRetriesLeft(ConditionLeaf):
    """The planner finds a path where the robot could not pass."""

    def __init__(self, path: PathState, freezes: FreezeHistory, config: RetryConfig) -> None:
        super().__init__()
        self._path = path
        self._freezes = freezes
        self._config = config

    def is_satisfied(self) -> bool:
        """Return False after more than `max_stall_count` freezes at this position."""
        has_retries_left = self._freezes.current.occurrence_count <= self._config.max_stall_count
        return has_retries_left and has_path_past_freeze(self._path, self._freezes)


class IsBlockedWithRetriesLeft(ConditionLeaf):
    """Something blocks the path at the current freeze."""

    def __init__(self, path: PathState, freezes: FreezeHistory, config: RetryConfig) -> None:
        super().__init__()
        self._path = path
        self._freezes = freezes
        self._config = config

    def is_satisfied(self) -> bool:
        """Return False after more than `max_blocked_count` freezes here, when the path has only seemed to open."""
        has_retries_left = self._freezes.current.occurrence_count <= self._config.max_blocked_count
        return has_retries_left and is_blocked_at_freeze(self._path, self._freezes)


class IsBlockingPedestrian(ConditionLeaf):
    """The robot has frozen repeatedly in front of a person who keeps walking back and forth."""

    def __init__(self, freezes: FreezeHistory, config: RetryConfig) -> None:
        super().__init__()
        self._freezes = freezes
        self._config = config

    def is_satisfied(self) -> bool:
        """Return True at every second freeze, up to `max_blocked_count`."""
        freeze = self._freezes.current
        min_count = freeze.occurrence_count_at_yield + FREEZES_PER_YIELD
        return freeze.has_pedestrian_activity and min_count <= freeze.occurrence_count <= self._config.max_blocked_count


class IsPedestrianPossiblyTrapped(ConditionLeaf):
    """The blocker may be a pedestrian who has no space to move aside."""

    def __init__(self, freezes: FreezeHistory) -> None:
        super().__init__()
        self._freezes = freezes

    def is_satisfied(self) -> bool:
        """Return False once the robot has yielded at this freeze."""
        freeze = self._freezes.current
        return freeze.has_pedestrian_activity and freeze.occurrence_count_at_yield == 0


class IsBlockerPossiblyPerson(ConditionLeaf):
    """The blocker has not been shown to be an object. At an object, Nav2's other recoveries should run at once."""

    def __init__(self, freezes: FreezeHistory, config: RetryConfig) -> None:
        super().__init__()
        self._freezes = freezes
        self._config = config

    def is_satisfied(self) -> bool:
        """Return False after `max_failed_inspection_count` inspections, unless any has found a person."""
        freeze = self._freezes.current
        return freeze.is_person or freeze.failed_inspection_count < self._config.max_failed_inspection_count


class IsArmRetracted(ConditionLeaf):
    """No gesture is in progress."""

    def __init__(self, tick: CurrentTick) -> None:
        super().__init__()
        self._current_tick = tick

    def is_satisfied(self) -> bool:
        """Return whether both arms are within the footprint."""
        return not self._current_tick.input.is_arm_extended


class IsPathClear(ConditionLeaf):
    """The current freeze is resolved."""

    def __init__(self, path: PathState, freezes: FreezeHistory, interaction: InteractionState) -> None:
        super().__init__()
        self._path = path
        self._freezes = freezes
        self._interaction = interaction

    def is_satisfied(self) -> bool:
        """Return whether the path has opened or the selected person has left, even if another person is next."""
        return self._interaction.inspection.has_person_left() or has_path_past_freeze(self._path, self._freezes)


class HasRequestsLeft(ConditionLeaf):
    """The blocker may be asked to move."""

    def __init__(self, freezes: FreezeHistory, config: UnfreezeConfig) -> None:
        super().__init__()
        self._freezes = freezes
        self._config = config

    def is_satisfied(self) -> bool:
        """Return whether they have been asked fewer than `max_asks` times."""
        return self._freezes.current.request_count < self._config.max_asks


class IsTouchAllowed(ConditionLeaf):
    """A touch is enabled, possible and necessary."""

    def __init__(
        self, tick: CurrentTick, path: PathState, interaction: InteractionState, config: UnfreezeConfig
    ) -> None:
        super().__init__()
        self._current_tick = tick
        self._path = path
        self._interaction = interaction
        self._config = config

    def is_satisfied(self) -> bool:
        """Return False if touching is off, no detector runs, the robot could pass, or a refusal was permanent."""
        tick_input = self._current_tick.input
        is_enabled = tick_input.is_touch_allowed and self._config.max_touches > 0
        has_detector = tick_input.readings.detections is not None
        can_pass = self._path.plan is not None and self._path.plan.has_clearance
        return is_enabled and has_detector and not can_pass and not self._interaction.is_touch_forbidden


class IsTouchRefused(ConditionLeaf):
    """The last attempt found no target from where the robot stood."""

    def __init__(self, interaction: InteractionState) -> None:
        super().__init__()
        self._interaction = interaction

    def is_satisfied(self) -> bool:
        """Return whether the last target selection ended with a refusal."""
        return self._interaction.touch_refusal is not None
