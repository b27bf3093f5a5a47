import numpy as np
import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot.joints import HEAD_PITCH, HEAD_YAW, JOINT_UPPER_LIMITS_RAD, STAND_POSITIONS_RAD
from pepper_policies.controllers.gaze import (
    STARTUP_YAW_RAD,
    GazeConfig,
    HeadTarget,
    compute_aim_target,
    compute_gaze_error,
    compute_sweep_target,
    step_head,
)
from support.config_bounds import assert_field_is_bounded
from support.map_fixtures import create_egocentric_view

CONFIG = GazeConfig().to_record()
CRUISE = Twist(0.5, 0.0, 0.0)


def sample_sweep(velocity, map_age_s=10.0, **view_fields):
    """Return the yaws and the pitches of six seconds of sweeping."""
    view = create_egocentric_view(map_age_s=map_age_s, **view_fields)
    return np.transpose([compute_sweep_target(view, (1.0, 0.0), velocity, step / 20, CONFIG) for step in range(120)])


def test_step_head_distant_target_is_rate_limited():
    positions = STAND_POSITIONS_RAD.copy()
    step_head(positions, HeadTarget(2.0, 0.0), GazeConfig(head_speed_radps=1.0).to_record())
    assert positions[HEAD_YAW] - STAND_POSITIONS_RAD[HEAD_YAW] == pytest.approx(0.1)


def test_step_head_target_beyond_limit_stops_at_limit():
    positions = STAND_POSITIONS_RAD.copy()
    for _ in range(10):
        step_head(positions, HeadTarget(0.0, 2.0), CONFIG)
    assert positions[HEAD_PITCH] == pytest.approx(JOINT_UPPER_LIMITS_RAD[HEAD_PITCH])


def test_compute_aim_target_points_camera_without_modifying_argument():
    positions = STAND_POSITIONS_RAD.copy()
    target = compute_aim_target(positions, (1.0, 0.5, 0.9))
    assert np.array_equal(positions, STAND_POSITIONS_RAD)
    positions[[HEAD_YAW, HEAD_PITCH]] = target
    assert compute_gaze_error(positions, (1.0, 0.5, 0.9)) == pytest.approx((0.0, 0.0), abs=0.01)


@pytest.mark.parametrize(
    ("velocity", "obstacle_range_m", "expected_rad"),
    [(CRUISE, 3.0, 0.95), (CRUISE, 1.0, 0.35), (ZERO_TWIST, 1.0, 0.95)],
    ids=["open space", "corridor", "slow"],
)
def test_compute_sweep_target_is_narrow_only_when_driving_between_walls(velocity, obstacle_range_m, expected_rad):
    yaws_rad, _ = sample_sweep(velocity, obstacle_ranges_m=obstacle_range_m)
    assert (yaws_rad.min(), yaws_rad.max()) == pytest.approx((-expected_rad, expected_rad), abs=0.01)


@pytest.mark.parametrize(
    ("velocity", "pedestrians", "expected_count"), [(ZERO_TWIST, [], 3), (ZERO_TWIST, [{"x": 2.0}], 1), (CRUISE, [], 1)]
)
def test_compute_sweep_target_nods_only_when_slow_without_pedestrians(velocity, pedestrians, expected_count):
    _, pitches_rad = sample_sweep(velocity, pedestrians=pedestrians)
    assert len(set(pitches_rad)) == expected_count


def test_compute_sweep_target_unobserved_floor_ahead_lowers_head():
    _, pitches_rad = sample_sweep(CRUISE, unobserved_points=[(0.8, 0.0)])
    assert pitches_rad.min() > 0.5


def test_compute_sweep_target_at_startup_turns_to_nearest_frontier():
    yaws_rad, _ = sample_sweep(ZERO_TWIST, map_age_s=0.0, unobserved_points=[(0.3, -0.2)])
    assert set(yaws_rad) == {-STARTUP_YAW_RAD}


@pytest.mark.parametrize("name", GazeConfig.model_fields)
def test_gaze_config_value_out_of_bounds_is_rejected(name):
    assert_field_is_bounded(GazeConfig, name)
