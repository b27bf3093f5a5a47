import math

import pytest
from hypothesis import given
from pepper_model.geometry.se2 import Twist
from pepper_model.robot.base import (
    MAX_ACCELERATION_MPS2,
    apply_acceleration_limits,
    compute_approach_speed,
    limit_twist,
)
from support.strategies import TWISTS


@given(TWISTS)
def test_limit_twist_any_twist_respects_limits_and_keeps_direction(twist):
    limited = limit_twist(twist, 1.0)
    assert -0.2001 <= limited.vx <= 0.5001
    assert abs(limited.vy) <= 0.3001
    assert abs(limited.wz) <= 0.5
    assert limited.vx * twist.vy == pytest.approx(limited.vy * twist.vx, abs=1e-9)


def test_limit_twist_within_limits_is_unchanged():
    assert limit_twist(Twist(0.3, 0.1, -0.2), 0.5) == Twist(0.3, 0.1, -0.2)


def test_limit_twist_above_max_speed_scales_only_linear_velocity():
    assert limit_twist(Twist(0.4, 0.0, 0.3), 0.1) == pytest.approx((0.1, 0.0, 0.3))


@given(TWISTS, TWISTS)
def test_acceleration_limits_any_command_bound_velocity_change(twist, command):
    accelerated = apply_acceleration_limits(twist, command, 0.1)
    assert math.dist(accelerated[:2], twist[:2]) <= 0.03 + 1e-9
    assert abs(accelerated.wz - twist.wz) <= 0.075 + 1e-9


def test_acceleration_limits_distant_command_use_full_acceleration():
    accelerated = apply_acceleration_limits(Twist(0.0, 0.0, 0.0), Twist(0.5, 0.0, -0.5), 0.1)
    assert accelerated == pytest.approx((0.03, 0.0, -0.075))


def test_approach_speed_to_standstill_needs_half_of_the_distance():
    braking_distance_m = compute_approach_speed(0.6, 0.0) ** 2 / (2 * MAX_ACCELERATION_MPS2)
    assert braking_distance_m == pytest.approx(0.3)
