"""Compiles or loads every kernel before the robot moves, so that no command waits for the compiler.

A kernel is compiled once per argument signature, so each call here uses the types that the running stack uses.
"""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from pepper_localmap.mapping.point_buffer import PointType, add_point
from pepper_localmap.planning.path_tracker import TrackedPath
from pepper_localmap.static_map import StaticMap
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST, compose_pose, integrate_twist
from pepper_model.geometry.se3 import compute_heading
from pepper_model.jit.cache import get_cache_directory
from pepper_model.robot.joints import RIGHT_ARM, STAND_POSITIONS_RAD
from pepper_model.robot.kinematics import (
    compute_arm_frames,
    compute_fingertip_position,
    compute_torso_frame,
    get_side_sign,
)
from pepper_model.robot.sensors import COLOR_CAMERA, DEPTH_CAMERA, DRIVER_SCAN_SIZE
from pepper_perception.depth.resampling import compute_pixel_stride
from pepper_perception.detection.types import Detection
from pepper_perception.laser.beams import update_beams
from pepper_perception.laser.scan_merger import MERGED_SCAN_SIZE, merge_depth_scan, write_laser_beams
from pepper_perception.readings import SensorReadings
from pepper_policies.controllers.arm_trajectory import ArmTrajectory, ReachGoal, simulate_reach
from pepper_policies.controllers.narrow_passage import compute_narrow_passage_twist
from pepper_policies.controllers.pure_pursuit import compute_pure_pursuit_twist
from pepper_policies.learned.onnx_policy import OnnxPolicy
from pepper_policies.learned.reach import REACH_SPEC, create_reach_controller
from pepper_policies.safety.arm_shield import compute_arm_clearance_m
from pepper_policies.safety.command_filter import CommandFilter
from pepper_unfreeze_bt.blackboard import TickInput
from pepper_unfreeze_bt.blockers.inspection import BlockerInspection
from pepper_unfreeze_bt.recovery_planners import CorridorPlanner
from pepper_unfreeze_bt.trees import create_navigation_task, create_recovery_task

from pepper_runtime.config import StackConfig
from pepper_runtime.inputs.detection_reprojection import reproject_detections
from pepper_runtime.inputs.state_history import RobotConfiguration
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.options import StackOptions
from pepper_runtime.world_model import WorldModel

SYNTHETIC_RANGE_M = 2.0  # The distance of everything in the synthetic scan and depth frame.
SYNTHETIC_PATH_ODOM = np.array([(0.0, 0.0), (1.0, 0.0)])
SYNTHETIC_REACH_TARGET_BASE = (0.4, -0.3, 0.8)


def create_synthetic_readings() -> SensorReadings:
    """Return readings of a robot at rest in which every sensor has data, so that every input path runs."""
    return SensorReadings(
        time_s=0.0,
        odom_pose=IDENTITY_POSE,
        map_pose=IDENTITY_POSE,
        twist=ZERO_TWIST,
        joint_positions=STAND_POSITIONS_RAD.copy(),
        scan_ranges_m=np.full(DRIVER_SCAN_SIZE, SYNTHETIC_RANGE_M),
        depth_mm=np.full((DEPTH_CAMERA.height, DEPTH_CAMERA.width), 1000 * SYNTHETIC_RANGE_M, np.uint16),
        detections=(Detection("hand", 100.0, 100.0),),
        sonar_ranges_m=(1.0, 1.0),
        is_externally_driven=True,
    )


def compile_in_subprocess() -> None:
    """Fill an empty kernel cache from a child process, because a process that has compiled stays 150 MB larger."""
    # Numba caches each installation's kernels separately, so the marker's path includes this file's.
    marker_directory = get_cache_directory(__name__).joinpath(*Path(__file__).parts[1:])
    if marker_directory.exists():
        return
    script = f"from {__name__} import StackOptions, warm_up_kernels; warm_up_kernels(StackOptions())"
    with suppress(OSError, subprocess.CalledProcessError):  # On failure, `warm_up_kernels` compiles in this process.
        subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
        marker_directory.mkdir(parents=True, exist_ok=True)


def warm_up_world_model(latency_s: float, config: StackConfig | None = None) -> None:
    """Run the kernels of `WorldModel` alone, for the local map node."""
    world_model = WorldModel(StaticMap(), latency_s, config)
    world_model.update(create_synthetic_readings())
    world_model.compute_speed_limit()


def warm_up_kernels(options: StackOptions) -> None:
    """Run every kernel that the navigator can call, and load every model of `options`."""
    stack = NavigationStack(StaticMap(), options)
    readings = create_synthetic_readings()
    _run_input_kernels(readings)
    _run_task_kernels(stack, readings)
    _run_command_filter_kernels(stack)
    _run_path_controller_kernels(stack.world_model)
    _run_map_editing_kernels(stack)
    _run_inspection_kernels(stack, readings)
    _run_gesture_kernels(options)
    _run_scan_merger_kernels(stack.world_model)


def _run_input_kernels(readings: SensorReadings) -> None:
    """Run the kernels that convert odometry, reproject detections and downsample depth for a recording."""
    compute_heading(compute_torso_frame(readings.joint_positions))
    compose_pose(readings.odom_pose, 0.0, 0.0, 0.0)
    integrate_twist(readings.odom_pose, readings.twist, 0.0)
    configuration = RobotConfiguration(readings.odom_pose, readings.joint_positions)
    reproject_detections(readings.detections or (), COLOR_CAMERA, configuration, configuration)
    compute_pixel_stride(readings.depth_camera)


def _run_command_filter_kernels(stack: NavigationStack) -> None:
    """Run the shield as it runs between two steps, which the stack skips while the base is stopped."""
    options = stack.options
    command_filter = CommandFilter(options.config.base_shield, options.latency_s, options.shield)
    command_filter.recheck_command(stack.world_model.egocentric_view, ZERO_TWIST, ZERO_TWIST, ZERO_TWIST)


def _run_task_kernels(stack: NavigationStack, readings: SensorReadings) -> None:
    """Run the first step of the tasks that wander and plan."""
    stack.start_wandering()
    stack.step(readings)
    for create_task in (create_navigation_task, create_recovery_task):
        planner = CorridorPlanner(stack.world_model.static_map, SYNTHETIC_PATH_ODOM, stack.options.config.planner)
        stack.start_task(create_task(planner))
        stack.step(readings)


def _run_path_controller_kernels(world_model: WorldModel) -> None:
    tracked_path = TrackedPath.create()
    tracked_path.set_path(SYNTHETIC_PATH_ODOM)
    compute_pure_pursuit_twist(tracked_path, IDENTITY_POSE)
    compute_narrow_passage_twist(world_model.egocentric_view, tracked_path, IDENTITY_POSE)
    world_model.egocentric_view.is_traffic_possible()


def _run_map_editing_kernels(stack: NavigationStack) -> None:
    stack.world_model.local_map.remove_points_where(lambda points: np.ones(len(points), bool))
    stack.clear_unconfirmed_points()
    add_point(stack.world_model.local_map.depth_points, SYNTHETIC_RANGE_M, 0.0, 0.0, PointType.CLIFF, False)


def _run_inspection_kernels(stack: NavigationStack, readings: SensorReadings) -> None:
    """Run the point cloud queries with which a blocker is inspected."""
    blocker_odom = np.array((SYNTHETIC_RANGE_M, 0.0))
    cloud = TickInput(readings, stack.world_model.egocentric_view, stack.joint_positions).create_point_cloud(
        blocker_odom
    )
    assert cloud is not None
    BlockerInspection(IDENTITY_POSE.xy, stack.options.config.inspection).add_frame(cloud, 0.0)
    cloud.is_in_view(np.append(blocker_odom, 1.0))
    cloud.select_cylinder(np.array(SYNTHETIC_REACH_TARGET_BASE), 0.1, 0.0, 1.0)


def _run_gesture_kernels(options: StackOptions) -> None:
    """Extend and retract an arm, and run the kinematics of the base placement and of the joint publisher."""
    controller = create_reach_controller(OnnxPolicy(REACH_SPEC, options.reach_model))
    goal = ReachGoal(RIGHT_ARM, SYNTHETIC_REACH_TARGET_BASE)
    joint_positions = STAND_POSITIONS_RAD.copy()
    arm_trajectory = ArmTrajectory(controller, options.config.arm_shield)
    arm_trajectory.retract(arm_trajectory.extend(goal, joint_positions, joint_positions)[-1])
    simulate_reach(controller, goal.target_base, options.config.arm_shield)
    compute_arm_clearance_m(joint_positions, RIGHT_ARM, goal.obstacles, True)
    compute_arm_frames(STAND_POSITIONS_RAD, RIGHT_ARM)
    compute_fingertip_position(STAND_POSITIONS_RAD, RIGHT_ARM)
    get_side_sign(RIGHT_ARM)


def _run_scan_merger_kernels(world_model: WorldModel) -> None:
    """Run the kernels of the perception node, which may share the navigator's process."""
    ranges_m = np.empty(MERGED_SCAN_SIZE, np.float32)
    update_beams(np.full(DRIVER_SCAN_SIZE, SYNTHETIC_RANGE_M), world_model.beams)
    write_laser_beams(world_model.beams, ranges_m)
    merge_depth_scan(world_model.depth_scan, IDENTITY_POSE, ranges_m)
