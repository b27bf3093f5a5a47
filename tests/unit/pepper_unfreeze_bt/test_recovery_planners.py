import numpy as np
import pytest
from pepper_localmap.grid import Grid
from pepper_localmap.static_map import MapAlignment, StaticMap
from pepper_model.geometry.se2 import IDENTITY_POSE, Pose
from pepper_unfreeze_bt.recovery_planners import CorridorPlanner, NearbyBlockerPlanner, select_recovery_planner
from pepper_unfreeze_bt.state.freeze_history import FreezeEvent
from support.behavior_trees import add_confirmed_points, create_local_map

PATH_ODOM = np.linspace((0.0, 0.0), (5.0, 0.0), 51)
GOAL_ODOM = PATH_ODOM[-1]


def create_room_map():
    """Return an empty room from (-1, -3) to (6, 3), in which the robot is at the origin."""
    static_map = StaticMap(Grid(np.zeros((120, 140), bool), 0.05, Pose(-1.0, -3.0, 0.0)))
    static_map.set_alignment(MapAlignment(IDENTITY_POSE, IDENTITY_POSE))
    return static_map


def create_barrier_map(x):
    """Return a barrier across the room, with gaps at y = 0 and y = 1.5 that are too narrow to pass."""
    y_positions = [y for y in np.arange(-3.0, 3.01, 0.05) if min(abs(y), abs(y - 1.5)) > 0.22]
    return create_local_map([(x, y, 1.2) for y in y_positions])


@pytest.mark.parametrize(("y", "has_clearance"), [(0.4, False), (0.9, True)])
def test_corridor_planner_person_beside_path_start_is_the_blocker(y, has_clearance):
    plan = CorridorPlanner(create_room_map(), PATH_ODOM).plan_path(create_local_map([(0.3, y, 1.2)]))
    assert plan.blocker_odom == pytest.approx((0.3, y))
    assert plan.has_clearance == has_clearance


@pytest.mark.parametrize("point", [(0.3, 1.4, 1.2), (0.3, 0.9, 0.3)])
def test_corridor_planner_far_or_low_point_is_no_blocker(point):
    assert CorridorPlanner(create_room_map(), PATH_ODOM).plan_path(create_local_map([point])).blocker_odom is None


def test_corridor_planner_person_arriving_after_first_plan_is_no_blocker():
    planner = CorridorPlanner(create_room_map(), PATH_ODOM)
    local_map = create_local_map()
    planner.plan_path(local_map)
    add_confirmed_points(local_map, [(0.3, 0.9, 1.2)])
    assert planner.plan_path(local_map).blocker_odom is None


@pytest.mark.parametrize(("barrier_x", "has_plan"), [(1.5, True), (4.0, False)])
def test_nearby_blocker_planner_leads_only_to_a_near_blocker(barrier_x, has_plan):
    plan = NearbyBlockerPlanner(create_room_map(), GOAL_ODOM).plan_path(create_barrier_map(barrier_x))
    assert (plan is not None) == has_plan


def test_select_recovery_planner_without_path_plans_to_the_goal():
    planner = select_recovery_planner([], create_local_map(), create_room_map(), None, GOAL_ODOM)
    assert isinstance(planner, NearbyBlockerPlanner)


@pytest.mark.parametrize(("is_person", "expected_type"), [(True, CorridorPlanner), (False, NearbyBlockerPlanner)])
def test_select_recovery_planner_leaves_the_path_only_after_an_object(is_person, expected_type):
    freezes = [FreezeEvent(np.array((1.5, 0.0)), is_blocked=True, is_person=is_person)]
    planner = select_recovery_planner(freezes, create_barrier_map(1.5), create_room_map(), PATH_ODOM, GOAL_ODOM)
    assert type(planner) is expected_type


def test_select_recovery_planner_without_another_blocker_keeps_the_path():
    freezes = [FreezeEvent(np.array((1.5, 0.0)), is_blocked=True)]
    local_map = create_local_map([(1.5, 0.0, 1.2)])
    planner = select_recovery_planner(freezes, local_map, create_room_map(), PATH_ODOM, GOAL_ODOM)
    assert isinstance(planner, CorridorPlanner)
