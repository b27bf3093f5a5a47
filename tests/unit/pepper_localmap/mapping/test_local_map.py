import numpy as np
import pytest
from pepper_localmap.mapping.inferred_points import Evidence, add_inferred_point
from pepper_localmap.mapping.local_map import CLIFF_RING_POINT_COUNT, prune_unobserved_points
from pepper_localmap.mapping.observed_grid import move_window
from pepper_localmap.mapping.point_buffer import CLIFF_MARGIN_M, PointType, add_point
from pepper_model.geometry.se2 import IDENTITY_POSE
from support.map_fixtures import create_local_map


def test_get_obstacle_points_cliff_adds_ring():
    local_map = create_local_map([(2.0, 0.0)], height_m=0.0, point_type=PointType.CLIFF)
    ring = local_map.get_obstacle_points()[1:]
    assert np.hypot(ring[:, 0] - 2.0, ring[:, 1]) == pytest.approx([CLIFF_MARGIN_M] * CLIFF_RING_POINT_COUNT)


def test_get_confirmed_points_new_point_is_excluded():
    local_map = create_local_map([(2.0, 0.0)])
    add_point(local_map.depth_points, 3.0, 0.0, 0.0, PointType.CLIFF, False)
    assert local_map.get_confirmed_points().tolist() == [[2.0, 0.0, 1.0]]


def test_remove_points_where_removes_only_selected_points():
    local_map = create_local_map([(1.0, 0.0), (2.0, 0.0), (3.0, 0.0)])
    local_map.remove_points_where(lambda points: points[:, 0] != 2.0)
    assert local_map.get_obstacle_points().tolist() == [[2.0, 0.0, 1.0]]


def test_prune_unobserved_points_keeps_points_beside_observed_floor():
    local_map = create_local_map([(0.25, 0.0), (2.0, 0.0)])
    move_window(local_map.observed_grid, IDENTITY_POSE)
    prune_unobserved_points(local_map)
    assert local_map.get_obstacle_points().tolist() == [[0.25, 0.0, 1.0]]


def test_pruning_and_removal_keep_cliffs_and_inferred_points():
    local_map = create_local_map([(2.0, 0.0)], height_m=0.0, point_type=PointType.CLIFF)
    add_inferred_point(local_map.inferred_points, (0.0, 2.0, 0.2), (0.0, 1.0, 0.0), 0.0, Evidence.ECHO)
    move_window(local_map.observed_grid, IDENTITY_POSE)
    prune_unobserved_points(local_map)
    local_map.remove_points_where(lambda points: np.ones(len(points), bool))
    assert local_map.depth_points.count == 1
    assert local_map.inferred_points.count == 1


def test_clear_camera_evidence_keeps_only_cliffs_and_inferred_points():
    local_map = create_local_map([(2.0, 0.0)], height_m=0.0, point_type=PointType.CLIFF)
    add_point(local_map.depth_points, 3.0, 0.0, 1.0, PointType.DEPTH, False)
    add_inferred_point(local_map.inferred_points, (1.0, 1.0, 0.25), (1.0, 0.0, 0.0), 0.0, Evidence.ECHO)
    local_map.clear_camera_evidence()
    assert local_map.depth_points.get_confirmed_points().tolist() == [[2.0, 0.0, 0.0]]
    assert local_map.depth_points.count == 1
    assert local_map.inferred_points.get_points().tolist() == [[1.0, 1.0, 0.25]]
