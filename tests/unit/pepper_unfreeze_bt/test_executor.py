import math
from unittest.mock import Mock

import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot.joints import HEAD_PITCH, STAND_POSITIONS_RAD
from pepper_unfreeze_bt.behavior_config import BehaviorConfig
from pepper_unfreeze_bt.control.drive_controllers import PurePursuitController
from pepper_unfreeze_bt.executor import BehaviorExecutor
from pepper_unfreeze_bt.status import BehaviorState, TaskOutcome
from pepper_unfreeze_bt.trees import create_idle_task, create_navigation_task
from support.behavior_trees import create_local_map, create_mock_planner, create_plan, create_tick_input


def create_executor():
    return BehaviorExecutor(create_local_map(), BehaviorConfig(), PurePursuitController(), Mock())


def start_navigation(plan):
    planner = create_mock_planner()
    planner.plan_path.return_value = plan
    executor = create_executor()
    executor.start(create_navigation_task(planner), -math.inf)
    return executor, planner


def test_executor_without_task_is_idle():
    request = create_executor().tick(create_tick_input())
    assert request.state is BehaviorState.IDLE
    assert request.velocity == ZERO_TWIST


def test_executor_open_path_drives_forward():
    executor, _ = start_navigation(create_plan())
    request = executor.tick(create_tick_input())
    assert request.state is BehaviorState.DRIVE
    assert request.velocity.vx > 0.0


def test_executor_at_goal_holds_still():
    executor, planner = start_navigation(create_plan())
    planner.get_goal_distance_m.return_value = 0.05
    request = executor.tick(create_tick_input())
    assert request.state is BehaviorState.ARRIVED
    assert request.velocity == ZERO_TWIST


def test_executor_at_blocker_waits_and_then_drives_once_the_path_opens():
    executor, planner = start_navigation(create_plan(blocker=(1.1, 0.0)))
    planner.find_waiting_position.return_value = None
    states = [executor.tick(create_tick_input(0.0)).state]
    planner.plan_path.return_value = create_plan()
    states += [executor.tick(create_tick_input(time_s)).state for time_s in (1.0, 1.1)]
    assert states == [BehaviorState.WAIT, BehaviorState.WAIT, BehaviorState.DRIVE]


def test_executor_without_any_path_gives_up():
    executor, _ = start_navigation(None)
    assert executor.tick(create_tick_input()).state is BehaviorState.GIVE_UP
    assert executor.outcome is TaskOutcome.GAVE_UP


def test_executor_head_moves_only_when_targets_are_applied():
    executor, _ = start_navigation(create_plan())
    tick_input = create_tick_input()
    request = executor.tick(tick_input)
    assert tick_input.joint_positions.tolist() == STAND_POSITIONS_RAD.tolist()
    executor.apply_head_targets(request, tick_input.joint_positions)
    assert tick_input.joint_positions[HEAD_PITCH] != STAND_POSITIONS_RAD[HEAD_PITCH]


def test_executor_tick_idle_sweeps_the_head_and_does_not_plan():
    executor, planner = start_navigation(create_plan())
    tick_input = create_tick_input(twist=Twist(0.2, 0.0, 0.0), reading_fields={"is_externally_driven": True})
    assert len(executor.tick_idle(tick_input).head_targets) == 1
    planner.plan_path.assert_not_called()


def test_executor_interrupt_restarts_from_the_root():
    executor, _ = start_navigation(create_plan(blocker=(1.1, 0.0)))
    executor.tick(create_tick_input(0.0))
    executor.interrupt()
    executor.tick(create_tick_input(0.1))
    assert executor.freezes[-1].occurrence_count == 2


def test_executor_odometry_jump_ends_the_task_and_discards_freezes():
    executor, _ = start_navigation(create_plan(blocker=(1.1, 0.0)))
    executor.tick(create_tick_input())
    executor.handle_odometry_jump()
    assert executor.outcome is TaskOutcome.ODOMETRY_JUMP
    assert not executor.freezes


@pytest.mark.parametrize(("time_s", "freeze_count"), [(119.0, 1), (121.0, 0)])
def test_executor_start_clears_outcome_and_plan_and_keeps_recent_freezes(time_s, freeze_count):
    executor, _ = start_navigation(create_plan(blocker=(1.1, 0.0)))
    executor.tick(create_tick_input())
    executor.set_outcome(TaskOutcome.ARM_STUCK)
    executor.start(create_idle_task(), time_s)
    assert executor.outcome is None
    assert executor.plan is None
    assert len(executor.freezes) == freeze_count
