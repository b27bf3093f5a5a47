"""Measures the CPU time of one control step, from a 320x240 depth frame and a laser scan to a command."""

import time
from pathlib import Path

import numpy as np
from pepper_localmap.static_map import StaticMap
from pepper_model.geometry.se2 import IDENTITY_POSE, compose_pose
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.sensors import DEPTH_CAMERAS
from pepper_runtime.kernel_warmup import warm_up_kernels
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.options import StackOptions
from pepper_sim.physics.clearance import plan_ground_truth_path
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.scenarios.scene import Scene
from pepper_sim.simulator import Simulator
from pepper_unfreeze_bt.reference_path import FollowPathGoal, ReferencePath

DURATION_S = 3600.0
WINDOW_COUNT = 6
XY_TOLERANCE_M = 0.2
YAW_TOLERANCE_RAD = np.pi  # Any final heading is accepted.


def measure_step_costs_ms(scenario_path: Path, duration_s: float = DURATION_S) -> Array:
    """Drive back and forth along a given path, as under Nav2, and time every step.

    Args:
        scenario_path: The robot alternates between this scenario's goal and its start.
        duration_s: The simulated time. It must be a multiple of `WINDOW_COUNT` control periods.

    Returns:
        The mean CPU time of a step in each of the consecutive windows, in ms. Shape (WINDOW_COUNT,).
    """
    warm_up_kernels(StackOptions())
    scene = Scene.from_file(scenario_path)
    simulator = Simulator(scene, 0, SimulationParameters(), DEPTH_CAMERAS["stock"])
    stack = NavigationStack(StaticMap(scene.map), StackOptions())
    goals_map = [scene.goal, simulator.pose.xy]
    step_times_s = []
    path: ReferencePath | None = None
    for _ in range(round(duration_s / PERIOD_S)):
        readings = simulator.read_sensors()
        if path is None:
            points_map = plan_ground_truth_path(simulator.solids, scene.map.bounds, simulator.pose.xy, goals_map[0])
            assert points_map is not None, f"{scenario_path}: there is no path to {goals_map[0]}"
            path = ReferencePath(points_map, final_heading_rad=0.0)
            stack.start_path_following(FollowPathGoal(path, XY_TOLERANCE_M, YAW_TOLERANCE_RAD))
            goals_map.reverse()
        path.origin_odom = compose_pose(readings.odom_pose, *readings.map_pose.to_local_pose(IDENTITY_POSE))
        start_s = time.process_time()
        command = stack.step(readings)
        step_times_s.append(time.process_time() - start_s)
        simulator.apply_command(command)
        if command.outcome is not None:
            path = None
    assert not simulator.collision_state.has_collided, f"{scenario_path}: the robot collided"
    return 1e3 * np.reshape(step_times_s, (WINDOW_COUNT, -1)).mean(axis=1)
