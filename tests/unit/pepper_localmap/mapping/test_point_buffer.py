import numpy as np
import pytest
from pepper_localmap.mapping.observed_grid import ObservedGrid
from pepper_localmap.mapping.point_buffer import (
    MOVING_POINT_TIMEOUT,
    POINT_CAPACITY,
    PointBuffer,
    PointType,
    add_point,
    classify_person_points,
    expire_dynamic_points,
    prune_points,
    remove_point,
)
from pepper_model.geometry.se2 import IDENTITY_POSE


def create_full_buffer():
    points = PointBuffer.create()
    for x in np.linspace(1.0, 7.0, POINT_CAPACITY):
        add_point(points, x, 0.0, 0.5, PointType.DEPTH, False)
    return points


def expire_points(points, reading_count, is_floor_observed=True):
    grid = ObservedGrid.create()
    grid.expiry_odometer_m = 1.0 if is_floor_observed else -1.0
    for _ in range(reading_count):
        expire_dynamic_points(points, grid)


def test_prune_points_beyond_memory_radius_are_removed():
    points = create_full_buffer()
    prune_points(points, IDENTITY_POSE, 0.0, 0)
    assert points.get_points()[:, 0].max() == pytest.approx(6.5, abs=0.01)


def test_prune_points_full_buffer_removes_farthest():
    points = create_full_buffer()
    prune_points(points, IDENTITY_POSE, 0.0, 1000)
    assert 900 < points.count <= POINT_CAPACITY - 1000
    assert points.get_points()[:, 0].min() == 1.0


def test_prune_points_full_buffer_removes_old_before_far():
    points = PointBuffer.create()
    for odometer_m, x in ((0.0, 1.0), (20.0, 6.0)):
        prune_points(points, IDENTITY_POSE, odometer_m, 0)
        for _ in range(POINT_CAPACITY // 2):
            add_point(points, x, 0.0, 0.5, PointType.DEPTH, False)
    prune_points(points, IDENTITY_POSE, 21.0, 10)
    assert points.get_points()[:, 0].tolist() == [6.0] * (POINT_CAPACITY // 2)


def test_remove_point_moved_point_keeps_its_type():
    points = PointBuffer.create()
    add_point(points, 1.0, 0.0, 0.5, PointType.DEPTH, False)
    add_point(points, 2.0, 0.0, 0.0, PointType.CLIFF, False)
    remove_point(points, 0)
    assert points.get_cliff_points().tolist() == [[2.0, 0.0, 0.0]]


@pytest.mark.parametrize(
    ("x", "is_floor_observed", "expected_count"), [(1.0, True, 0), (1.0, False, 1), (2.0, False, 0)]
)
def test_expire_dynamic_points_timed_out_point_stays_only_on_near_unobserved_floor(
    x, is_floor_observed, expected_count
):
    points = PointBuffer.create()
    add_point(points, x, 0.0, 0.9, PointType.DEPTH, True)
    expire_points(points, MOVING_POINT_TIMEOUT, is_floor_observed)
    assert points.count == expected_count


@pytest.mark.parametrize(("x", "is_slow", "expected_count"), [(0.5, True, 1), (0.5, False, 0), (1.0, True, 0)])
def test_classify_person_points_only_slow_person_beside_base_outlasts_sweep(x, is_slow, expected_count):
    points = PointBuffer.create()
    add_point(points, x, 0.0, 0.9, PointType.DEPTH, True)
    classify_person_points(points, x, 0.1, 0.45, True, is_slow, IDENTITY_POSE)
    expire_points(points, 25)
    assert points.count == expected_count
    expire_points(points, 25)
    assert points.count == 0
