import numpy as np
import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_model.robot.sensors import DEPTH_CAMERA
from pepper_runtime.command import Command
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.simulator import Simulator, get_rendered_camera
from support.scenes import (
    DRIFT_FREE_PARAMETERS,
    create_blocked_doorway_scene,
    create_gaze_positions,
    create_posed_simulator,
    create_room_scene,
    hold_command,
)

SPEECH_COMMAND = Command(ZERO_TWIST, STAND_POSITIONS_RAD, speech="Excuse me")


@pytest.mark.parametrize(("yields_to", "expected_to_move"), [("speech", True), ("touch", False), ("nothing", False)])
def test_apply_command_speech_moves_only_people_who_yield_to_it_after_a_delay(yields_to, expected_to_move):
    simulator = Simulator(create_blocked_doorway_scene(yields_to), 0, DRIFT_FREE_PARAMETERS)
    simulator.apply_command(SPEECH_COMMAND)
    hold_command(simulator, STAND_POSITIONS_RAD, 9)
    assert simulator.people[0].pose.y == 3
    hold_command(simulator, STAND_POSITIONS_RAD, 60)
    assert (abs(simulator.people[0].pose.y - 3) > 0.7) == expected_to_move


@pytest.mark.parametrize(
    "person", [{"pose": (5, 3, 0)}, {"pose": (3.8, 3, 0), "seat": "chair"}, {"pose": (3.8, 3, 0), "lying": True}]
)
def test_apply_command_speech_does_not_move_a_distant_seated_or_lying_person(person):
    simulator = Simulator(create_room_scene(people=[person]), 0, DRIFT_FREE_PARAMETERS)
    simulator.apply_command(SPEECH_COMMAND)
    hold_command(simulator, STAND_POSITIONS_RAD, 60)
    assert simulator.people[0].pose.item() == person["pose"]


def test_read_sensors_returns_detections_only_on_request():
    simulator = create_posed_simulator(create_room_scene(people=[{"pose": (3.2, 3, 0)}]), create_gaze_positions())
    assert not simulator.read_sensors().detections
    simulator.apply_command(Command(ZERO_TWIST, create_gaze_positions(), needs_detections=True))
    assert simulator.read_sensors().detections


@pytest.mark.parametrize(("second_seed", "expected_equal"), [(0, True), (1, False)])
def test_read_sensors_noise_depends_only_on_the_seed(second_seed, expected_equal):
    first_readings = Simulator(create_room_scene(), 0, SimulationParameters()).read_sensors()
    second_readings = Simulator(create_room_scene(), second_seed, SimulationParameters()).read_sensors()
    assert np.array_equal(first_readings.depth_mm, second_readings.depth_mm) == expected_equal


def test_is_bumper_pressed_after_driving_into_a_wall():
    simulator = Simulator(create_room_scene(start=(7.5, 3, 0)), 0, DRIFT_FREE_PARAMETERS)
    assert not simulator.is_bumper_pressed
    hold_command(simulator, STAND_POSITIONS_RAD, 15, Twist(0.5, 0.0, 0.0))
    assert simulator.is_bumper_pressed


def test_get_rendered_camera_halves_the_driver_resolution():
    assert get_rendered_camera("stock") == DEPTH_CAMERA
    assert get_rendered_camera("d435").width == 212
    assert get_rendered_camera("d435").fx == 106.0
