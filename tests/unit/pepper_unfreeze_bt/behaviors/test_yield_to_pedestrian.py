import numpy as np
import pytest
from pepper_unfreeze_bt.behaviors.yield_to_pedestrian import (
    DriveToWaitingPosition,
    PlanToWaitingPosition,
    RecordStoppedPedestrian,
    RecordWalkingBlocker,
    WaitForPedestrians,
    extend_backward,
)
from py_trees.common import Status
from support.behavior_trees import TreeHarness, create_plan, create_view


@pytest.fixture
def harness():
    harness = TreeHarness()
    harness.record_freezes()
    harness.set_plan(create_plan())
    return harness


@pytest.mark.parametrize(
    ("x", "time_s", "has_traffic", "expected"),
    [(2.0, 5.0, True, True), (2.5, 5.0, True, False), (2.0, 7.0, True, False), (2.0, 5.0, False, False)],
)
def test_record_walking_blocker_requires_recent_walking_near_the_freeze(harness, x, time_s, has_traffic, expected):
    harness.local_map.tracker.track_count = 1
    harness.local_map.tracker.tracks[0].x = x
    leaf = RecordWalkingBlocker(harness.tick, harness.local_map, harness.freezes, harness.config.yielding)
    harness.run_tick(leaf, time_s, view=create_view(has_recent_pedestrians=has_traffic))
    assert harness.freezes.current.has_pedestrian_activity == expected


@pytest.mark.parametrize(
    ("is_person", "time_s", "expected"), [(True, 149.0, True), (True, 151.0, False), (False, 1.0, False)]
)
def test_record_stopped_pedestrian_requires_a_person_and_recent_traffic(harness, is_person, time_s, expected):
    harness.freezes.record_inspection(is_person)
    harness.local_map.tracker.last_traffic_time_s = 0.0
    leaf = RecordStoppedPedestrian(harness.tick, harness.local_map, harness.freezes, harness.config.yielding)
    harness.run_tick(leaf, time_s)
    assert harness.freezes.current.has_pedestrian_activity == expected


def test_record_stopped_pedestrian_counts_a_person_who_stepped_aside_as_traffic(harness):
    harness.freezes.record_inspection(True)
    harness.local_map.tracker.last_traffic_time_s = -np.inf
    harness.freezes.record_movement(0.0)
    leaf = RecordStoppedPedestrian(harness.tick, harness.local_map, harness.freezes, harness.config.yielding)
    harness.run_tick(leaf, 20.0)
    assert harness.freezes.current.has_pedestrian_activity


@pytest.mark.parametrize(("position_map", "expected"), [(np.array((0.0, 2.0)), Status.SUCCESS), (None, Status.FAILURE)])
def test_plan_to_waiting_position_counts_the_yield_even_without_a_position(harness, position_map, expected):
    harness.planner.find_waiting_position.return_value = position_map
    leaf = PlanToWaitingPosition(harness.tick, harness.local_map, harness.path, harness.freezes)
    assert harness.run_tick(leaf) == expected
    assert harness.freezes.current.occurrence_count_at_yield == 1


def test_drive_to_waiting_position_on_arrival_restores_the_goal_once(harness):
    leaf = DriveToWaitingPosition(harness.tick, harness.create_path_driver(), harness.path)
    assert harness.run_tick(leaf, pose=(4.9, 0.0, 0.0)) == Status.SUCCESS
    leaf.stop(Status.INVALID)
    harness.planner.set_target.assert_called_once_with(harness.planner.goal_map)


def test_drive_to_waiting_position_on_preemption_restores_the_goal(harness):
    leaf = DriveToWaitingPosition(harness.tick, harness.create_path_driver(), harness.path)
    assert harness.run_tick(leaf) == Status.RUNNING
    leaf.stop(Status.INVALID)
    harness.planner.set_target.assert_called_once_with(harness.planner.goal_map)


@pytest.mark.parametrize(("pedestrians_base", "duration_s"), [([], 14.0), ([(1.0, 0.0)], 3.5), ([(2.0, 0.0)], 14.0)])
def test_wait_for_pedestrians_ends_early_after_one_has_passed(harness, pedestrians_base, duration_s):
    leaf = WaitForPedestrians(
        harness.tick, harness.pose_controller, harness.head, harness.path, harness.config.yielding
    )
    harness.run_tick(leaf, view=create_view(pedestrians_base=pedestrians_base))
    assert harness.request.max_speed_mps == 0.0
    assert harness.run_tick(leaf, duration_s - 0.1) == Status.RUNNING
    assert harness.run_tick(leaf, duration_s + 0.1) == Status.SUCCESS


def test_extend_backward_continues_the_initial_direction_of_the_path():
    extended_path = extend_backward(np.column_stack([np.full(30, 2.0), np.linspace(1.0, 3.9, 30)]))
    assert extended_path[0] == pytest.approx((2.0, -7.0))
    assert extended_path[-1] == pytest.approx((2.0, 3.9))
