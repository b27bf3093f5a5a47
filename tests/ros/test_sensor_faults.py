"""The nodes' response to slow, missing and invalid sensor data, and to a base that does not move."""

import math
from itertools import pairwise

import numpy as np
import pytest
from faults import (
    DEPTH_INFO_TOPIC,
    DEPTH_TOPIC,
    create_decimator,
    create_field_setter,
    drop_message,
    inject_invalid_right_ranges,
    mask_sunlit_columns,
    replace_positions_with_nan,
    reverse_joint_order,
)
from harness import ERROR, OPEN_ROOM, WARN
from nav2_msgs.action import FollowPath
from pepper_runtime.monitors.sensor_health import SensorHealthConfig
from sensor_msgs.msg import LaserScan, PointCloud2

MAX_STOP_TIME_S = SensorHealthConfig().sensor_timeout_s + 0.3


def assert_stops_and_resumes(harness, faults, expected_cause, max_stop_time_s=MAX_STOP_TIME_S):
    harness.driver.faults = faults
    assert harness.measure_stop_time_s() <= max_stop_time_s
    assert harness.wait_for_diagnostic("navigator", expected_cause) == ERROR
    harness.driver.faults = {}
    harness.wait_until(lambda: harness.is_commanded and harness.speed_mps > 0.2)


def parse_cloud(cloud):
    return np.frombuffer(cloud.data, "<f4").reshape(-1, 3)


def test_navigator_slow_depth_slows_robot_and_missing_depth_stops_it(harness):
    harness.start_cruising()
    harness.driver.faults[DEPTH_TOPIC] = create_decimator(5)
    assert harness.wait_for_diagnostic("navigator", "depth is slow") == WARN
    harness.run_for(3.0)
    assert 0.0 < harness.speed_mps < 0.3
    assert_stops_and_resumes(harness, {DEPTH_TOPIC: drop_message}, "/camera/depth/image_raw is silent")


def test_navigator_slow_reordered_joints_work_and_nan_joints_stop_robot(harness):
    def decimate_and_reverse(joints):
        """Pass 10 Hz, each message at the worst phase: four cycles before the next depth frame."""
        return reverse_joint_order(joints) if harness.driver.tick_count % 5 == 1 else None

    harness.driver.faults["joint_states"] = decimate_and_reverse
    harness.start_cruising()
    # With a wrong head pose, walls would be tracked as pedestrians and limit the speed to 0.25 m/s.
    harness.wait_until(lambda: harness.simulator.pose.x > 5 and harness.speed_mps > 0.4)
    assert_stops_and_resumes(
        harness, {"joint_states": replace_positions_with_nan}, "/joint_states has no angle for", 0.55
    )
    assert np.isfinite([velocity for _, velocity in harness.commands]).all()
    assert all(np.isfinite(message.joint_angles).all() for message in harness.joint_commands)


def test_navigator_empty_distortion_model_works_and_wrong_image_size_or_missing_odometry_stops_robot(harness):
    def assert_no_distortion_model(info):
        assert info.distortion_model == ""
        assert list(info.d) == []
        return info

    harness.driver.faults[DEPTH_INFO_TOPIC] = assert_no_distortion_model
    harness.start_cruising()
    wrong_size = {DEPTH_TOPIC: create_field_setter(height=120)}
    assert_stops_and_resumes(harness, wrong_size, "is 320x120, but its camera_info says 320x240")
    assert_stops_and_resumes(harness, {"odom": drop_message}, "/odom is silent", 0.8)


def test_perception_topic_never_published_is_named(create_harness):
    harness = create_harness()
    harness.driver.faults[DEPTH_INFO_TOPIC] = drop_message
    harness.spawn_node("perception")
    harness.wait_until(lambda: "/camera/depth/camera_info is silent" in harness.diagnostics["perception"][1], 150)


def test_navigator_hip_bends_local_map_does_not_move(create_harness):
    box = {"type": "box", "pose": [3, 3, 0], "size": [0.4, 2], "height": 1.2}
    harness = create_harness(OPEN_ROOM | {"obstacles": [box]})
    clouds = harness.collect_messages(PointCloud2, "obstacles")
    harness.start_stack()
    odom_pose = harness.odom_pose
    harness.driver.motion.set_angles(["HipPitch"], [-0.4], 0.1, None)
    harness.run_for(3.0)
    forward_m, left_m, _ = odom_pose.to_local(parse_cloud(clouds[-1])).T
    face_distances_m = forward_m[(np.abs(left_m) < 0.8) & (forward_m > 0) & (forward_m < 2.5)]
    assert len(face_distances_m) > 20
    assert np.abs(face_distances_m - 1.8).max() < 0.07
    assert np.median(face_distances_m) == pytest.approx(1.8, abs=0.025)


def test_scan_invalid_ranges_are_unobserved_and_frozen_scan_stops_robot(create_harness):
    harness = create_harness({"room": [30, 4], "robot": {"start": [2, 2, 0], "goal": [29, 2]}})
    scans = harness.collect_messages(LaserScan, "scan")
    clouds = harness.collect_messages(PointCloud2, "obstacles")
    harness.driver.faults["laser"] = inject_invalid_right_ranges
    harness.spawn_node("perception")
    harness.start_stack()
    harness.wait_until(lambda: scans and clouds, 150)

    scan = scans[-1]
    ranges_m = np.array(scan.ranges)
    bearings_rad = scan.angle_min + scan.angle_increment * np.arange(len(ranges_m))
    assert bearings_rad[-1] == pytest.approx(scan.angle_max, abs=1e-4)
    assert np.isnan(ranges_m[bearings_rad < -1.0]).all()
    is_left_hit = np.isfinite(ranges_m) & (bearings_rad > 1.0)
    assert is_left_hit.sum() >= 10
    wall_distances_m = ranges_m[is_left_hit] * np.sin(bearings_rad[is_left_hit])
    assert np.median(np.abs(wall_distances_m - 2.0)) < 0.04, "the rays have their true bearings"
    points_base = harness.odom_pose.to_local(parse_cloud(clouds[-1]))
    assert np.hypot(points_base[:, 0], points_base[:, 1]).min() > 1.2

    harness.driver.faults = {}
    harness.send_follow_path_goal(harness.create_path_to(29, 2))
    harness.wait_until(lambda: harness.speed_mps > 0.3)
    frozen_scan = create_field_setter(ranges=harness.simulator.world.range_sensors.scan.tolist())
    assert_stops_and_resumes(harness, {"laser": frozen_scan}, "the laser scan is missing or frozen")


def test_navigator_sunlit_depth_slows_any_controller(harness):
    harness.publish_velocity_periodically("cmd_vel_gate", vx=0.5)
    harness.wait_until(lambda: harness.speed_mps > 0.3)
    harness.driver.faults[DEPTH_TOPIC] = mask_sunlit_columns
    assert harness.wait_for_diagnostic("navigator", "sunlight") == WARN
    harness.run_for(0.3)
    assert harness.commands[-1][1][0] <= 0.15 + 1e-6


@pytest.mark.parametrize("jump", ["odometry", "time"])
def test_navigator_jump_clears_local_map_without_speed_spike(harness, jump):
    clouds = harness.collect_messages(PointCloud2, "obstacles")
    goal = harness.start_cruising()
    harness.run_for(1.0)
    del harness.commands[:-1]
    if jump == "odometry":
        harness.simulator.robot.odom.y += 2.0
    else:
        harness.driver.tick_count -= 200
    assert harness.wait_for_result(goal).error_code == FollowPath.Result.TF_ERROR
    assert "jumped" in harness.read_log("navigator")
    harness.wait_until(lambda: harness.speed_mps == 0.0)
    speeds_mps = [math.hypot(*velocity[:2]) for _, velocity in harness.commands]
    assert max(later - earlier for earlier, later in pairwise(speeds_mps)) < 0.031

    harness.run_for(1.0)
    x, y, _ = harness.simulator.pose.to_parent(harness.odom_pose.to_local(parse_cloud(clouds[-1]))).T
    assert ((np.abs(y - 3) < 2.6) & (x > 0.4)).sum() <= 1, "no stale wall points lie inside the room"
    harness.start_cruising()


def test_navigator_base_ignores_commands_aborts_goal_and_asks_nobody_to_move(harness):
    harness.driver.motion.set_velocity = lambda _: None
    result = harness.wait_for_result(harness.send_follow_path_goal(harness.create_path_to(29, 3)))
    assert result.error_code == FollowPath.Result.FAILED_TO_MAKE_PROGRESS == 105
    assert result.error_msg == "the base does not move as commanded"
    assert "NAOqi's own protection" in harness.read_log("navigator")
    assert harness.measure_stop_time_s() <= 0.3
    unfreeze_goal = harness.send_unfreeze_goal(path=harness.create_path_to(29, 3))
    assert "nothing blocks" in harness.wait_for_result(unfreeze_goal).error_msg
    assert not harness.speech
