from unittest.mock import Mock

import numpy as np
import pytest
from pepper_perception.people.touch_eligibility import TouchEligibilityConfig
from pepper_unfreeze_bt.behaviors.select_touch_target import (
    InspectionSummary,
    SelectionPhase,
    SelectTouchTarget,
    get_next_phase,
    is_child_at,
)
from pepper_unfreeze_bt.status import TouchRefusal
from pepper_unfreeze_bt.touch.attempt import TouchAttempt
from pepper_unfreeze_bt.touch.target_selection import TouchCandidate
from py_trees.common import Status
from support.behavior_trees import TreeHarness, create_limb, create_person, create_plan

NO_PERSON = InspectionSummary(
    is_complete=True,
    is_timed_out=False,
    is_frame_rate_sufficient=True,
    has_selected_person=False,
    is_blocker_child=False,
    is_plan_blocked=True,
)
CHILD = create_person(1.0, 0.0, height_m=1.2)


@pytest.mark.parametrize(
    ("phase", "changes", "expected"),
    [
        (SelectionPhase.INSPECTING, {"is_complete": False}, SelectionPhase.INSPECTING),
        (SelectionPhase.REINSPECTING, {"is_complete": False}, SelectionPhase.REINSPECTING),
        (SelectionPhase.INSPECTING, {"is_complete": False, "is_timed_out": True}, TouchRefusal.NO_PERSON_SELECTED),
        (SelectionPhase.INSPECTING, {"has_selected_person": True}, SelectionPhase.SEARCHING),
        (SelectionPhase.REINSPECTING, {"has_selected_person": True}, SelectionPhase.SEARCHING),
        (SelectionPhase.SEARCHING, {"has_selected_person": True, "is_timed_out": True}, SelectionPhase.SEARCHING),
        (
            SelectionPhase.SEARCHING,
            {"has_selected_person": True, "is_frame_rate_sufficient": False},
            TouchRefusal.DEPTH_TOO_SLOW,
        ),
        (SelectionPhase.INSPECTING, {"is_blocker_child": True}, TouchRefusal.NOT_AN_ADULT),
        (SelectionPhase.INSPECTING, {}, SelectionPhase.REINSPECTING),
        (SelectionPhase.INSPECTING, {"is_plan_blocked": False}, TouchRefusal.NO_PERSON_SELECTED),
        (SelectionPhase.REINSPECTING, {}, TouchRefusal.NO_PERSON_SELECTED),
    ],
)
def test_get_next_phase_follows_the_transition_table(phase, changes, expected):
    assert get_next_phase(phase, NO_PERSON._replace(**changes)) is expected


@pytest.mark.parametrize(
    ("persons", "expected"),
    [
        ([CHILD], True),
        ([CHILD, create_person(1.0, 0.9)], True),
        ([CHILD, create_person(1.0, 0.6)], False),
        ([create_person(1.0, 0.6, height_m=1.2)], False),
    ],
)
def test_is_child_at_requires_a_child_there_and_no_adult_next_to_it(persons, expected):
    assert is_child_at(np.array((1.0, 0.0)), persons, TouchEligibilityConfig()) == expected


def create_selection(person, is_selected=True, candidate=None):
    """Return the leaf at a blocker whose inspection was completed at time 0."""
    harness = TreeHarness()
    harness.record_freezes()
    harness.set_plan(create_plan(blocker=(1.0, 0.0)))
    harness.interaction.start_inspection(np.array((1.0, 0.0)))
    inspection = harness.interaction.inspection
    inspection.persons = [person]
    inspection.last_frame_time_s = 0.0
    inspection.completion_time_s = 0.0
    inspection.is_frame_rate_sufficient = lambda: True
    if is_selected:
        inspection.select_person(person)
    selector = Mock()
    selector.evaluate_limbs.return_value = [] if candidate is None else [candidate]
    selector.select_best_candidate.return_value = candidate
    leaf = SelectTouchTarget(
        harness.tick,
        harness.inspector,
        selector,
        TouchAttempt(),
        harness.path,
        harness.freezes,
        harness.interaction,
        harness.config.unfreeze.max_touches,
        harness.config.touch_gesture,
        harness.config.touch_eligibility,
    )
    return harness, leaf, selector


def test_select_touch_target_with_placement_succeeds_and_tracks_at_the_touch_height():
    candidate = TouchCandidate(create_limb(1.0, 0.25, 1.0, "arm"), 0.91, Mock(), Mock())
    harness, leaf, _ = create_selection(create_person(1.0, 0.0), candidate=candidate)
    assert harness.run_tick(leaf) == Status.SUCCESS
    assert candidate.limb.center_odom[2] == 0.91


def test_select_touch_target_without_placement_retries_periodically_and_then_refuses():
    candidate = TouchCandidate(create_limb(1.0, 0.25), 0.8, Mock(), None)
    harness, leaf, selector = create_selection(create_person(1.0, 0.0), candidate=candidate)
    statuses = [harness.run_tick(leaf, time_s) for time_s in (0.0, 0.4, 0.5, 3.0)]
    assert statuses == [Status.RUNNING] * 3 + [Status.FAILURE]
    assert selector.evaluate_limbs.call_count == 3
    assert harness.interaction.touch_refusal is TouchRefusal.NO_TARGET
    assert harness.freezes.current.has_touch_candidate


def test_select_touch_target_at_touch_limit_refuses_permanently():
    person = create_person(1.0, 0.0)
    harness, leaf, _ = create_selection(person)
    harness.interaction.person_registry.register_person(person, 0.0).touch_count = 2
    harness.freezes.set_touch_candidate(True)
    assert harness.run_tick(leaf) == Status.FAILURE
    assert harness.interaction.touch_refusal is TouchRefusal.TOUCH_LIMIT_REACHED
    assert not harness.freezes.current.has_touch_candidate


def test_select_touch_target_child_is_recorded_as_immovable():
    harness, leaf, _ = create_selection(CHILD, is_selected=False)
    assert harness.run_tick(leaf) == Status.FAILURE
    assert len(harness.interaction.immovable_positions_odom) == 1


def test_select_touch_target_unselected_adult_is_inspected_again():
    harness, leaf, _ = create_selection(create_person(1.0, 0.6), is_selected=False)
    assert harness.run_tick(leaf) == Status.RUNNING
    assert not harness.interaction.inspection.is_complete()
    assert harness.interaction.inspection.position_odom.tolist() == [1.0, 0.6]


@pytest.mark.parametrize(
    ("last_frame_time_s", "time_s", "is_reused"), [(2.0, 2.9, True), (1.0, 2.9, False), (3.0, 3.1, False)]
)
def test_select_touch_target_reuses_only_a_recent_uninterrupted_inspection(last_frame_time_s, time_s, is_reused):
    harness, leaf, _ = create_selection(create_person(1.0, 0.0))
    harness.interaction.inspection.last_frame_time_s = last_frame_time_s
    harness.run_tick(leaf, time_s)
    assert harness.interaction.inspection.is_complete() == is_reused
