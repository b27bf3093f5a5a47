import pytest
from pepper_unfreeze_bt.behaviors.speak import AnnounceTouch, AskToPass, ThankPerson, WaitForResponse
from pepper_unfreeze_bt.phrases import PHRASES
from pepper_unfreeze_bt.status import BehaviorState
from py_trees.common import Status
from support.behavior_trees import TreeHarness, create_plan

ENGLISH = PHRASES["English"]


def create_frozen_harness(**unfreeze_fields):
    harness = TreeHarness(unfreeze=unfreeze_fields)
    harness.record_freezes()
    return harness


def test_ask_to_pass_speaks_and_counts_the_request():
    harness = create_frozen_harness()
    harness.run_tick(AskToPass(harness.tick, harness.freezes, harness.config.unfreeze))
    assert harness.request.speech == ENGLISH.request
    assert harness.freezes.current.request_count == 1


def test_wait_for_response_fails_at_timeout():
    harness = create_frozen_harness()
    leaf = WaitForResponse(harness.tick, harness.inspector, 3.0)
    assert [harness.run_tick(leaf, time_s) for time_s in (0.0, 3.0)] == [Status.RUNNING, Status.FAILURE]


@pytest.mark.parametrize(("announce", "expected"), [(True, ENGLISH.announcement), (False, None)])
def test_announce_touch_speaks_only_if_enabled_and_always_requires_thanks(announce, expected):
    harness = create_frozen_harness(announce=announce)
    harness.run_tick(AnnounceTouch(harness.tick, harness.freezes, harness.config.unfreeze))
    assert harness.request.speech == expected
    assert harness.freezes.current.needs_thanks


@pytest.mark.parametrize(
    ("thank", "needs_thanks", "blocker", "has_left", "is_thanked"),
    [
        (True, True, None, False, True),
        (True, True, (4.0, 0.0), True, True),
        (True, True, (4.0, 0.0), False, False),
        (True, False, None, False, False),
        (False, True, None, False, False),
    ],
)
def test_thank_person_only_if_addressed_and_moved(thank, needs_thanks, blocker, has_left, is_thanked):
    harness = create_frozen_harness(thank=thank)
    harness.freezes.set_needs_thanks(needs_thanks)
    harness.set_plan(create_plan(blocker))
    if has_left:
        harness.simulate_departure()
    leaf = ThankPerson(harness.tick, harness.path, harness.freezes, harness.interaction, harness.config.unfreeze)
    harness.run_tick(leaf)
    assert harness.request.speech == (ENGLISH.thanks if is_thanked else None)
    assert leaf.state is (BehaviorState.THANK if is_thanked else BehaviorState.WAIT)
