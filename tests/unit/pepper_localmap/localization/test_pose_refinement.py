import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pepper_localmap.localization.pose_refinement import refine_alignment, refine_pose
from pepper_localmap.static_map import MapAlignment, StaticMap
from pepper_model.geometry.se2 import Pose
from pepper_sim.scenarios.map_loader import create_empty_room
from support.map_fixtures import create_local_map

CORNER_POINTS = np.vstack([np.linspace((3, 6), (8, 6), 80), np.linspace((8, 6), (8, 2), 80)])
FURNITURE_POINTS = np.linspace((5, 5.4), (7, 5.4), 40)
TRUE_POSE = Pose(6.0, 4.0, 0.7)
OFFSETS_M = st.floats(-0.08, 0.08)


@given(OFFSETS_M, OFFSETS_M, st.floats(-0.04, 0.04))
def test_refine_pose_walls_and_furniture_recovers_true_pose(dx, dy, dyaw):
    wall_distance = StaticMap(create_empty_room(8, 6).map).wall_distance
    initial_pose = Pose(TRUE_POSE.x + dx, TRUE_POSE.y + dy, TRUE_POSE.yaw + dyaw)
    points_base = TRUE_POSE.to_local(np.vstack([CORNER_POINTS, FURNITURE_POINTS]))
    assert refine_pose(wall_distance, initial_pose, points_base) == pytest.approx(TRUE_POSE, abs=0.01)


@pytest.mark.parametrize("points", [np.empty((0, 2)), np.linspace((3, 3), (5, 3), 40)])
def test_refine_pose_no_wall_points_keeps_pose(points):
    wall_distance = StaticMap(create_empty_room(8, 6).map).wall_distance
    pose = Pose(2.0, 3.0, 0.0)
    assert refine_pose(wall_distance, pose, pose.to_local(points)) == pytest.approx(pose, abs=1e-6)


def test_refine_alignment_offset_pose_returns_correction_without_applying_it():
    static_map = StaticMap(create_empty_room(8, 6).map)
    initial_alignment = MapAlignment(TRUE_POSE, Pose(6.05, 3.95, 0.7))
    static_map.set_alignment(initial_alignment)
    alignment = refine_alignment(static_map, create_local_map(CORNER_POINTS))
    assert alignment.pose_map == pytest.approx(TRUE_POSE, abs=0.01)
    assert static_map.alignment == initial_alignment
