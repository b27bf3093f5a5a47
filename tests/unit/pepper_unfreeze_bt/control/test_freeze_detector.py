import numpy as np
import pytest
from pepper_localmap.planning.global_planner import Plan
from pepper_localmap.planning.path_tracker import resample_path
from pepper_model.geometry.se2 import Twist
from support.behavior_trees import TreeHarness, add_confirmed_points, create_plan, create_view


def find_freeze(plan, duration_s, points_odom=(), **input_fields):
    """Drive without moving for `duration_s`, and return the freeze that is recorded, if any."""
    harness = TreeHarness()
    add_confirmed_points(harness.local_map, points_odom)
    harness.set_plan(plan)
    driver = harness.create_path_driver()
    driver.reset()
    for time_s in np.arange(0.0, duration_s + 0.05, 0.1):
        harness.start_tick(time_s, **input_fields)
        if not driver.try_follow_plan():
            return harness.freezes.current
    return None


def test_freeze_detector_at_standoff_point_reports_the_blocker():
    freeze = find_freeze(create_plan(blocker=(1.2, 0.0)), 0.0)
    assert freeze.is_blocked
    assert freeze.position_odom == pytest.approx((1.2, 0.0))


def test_freeze_detector_at_standoff_point_waits_until_the_base_is_slow():
    assert find_freeze(create_plan(blocker=(1.2, 0.0)), 0.0, previous_command=Twist(0.35, 0.0, 0.0)) is None


def test_freeze_detector_blocker_behind_a_wall_is_not_reached():
    detour_odom = resample_path(np.array([(0.0, 0.0), (0.0, 2.0), (1.0, 2.0), (1.0, 0.0)]))
    assert find_freeze(Plan(detour_odom, np.array((1.0, 0.0))), 0.0) is None


@pytest.mark.parametrize(
    ("blocker_x", "duration_s", "expected"), [(1.8, 2.4, False), (1.8, 2.7, True), (2.2, 2.7, False)]
)
def test_freeze_detector_standstill_near_blocker_is_a_freeze(blocker_x, duration_s, expected):
    freeze = find_freeze(create_plan(blocker=(blocker_x, 0.0)), duration_s, last_motion_time_s=-10.0)
    assert (freeze is not None) == expected


@pytest.mark.parametrize(
    ("blocker", "is_blocked", "x"), [((1.8, 0.0), True, 1.8), ((4.0, 0.0), False, 0.4), (None, False, 0.4)]
)
def test_freeze_detector_stall_is_attributed_only_to_a_near_blocker(blocker, is_blocked, x):
    freeze = find_freeze(create_plan(blocker), 8.2)
    assert freeze.is_blocked == is_blocked
    assert freeze.position_odom == pytest.approx((x, 0.0))


@pytest.mark.parametrize(
    ("point", "pedestrians_base", "expected"),
    [
        ((0.0, 0.45, 1.2), [], True),
        ((0.0, 0.55, 1.2), [], False),
        ((0.0, 0.45, 0.3), [], False),
        ((0.0, 0.45, 1.2), [(3.0, 0.0)], False),
    ],
)
def test_freeze_detector_standstill_next_to_standing_person_is_a_freeze(point, pedestrians_base, expected):
    view = create_view(pedestrians_base=pedestrians_base)
    freeze = find_freeze(create_plan(), 2.7, [point], view=view, last_motion_time_s=-10.0)
    assert (freeze is not None) == expected


def test_path_driver_without_plan_freezes_at_the_robot():
    assert find_freeze(None, 0.0, pose=(2.0, 1.0, 0.0)).position_odom == pytest.approx((2.0, 1.0))
