import numpy as np
import pytest
from pepper_unfreeze_bt.status import TouchRefusal
from py_trees.common import Status
from support.behavior_trees import TreeHarness, create_plan

from pepper_unfreeze_bt import conditions

OPEN = create_plan()
BLOCKED_HERE = create_plan(blocker=(1.0, 0.0))
BLOCKED_ELSEWHERE = create_plan(blocker=(4.0, 0.0))


def create_frozen_harness(plan=BLOCKED_HERE, freeze_count=1, **config_sections):
    harness = TreeHarness(**config_sections)
    harness.set_plan(plan)
    harness.record_freezes(freeze_count)
    return harness


@pytest.mark.parametrize(("distance_m", "expected"), [(0.09, Status.SUCCESS), (0.11, Status.FAILURE)])
def test_is_at_goal_succeeds_only_within_tolerance(distance_m, expected):
    harness = TreeHarness()
    harness.planner.get_goal_distance_m.return_value = distance_m
    assert harness.run_tick(conditions.IsAtGoal(harness.path)) == expected


@pytest.mark.parametrize(
    ("plan", "freeze_count", "expected"),
    [(OPEN, 4, True), (OPEN, 5, False), (BLOCKED_ELSEWHERE, 1, True), (BLOCKED_HERE, 1, False), (None, 1, False)],
)
def test_is_stalled_with_retries_left_requires_path_and_few_freezes(plan, freeze_count, expected):
    harness = create_frozen_harness(plan, freeze_count)
    condition = conditions.IsStalledWithRetriesLeft(harness.path, harness.freezes, harness.config.retry)
    assert condition.is_satisfied() == expected


def test_is_stalled_with_retries_left_does_not_change_planner_costs():
    harness = create_frozen_harness(OPEN)
    harness.run_tick(conditions.IsStalledWithRetriesLeft(harness.path, harness.freezes, harness.config.retry))
    assert harness.planner.cost_overrides.mock_calls == []


@pytest.mark.parametrize(
    ("plan", "freeze_count", "expected"),
    [(BLOCKED_HERE, 8, True), (BLOCKED_HERE, 9, False), (BLOCKED_ELSEWHERE, 1, False), (OPEN, 1, False)],
)
def test_is_blocked_with_retries_left_requires_blocker_here_and_few_freezes(plan, freeze_count, expected):
    harness = create_frozen_harness(plan, freeze_count)
    condition = conditions.IsBlockedWithRetriesLeft(harness.path, harness.freezes, harness.config.retry)
    assert condition.is_satisfied() == expected


@pytest.mark.parametrize(("neighbor_odom", "expected"), [(None, False), (np.array((0.5, 0.0)), True)])
def test_is_blocked_at_freeze_queue_neighbor_widens_radius(neighbor_odom, expected):
    harness = create_frozen_harness(create_plan(blocker=(2.3, 0.0)))
    harness.freezes.set_queue_neighbor(neighbor_odom)
    assert conditions.is_blocked_at_freeze(harness.path, harness.freezes) == expected


@pytest.mark.parametrize(
    ("has_activity", "freeze_count", "expected"),
    [(True, 1, False), (True, 2, True), (True, 8, True), (True, 9, False), (False, 2, False)],
)
def test_is_blocking_pedestrian_requires_activity_and_repeated_freezes(has_activity, freeze_count, expected):
    harness = create_frozen_harness(freeze_count=freeze_count)
    if has_activity:
        harness.freezes.mark_pedestrian_activity()
    assert conditions.IsBlockingPedestrian(harness.freezes, harness.config.retry).is_satisfied() == expected


@pytest.mark.parametrize(("later_freeze_count", "expected"), [(1, False), (2, True)])
def test_is_blocking_pedestrian_after_yield_skips_one_freeze(later_freeze_count, expected):
    harness = create_frozen_harness(freeze_count=2)
    harness.freezes.mark_pedestrian_activity()
    harness.freezes.record_yield()
    harness.record_freezes(later_freeze_count)
    assert conditions.IsBlockingPedestrian(harness.freezes, harness.config.retry).is_satisfied() == expected


def test_is_pedestrian_possibly_trapped_holds_from_activity_until_yield():
    harness = create_frozen_harness()
    condition = conditions.IsPedestrianPossiblyTrapped(harness.freezes)
    assert not condition.is_satisfied()
    harness.freezes.mark_pedestrian_activity()
    assert condition.is_satisfied()
    harness.freezes.record_yield()
    assert not condition.is_satisfied()


@pytest.mark.parametrize(
    ("results", "expected"), [((), True), ((False,), True), ((False, False), False), ((True, False, False), True)]
)
def test_is_blocker_possibly_person_fails_after_two_inspections_without_person(results, expected):
    harness = create_frozen_harness()
    for has_found_person in results:
        harness.freezes.record_inspection(has_found_person)
    assert conditions.IsBlockerPossiblyPerson(harness.freezes, harness.config.retry).is_satisfied() == expected


@pytest.mark.parametrize(("is_arm_extended", "expected"), [(False, Status.SUCCESS), (True, Status.FAILURE)])
def test_is_arm_retracted_follows_input(is_arm_extended, expected):
    harness = TreeHarness()
    assert harness.run_tick(conditions.IsArmRetracted(harness.tick), is_arm_extended=is_arm_extended) == expected


@pytest.mark.parametrize(
    ("plan", "has_left", "expected"),
    [
        (OPEN, False, True),
        (BLOCKED_ELSEWHERE, False, True),
        (BLOCKED_HERE, False, False),
        (BLOCKED_HERE, True, True),
        (None, False, False),
    ],
)
def test_is_path_clear_requires_path_past_freeze_or_departure(plan, has_left, expected):
    harness = create_frozen_harness(plan)
    if has_left:
        harness.simulate_departure()
    assert conditions.IsPathClear(harness.path, harness.freezes, harness.interaction).is_satisfied() == expected


@pytest.mark.parametrize(("max_asks", "request_count", "expected"), [(2, 1, True), (2, 2, False), (0, 0, False)])
def test_has_requests_left_stops_at_max_asks(max_asks, request_count, expected):
    harness = create_frozen_harness(unfreeze={"max_asks": max_asks})
    for _ in range(request_count):
        harness.freezes.record_request()
    assert conditions.HasRequestsLeft(harness.freezes, harness.config.unfreeze).is_satisfied() == expected


def is_touch_allowed(harness, **input_fields):
    harness.start_tick(**input_fields)
    condition = conditions.IsTouchAllowed(harness.tick, harness.path, harness.interaction, harness.config.unfreeze)
    return condition.is_satisfied()


def test_is_touch_allowed_at_blocker_holds():
    assert is_touch_allowed(create_frozen_harness())


def test_is_touch_allowed_disabled_by_operator_fails():
    assert not is_touch_allowed(create_frozen_harness(), is_touch_allowed=False)


def test_is_touch_allowed_zero_max_touches_fails():
    assert not is_touch_allowed(create_frozen_harness(unfreeze={"max_touches": 0}))


def test_is_touch_allowed_without_detector_fails():
    assert not is_touch_allowed(create_frozen_harness(), reading_fields={"detections": None})


def test_is_touch_allowed_with_clearance_to_pass_fails():
    assert not is_touch_allowed(create_frozen_harness(create_plan(blocker=(1.0, 0.0), has_clearance=True)))


@pytest.mark.parametrize(
    ("refusal", "expected"),
    [
        (TouchRefusal.NOT_AN_ADULT, False),
        (TouchRefusal.DEPTH_TOO_SLOW, False),
        (TouchRefusal.TOUCH_LIMIT_REACHED, False),
        (TouchRefusal.NO_PERSON_SELECTED, True),
        (TouchRefusal.NO_TARGET, True),
    ],
)
def test_is_touch_allowed_fails_only_after_permanent_refusal(refusal, expected):
    harness = create_frozen_harness()
    harness.interaction.set_touch_refusal(refusal)
    assert is_touch_allowed(harness) == expected


@pytest.mark.parametrize(("refusal", "expected"), [(None, False), (TouchRefusal.NO_TARGET, True)])
def test_is_touch_refused_follows_last_selection(refusal, expected):
    harness = TreeHarness()
    harness.interaction.set_touch_refusal(refusal)
    assert conditions.IsTouchRefused(harness.interaction).is_satisfied() == expected
