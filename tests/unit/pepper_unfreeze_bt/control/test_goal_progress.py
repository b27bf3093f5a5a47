import math

import numpy as np
import pytest
from pepper_model.robot.base import PERIOD_S
from pepper_unfreeze_bt.control.goal_progress import GoalProgressConfig, GoalProgressMonitor

CONFIG = GoalProgressConfig()


def measure_timeout_s(get_x, get_remaining_m=lambda _: 10.0, blocker_distance_m=math.inf, involves_people=False):
    """Return when the monitor times out, or None if it does not in 600 s. Both functions take the time."""
    monitor = GoalProgressMonitor(CONFIG)
    for time_s in np.arange(0.0, 600.0, PERIOD_S):
        monitor.update(np.array((get_x(time_s), 0.0)), get_remaining_m(time_s), blocker_distance_m, involves_people)
        if monitor.is_timed_out():
            return time_s
    return None


def test_monitor_long_detour_back_along_the_same_corridor_is_progress():
    assert measure_timeout_s(lambda time_s: abs(100.0 - 0.3 * time_s), lambda time_s: 5.0 + time_s) is None


def test_monitor_slow_approach_is_progress():
    assert measure_timeout_s(lambda time_s: 0.01 * time_s, lambda time_s: 10.0 - 0.01 * time_s) is None


def test_monitor_motion_back_and_forth_times_out():
    assert measure_timeout_s(lambda time_s: abs(0.4 * time_s % 16.0 - 8.0)) < 200.0


@pytest.mark.parametrize(
    ("blocker_distance_m", "involves_people", "expected_s"),
    [
        (math.inf, False, CONFIG.timeout_s),
        (1.0, False, CONFIG.blocked_timeout_s),
        (1.0, True, CONFIG.timeout_s / CONFIG.people_time_scale),
    ],
)
def test_monitor_standstill_times_out_sooner_at_obstacles_and_later_at_people(
    blocker_distance_m, involves_people, expected_s
):
    timeout_s = measure_timeout_s(lambda _: 0.0, blocker_distance_m=blocker_distance_m, involves_people=involves_people)
    assert timeout_s == pytest.approx(expected_s, abs=0.5)


@pytest.mark.parametrize(("gain_mps", "is_timed_out"), [(0.05, True), (0.2, False)])
def test_monitor_at_successive_blockers_times_out_unless_the_robot_gets_past_them(gain_mps, is_timed_out):
    timeout_s = measure_timeout_s(lambda _: 0.0, lambda time_s: 200.0 - gain_mps * time_s, blocker_distance_m=1.0)
    assert (timeout_s is not None) == is_timed_out
