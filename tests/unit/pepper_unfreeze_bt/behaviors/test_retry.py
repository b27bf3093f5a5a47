import numpy as np
import pytest
from pepper_model.geometry.se2 import Twist
from pepper_unfreeze_bt.behaviors.retry import GiveUp, PenalizeGap, ReplanAroundBlocker, ResetRecoveries
from pepper_unfreeze_bt.status import TaskOutcome
from py_trees.common import Status
from support.behavior_trees import TreeHarness, create_view


def create_reroute(freeze_count=1):
    harness = TreeHarness()
    harness.record_freezes(freeze_count, position=(2.0, 0.0))
    leaf = ReplanAroundBlocker(harness.tick, harness.local_map, harness.path, harness.freezes, harness.config.retry)
    return harness, leaf


@pytest.mark.parametrize(("freeze_count", "expected"), [(1, "penalize_gap"), (2, "mark_gap_impassable")])
def test_penalize_gap_closes_the_gap_at_the_second_stall(freeze_count, expected):
    harness = TreeHarness()
    harness.record_freezes(freeze_count)
    harness.run_tick(PenalizeGap(harness.tick, harness.path, harness.freezes))
    assert [name for name, _, _ in harness.planner.cost_overrides.mock_calls] == [expected]


def test_replan_around_blocker_succeeds_six_times():
    harness, leaf = create_reroute()
    assert [harness.run_tick(leaf) for _ in range(7)] == [Status.SUCCESS] * 6 + [Status.FAILURE]


def test_replan_around_blocker_without_new_plan_fails():
    harness, leaf = create_reroute()
    harness.planner.plan_path.return_value = None
    assert harness.run_tick(leaf) == Status.FAILURE


@pytest.mark.parametrize(
    ("has_candidate", "freeze_count", "is_excluded"), [(False, 1, True), (True, 3, False), (True, 4, True)]
)
def test_replan_around_blocker_keeps_a_touchable_person_for_three_freezes(has_candidate, freeze_count, is_excluded):
    harness, leaf = create_reroute(freeze_count)
    harness.freezes.set_touch_candidate(has_candidate)
    harness.run_tick(leaf)
    assert harness.planner.cost_overrides.exclude_blocker.called == is_excluded


def test_replan_around_blocker_addresses_the_queue_neighbor_once():
    harness, leaf = create_reroute()
    harness.planner.get_unmapped_points.return_value = np.array([(1.2, 0.0, 1.2)])
    harness.freezes.set_touch_candidate(True)
    harness.run_tick(leaf)
    assert harness.freezes.current.queue_neighbor_odom.tolist() == [1.2, 0.0]
    harness.run_tick(leaf)
    assert harness.freezes.current.queue_neighbor_odom is None


@pytest.mark.parametrize("has_traffic", [False, True])
def test_replan_around_blocker_clears_gap_penalties_only_in_traffic(has_traffic):
    harness, leaf = create_reroute()
    harness.run_tick(leaf, view=create_view(has_recent_pedestrians=has_traffic))
    assert harness.planner.cost_overrides.clear_gap_penalties.called == has_traffic


def test_reset_recoveries_succeeds_twice_and_only_after_pedestrian_activity():
    harness = TreeHarness()
    harness.record_freezes(5)
    leaf = ResetRecoveries(harness.tick, harness.path, harness.freezes, harness.config.retry)
    assert harness.run_tick(leaf) == Status.FAILURE
    harness.freezes.mark_pedestrian_activity()
    assert [harness.run_tick(leaf) for _ in range(3)] == [Status.SUCCESS, Status.SUCCESS, Status.FAILURE]
    assert harness.freezes.current.occurrence_count == 0


@pytest.mark.parametrize(
    ("input_fields", "expected"),
    [({}, TaskOutcome.GAVE_UP), ({"twist": Twist(0.1, 0.0, 0.0)}, None), ({"is_arm_extended": True}, None)],
)
def test_give_up_waits_for_base_and_arm(input_fields, expected):
    harness = TreeHarness()
    harness.run_tick(GiveUp(harness.tick, harness.task), **input_fields)
    assert harness.task.outcome is expected
