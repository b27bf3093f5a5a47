"""The navigator's recordings, from the live topics to a replay."""

import math
import signal
from contextlib import suppress
from functools import partial

import numpy as np
from geometry_msgs.msg import TransformStamped
from harness import ERROR
from naoqi_bridge_msgs.msg import Bumper
from nav_msgs.msg import Path
from pepper_evaluation.replay.bag_reader import BagReader
from pepper_evaluation.replay.config import ReplayConfig, resolve_config
from pepper_evaluation.replay.player import Player
from pepper_evaluation.replay.topic_selection import select_topics
from pepper_model.errors import InputError
from pepper_runtime.nodes.common.qos import LATCHED_QOS
from pepper_runtime.recording.schema import EVENT_TOPIC
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image, LaserScan
from tf2_msgs.msg import TFMessage

ROOM_WIDTH_M = 6.0
LIDAR_RAY_COUNT = 720


def replace_with_lidar_scan(harness, rng, scan):
    """Return the scan of the long room's side walls from a lidar at the base's center, upside down and facing back."""
    pose = harness.simulator.pose
    angles_rad = math.tau * np.arange(LIDAR_RAY_COUNT) / LIDAR_RAY_COUNT
    lateral_components = np.sin(pose.yaw + math.pi - angles_rad) + 1e-9
    ranges_m = np.where(lateral_components > 0, ROOM_WIDTH_M - pose.y, -pose.y) / lateral_components
    ranges_m += rng.normal(0.0, 0.005, LIDAR_RAY_COUNT)
    scan.header.frame_id = "lidar"
    return LaserScan(header=scan.header, angle_increment=angles_rad[1], range_max=8.0, ranges=ranges_m.tolist())


def publish_lidar_mount(harness):
    mount = TransformStamped(child_frame_id="lidar")
    mount.header.frame_id = "base_footprint"
    mount.transform.translation.z = 0.2
    mount.transform.rotation.y = 1.0
    mount.transform.rotation.w = 0.0
    harness.get_publisher(TFMessage, "/tf_static", LATCHED_QOS).publish(TFMessage(transforms=[mount]))


def find_recording(directory, scratch_directory, event_text):
    """Return a complete recording that has an event with `event_text`, if there is one yet."""
    with suppress(InputError):  # the file is being renamed
        for path in directory.glob("*.mcap"):
            bag = BagReader(path, scratch_directory)
            if not bag.damaged_files and any(
                event_text in message.data for message in bag.read_messages([EVENT_TOPIC])
            ):
                return bag
    return None


def test_event_recorder_stop_while_driving_with_lidar_saves_replayable_recording(create_harness, tmp_path):
    harness = create_harness({"room": [30, ROOM_WIDTH_M], "robot": {"start": [9, 1.5, 0], "goal": [29, 3]}})
    harness.driver.faults["laser"] = partial(replace_with_lidar_scan, harness, np.random.default_rng(0))
    recording_directory = tmp_path / "recordings"
    harness.spawn_node("gate")
    harness.spawn_node("navigator", latency_s=0.1, recording_folder=recording_directory)
    harness.wait_until(lambda: "publish a static transform" in harness.diagnostics["navigator"][1], 150)
    assert harness.diagnostics["navigator"][0] == ERROR
    publish_lidar_mount(harness)
    harness.wait_until_ready()

    bumper_publisher = harness.get_publisher(Bumper, "bumper")
    goal = harness.send_follow_path_goal(harness.create_path_to(29, 1.5))
    harness.wait_until(lambda: harness.speed_mps > 0.2)
    bumper_publisher.publish(Bumper(state=1))
    harness.wait_for_result(goal)
    assert harness.wait_for_result(harness.send_follow_path_goal(Path())).error_code
    assert not harness.driver.has_subscribers("camera/front/image_raw")
    harness.stop_process("navigator", signal.SIGINT)
    harness.close()

    bag = harness.wait_until(lambda: find_recording(recording_directory, tmp_path, b"path is empty"), 150)
    topics = select_topics(bag, {})
    player = Player(bag, topics, resolve_config(ReplayConfig(), topics))
    recorded_commands = set()
    recorded_states = set()
    for _ in player.play():
        recorded_commands.add(player.recorded.command)
        recorded_states.add(player.recorded.state)
    assert len(recorded_commands) > 5
    assert recorded_commands <= {None, *(velocity for _, velocity in harness.commands)}
    assert {"idle", "drive", "no data"} <= recorded_states
    events = [text for _, text in player.recorded.events]
    assert "stop: stopped by a bumper" in events
    assert events[-1].startswith("abort: the path is empty")
    assert "colour" not in topics
    laser_points_odom = player.stack.world_model.local_map.laser_points.get_points()
    laser_points_base = player.stack.readings.odom_pose.to_local(laser_points_odom)
    assert abs(np.median(laser_points_base[:, 1]) + 1.5) < 0.3
    assert deserialize_message(topics["depth"].samples[0].data, Image).width == 160
