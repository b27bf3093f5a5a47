import pytest
from pepper_model.geometry.se2 import Twist
from pepper_model.robot.base import PERIOD_S
from pepper_unfreeze_bt.control.progress_checker import ProgressChecker, ProgressCheckerConfig
from support.behavior_trees import create_tick_input, create_view


def measure_time_to_stall_s(speed_mps=0.0, **input_fields):
    """Return None if the checker reports no stall within 30 s."""
    checker = ProgressChecker(ProgressCheckerConfig())
    checker.reset_baseline(create_tick_input())
    for step in range(1, 300):
        time_s = step * PERIOD_S
        checker.update_stall_timer(create_tick_input(time_s, (speed_mps * time_s, 0.0, 0.0), **input_fields))
        if checker.is_stalled():
            return time_s
    return None


@pytest.mark.parametrize(
    ("input_fields", "expected_s"),
    [
        ({}, 8.0),
        ({"speed_mps": 0.02}, 8.0),
        ({"previous_command": Twist(0.0, 0.0, 0.4)}, 16.0),
        ({"view": create_view(pedestrians_base=[(1.9, 0.0)])}, 16.0),
        ({"view": create_view(pedestrians_base=[(2.1, 0.0)])}, 8.0),
    ],
)
def test_progress_checker_timeout_doubles_while_turning_or_near_a_pedestrian(input_fields, expected_s):
    assert measure_time_to_stall_s(**input_fields) == pytest.approx(expected_s, abs=0.15)


def test_progress_checker_slow_steady_motion_never_stalls():
    assert measure_time_to_stall_s(speed_mps=0.03) is None
