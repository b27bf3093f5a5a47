import numpy as np
import pytest
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_sim.physics.parameters import LINK_PRESETS, SimulationParameters
from pepper_sim.physics.world import poll_depth_frame, sample_message_delivery
from pepper_sim.simulator import Simulator
from support.scenes import create_room_scene, hold_command


def test_sample_message_delivery_wifi_preset_loses_a_tenth():
    world = Simulator(create_room_scene(), 0, LINK_PRESETS["wifi"]).world
    assert np.mean([sample_message_delivery(world) for _ in range(3000)]) == pytest.approx(0.9, abs=0.02)


def test_poll_depth_frame_delivers_once_in_each_depth_period():
    simulator = Simulator(create_room_scene(), 0, SimulationParameters(depth_period_s=0.5))
    frame_times_s = []
    for _ in range(15):
        if poll_depth_frame(simulator.world):
            frame_times_s.append(simulator.time_s)
        hold_command(simulator, STAND_POSITIONS_RAD, 1)
    assert frame_times_s == [0.1, 0.5, 1.0, 1.5]
