import math

import numpy as np
import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from support.behavior_trees import TreeHarness


def test_request_velocity_is_proportional_to_the_error_in_the_base_frame():
    harness = TreeHarness()
    harness.start_tick(pose=(0.0, 0.0, math.pi / 2))
    harness.pose_controller.request_velocity(np.array((1.0, 0.0)), math.pi / 2 + 0.1, max_speed_mps=0.2)
    assert harness.request.velocity == pytest.approx((0.0, -1.8, 0.2))
    assert harness.request.max_speed_mps == 0.2


@pytest.mark.parametrize(("twist", "expected"), [(ZERO_TWIST, True), (Twist(0.05, 0.0, 0.0), False)])
def test_move_to_pose_within_tolerance_stops_and_waits_for_standstill(twist, expected):
    harness = TreeHarness()
    harness.start_tick(twist=twist)
    assert harness.pose_controller.move_to_pose(np.array((0.01, 0.0)), 0.05, 0.2, tolerance_m=0.02) == expected
    assert harness.request.velocity == ZERO_TWIST


def test_move_to_pose_with_yaw_error_keeps_turning():
    harness = TreeHarness()
    assert not harness.pose_controller.move_to_pose(np.zeros(2), 0.15, 0.2, tolerance_m=0.02)
    assert harness.request.velocity.wz > 0.0
