import numpy as np
import pytest
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_sim.people.motion import SWAY_AMPLITUDE_M
from pepper_sim.simulator import Simulator
from support.scenes import DRIFT_FREE_PARAMETERS, create_room_scene, hold_command


def record_person_positions(scene, step_count=200):
    simulator = Simulator(scene, 0, DRIFT_FREE_PARAMETERS)
    positions = []
    for _ in range(step_count):
        hold_command(simulator, STAND_POSITIONS_RAD, 1)
        positions.append((simulator.people[0].x, simulator.people[0].y))
    return np.array(positions)


def test_step_person_aware_pedestrian_passes_the_robot_at_a_distance():
    positions = record_person_positions(create_room_scene(start=(4, 3, 0), people=[{"path": [(7, 3), (1, 3)]}]))
    assert np.hypot(*(positions - (4, 3)).T).min() > 0.8
    assert np.ptp(positions[:, 0]) > 5.5


def test_step_person_robot_blocks_the_corridor_turns_back():
    pedestrian = {"path": [(7, 0.6), (1, 0.6)]}
    positions = record_person_positions(create_room_scene((4, 0.6, 0), (7, 0.6), (8, 1.2), people=[pedestrian]))
    assert 4.0 < positions[:, 0].min() < 5.5
    assert positions[np.argmax(positions[:, 0] < 5.5) :, 0].max() > 6.8


def test_step_person_standing_sways_within_the_amplitude():
    positions = record_person_positions(create_room_scene(people=[{"pose": (5, 3, 0)}]))
    assert np.hypot(*(positions - (5, 3)).T).max() == pytest.approx(SWAY_AMPLITUDE_M, rel=0.01)


def test_step_person_lying_does_not_move():
    positions = record_person_positions(create_room_scene(people=[{"pose": (5, 3, 0), "lying": True}]), 20)
    assert (positions == (5, 3)).all()
