import math

import numpy as np
import pytest
from pepper_model.geometry.se2 import Twist
from pepper_model.robot.joints import MOTION_TICK_S
from pepper_model.robot.sensors import BEAMS_PER_LASER, DEPTH_CAMERA, LASER_COUNT
from pepper_sim.gazebo.simulator import ACTUATED_JOINT_NAMES, GazeboSimulator
from pepper_sim.physics.almotion import AlMotion
from support.scenes import NOISE_FREE_PARAMETERS, create_room_scene


def create_simulator(**scene_contents):
    return GazeboSimulator(create_room_scene(**scene_contents), 0, DEPTH_CAMERA, NOISE_FREE_PARAMETERS)


def run_ideal_physics(simulator, motion, duration_s):
    """Replace Gazebo with joints that follow their velocity commands exactly. Return the last readings."""
    positions = np.zeros(len(ACTUATED_JOINT_NAMES))
    for tick in range(round(duration_s / MOTION_TICK_S)):
        positions_by_name = dict(zip(ACTUATED_JOINT_NAMES, positions.tolist(), strict=True))
        readings = simulator.update_joint_state(tick * MOTION_TICK_S, positions_by_name)
        if simulator.is_step_due:
            simulator.advance_people(has_spoken=False)
        motion.step(simulator.clock_s)
        positions += simulator.compute_joint_velocities(motion) * MOTION_TICK_S
    return readings


def test_gazebo_simulator_velocity_command_moves_base_and_odometry():
    simulator = create_simulator(start=(3, 3, 0.7))
    motion = AlMotion(has_dead_man=False)
    motion.set_velocity(Twist(0.3, -0.15, 0.3))
    readings = run_ideal_physics(simulator, motion, 3.0)
    assert readings.twist == pytest.approx((0.3, -0.15, 0.3), abs=0.01)
    assert math.dist(simulator.pose.xy, (3, 3)) > 0.7


def test_gazebo_simulator_walking_person_moves_actor():
    simulator = create_simulator(people=[{"path": [(4, 1), (4, 5)], "speed": 0.6, "aware": False}])
    run_ideal_physics(simulator, AlMotion(has_dead_man=False), 3.0)
    x, y = simulator.actors.models[0].start_pose.to_parent(simulator.get_actor_joint_positions()[:2])
    assert y > 2.0
    assert math.dist((x, y), (simulator.people[0].x, simulator.people[0].y)) < 0.07


def test_gazebo_simulator_scan_is_available_after_all_lasers_reported():
    simulator = create_simulator()
    for laser in range(LASER_COUNT):
        assert simulator.scan_ranges_m is None
        simulator.handle_laser_scan(laser, [1.0] * BEAMS_PER_LASER)
    assert simulator.scan_ranges_m[30] == pytest.approx(1.0562, abs=1e-3)


@pytest.mark.parametrize(("surface", "expected_mm"), [("matte", 1000), ("black", 0)])
def test_gazebo_simulator_depth_is_invalid_only_on_black_surface(surface, expected_mm):
    wall = {"type": "box", "pose": (3.1, 3, 0), "size": (0.6, 2), "height": 2.0, "surface": surface}
    depth_mm = create_simulator(obstacles=[wall]).convert_depth_image(0.0, np.ones((120, 160), np.float32))
    assert np.median(depth_mm[50:70, 70:90]) == pytest.approx(expected_mm, abs=5)


def test_gazebo_simulator_warm_up_returns_readings_at_start_pose():
    assert create_simulator().warm_up_kernels().map_pose == pytest.approx((2, 3, 0))
