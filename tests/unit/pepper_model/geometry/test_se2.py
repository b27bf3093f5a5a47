import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pepper_model.geometry.se2 import IDENTITY_POSE, Twist, compose_pose, estimate_bearing, integrate_twist, wrap_angle
from support.strategies import POSES, SMALL_FLOATS


@given(POSES, SMALL_FLOATS, SMALL_FLOATS)
def test_pose_transforms_any_point_match_compose_pose_and_invert(pose, x, y):
    point_parent = pose.to_parent(np.array((x, y)))
    assert_allclose(point_parent, compose_pose(pose, x, y, 0.0)[:2], atol=1e-9)
    assert_allclose(pose.to_local(point_parent), (x, y), atol=1e-9)


@given(POSES, POSES)
def test_to_local_pose_any_pose_is_inverted_by_compose_pose(reference, pose):
    restored = compose_pose(reference, *reference.to_local_pose(pose))
    assert restored == pytest.approx(pose, abs=1e-9)


@given(st.floats(-3.14, 3.14), st.floats(0.01, 10))
def test_estimate_bearing_any_direction_is_within_2_milliradians(angle_rad, length):
    bearing_rad = estimate_bearing(length * math.cos(angle_rad), length * math.sin(angle_rad))
    assert bearing_rad == pytest.approx(angle_rad, abs=0.002)


@pytest.mark.parametrize(("angle_rad", "expected_rad"), [(0.5, 0.5), (4.0, 4.0 - math.tau), (math.pi, -math.pi)])
def test_wrap_angle_returns_equivalent_in_half_open_interval(angle_rad, expected_rad):
    assert wrap_angle(angle_rad) == pytest.approx(expected_rad)


def test_integrate_twist_one_period_follows_circular_arc():
    pose = integrate_twist(IDENTITY_POSE, Twist(0.5, 0.0, 0.5), 0.1)
    assert pose == pytest.approx((math.sin(0.05), 1 - math.cos(0.05), 0.05), abs=1e-5)
