import math

import numpy as np
import pytest
from pepper_model.geometry.se2 import Pose, Twist
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_model.robot.collision_geometry import LINK_COUNT
from pepper_model.robot.joints import LEFT_ARM, RIGHT_ARM
from pepper_policies.safety.arm_shield import ArmShieldConfig
from pepper_unfreeze_bt.touch.base_placement import BasePlacementPlanner, compute_max_reach_m
from pepper_unfreeze_bt.touch.fixed_base_placement import FixedBasePlacement
from support.behavior_trees import create_clearance_model, create_tick_input

TARGET_ODOM = np.array((1.0, 0.0, 0.85))
PERSON_AXIS_ODOM = np.array((1.2, 0.0))


def simulate_straight_reach(target_base):
    """Return one step in which the links lie on the line from the shoulder to the target."""
    return np.linspace((0.0, -0.15, 0.9), target_base, LINK_COUNT)[None]


PLANNER = BasePlacementPlanner(simulate_straight_reach, ArmShieldConfig())


def plan_placement(strategy=PLANNER, arms=(RIGHT_ARM,), **points_by_index):
    clearances = create_clearance_model(**points_by_index)
    return strategy.plan_placement(create_tick_input(), clearances, TARGET_ODOM, PERSON_AXIS_ODOM, arms)


@pytest.mark.parametrize(("arm", "expected_bearing_deg"), [(RIGHT_ARM, -58.0), (LEFT_ARM, 58.0)])
def test_planner_on_free_floor_puts_the_target_in_reach_on_the_side_of_the_arm(arm, expected_bearing_deg):
    placement = plan_placement(arms=(arm,))
    forward_m, left_m, _ = Pose(*placement.position_odom, placement.yaw_rad).to_local(TARGET_ODOM)
    assert placement.arm == arm
    assert math.degrees(math.atan2(left_m, forward_m)) == pytest.approx(expected_bearing_deg)
    assert math.hypot(forward_m, left_m) < compute_max_reach_m(TARGET_ODOM[2])


@pytest.mark.parametrize(("index", "clearance_m"), [("feet", 0.085), ("obstacles", 0.045), ("bystanders", 0.09)])
def test_planner_keeps_the_required_clearance(index, clearance_m):
    point_odom = (0.7, 0.25)
    assert math.dist(plan_placement().position_odom, point_odom) < BASE_RADIUS_M + clearance_m + 0.1
    assert math.dist(plan_placement(**{index: [point_odom]}).position_odom, point_odom) >= BASE_RADIUS_M + clearance_m


@pytest.mark.parametrize("index", ["feet", "obstacles", "unobserved", "bystanders"])
def test_planner_without_space_for_the_base_returns_none(index):
    assert plan_placement(**{index: [(0.6, y) for y in np.arange(-1.0, 1.0, 0.05)]}) is None


@pytest.mark.parametrize("points_by_index", [{"body": [TARGET_ODOM]}, {"background": [TARGET_ODOM[:2]]}])
def test_planner_without_space_for_the_arm_returns_none(points_by_index):
    assert plan_placement(**points_by_index) is None


def test_planner_update_without_a_new_placement_keeps_the_old_one():
    placement = plan_placement()
    clearances = create_clearance_model(body=[TARGET_ODOM])
    assert PLANNER.update_placement(create_tick_input(), clearances, TARGET_ODOM, placement) is placement


@pytest.mark.parametrize(("x", "expected"), [(0.5, True), (0.3, False)])
def test_planner_should_reach_from_here_only_within_reach(x, expected):
    assert PLANNER.should_reach_from_here(create_tick_input(pose=(x, 0.0, 0.0)), TARGET_ODOM) == expected


def test_fixed_placement_faces_the_person_at_foot_clearance_with_the_right_arm():
    placement = plan_placement(FixedBasePlacement(), arms=(LEFT_ARM,), feet=[(1.1, 0.0)])
    assert placement.arm == RIGHT_ARM
    assert placement.yaw_rad == 0.0
    assert placement.position_odom == pytest.approx((1.1 - BASE_RADIUS_M - 0.085, 0.0), abs=0.015)


@pytest.mark.parametrize(("foot_x", "vx", "expected"), [(0.38, 0.1, True), (0.45, 0.1, False), (0.3, -0.05, False)])
def test_is_approaching_feet_requires_motion_into_the_clearance(foot_x, vx, expected):
    tick_input = create_tick_input(previous_command=Twist(vx, 0.0, 0.0))
    assert create_clearance_model(feet=[(foot_x, 0.0)]).is_approaching_feet(tick_input) == expected
