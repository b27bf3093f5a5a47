import math
from unittest.mock import Mock

import numpy as np
import pytest
from pepper_model.robot.joints import RIGHT_ARM
from pepper_unfreeze_bt.behaviors.touch import ApproachLimb, ApproachPhase, ReachForLimb, RetractArm, get_next_phase
from pepper_unfreeze_bt.blockers.person_registry import PersonRecord
from pepper_unfreeze_bt.touch.attempt import TouchAttempt
from pepper_unfreeze_bt.touch.base_placement import BasePlacement
from pepper_unfreeze_bt.touch.config import TouchConfig
from py_trees.common import Status
from support.behavior_trees import TreeHarness, create_clearance_model, create_limb, create_person


class TouchHarness(TreeHarness):
    """An attempt at a hand that is in reach of the origin, with a placement 0.1 m ahead."""

    def __init__(self):
        super().__init__()
        self.person = PersonRecord(create_person(0.6, -0.6), 0.0)
        self.limb = create_limb(0.3, -0.45)
        self.attempt = TouchAttempt()
        placement = BasePlacement(np.array((0.1, 0.0)), 0.0, RIGHT_ARM)
        self.attempt.start(self.person, self.limb, create_clearance_model(), placement)
        self.strategy = Mock()
        shared = self.attempt, self.interaction, self.config.touch_gesture
        self.approach = ApproachLimb(self.tick, self.pose_controller, self.head, self.strategy, *shared)
        self.reach = ReachForLimb(self.tick, self.head, self.local_map, *shared)
        self.retract = RetractArm(self.tick, self.head, self.local_map, *shared)

    def run_tracked_tick(self, leaf, time_s, **input_fields):
        """Tick with a limb that has just been measured."""
        self.limb.observed_at_s = time_s
        self.limb.measured_at_s = time_s
        return self.run_tick(leaf, time_s, **input_fields)


@pytest.fixture
def harness():
    return TouchHarness()


@pytest.mark.parametrize(
    ("phase", "elapsed_s", "standstill_s", "expected"),
    [
        (ApproachPhase.MOVING, 0.9, 5.0, ApproachPhase.MOVING),
        (ApproachPhase.MOVING, 1.1, 0.2, ApproachPhase.MOVING),
        (ApproachPhase.MOVING, 1.1, 0.4, ApproachPhase.STOPPING),
        (ApproachPhase.MOVING, 8.1, 0.0, ApproachPhase.STOPPING),
        (ApproachPhase.STOPPING, 2.0, 0.0, ApproachPhase.STOPPING),
    ],
)
def test_get_next_phase_stops_for_the_shield_or_the_timeout(phase, elapsed_s, standstill_s, expected):
    assert get_next_phase(phase, elapsed_s, standstill_s, TouchConfig()) is expected


def test_approach_drives_until_at_the_placement(harness):
    assert harness.run_tick(harness.approach) == Status.RUNNING
    assert harness.request.velocity.vx > 0.0
    assert harness.run_tick(harness.approach, 0.5, pose=(0.1, 0.0, 0.0)) == Status.SUCCESS


@pytest.mark.parametrize("input_fields", [{"time_s": 1.0}, {"is_touch_allowed": False}])
def test_approach_lost_limb_or_disabled_touch_fails(harness, input_fields):
    assert harness.run_tick(harness.approach, **input_fields) == Status.FAILURE


def test_approach_withdrawn_limb_fails(harness):
    harness.limb.center_odom[0] += 0.25
    assert harness.run_tick(harness.approach) == Status.FAILURE


@pytest.mark.parametrize(("movement_m", "is_replanned"), [(0.02, False), (0.04, True)])
def test_approach_replans_after_the_limb_has_moved(harness, movement_m, is_replanned):
    harness.strategy.update_placement.return_value = harness.attempt.placement
    harness.run_tick(harness.approach)
    harness.limb.center_odom[0] += movement_m
    harness.run_tick(harness.approach, 0.1)
    assert harness.strategy.update_placement.called == is_replanned


@pytest.mark.parametrize(("should_reach", "expected"), [(True, Status.SUCCESS), (False, Status.FAILURE)])
def test_approach_stopped_early_lets_the_strategy_decide(harness, should_reach, expected):
    harness.strategy.should_reach_from_here.return_value = should_reach
    harness.run_tick(harness.approach)
    assert harness.run_tracked_tick(harness.approach, 1.5, last_motion_time_s=0.0) == expected


def test_reach_requests_a_target_that_hovers_until_the_fingertip_is_level(harness):
    assert harness.run_tick(harness.reach) == Status.RUNNING
    assert math.dist(harness.request.reach_goal.target_base, harness.limb.center_odom) == pytest.approx(0.083)
    assert harness.person.touch_count == 0


def test_reach_hand_sensor_ends_it_and_counts_one_touch(harness):
    for _ in range(2):
        assert harness.run_tick(harness.reach, reading_fields={"is_hand_touched": True}) == Status.SUCCESS
    assert harness.person.touch_count == 1


def test_reach_lost_limb_ends_it_without_a_touch(harness):
    assert harness.run_tick(harness.reach, 0.4) == Status.SUCCESS
    assert harness.request.reach_goal is None
    assert harness.person.touch_count == 0


def test_reach_without_progress_ends_at_the_stall_timeout(harness):
    statuses = [harness.run_tracked_tick(harness.reach, time_s) for time_s in (0.0, 1.9, 2.1)]
    assert statuses == [Status.RUNNING, Status.RUNNING, Status.SUCCESS]


def test_retract_runs_while_the_arm_is_extended_and_makes_the_limb_untouchable(harness):
    assert harness.run_tick(harness.retract, is_arm_extended=True) == Status.RUNNING
    assert harness.request.retraction_obstacles["is_touchable"].tolist() == [False]
    assert harness.run_tick(harness.retract, 10.0, is_arm_extended=True) == Status.FAILURE


@pytest.mark.parametrize(("has_made_contact", "expected"), [(True, Status.SUCCESS), (False, Status.FAILURE)])
def test_retract_with_arm_back_succeeds_only_after_contact(harness, has_made_contact, expected):
    if has_made_contact:
        harness.attempt.record_contact()
    assert harness.run_tick(harness.retract) == expected
