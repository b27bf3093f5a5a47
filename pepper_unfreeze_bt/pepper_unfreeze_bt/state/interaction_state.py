"""What the robot knows about the current blocker and about those that it has met."""

from typing import NamedTuple

from pepper_model.geometry.se2 import IDENTITY_POSE
from pepper_model.jit.record import Array
from pepper_perception.people.touch_eligibility import TouchEligibilityConfig

from pepper_unfreeze_bt.blockers.inspection import BlockerInspection, InspectionConfig
from pepper_unfreeze_bt.blockers.person_registry import PersonRegistry
from pepper_unfreeze_bt.state.freeze_history import EXPIRY_S
from pepper_unfreeze_bt.status import TouchRefusal


class ImmovableBlocker(NamedTuple):
    """A blocker that a touch must not or cannot move: a child, or an object on which no limb was detected."""

    position_odom: Array
    time_s: float


class InteractionState:
    """Owns the inspection of the current blocker, the touch counts and the immovable blockers, across tasks."""

    def __init__(self, inspection_config: InspectionConfig, eligibility_config: TouchEligibilityConfig) -> None:
        self._inspection_config = inspection_config
        self._eligibility_config = eligibility_config
        self._person_registry = PersonRegistry()
        self._immovable_blockers: list[ImmovableBlocker] = []
        self.start_inspection(IDENTITY_POSE.xy)

    def start_inspection(self, position_odom: Array) -> None:
        """Replace the inspection with a new one of the blocker at `position_odom`, for which no touch is refused."""
        self._inspection = BlockerInspection(position_odom, self._inspection_config, self._eligibility_config)
        self._touch_refusal: TouchRefusal | None = None

    def start_task(self, time_s: float) -> None:
        """Clear the refusal, and remove the people and blockers that were last seen at least `EXPIRY_S` ago."""
        self._touch_refusal = None
        self._immovable_blockers = [
            blocker for blocker in self._immovable_blockers if time_s - blocker.time_s < EXPIRY_S
        ]
        self._person_registry.remove_expired_records(time_s, EXPIRY_S)

    @property
    def inspection(self) -> BlockerInspection:
        """The inspection of the last blocker."""
        return self._inspection

    @property
    def person_registry(self) -> PersonRegistry:
        """The people who have been selected for a touch."""
        return self._person_registry

    @property
    def immovable_positions_odom(self) -> list[Array]:
        """The positions of the immovable blockers, each of shape (2,)."""
        return [blocker.position_odom for blocker in self._immovable_blockers]

    @property
    def touch_refusal(self) -> TouchRefusal | None:
        """Why the last attempt to select a touch target failed, or None if it did not."""
        return self._touch_refusal

    @property
    def is_touch_forbidden(self) -> bool:
        """Whether no further touch is attempted until the next inspection."""
        return self._touch_refusal is not None and self._touch_refusal.is_permanent

    def set_touch_refusal(self, refusal: TouchRefusal | None) -> None:
        """Record the result of an attempt to select a touch target."""
        self._touch_refusal = refusal

    def add_immovable_blocker(self, position_odom: Array, time_s: float) -> None:
        """Record a child or an object, so that a bystander next to it is not touched."""
        self._immovable_blockers.append(ImmovableBlocker(position_odom, time_s))
