import math

import numpy as np
import pytest
from pepper_localmap.mapping.local_map import LocalMap
from pepper_unfreeze_bt.blockers.standoff_pose import (
    find_unobserved_retreat_position,
    select_new_viewpoint,
    select_retreat_position,
)
from support.behavior_trees import create_local_map

ROBOT_ODOM = np.zeros(2)
BLOCKER_ODOM = np.array((0.5, 0.0))


def test_select_retreat_position_on_free_floor_is_straight_back():
    assert select_retreat_position(ROBOT_ODOM, BLOCKER_ODOM, 1.0, create_local_map()) == pytest.approx((-0.5, 0.0))


def test_select_retreat_position_far_enough_does_not_move():
    assert select_retreat_position(ROBOT_ODOM, BLOCKER_ODOM, 0.4, create_local_map()) == pytest.approx(ROBOT_ODOM)


def test_select_retreat_position_avoids_an_obstacle_behind():
    position_odom = select_retreat_position(ROBOT_ODOM, BLOCKER_ODOM, 1.0, create_local_map([(-0.6, 0.0, 0.5)]))
    assert math.dist(position_odom, (-0.6, 0.0)) > 0.3


@pytest.mark.parametrize("wall_y", [-1.0, 1.0])
def test_select_new_viewpoint_moves_away_from_a_wall(wall_y):
    local_map = create_local_map([(x, wall_y, 1.0) for x in np.arange(-1.0, 1.0, 0.1)])
    assert select_new_viewpoint(ROBOT_ODOM, BLOCKER_ODOM, 1.0, local_map)[1] * wall_y < -0.4


def test_find_unobserved_retreat_position_on_a_new_map_is_straight_back():
    position_odom = find_unobserved_retreat_position(ROBOT_ODOM, BLOCKER_ODOM, 1.0, LocalMap.create())
    assert position_odom == pytest.approx((-0.5, 0.0))


def test_find_unobserved_retreat_position_on_observed_floor_is_none():
    assert find_unobserved_retreat_position(ROBOT_ODOM, BLOCKER_ODOM, 1.0, create_local_map()) is None


def test_find_unobserved_retreat_position_far_from_the_map_start_is_none():
    assert find_unobserved_retreat_position(ROBOT_ODOM + 1.0, BLOCKER_ODOM + 1.0, 1.0, LocalMap.create()) is None
