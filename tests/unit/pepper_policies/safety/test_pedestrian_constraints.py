import pytest
from hypothesis import given
from hypothesis import strategies as st
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST, Pose, Twist
from pepper_policies.safety.pedestrian_constraints import (
    compute_evasive_twist,
    has_pedestrian_conflict,
    limit_reverse_and_lateral,
)
from support.map_fixtures import create_egocentric_view


@given(st.floats(-1, 1), st.floats(-1, 1))
def test_limit_reverse_and_lateral_in_traffic_removes_reverse_and_limits_lateral(vx, vy):
    velocity = limit_reverse_and_lateral(create_egocentric_view(has_recent_pedestrians=True), Twist(vx, vy, 0.3))
    assert velocity.vx == max(vx, 0.0)
    assert velocity.wz == 0.3
    assert abs(velocity.vy) <= min(abs(vy), 0.05 + velocity.vx / 3)


def test_limit_reverse_and_lateral_without_traffic_is_identity():
    velocity = Twist(-0.2, 0.3, 0.1)
    assert limit_reverse_and_lateral(create_egocentric_view(), velocity) == velocity


@pytest.mark.parametrize(
    ("pedestrian", "step_m", "enclosure_ratio", "expected"),
    [
        ({"x": 1.5, "vx": -1.0}, 0.02, 0.0, True),
        ({"x": 1.5, "vx": -1.0}, 0.001, 0.0, False),
        ({"x": 1.0, "position_std_m": 0.4}, 0.02, 0.0, True),
        ({"x": 1.0, "position_std_m": 0.4}, -0.02, 0.0, False),
        ({"x": 1.0, "position_std_m": 0.4}, 0.02, 1.0, False),
        ({"x": 1.0, "vx": 0.5, "time_since_observation_s": 1.0}, 0.02, 0.0, True),
    ],
    ids=["approaching", "base at rest", "uncertain", "base receding", "between walls", "may be standing"],
)
def test_has_pedestrian_conflict_each_case(pedestrian, step_m, enclosure_ratio, expected):
    view = create_egocentric_view(pedestrians=[pedestrian], enclosure_ratio=enclosure_ratio)
    assert has_pedestrian_conflict(view, IDENTITY_POSE, Pose(step_m, 0.0, 0.0), 1.0) == expected


def test_compute_evasive_twist_no_predicted_contact_is_zero():
    view = create_egocentric_view(pedestrians=[{"x": 2.0, "vx": 1.0}])
    assert compute_evasive_twist(view, Twist(0.4, 0.0, 0.0)) == ZERO_TWIST


def test_compute_evasive_twist_pedestrian_from_left_steers_right():
    view = create_egocentric_view(pedestrians=[{"x": 0.55, "y": 0.95, "vx": -0.4, "vy": -1.0}])
    assert compute_evasive_twist(view, Twist(0.4, 0.0, 0.0)).vy < 0.0
