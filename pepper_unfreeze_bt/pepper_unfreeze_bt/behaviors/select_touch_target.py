"""Selects the limb to touch and the base placement to touch it from, or records why there is none."""

import math
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from pepper_model.jit.record import Array
from pepper_perception.people.person_segmentation import PersonEstimate
from pepper_perception.people.touch_eligibility import TouchEligibilityConfig
from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.blockers.inspection import BODY_SPAN_M
from pepper_unfreeze_bt.blockers.inspector import BlockerInspector
from pepper_unfreeze_bt.blockers.person_registry import PersonRecord
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory
from pepper_unfreeze_bt.state.interaction_state import InteractionState
from pepper_unfreeze_bt.state.path_state import PathState
from pepper_unfreeze_bt.status import BehaviorState, TouchRefusal
from pepper_unfreeze_bt.touch.attempt import TouchAttempt
from pepper_unfreeze_bt.touch.config import TouchConfig
from pepper_unfreeze_bt.touch.target_selection import TargetSelector

MAX_INSPECTION_GAP_S = 1.0  # an inspection that has had no frame for longer is restarted


class SelectionPhase(Enum):
    """The inspection must select a person, if need be at a second position, before their limbs are searched."""

    INSPECTING = auto()
    REINSPECTING = auto()
    SEARCHING = auto()


class InspectionSummary(NamedTuple):
    """The facts that decide the next `SelectionPhase`."""

    is_complete: bool
    is_timed_out: bool
    is_frame_rate_sufficient: bool
    has_selected_person: bool
    is_blocker_child: bool
    is_plan_blocked: bool


def get_next_phase(phase: SelectionPhase, summary: InspectionSummary) -> SelectionPhase | TouchRefusal:
    """Return the phase of this tick, or the refusal that ends the selection."""
    if not summary.is_complete:
        return TouchRefusal.NO_PERSON_SELECTED if summary.is_timed_out else phase
    if not summary.is_frame_rate_sufficient:
        return TouchRefusal.DEPTH_TOO_SLOW
    if summary.has_selected_person:
        return SelectionPhase.SEARCHING
    if summary.is_blocker_child:
        return TouchRefusal.NOT_AN_ADULT
    if phase is SelectionPhase.INSPECTING and summary.is_plan_blocked:
        return SelectionPhase.REINSPECTING  # the person may have been at the edge of the images
    return TouchRefusal.NO_PERSON_SELECTED


def is_child_at(position_odom: Array, persons: Iterable[PersonEstimate], config: TouchEligibilityConfig) -> bool:
    """Return whether someone below adult height is at `position_odom`, with no standing adult next to them."""
    nearby = [person for person in persons if math.dist(person.axis_odom, position_odom) < BODY_SPAN_M]
    has_child = any(
        person.is_below_adult_height and math.dist(person.axis_odom, position_odom) < config.min_child_distance_m
        for person in nearby
    )
    return has_child and not any(person.is_standing_adult for person in nearby)


class SelectTouchTarget(ActionLeaf):
    """Continues the inspection until it has a limb and a base placement, and starts `attempt` with them."""

    def __init__(
        self,
        tick: CurrentTick,
        inspector: BlockerInspector,
        selector: TargetSelector,
        attempt: TouchAttempt,
        path: PathState,
        freezes: FreezeHistory,
        interaction: InteractionState,
        max_touch_count: int,
        config: TouchConfig,
        eligibility_config: TouchEligibilityConfig,
    ) -> None:
        super().__init__(tick, BehaviorState.FIND_HAND)
        self._inspector = inspector
        self._selector = selector
        self._attempt = attempt
        self._path = path
        self._freezes = freezes
        self._interaction = interaction
        self._max_touch_count = max_touch_count
        self._config = config
        self._eligibility_config = eligibility_config

    def initialise(self) -> None:
        """Restart the inspection unless it is recent, and make sure that it includes the face."""
        super().initialise()
        inspection = self._interaction.inspection
        was_interrupted = self.input.time_s - inspection.last_frame_time_s > MAX_INSPECTION_GAP_S
        is_stale = self.input.time_s - inspection.completion_time_s > self._config.max_inspection_age_s
        if was_interrupted or is_stale:
            inspection.restart(inspection.position_odom)
        inspection.request_face_view()
        self._phase = SelectionPhase.INSPECTING
        self._search_start_time_s = math.inf
        self._last_evaluation_time_s = -math.inf

    def update(self) -> Status:
        """Succeed with a target, or fail with a refusal."""
        self._inspector.inspect_blocker()
        next_phase = get_next_phase(self._phase, self._summarize_inspection())
        if isinstance(next_phase, TouchRefusal):
            return self._record_refusal(next_phase)
        if next_phase is not self._phase:
            self._start_phase(next_phase)
        return self._search_target() if self._phase is SelectionPhase.SEARCHING else Status.RUNNING

    def _summarize_inspection(self) -> InspectionSummary:
        inspection = self._interaction.inspection
        return InspectionSummary(
            is_complete=inspection.is_complete(),
            is_timed_out=self.elapsed_s >= self._config.inspection_timeout_s,
            is_frame_rate_sufficient=inspection.is_frame_rate_sufficient(),
            has_selected_person=inspection.selected_person is not None,
            is_blocker_child=is_child_at(inspection.position_odom, inspection.persons or (), self._eligibility_config),
            is_plan_blocked=self._path.blocker_odom is not None,
        )

    def _start_phase(self, phase: SelectionPhase) -> None:
        self._phase = phase
        if phase is SelectionPhase.REINSPECTING:
            self._restart_inspection_at_blocker()
        else:
            self._search_start_time_s = self.input.time_s

    def _restart_inspection_at_blocker(self) -> None:
        """Inspect the nearest person who is at the plan's blocker or, if there is none, the blocker itself."""
        inspection = self._interaction.inspection
        blocker_odom = self._path.blocker_odom
        assert blocker_odom is not None
        axes_odom = [
            person.axis_odom
            for person in inspection.persons or ()
            if math.dist(person.axis_odom, blocker_odom) < BODY_SPAN_M
        ]
        inspection.restart(min(axes_odom, key=self.input.compute_distance_m, default=blocker_odom))
        inspection.request_face_view()

    def _search_target(self) -> Status:
        """Run one tick of the search among the selected person's limbs."""
        time_s = self.input.time_s
        selected_person = self._interaction.inspection.selected_person
        assert selected_person is not None
        person = self._interaction.person_registry.register_person(selected_person, time_s)
        if person.touch_count >= self._max_touch_count:
            return self._record_refusal(TouchRefusal.TOUCH_LIMIT_REACHED)
        if time_s - self._last_evaluation_time_s > self._config.search_period_s and self._try_start_attempt(person):
            self._interaction.set_touch_refusal(None)
            return Status.SUCCESS
        if time_s - self._search_start_time_s >= self._config.search_timeout_s:
            return self._record_refusal(TouchRefusal.NO_TARGET)
        return Status.RUNNING

    def _try_start_attempt(self, person: PersonRecord) -> bool:
        """Evaluate the limbs, track each at its touch height from now on, and start the attempt with the best."""
        inspection = self._interaction.inspection
        candidates = self._selector.evaluate_limbs(self.input, inspection, self._path.planner)
        if not candidates:
            return False
        self._last_evaluation_time_s = self.input.time_s
        self._freezes.set_touch_candidate(True)
        for candidate in candidates:
            inspection.set_limb_height(candidate.limb, candidate.touch_height_m)
        best = self._selector.select_best_candidate(candidates)
        if best is None or best.placement is None:
            return False
        self._attempt.start(person, best.limb, best.clearances, best.placement)
        return True

    def _record_refusal(self, refusal: TouchRefusal) -> Status:
        self._interaction.set_touch_refusal(refusal)
        if refusal.is_permanent:
            self._freezes.set_touch_candidate(False)
        if refusal is TouchRefusal.NOT_AN_ADULT:
            self._interaction.add_immovable_blocker(self._interaction.inspection.position_odom, self.input.time_s)
        return Status.FAILURE
