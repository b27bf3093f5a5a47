import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST, Pose, Twist
from pepper_model.robot.base import BASE_RADIUS_M, MAX_ACCELERATION_MPS2, PERIOD_S, limit_twist
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_policies.safety.base_shield import BaseShieldConfig, apply_base_shield
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.robot import RobotState, initialize_robot, step_robot
from pydantic import ValidationError
from support.config_bounds import assert_field_is_bounded
from support.map_fixtures import create_egocentric_view

CONFIG = BaseShieldConfig().to_record()
CRUISE = Twist(0.5, 0.0, 0.0)
SPEED_STEP_MPS = MAX_ACCELERATION_MPS2 * PERIOD_S


def filter_steady_motion(view, velocity, config=CONFIG):
    return apply_base_shield(view, velocity, velocity, velocity, 0.1, config)


@given(st.integers(0, 2**32 - 1), st.sampled_from([0.05, 0.1, 0.3]))
def test_base_shield_any_proposal_never_hits_known_point(seed, latency_s):
    rng = np.random.default_rng(seed)
    robot = RobotState.create()
    initialize_robot(robot, IDENTITY_POSE, SimulationParameters(latency_s=latency_s), rng)
    points = rng.uniform(-3, 3, (rng.integers(5, 60), 2))
    points = points[np.hypot(*points.T) > 0.33]
    command = ZERO_TWIST
    min_distance_m = math.inf
    for step in range(300):
        points_base = Pose(*robot.pose.item()).to_local(points)
        min_distance_m = min(min_distance_m, np.hypot(*points_base.T).min())
        if step % 50 == 0:
            target_index = rng.integers(len(points))
            wz = rng.uniform(-1, 1)
        proposed = limit_twist(Twist(*(10 * points_base[target_index]), wz), 1.0)
        measured = Twist(*robot.measured_velocity.item())
        command = apply_base_shield(create_egocentric_view(points_base), proposed, command, measured, latency_s, CONFIG)
        step_robot(robot, command, STAND_POSITIONS_RAD)
    assert min_distance_m > BASE_RADIUS_M + 0.01


def test_base_shield_safe_command_is_unchanged():
    assert filter_steady_motion(create_egocentric_view([(0.0, 0.6)]), CRUISE) == CRUISE


def test_base_shield_obstacle_inside_margin_allows_only_retreat():
    view = create_egocentric_view([(0.3, 0.0)])
    assert apply_base_shield(view, CRUISE, ZERO_TWIST, ZERO_TWIST, 0.1, CONFIG).vx <= 0
    retreat = apply_base_shield(view, Twist(-0.2, 0.0, 0.0), ZERO_TWIST, ZERO_TWIST, 0.1, CONFIG)
    assert retreat.vx == pytest.approx(-SPEED_STEP_MPS)


def test_base_shield_unobserved_cell_ahead_applies_max_deceleration():
    view = create_egocentric_view(unobserved_points=[(0.7, 0.0)])
    assert filter_steady_motion(view, CRUISE).vx == pytest.approx(CRUISE.vx - SPEED_STEP_MPS)


def test_base_shield_narrow_gap_uses_smaller_margin():
    creep = Twist(0.03, 0.0, 0.0)
    left_side = (0.05, 0.308)
    assert filter_steady_motion(create_egocentric_view([left_side, (0.05, -0.308)]), creep) == creep
    assert filter_steady_motion(create_egocentric_view([left_side]), creep) != creep


def test_base_shield_larger_configured_margin_brakes_earlier():
    view = create_egocentric_view([(0.6, 0.39)])
    assert filter_steady_motion(view, CRUISE) == CRUISE
    assert filter_steady_motion(view, CRUISE, BaseShieldConfig(margin_m=0.1).to_record()) != CRUISE


def test_base_shield_brakes_for_uncertain_pedestrian_but_not_for_certain_one():
    velocity = Twist(0.25, 0.0, 0.0)
    certain = {"x": 1.5, "y": 2.0, "position_std_m": 0.1, "velocity_std_mps": 0.2}
    uncertain = {"x": 1.5, "y": 2.0, "position_std_m": 0.9, "velocity_std_mps": 0.9}
    assert filter_steady_motion(create_egocentric_view(pedestrians=[certain]), velocity) == velocity
    assert filter_steady_motion(create_egocentric_view(pedestrians=[uncertain]), velocity).vx < velocity.vx


def test_base_shield_too_late_to_stop_reduces_closing_speed_faster_than_braking():
    view = create_egocentric_view(pedestrians=[{"x": 0.55, "y": 0.95, "vx": -0.4, "vy": -1.0}])
    pedestrian_direction = np.array((0.5, 0.866))
    command = filter_steady_motion(view, Twist(0.4, 0.0, 0.0))
    braking_velocity = (0.4 - SPEED_STEP_MPS, 0.0)
    assert command[:2] @ pedestrian_direction < braking_velocity @ pedestrian_direction - 0.005


@pytest.mark.parametrize("name", BaseShieldConfig.model_fields)
def test_base_shield_config_value_out_of_bounds_is_rejected(name):
    assert_field_is_bounded(BaseShieldConfig, name)


@pytest.mark.parametrize("fields", [{"margin_m": 0.03}, {"narrow_gap_margin_m": 0.0}, {"braking_fraction": 1.0}])
def test_base_shield_config_less_safe_than_default_is_rejected(fields):
    with pytest.raises(ValidationError):
        BaseShieldConfig(**fields)
