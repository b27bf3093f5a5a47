import math

import numpy as np
import pytest
from pepper_localmap.mapping.egocentric_view import EgocentricView, compute_inflation_m, update_egocentric_view
from pepper_localmap.mapping.observed_grid import move_window
from pepper_localmap.mapping.point_buffer import PointType, add_point
from pepper_localmap.tracking.pedestrian_tracker import TrackerConfig
from pepper_model.geometry.se2 import IDENTITY_POSE, Pose
from support.map_fixtures import create_local_map

AFTER_STARTUP_S = 10.0


def compute_view(local_map, pose_odom=IDENTITY_POSE, time_s=AFTER_STARTUP_S, is_depth_slow=False):
    view = EgocentricView.create()
    update_egocentric_view(view, local_map, pose_odom, time_s, is_depth_slow, TrackerConfig().to_record())
    return view


@pytest.mark.parametrize(
    ("point_type", "is_pedestrian", "is_under_dark_object", "is_near_cliff", "expected_m"),
    [
        (PointType.DEPTH, False, False, False, 0.0),
        (PointType.DEPTH, True, False, False, 0.15),
        (PointType.LASER, False, True, False, 0.1),
        (PointType.LASER, True, True, False, 0.15),
        (PointType.CLIFF, False, False, False, 0.3),
        (PointType.FRONTIER, False, False, False, 0.0),
        (PointType.FRONTIER, False, False, True, 0.15),
    ],
)
def test_compute_inflation_each_case_returns_its_margin(
    point_type, is_pedestrian, is_under_dark_object, is_near_cliff, expected_m
):
    assert compute_inflation_m(point_type.value, is_pedestrian, is_under_dark_object, is_near_cliff) == expected_m


def test_update_egocentric_view_point_is_transformed_to_base_frame():
    view = compute_view(create_local_map([(1.0, 2.0)]), Pose(1.0, 1.0, math.pi / 2))
    assert view.get_obstacle_points()[0] == pytest.approx((1.0, 0.0), abs=1e-6)


def test_update_egocentric_view_cliff_is_inflated():
    view = compute_view(create_local_map([(1.0, 0.0)], height_m=0.0, point_type=PointType.CLIFF))
    assert view.get_nearest_obstacle_range_m() == pytest.approx(0.7)


def test_update_egocentric_view_at_startup_frontier_surrounds_base():
    local_map = create_local_map()
    move_window(local_map.observed_grid, IDENTITY_POSE)
    view = compute_view(local_map)
    assert len(view.get_obstacle_points()) == 0
    assert np.hypot(*view.get_frontier_points().T) == pytest.approx(0.35, abs=0.05)


@pytest.mark.parametrize(
    ("time_s", "last_traffic_time_s", "is_depth_slow", "expected_flags"),
    [
        (AFTER_STARTUP_S, -math.inf, False, (False, False, False)),
        (AFTER_STARTUP_S, 5.0, False, (True, False, False)),
        (1.0, -math.inf, False, (False, True, False)),
        (AFTER_STARTUP_S, -math.inf, True, (False, False, True)),
    ],
)
def test_update_egocentric_view_each_cause_of_traffic_sets_its_own_flag(
    time_s, last_traffic_time_s, is_depth_slow, expected_flags
):
    local_map = create_local_map()
    local_map.tracker.last_traffic_time_s = last_traffic_time_s
    view = compute_view(local_map, time_s=time_s, is_depth_slow=is_depth_slow)
    assert (view.has_recent_pedestrians, view.is_starting_up, view.is_depth_slow) == expected_flags
    assert view.is_traffic_possible() == any(expected_flags)


@pytest.mark.parametrize(("time_s", "expected_range_m"), [(1.0, 0.85), (AFTER_STARTUP_S, 1.0)])
def test_update_egocentric_view_moving_point_is_inflated_only_in_expected_traffic(time_s, expected_range_m):
    local_map = create_local_map()
    add_point(local_map.depth_points, 1.0, 0.0, 1.0, PointType.DEPTH, True)
    view = compute_view(local_map, time_s=time_s, is_depth_slow=True)
    assert view.get_nearest_obstacle_range_m() == pytest.approx(expected_range_m)


def test_get_nearest_pedestrian_distance_without_pedestrians_is_infinite():
    assert compute_view(create_local_map()).get_nearest_pedestrian_distance_m() == math.inf
