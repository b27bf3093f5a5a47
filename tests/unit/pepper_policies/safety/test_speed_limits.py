import math

import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_policies.safety.base_shield import BaseShieldConfig
from pepper_policies.safety.pedestrian_constraints import NEGLIGIBLE_SPEED_MPS
from pepper_policies.safety.speed_limits import (
    BASE_SPEED_LIMIT,
    DepthQuality,
    LimitReason,
    SpeedLimit,
    SpeedLimitConfig,
    SpeedLimiter,
    compute_goal_approach_speed_mps,
    compute_invalid_depth_limit,
    compute_obstacle_limit,
    compute_pedestrian_limit,
    compute_possible_person_limit,
    compute_slow_depth_limit,
    compute_tall_obstacle_distance_m,
    select_lowest_limit,
)
from support.config_bounds import assert_field_is_bounded
from support.map_fixtures import create_egocentric_view, create_local_map, create_static_map

CONFIG = SpeedLimitConfig()
FORWARD = Twist(0.2, 0.0, 0.0)


def compute_pedestrian_speed(**view_fields):
    return compute_pedestrian_limit(create_egocentric_view(**view_fields), 0.1, CONFIG.to_record()).speed_mps


def compute_safe_limit(depth_quality, external_velocity=None, obstacle_points=()):
    limiter = SpeedLimiter(CONFIG, BaseShieldConfig(), 0.1)
    view = create_egocentric_view(obstacle_points)
    return limiter.compute_safe_limit(view, create_local_map(), create_static_map(), depth_quality, external_velocity)


@pytest.mark.parametrize(
    ("point", "height_m", "expected_m"),
    [((3.0, 3.0), 1.0, 2.0), ((3.0, 3.0), 0.7, math.inf), ((0.0, 3.0), 1.0, math.inf)],
    ids=["tall", "table height", "mapped wall"],
)
def test_compute_tall_obstacle_distance_counts_only_tall_unmapped_points(point, height_m, expected_m):
    local_map = create_local_map([point], height_m=height_m)
    assert compute_tall_obstacle_distance_m(local_map, create_static_map()) == pytest.approx(expected_m)


@pytest.mark.parametrize(("distance_m", "expected_mps"), [(0.4, 0.25), (0.78, 0.25), (1.405, 0.5)])
def test_compute_possible_person_limit_slows_before_clearance(distance_m, expected_mps):
    assert compute_possible_person_limit(distance_m, CONFIG).speed_mps == pytest.approx(expected_mps)


def test_compute_pedestrian_limit_without_traffic_is_infinite():
    assert compute_pedestrian_speed() == math.inf


@pytest.mark.parametrize("flag", ["has_recent_pedestrians", "is_starting_up", "is_depth_slow"])
@pytest.mark.parametrize(("enclosure_ratio", "expected_mps"), [(0.0, 0.25), (1.0, 0.5)])
def test_compute_pedestrian_limit_possible_traffic_slows_only_in_open_space(flag, enclosure_ratio, expected_mps):
    assert compute_pedestrian_speed(enclosure_ratio=enclosure_ratio, **{flag: True}) == expected_mps


def test_compute_pedestrian_limit_approaching_pedestrian_imposes_crawl():
    pedestrian = {"x": 1.0, "vx": -1.0, "walking_speed_mps": 1.0}
    assert compute_pedestrian_speed(pedestrians=[pedestrian]) == CONFIG.crawl_speed_mps


def test_compute_pedestrian_limit_receding_pedestrian_allows_passing_speed():
    pedestrian = {"x": 1.0, "vx": 1.0, "walking_speed_mps": 1.0}
    assert compute_pedestrian_speed(pedestrians=[pedestrian]) == CONFIG.near_people_speed_mps


@pytest.mark.parametrize(
    ("point", "velocity", "expected_mps"),
    [
        ((0.33, 0.0), FORWARD, NEGLIGIBLE_SPEED_MPS),
        ((0.33, 0.3), FORWARD, math.inf),
        ((-0.33, 0.0), FORWARD, math.inf),
        ((0.33, 0.0), ZERO_TWIST, math.inf),
    ],
    ids=["ahead", "beside", "behind", "at rest"],
)
def test_compute_obstacle_limit_applies_only_in_direction_of_travel(point, velocity, expected_mps):
    limit = compute_obstacle_limit(create_egocentric_view([point]), velocity, 0.1, 0.035)
    assert limit.speed_mps == pytest.approx(expected_mps)


@pytest.mark.parametrize(
    ("degraded_fraction", "invalid_fraction", "expected"),
    [
        (0.6, 0.0, None),
        (0.7, 0.5, SpeedLimit(0.15, LimitReason.INVALID_DEPTH)),
        (1.0, 1.0, SpeedLimit(0.0, LimitReason.INVALID_DEPTH)),
    ],
)
def test_compute_invalid_depth_limit_crawls_then_stops(degraded_fraction, invalid_fraction, expected):
    assert compute_invalid_depth_limit(0.5, DepthQuality(0.1, degraded_fraction, invalid_fraction), CONFIG) == expected


@pytest.mark.parametrize(
    ("interval_s", "expected"),
    [(0.25, None), (0.5, SpeedLimit(0.25, LimitReason.SLOW_DEPTH)), (2.0, SpeedLimit(0.0625, LimitReason.SLOW_DEPTH))],
)
def test_compute_slow_depth_limit_is_proportional_to_frame_rate(interval_s, expected):
    assert compute_slow_depth_limit(0.5, DepthQuality(interval_s), CONFIG) == expected


@pytest.mark.parametrize(
    ("remaining_m", "standoff_m", "factor"), [(0.3, math.inf, 1.0), (0.2, 1.0, 1.5), (5.0, 0.3, 1.5)]
)
def test_compute_goal_approach_speed_uses_nearer_distance(remaining_m, standoff_m, factor):
    assert compute_goal_approach_speed_mps(remaining_m, standoff_m, factor) == pytest.approx(0.3)


def test_select_lowest_limit_equal_speeds_follow_reason_order():
    pedestrian_limit = SpeedLimit(0.5, LimitReason.PEDESTRIANS)
    assert select_lowest_limit(SpeedLimit(0.5, LimitReason.POSSIBLE_PERSON), pedestrian_limit) == pedestrian_limit
    assert select_lowest_limit(pedestrian_limit, BASE_SPEED_LIMIT) == BASE_SPEED_LIMIT


def test_speed_limiter_no_restriction_returns_base_maximum():
    assert compute_safe_limit(DepthQuality()) == BASE_SPEED_LIMIT


def test_speed_limiter_slow_and_invalid_depth_applies_lower_limit():
    limit = compute_safe_limit(DepthQuality(1.0, 0.7, 0.0))
    assert limit == SpeedLimit(0.125, LimitReason.SLOW_DEPTH)
    assert limit.is_sensor_degraded


@pytest.mark.parametrize(("external_velocity", "expected"), [(None, None), (FORWARD, LimitReason.OBSTACLE_AHEAD)])
def test_speed_limiter_obstacle_limit_applies_only_to_external_controller(external_velocity, expected):
    assert compute_safe_limit(DepthQuality(), external_velocity, [(0.5, 0.0)]).reason == expected


@pytest.mark.parametrize("name", SpeedLimitConfig.model_fields)
def test_speed_limit_config_value_out_of_bounds_is_rejected(name):
    assert_field_is_bounded(SpeedLimitConfig, name)
