"""Sensor messages as other drivers publish them."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pepper_localmap.static_map import StaticMap
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST, Pose, Twist
from pepper_model.robot.joints import JOINT_NAMES
from pepper_model.robot.sensors import BEAM_SCAN_INDICES, DEPTH_CAMERA, DEPTH_CAMERAS
from pepper_perception.depth.depth_scan import DepthScan
from pepper_perception.depth.obstacle_extraction import DepthAccumulator, extract_depth_scan
from pepper_perception.laser.beams import LaserBeams, update_beams
from pepper_runtime.inputs.synchronizer import SensorSynchronizer
from pepper_runtime.inputs.transform_tree import TransformTree
from pepper_runtime.recording.message_factory import (
    create_camera_info,
    create_header,
    create_image,
    create_laser_scan,
    create_message,
    create_odometry,
)
from pepper_runtime.world_model import WorldModel
from pepper_sim.simulator import Simulator
from support.bags import create_tf_message
from support.scenes import NOISE_FREE_PARAMETERS, TABLE, create_gaze_positions, create_room_scene, hold_command

ROOM_HALF_SIZE_M = np.array((2.0, 1.5))  # The robot is at the room's center.
LEVEL_LIDAR_LINK = ("base_footprint", "lidar", (0, 0, 0.3), (0, 0, 0))
JOINT_STATE = create_message("sensor_msgs/msg/JointState", name=JOINT_NAMES, position=create_gaze_positions())


def create_synchronizer(*links):
    """Return a synchronizer that has received joints and odometry at time 0."""
    tree = TransformTree()
    tree.add_transforms(create_tf_message(0.0, *links))
    topics = {"scan": "/scan", "depth": "/depth"}
    synchronizer = SensorSynchronizer(
        topics, DEPTH_CAMERA, 0.0, lambda frame: tree.lookup_pose(frame, "base_footprint")
    )
    synchronizer.add_joint_states([(0.0, JOINT_STATE)], 0.0)
    synchronizer.add_odometry(create_odometry(0.0, IDENTITY_POSE, ZERO_TWIST), 0.0)
    return synchronizer


def create_room_scan(lidar_pose, is_upside_down, angle_min_rad, angle_increment_rad, ray_count):
    angles_rad = angle_min_rad + angle_increment_rad * np.arange(ray_count)
    angles_rad = lidar_pose.yaw + (-angles_rad if is_upside_down else angles_rad)
    directions = np.column_stack([np.cos(angles_rad), np.sin(angles_rad)]) + 1e-12
    ranges_m = ((np.sign(directions) * ROOM_HALF_SIZE_M - lidar_pose.xy) / directions).min(axis=1)
    return create_laser_scan(create_header(0.0, "/lidar"), ranges_m, angle_min_rad, angle_increment_rad, 12.0)


def compute_wall_distances_m(points):
    return np.abs((np.abs(points[:, :2]) - ROOM_HALF_SIZE_M).max(axis=1))


def compute_central_free_ranges_m(depth_mm, camera):
    synchronizer = create_synchronizer()
    synchronizer.add_camera_info(create_camera_info(create_header(0.0), camera), 0.0)
    readings = synchronizer.process_depth([create_image(create_header(0.0), depth_mm, "16UC1")], 0.0)
    depth_scan = DepthScan.create()
    accumulator = DepthAccumulator.create()
    extract_depth_scan(readings.depth_mm, readings.depth_camera, readings.joint_positions, accumulator, depth_scan)
    return depth_scan.free_range_m[16:32]


@pytest.mark.parametrize(("width", "height"), [(40, 30), (80, 60), (213, 161), (640, 360), (800, 100), (1280, 960)])
def test_process_depth_any_image_size_finds_table_at_same_range(width, height):
    stock_camera = DEPTH_CAMERAS["stock"]
    scene = create_room_scene(start=(2.3, 3, 0), obstacles=[TABLE])
    simulator = Simulator(scene, 0, NOISE_FREE_PARAMETERS, stock_camera)
    hold_command(simulator, create_gaze_positions())
    depth_mm = simulator.render_depth_image()
    x_scale = width / stock_camera.width
    y_scale = height / stock_camera.height
    camera = stock_camera._replace(
        width=width,
        height=height,
        fx=stock_camera.fx * x_scale,
        fy=stock_camera.fy * y_scale,
        cx=(stock_camera.cx + 0.5) * x_scale - 0.5,
        cy=(stock_camera.cy + 0.5) * y_scale - 0.5,
    )
    resized_mm = cv2.resize(depth_mm, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    ranges_m = compute_central_free_ranges_m(resized_mm, camera)
    assert ranges_m == pytest.approx(compute_central_free_ranges_m(depth_mm, stock_camera), abs=0.15)
    assert ranges_m.min() == pytest.approx(1.3, abs=0.15)


def test_process_depth_image_ahead_of_joints_waits_for_them():
    synchronizer = create_synchronizer()
    synchronizer.add_camera_info(create_camera_info(create_header(0.0), DEPTH_CAMERA), 0.0)
    image = create_image(create_header(0.1), np.ones((DEPTH_CAMERA.height, DEPTH_CAMERA.width), np.uint16), "16UC1")
    assert synchronizer.process_depth([image], 0.1) is None
    synchronizer.add_joint_states([(0.1, JOINT_STATE)], 0.12)
    assert synchronizer.process_depth([], 0.12).depth_mm is not None


@given(
    st.builds(Pose, st.floats(-0.25, 0.25), st.floats(-0.25, 0.25), st.floats(-3.14, 3.14)),
    st.booleans(),
    st.floats(-math.tau, math.tau),
    st.sampled_from([-1, 1]),
    st.integers(200, 3000),
)
def test_process_scan_any_lidar_mounting_maps_walls(lidar_pose, is_upside_down, angle_min_rad, direction, ray_count):
    synchronizer = create_synchronizer(
        ("base_footprint", "bracket", (lidar_pose.x, lidar_pose.y, 0.1), (0.0, 0.0, lidar_pose.yaw)),
        ("bracket", "lidar", (0.0, 0.0, 0.2), (math.pi if is_upside_down else 0.0, 0.0, 0.0)),
    )
    scan = create_room_scan(lidar_pose, is_upside_down, angle_min_rad, direction * math.tau / ray_count, ray_count)
    world_model = WorldModel(StaticMap(), 0.1)
    world_model.update(synchronizer.process_scan(scan, 0.0))
    assert world_model.beams.is_hit.all()
    assert compute_wall_distances_m(world_model.beams.compute_end_points()).max() < 0.08
    assert compute_wall_distances_m(world_model.local_map.virtual_obstacles.get_points()).max() < 0.03
    assert world_model.egocentric_view.obstacle_ranges_m.max() < 2.55, "it also covers the gaps between the lasers"


def process_uniform_lidar_scan(range_m):
    """Return the driver scan and the beams for a lidar whose rays all have `range_m`."""
    scan = create_laser_scan(create_header(0.0, "lidar"), np.full(61, range_m), -2.0944, 0.0698, 5.0)
    scan_ranges_m = create_synchronizer(LEVEL_LIDAR_LINK).process_scan(scan, 0.0).scan_ranges_m
    beams = LaserBeams.create()
    update_beams(scan_ranges_m, beams)
    return scan_ranges_m, beams


@pytest.mark.parametrize("range_m", [math.nan, 0.0, -math.inf, 0.2])
def test_process_scan_invalid_rays_and_robot_body_are_unobserved(range_m):
    scan_ranges_m, beams = process_uniform_lidar_scan(range_m)
    assert not beams.is_hit.any()
    assert (scan_ranges_m[BEAM_SCAN_INDICES] < 0).all()


@pytest.mark.parametrize("range_m", [math.inf, 5.0, 81.83])
def test_process_scan_rays_without_return_are_free(range_m):
    _, beams = process_uniform_lidar_scan(range_m)
    assert not beams.is_hit.any()
    assert (beams.free_range_m > 2.5).sum() > 20


@pytest.mark.parametrize(
    ("pitch_rad", "scan_fields", "expected_text"),
    [
        (0.3, {}, "tilted"),
        (0.0, {"angle_increment": 0.0}, "angle_increment"),
        (0.0, {"ranges": np.ones(100_001, "f4")}, "from 1 to 100000"),
        (0.0, {"header": create_header(5.0, "lidar")}, "another clock"),
    ],
)
def test_process_scan_unusable_lidar_reports_reason(pitch_rad, scan_fields, expected_text):
    scan = replace(create_room_scan(IDENTITY_POSE, False, 0.0, 0.01, 600), **scan_fields)
    synchronizer = create_synchronizer(("base_footprint", "lidar", (0, 0, 0.3), (0, pitch_rad, 0)))
    assert synchronizer.process_scan(scan, 0.0) is None
    assert expected_text in synchronizer.find_input_fault(0.0).text


def test_should_process_scan_fast_lidar_is_decimated():
    synchronizer = create_synchronizer(LEVEL_LIDAR_LINK)
    processed_count = 0
    for step in range(40):
        scan = create_laser_scan(create_header(step / 40, "lidar"), np.full(90, 1.0 + step / 100), 0.0, 0.01, 5.0)
        if synchronizer.should_process_scan(scan):
            processed_count += 1
            synchronizer.process_scan(scan, 0.0)
    assert 10 <= processed_count <= 15


def test_should_process_scan_skips_only_first_repeat():
    synchronizer = create_synchronizer()
    scan = create_room_scan(IDENTITY_POSE, False, 0.0, 0.01, 600)
    assert [synchronizer.should_process_scan(scan) for _ in range(3)] == [True, False, True]


def test_create_readings_extrapolates_odometry_to_stamp():
    synchronizer = create_synchronizer()
    synchronizer.add_odometry(create_odometry(0.0, IDENTITY_POSE, Twist(0.5, 0.0, 0.0)), 0.0)
    assert synchronizer.create_readings(0.0, stamp_s=0.2).odom_pose == pytest.approx((0.1, 0.0, 0.0))


@pytest.mark.parametrize(("now_s", "expected_ranges_m"), [(0.2, (math.inf, 1.5)), (0.3, (math.inf, math.inf))])
def test_get_sonar_ranges_timed_out_sonar_reads_infinity(now_s, expected_ranges_m):
    synchronizer = create_synchronizer()
    synchronizer.add_sonar_range(1, create_message("sensor_msgs/msg/Range", range=1.5), 0.0)
    assert synchronizer.get_sonar_ranges(now_s) == expected_ranges_m
