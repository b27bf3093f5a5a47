"""The tree of Nav2's `Unfreeze` action in the simulator, without ROS."""

from dataclasses import replace

import numpy as np
import pytest
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.simulator import Simulator
from pepper_unfreeze_bt.status import TaskOutcome
from support.scenes import create_blocked_doorway_scene, create_doorway_scene, create_test_stack

CRATE = {"type": "cylinder", "position": (3.75, 3.0), "radius": 0.22, "height": 1.7}
MAP_BUILDING_STEP_COUNT = 20


def run_recovery(scene):
    """Drive until the local map shows the door, and return the outcome of a recovery along the straight path."""
    simulator = Simulator(scene, 0, SimulationParameters())
    stack = create_test_stack(scene)
    for _ in range(MAP_BUILDING_STEP_COUNT):
        simulator.apply_command(stack.step(simulator.read_sensors()))
    alignment = stack.world_model.static_map.alignment
    path_odom = alignment.to_odom(np.linspace(alignment.pose_map.xy, scene.goal, 50))
    stack.start_recovery(path_odom, path_odom[-1])
    while stack.executor.outcome is None:
        assert simulator.time_s < 120.0
        readings = simulator.read_sensors()
        if not len(scene.people):  # a false positive of the simulated detector would make an object count as a person
            readings = replace(readings, detections=())
        simulator.apply_command(stack.step(readings))
    return stack.executor.outcome


@pytest.mark.parametrize(("yields_to", "expected"), [("speech", TaskOutcome.CLEARED), ("nothing", TaskOutcome.BLOCKED)])
def test_recovery_at_a_person_reports_whether_they_moved(yields_to, expected):
    assert run_recovery(create_blocked_doorway_scene(yields_to)) is expected


@pytest.mark.parametrize(
    ("obstacles", "expected"), [([], TaskOutcome.NOT_BLOCKED), ([CRATE], TaskOutcome.NOT_A_PERSON)]
)
def test_recovery_without_a_person_reports_what_it_found(obstacles, expected):
    assert run_recovery(create_doorway_scene(obstacles=obstacles)) is expected
