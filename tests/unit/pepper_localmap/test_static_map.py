import numpy as np
import pytest
from pepper_localmap.grid import Grid
from pepper_localmap.static_map import KEEP_OUT_MARGIN_M, MapAlignment, StaticMap
from pepper_model.geometry.se2 import Pose
from support.map_fixtures import create_static_map

ZONE_MASK = Grid(np.ones((1, 1), bool), 1.0, Pose(3.0, 2.5, 0.0))


def test_map_alignment_robot_position_transforms_between_frames():
    alignment = MapAlignment(Pose(1.0, 2.0, 0.3), Pose(5.0, -1.0, 2.0))
    assert alignment.to_map(alignment.pose_odom.xy) == pytest.approx((5.0, -1.0))
    assert alignment.to_odom(alignment.pose_map.xy) == pytest.approx((1.0, 2.0))


def test_filter_unmapped_point_on_wall_is_removed():
    points = np.array([(1.0, 5.95), (2.0, 3.0)])
    assert create_static_map().filter_unmapped(points).tolist() == [[2.0, 3.0]]


def test_filter_unmapped_without_map_keeps_every_point():
    assert len(StaticMap().filter_unmapped(np.array([(1.0, 5.95), (2.0, 3.0)]))) == 2


def test_get_keep_out_boundary_outside_zone_starts_with_nearest_inflated_point():
    static_map = create_static_map()
    static_map.set_keep_out(ZONE_MASK)
    assert static_map.get_keep_out_boundary(1)[0] == pytest.approx((3.0 - KEEP_OUT_MARGIN_M, 3.0), abs=0.1)


def test_get_keep_out_boundary_inside_zone_is_empty():
    static_map = create_static_map(position=(3.5, 3.0))
    static_map.set_keep_out(ZONE_MASK)
    assert len(static_map.get_keep_out_boundary()) == 0


def test_get_keep_out_boundary_without_map_is_empty():
    assert len(StaticMap(keep_out=ZONE_MASK).get_keep_out_boundary()) == 0


def test_create_corridor_clearance_falls_to_zero_at_half_width():
    corridor = create_static_map().create_corridor(np.linspace((2, 3), (6, 3), 41), 0.8)
    assert corridor.get_values(np.array([(4.0, 3.0), (4.0, 3.8)])) == pytest.approx((0.8, 0.0), abs=0.05)
