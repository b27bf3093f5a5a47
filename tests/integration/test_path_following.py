"""Whole episodes in which the stack follows an external path, as under Nav2."""

from dataclasses import replace

import numpy as np
import pytest
from pepper_localmap.static_map import StaticMap
from pepper_model.geometry.se2 import Pose, Twist
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_policies.safety.speed_limits import LimitReason
from pepper_runtime.command import Command
from pepper_runtime.limit_reasons import format_limit_reason
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.status import InhibitReason, Status, format_status
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.scenarios.scene import DEMO_SCENARIO_PATH, Scene
from pepper_sim.simulator import Simulator
from pepper_unfreeze_bt.reference_path import FollowPathGoal, ReferencePath
from pepper_unfreeze_bt.status import TaskOutcome
from support.scenes import create_room_scene, create_test_stack

TIMEOUT_S = 120.0


def create_following_stack(simulator, offsets_m):
    """Return a stack that follows a path whose points are `offsets_m` from the robot, along the world's axes."""
    pose_world = simulator.pose
    pose_odom = simulator.read_sensors().odom_pose
    path = ReferencePath(pose_world.xy + np.array(offsets_m, float), 0.0)
    path.origin_odom = Pose(*pose_odom.to_parent(pose_world.to_local(np.zeros(2))), pose_odom.yaw - pose_world.yaw)
    stack = NavigationStack(StaticMap())
    stack.start_path_following(FollowPathGoal(path, 0.08, 3.2))
    return stack


def run_until_outcome(simulator, stack):
    """Return the task's outcome and the robot's true positions."""
    positions = []
    command = stack.step(simulator.read_sensors())
    while command.outcome is None:
        assert simulator.time_s < TIMEOUT_S
        simulator.apply_command(command)
        positions.append(simulator.pose.xy)
        command = stack.step(simulator.read_sensors())
    return command.outcome, np.array(positions)


def test_path_following_closed_loop_drives_whole_path():
    simulator = Simulator(create_room_scene(), 0, SimulationParameters(odometry_drift=0.0))
    far_corner = np.add(simulator.pose.xy, (3, 1.5))
    stack = create_following_stack(simulator, [(0, 0), (3, 0), (3, 1.5), (0, 1.5), (0, 0)])
    outcome, positions = run_until_outcome(simulator, stack)
    assert outcome is TaskOutcome.ARRIVED
    assert np.hypot(*(positions - far_corner).T).min() < 0.7


def test_path_following_after_teleoperation_onto_unobserved_floor_arrives():
    simulator = Simulator(create_room_scene(), 0, SimulationParameters())
    stack = create_following_stack(simulator, [(0, 0), (2, 0)])
    for lateral_speed_mps in [0.15] * 70 + [0.0] * 20:
        stack.step(simulator.read_sensors(), Status(InhibitReason.TELEOPERATION))
        simulator.apply_command(Command(Twist(0.0, lateral_speed_mps, 0.0), STAND_POSITIONS_RAD))
    outcome, _ = run_until_outcome(simulator, stack)
    assert outcome is TaskOutcome.ARRIVED


def test_refilter_command_obstacle_in_scan_between_steps_brakes_at_once():
    simulator = Simulator(create_room_scene(), 0, SimulationParameters())
    stack = create_following_stack(simulator, [(0, 0), (6, 0)])
    command = stack.step(simulator.read_sensors())
    while command.velocity.vx < 0.4:
        assert simulator.time_s < TIMEOUT_S
        simulator.apply_command(command)
        command = stack.step(simulator.read_sensors())
    readings = replace(stack.readings, depth_mm=None)
    assert stack.refilter_command(readings) == pytest.approx(command.velocity)
    ranges_with_foot_m = readings.scan_ranges_m.copy()
    ranges_with_foot_m[28:33] = 0.55
    assert stack.refilter_command(replace(readings, scan_ranges_m=ranges_with_foot_m)).vx < command.velocity.vx - 0.02


def test_path_following_hall_beyond_camera_range_is_not_invalid_depth():
    simulator = Simulator(create_room_scene((20, 20, 0), (30, 20), (40, 40)), 0, SimulationParameters())
    stack = create_following_stack(simulator, [(0, 0), (10, 0)])
    for _ in range(60):
        command = stack.step(simulator.read_sensors())
        simulator.apply_command(command)
        assert command.warning is None
    assert simulator.velocity.vx > 0.45


def test_navigation_slow_link_reports_no_stuck_head_and_asks_blocker():
    scene = Scene.from_file(DEMO_SCENARIO_PATH)
    simulator = Simulator(scene, 0, SimulationParameters(latency_s=0.35, depth_period_s=0.5))
    stack = create_test_stack(scene, latency_s=0.35)
    command = stack.step(simulator.read_sensors())
    while not command.speech:
        assert format_status(command.warning) in ("", format_limit_reason(LimitReason.SLOW_DEPTH))
        assert simulator.time_s < TIMEOUT_S
        simulator.apply_command(command)
        command = stack.step(simulator.read_sensors())
