"""The simulator node as an emulation of naoqi_driver2, and as the supervisor of an episode."""

import json
import math
from itertools import pairwise

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from harness import OPEN_ROOM
from naoqi_bridge_msgs.msg import JointAnglesWithSpeed
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import Odometry
from pepper_runtime.inputs.message_conversion import parse_joint_positions, parse_odometry
from pepper_runtime.nodes.common.qos import LATCHED_QOS
from rclpy.action import ActionServer
from sensor_msgs.msg import Image, JointState, LaserScan
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

TOPIC_TYPES_AND_RATES_HZ = {
    "laser": (LaserScan, 10),
    "odom": (Odometry, 15),
    "joint_states": (JointState, 50),
    "/tf": (TFMessage, 50),
    "camera/depth/image_raw": (Image, 10),
}


def test_simulator_topics_have_rates_and_contents_of_real_driver(create_harness):
    harness = create_harness(dead_man=False)
    harness.is_localized = False
    messages = {
        topic: harness.collect_messages(message_type, topic)
        for topic, (message_type, _) in TOPIC_TYPES_AND_RATES_HZ.items()
    }
    twist = Twist()
    twist.linear.x = 0.1
    harness.get_publisher(Twist, "cmd_vel").publish(twist)
    lean = JointAnglesWithSpeed(joint_names=["HipPitch"], joint_angles=[-0.4], speed=0.1)
    harness.get_publisher(JointAnglesWithSpeed, "joint_angles").publish(lean)
    for topic_messages in messages.values():
        topic_messages.clear()
    harness.run_for(3.0)
    for topic, (_, expected_rate_hz) in TOPIC_TYPES_AND_RATES_HZ.items():
        assert len(messages[topic]) / 3.0 == pytest.approx(expected_rate_hz, rel=0.1), topic
    assert harness.speed_mps == pytest.approx(0.1), "the driver has no watchdog"

    scan = messages["laser"][-1]
    assert len(scan.ranges) == 61
    assert round((scan.angle_max - scan.angle_min) / scan.angle_increment) + 1 == 62
    assert set(scan.ranges[15:23]) == {-1.0}
    assert set(scan.ranges[38:46]) == {-1.0}
    assert any(earlier.ranges == later.ranges for earlier, later in pairwise(messages["laser"]))

    image = messages["camera/depth/image_raw"][-1]
    assert (image.encoding, image.width, image.height) == ("16UC1", 320, 240)

    joint_states = messages["joint_states"][-1]
    assert math.isnan(joint_states.velocity[0])
    transforms = messages["/tf"][-1].transforms
    assert len(transforms) == 84
    assert {entry.header.frame_id for entry in transforms if entry.child_frame_id == "base_footprint"} == {"Tibia"}

    odometry = messages["odom"][-1]
    torso_position = odometry.pose.pose.position
    assert odometry.child_frame_id == "base_link"
    assert torso_position.z == pytest.approx(0.803, abs=0.002)
    base_pose, _ = parse_odometry(odometry, parse_joint_positions(joint_states))
    assert base_pose.to_local(np.array((torso_position.x, torso_position.y)))[0] == pytest.approx(0.085, abs=0.003)
    assert base_pose == pytest.approx(harness.odom_pose, abs=0.02)


@pytest.mark.parametrize(("goal_x", "expected_outcome"), [(1.05, "arrived"), (29.0, "blocked")])
def test_episode_supervisor_nav2_reports_success_outcome_follows_true_position(
    create_harness, tmp_path, goal_x, expected_outcome
):
    output_directory = tmp_path / "results"
    scenario = OPEN_ROOM | {"robot": {"start": [1, 3, 0], "goal": [goal_x, 3]}}
    harness = create_harness(scenario, send_goal=True, out=str(output_directory))
    requested_positions = []

    def succeed_without_driving(handle):
        requested_positions.append(handle.request.pose.pose.position)
        handle.succeed()
        return NavigateToPose.Result()

    ActionServer(harness.node, NavigateToPose, "navigate_to_pose", succeed_without_driving)
    harness.node.create_publisher(String, "behavior_tree_log", 1)
    harness.node.create_publisher(String, "navigator/state", LATCHED_QOS).publish(String(data="idle"))
    harness.wait_until(lambda: harness.driver.exit_status == 0, 60)
    assert [(position.x, position.y) for position in requested_positions] == [(goal_x, 3.0)]
    assert json.loads((output_directory / "result.json").read_text())["outcome"] == expected_outcome
