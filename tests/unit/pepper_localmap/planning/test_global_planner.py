import numpy as np
import pytest
from pepper_localmap.planning.global_planner import WAITING_PATH_DISTANCE_M, GlobalPlanner
from pepper_localmap.static_map import MapAlignment
from pepper_model.geometry.se2 import Pose
from support.map_fixtures import create_local_map, create_static_map
from support.mapping_harness import MappingHarness
from support.scenes import TABLE, create_doorway_scene, create_room_scene

GOAL = np.array((7.0, 3.0))
DOOR_WALLS = [(3.95, 0.0, 4.05, 2.55), (3.95, 3.45, 4.05, 6.0)]
BLOCKER_POINTS = np.linspace((3.7, 2.8), (3.7, 3.2), 9)


def test_plan_path_sensed_table_is_avoided():
    harness = MappingHarness(create_room_scene(obstacles=[TABLE]))
    harness.run_steps(15)
    plan = harness.create_planner().plan_path(harness.local_map)
    path = harness.to_world(plan.path_odom)
    assert plan.blocker_odom is None
    assert path[-1] == pytest.approx((7, 3))
    assert abs(path[np.argmin(abs(path[:, 0] - 3.6)), 1] - 3) > 1.1


def test_plan_path_blocked_door_reports_blocker_until_excluded():
    harness = MappingHarness(create_doorway_scene([{"pose": (3.8, 3, 0)}]))
    harness.run_steps(15)
    planner = harness.create_planner()
    plan = planner.plan_path(harness.local_map)
    assert harness.to_world(plan.blocker_odom) == pytest.approx((3.7, 3), abs=0.35)
    planner.cost_overrides.exclude_blocker(plan.blocker_odom)
    assert planner.plan_path(harness.local_map) is None


def test_plan_path_offset_pose_does_not_change_alignment():
    static_map = create_static_map()
    alignment = MapAlignment(Pose(1.0, 3.0, 0.0), Pose(1.0, 3.05, 0.0))
    static_map.set_alignment(alignment)
    GlobalPlanner(static_map, GOAL).plan_path(create_local_map(np.linspace((0.5, 6.0), (4.0, 6.0), 50)))
    assert static_map.alignment == alignment


def test_plan_path_blocker_leaves_path_opens():
    planner = GlobalPlanner(create_static_map(DOOR_WALLS), GOAL)
    assert planner.plan_path(create_local_map(BLOCKER_POINTS)).blocker_odom is not None
    assert planner.plan_path(create_local_map()).blocker_odom is None


def test_plan_path_distant_blocker_is_kept_until_cleared():
    planner = GlobalPlanner(
        create_static_map([(6.95, 0.0, 7.05, 2.55), (6.95, 3.45, 7.05, 6.0)], size_m=(10, 6)), GOAL + 2
    )
    planner.plan_path(create_local_map(np.linspace((6.7, 2.8), (6.7, 3.2), 9) - (0.1, 0.0)))
    assert planner.plan_path(create_local_map()).blocker_odom is not None
    planner.clear_distant_points()
    assert planner.plan_path(create_local_map()).blocker_odom is None


def test_set_target_path_ends_at_target_and_goal_is_kept():
    planner = GlobalPlanner(create_static_map(), GOAL)
    planner.set_target(np.array((2.0, 5.0)))
    assert planner.plan_path(create_local_map()).path_odom[-1] == pytest.approx((2.0, 5.0))
    assert planner.get_goal_distance_m() == pytest.approx(6.0)


def test_find_blocker_among_depends_on_given_points():
    planner = GlobalPlanner(create_static_map(DOOR_WALLS), GOAL)
    planner.plan_path(create_local_map(BLOCKER_POINTS))
    assert planner.find_blocker_among(BLOCKER_POINTS) == pytest.approx((3.7, 3.0), abs=0.25)
    assert planner.find_blocker_among(np.empty((0, 2))) is None


def test_find_waiting_position_is_just_off_path():
    path = np.linspace((0.0, 3.0), (8.0, 3.0), 81)
    position = GlobalPlanner(create_static_map(), GOAL).find_waiting_position(create_local_map(), path)
    assert abs(position[1] - 3.0) == pytest.approx(WAITING_PATH_DISTANCE_M, abs=0.1)
