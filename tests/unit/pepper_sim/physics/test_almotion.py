import math

import numpy as np
import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot.joints import (
    JOINT_MAX_SPEEDS_RADPS,
    JOINT_NAMES,
    MOTION_TICK_S,
    RIGHT_ARM,
    STAND_POSITIONS_RAD,
)
from pepper_sim.physics.almotion import DEAD_MAN_TIMEOUT_S, AlMotion

FORWARD = Twist(0.3, 0.0, 0.0)
SHOULDER = JOINT_NAMES[RIGHT_ARM]


def test_set_velocity_non_finite_twist_keeps_the_previous_one():
    motion = AlMotion(has_dead_man=False)
    motion.set_velocity(FORWARD)
    motion.set_velocity(Twist(math.nan, 0.0, 0.0))
    assert motion.velocity == FORWARD


def test_step_joint_target_moves_at_the_requested_speed():
    motion = AlMotion(has_dead_man=False)
    motion.set_angles([SHOULDER], [0.0], 0.1, None)
    motion.step(0.0)
    displacement_rad = motion.joint_positions[RIGHT_ARM] - STAND_POSITIONS_RAD[RIGHT_ARM]
    assert displacement_rad == pytest.approx(-0.1 * JOINT_MAX_SPEEDS_RADPS[RIGHT_ARM] * MOTION_TICK_S)


def test_set_angles_with_reference_positions_is_relative():
    motion = AlMotion(has_dead_man=False)
    motion.set_angles([SHOULDER], [-0.05], 1.0, STAND_POSITIONS_RAD)
    motion.step(0.0)
    assert motion.joint_positions[RIGHT_ARM] == pytest.approx(STAND_POSITIONS_RAD[RIGHT_ARM] - 0.05)


@pytest.mark.parametrize(
    ("names", "angles_rad", "speed_fraction"),
    [
        ([SHOULDER], [0.0, 0.0], 0.5),
        ([SHOULDER], [0.0], 0.0),
        ([SHOULDER], [0.0], 1.5),
        ([SHOULDER], [math.inf], 0.5),
        (["Tail"], [0.0], 0.5),
    ],
)
def test_set_angles_invalid_request_is_ignored(names, angles_rad, speed_fraction):
    motion = AlMotion(has_dead_man=False)
    motion.set_angles(names, angles_rad, speed_fraction, None)
    motion.step(0.0)
    assert np.array_equal(motion.joint_positions, STAND_POSITIONS_RAD)


@pytest.mark.parametrize(
    ("has_dead_man", "now_s", "expected"),
    [
        (True, DEAD_MAN_TIMEOUT_S - MOTION_TICK_S, FORWARD),
        (True, DEAD_MAN_TIMEOUT_S, ZERO_TWIST),
        (False, 9.0, FORWARD),
    ],
)
def test_step_heartbeat_timeout_stops_the_base_only_with_a_dead_man(has_dead_man, now_s, expected):
    motion = AlMotion(has_dead_man)
    motion.set_velocity(FORWARD)
    motion.record_heartbeat(0.0, None)
    motion.step(now_s)
    assert motion.velocity == expected


@pytest.mark.parametrize(("extended_arm", "expected_rad"), [("RArm", STAND_POSITIONS_RAD[RIGHT_ARM]), (None, 1.0)])
def test_step_heartbeat_timeout_retracts_only_an_arm_in_a_gesture(extended_arm, expected_rad):
    motion = AlMotion(has_dead_man=True)
    motion.set_angles([SHOULDER], [1.0], 1.0, None)
    motion.record_heartbeat(0.0, extended_arm)
    for tick in range(150):
        motion.step(tick * MOTION_TICK_S)
    assert motion.joint_positions[RIGHT_ARM] == pytest.approx(expected_rad)
