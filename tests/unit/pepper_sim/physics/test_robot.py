import math
from dataclasses import replace

import numpy as np
import pytest
from pepper_model.geometry.se2 import Twist
from pepper_model.robot.joints import HEAD_YAW, JOINT_UPPER_LIMITS_RAD, STAND_POSITIONS_RAD
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.simulator import Simulator
from support.scenes import (
    DRIFT_FREE_PARAMETERS,
    create_gaze_positions,
    create_posed_simulator,
    create_room_scene,
    hold_command,
)

FORWARD = Twist(0.5, 0.0, 0.0)


@pytest.mark.parametrize(("latency_s", "idle_step_count"), [(0.0, 0), (0.1, 1), (0.3, 3)])
def test_step_robot_velocity_step_accelerates_at_the_limit_after_the_latency(latency_s, idle_step_count):
    simulator = Simulator(create_room_scene(), 0, replace(DRIFT_FREE_PARAMETERS, latency_s=latency_s))
    speeds_mps = []
    for _ in range(25):
        hold_command(simulator, STAND_POSITIONS_RAD, 1, Twist(3.0, 0.0, 0.0))
        speeds_mps.append(simulator.velocity.vx)
    assert speeds_mps == pytest.approx(np.clip(0.03 * (np.arange(25) + 1 - idle_step_count), 0, 0.5))


def test_step_robot_joint_target_out_of_range_stops_at_the_joint_limit():
    simulator = create_posed_simulator(create_room_scene(), create_gaze_positions(yaw=9.0))
    assert simulator.robot.joint_positions[HEAD_YAW] == pytest.approx(JOINT_UPPER_LIMITS_RAD[HEAD_YAW])


def test_integrate_odometry_nominal_drift_misjudges_distance_by_two_percent():
    simulator = Simulator(create_room_scene(start=(2, 3, 0)), 0, SimulationParameters())
    start_odom = simulator.read_sensors().odom_pose
    hold_command(simulator, STAND_POSITIONS_RAD, 80, FORWARD)
    odometry_distance_m = math.dist(simulator.read_sensors().odom_pose[:2], start_odom[:2])
    true_distance_m = simulator.pose.x - 2
    assert abs(odometry_distance_m / true_distance_m - 1) == pytest.approx(0.02, abs=1e-3)


def test_update_localization_long_run_has_the_configured_rms_error():
    simulator = Simulator(create_room_scene(), 0, SimulationParameters())
    errors = []
    for _ in range(600):
        hold_command(simulator, STAND_POSITIONS_RAD, 50)
        errors.append(np.subtract(simulator.robot.map_pose.item(), simulator.pose))
    rms_x_m, rms_y_m, rms_yaw_rad = np.sqrt(np.mean(np.square(errors), axis=0))
    assert math.hypot(rms_x_m, rms_y_m) == pytest.approx(0.05, rel=0.15)
    assert math.degrees(rms_yaw_rad) == pytest.approx(2.0, rel=0.15)
