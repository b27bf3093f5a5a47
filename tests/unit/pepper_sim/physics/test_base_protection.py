import pytest
from pepper_model.geometry.se2 import Twist
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_sim.physics.parameters import LINK_PRESETS
from pepper_sim.simulator import Simulator
from support.scenes import create_room_scene, hold_command

FORWARD = Twist(0.5, 0.0, 0.0)


def drive_forward(step_count, **scene_fields):
    simulator = Simulator(create_room_scene(**scene_fields), 0, LINK_PRESETS["naoqi-defaults"])
    hold_command(simulator, STAND_POSITIONS_RAD, step_count, FORWARD)
    return simulator


def test_base_protection_open_floor_allows_the_default_speed():
    assert drive_forward(30).velocity.vx == pytest.approx(0.35)


def test_base_protection_wall_ahead_stops_the_base_but_lets_it_leave():
    simulator = drive_forward(100, start=(6, 3, 0))
    assert 0.07 < simulator.collision_state.clearance_m < 0.12
    hold_command(simulator, STAND_POSITIONS_RAD, 20, Twist(-0.2, 0.0, 0.0))
    assert simulator.collision_state.clearance_m > 0.3


def test_base_protection_cliff_is_not_detected():
    simulator = drive_forward(50, obstacles=[{"type": "drop", "pose": (3.5, 3, 0), "size": (1, 2)}])
    assert simulator.collision_state.has_fallen
