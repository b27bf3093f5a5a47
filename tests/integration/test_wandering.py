"""Whole episodes in which the stack drives without a goal."""

import math
from itertools import pairwise, starmap

import numpy as np
import pytest
from pepper_localmap.static_map import StaticMap
from pepper_runtime.navigation_stack import NavigationStack
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.simulator import Simulator
from pepper_unfreeze_bt.status import BehaviorState
from support.scenes import TABLE, create_room_scene

CLIFF = {"type": "drop", "pose": (4.5, 3, 0.3), "size": (1.2, 2.0)}


@pytest.fixture
def stack():
    stack = NavigationStack(StaticMap())
    stack.start_wandering()
    return stack


@pytest.mark.parametrize("obstacle", [TABLE, TABLE | {"surface": "black"}, CLIFF])
def test_wandering_room_with_obstacle_covers_floor_without_collision(stack, obstacle):
    simulator = Simulator(create_room_scene(obstacles=[obstacle]), 0, SimulationParameters())
    positions = []
    for _ in range(1200):
        simulator.apply_command(stack.step(simulator.read_sensors()))
        positions.append(simulator.pose.xy)
    assert not simulator.collision_state.has_collided
    assert sum(starmap(math.dist, pairwise(positions))) > 20
    assert len({tuple(np.floor(position)) for position in positions}) > 15


def test_wandering_policy_circles_in_small_area_explores_beyond_it(stack):
    table = {"type": "table", "pose": (2.6, 2, 0), "size": (0.8, 1.2)}
    simulator = Simulator(create_room_scene((1, 2, 0), (4, 2), (5, 4), obstacles=[table]), 0, SimulationParameters())
    states = set()
    while simulator.pose.x < 3.2 and simulator.time_s < 90:
        command = stack.step(simulator.read_sensors())
        simulator.apply_command(command)
        states.add(command.state)
    assert simulator.pose.x >= 3.2
    assert {BehaviorState.WANDER, BehaviorState.EXPLORE} <= states
