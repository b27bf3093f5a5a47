import math
import struct

import cv2
import numpy as np
import pytest
from pepper_evaluation.replay.image_decoding import decode_image
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import ZERO_TWIST, Pose
from pepper_model.robot.sensors import DEPTH_CAMERA
from pepper_runtime.config import StackConfig
from pepper_runtime.recording.message_factory import (
    create_camera_info,
    create_header,
    create_image,
    create_laser_scan,
    create_odometry,
)
from pepper_runtime.recording.schema import STATE_TOPIC, Entry
from pepper_runtime.status import format_status
from scipy.spatial import KDTree
from support.bags import (
    NON_IMAGE_TOPICS,
    OPTICAL_RPY_RAD,
    START_TIME_S,
    create_compressed_image,
    create_text_entry,
    create_tf_message,
    filter_entries,
    get_storage_file,
    get_velocities,
    map_topics,
    record_table_approach,
    replay_bag,
    write_test_bag,
)

KINECT = DEPTH_CAMERA._replace(width=640, height=480, fx=525.0, fy=525.0, cx=319.5, cy=239.5)


def get_map_points(stack, layer):
    return getattr(stack.world_model.local_map, layer).get_points()


@pytest.fixture(scope="module")
def expected_velocities(tmp_path_factory):
    """The commands of a replay of the sensor topics, from one uncompressed file."""
    _, commands = replay_bag(
        write_test_bag(tmp_path_factory.mktemp("plain"), filter_entries(*NON_IMAGE_TOPICS, "depth"))
    )
    velocities = get_velocities(commands)
    assert velocities[:, 0].max() > 0.1
    return velocities


@pytest.mark.parametrize("layer", ["laser_points", "depth_points"])
def test_player_complete_recording_rebuilds_local_map(tmp_path, layer):
    entries, live_stack = record_table_approach()
    player, _ = replay_bag(write_test_bag(tmp_path, entries))
    assert len(get_map_points(live_stack, layer)) > 30
    assert get_map_points(player.stack, layer) == pytest.approx(get_map_points(live_stack, layer), abs=1e-3)


def test_player_complete_recording_commands_same_speed_without_problems(tmp_path):
    entries, _ = record_table_approach()
    player, commands = replay_bag(write_test_bag(tmp_path, entries))
    assert not any(command.hold_status for command in commands)
    assert not player.bag.warnings
    assert not player.bag.rejections
    assert not player.bag.damaged_files
    assert player.recorded.command.vx == entries[-1].value.linear.x
    assert player.recorded.command.vx > 0.1
    assert commands[-1].velocity.vx == pytest.approx(player.recorded.command.vx, abs=0.1)


def test_player_stack_config_reaches_stack(tmp_path):
    entries = filter_entries("odom", "joint") + filter_entries("laser")[:5]
    path = write_test_bag(tmp_path, sorted(entries, key=lambda entry: entry.time_s))
    _, default_commands = replay_bag(path)
    _, commands = replay_bag(path, stack_config=StackConfig(sensor_health={"sensor_timeout_s": 0.3}))
    assert default_commands[10].fault is None
    assert commands[10].fault.text == "/laser is silent"


def test_player_corrupt_bytes_give_finite_commands_or_input_error(tmp_path):
    rng = np.random.default_rng(0)
    for bag_format in ("ros1", "mcap", "sqlite3"):
        file = get_storage_file(
            write_test_bag(tmp_path, filter_entries(*NON_IMAGE_TOPICS)[:15], bag_format, bag_format)
        )
        content = np.fromfile(file, np.uint8)
        for _ in range(8):
            corrupt_content = content.copy()
            corrupt_content[rng.choice(np.flatnonzero(content), 3)] = rng.integers(256, size=3)
            corrupt_content.tofile(file)
            try:
                assert np.isfinite(get_velocities(replay_bag(file)[1])).all()
            except InputError as error:
                assert file.name in str(error)


def test_player_bag_of_early_ros1_is_replayed(tmp_path):
    entries = filter_entries("laser")
    path = write_test_bag(tmp_path, entries, "ros1")
    content = path.read_bytes()
    length_offset = content.index(struct.pack("<I", 12 * len(entries)), content.index(b"op=\x04"))
    content = content[:length_offset] + struct.pack("<I", 20 * len(entries)) + content[length_offset + 4 :]
    path.write_bytes(content.replace(b"std_msgs/Header\n", b"roslib/Header\n\n\n"))
    player, commands = replay_bag(path)
    assert not player.bag.damaged_files
    assert not player.bag.rejections
    assert commands[-1].fault is None


def test_player_split_files_play_in_numeric_order(tmp_path, expected_velocities):
    entries = filter_entries(*NON_IMAGE_TOPICS, "depth")
    directory = tmp_path / "split"
    directory.mkdir()
    for index, number in enumerate((8, 9, 10, 11)):
        write_test_bag(directory, entries[50 * index :][:50], "ros1", f"run_2019-03-01-10-00-{number:02}_{number}")
    assert get_velocities(replay_bag(directory)[1]) == pytest.approx(expected_velocities)


def test_player_ros1_driver_names_written_topic_by_topic_give_same_commands(tmp_path, expected_velocities):
    entries = filter_entries(*NON_IMAGE_TOPICS, "depth")
    entries += map_topics(filter_entries("depth"), lambda topic: topic.replace("depth", "ir"))
    entries = map_topics(entries, lambda topic: topic if "joint" in topic else f"pepper_robot{topic}")
    topic_order = ["joint", "odom", "laser", "info", "image"]
    entries.sort(key=lambda entry: [substring in entry.topic for substring in topic_order].index(True))
    player, commands = replay_bag(write_test_bag(tmp_path, entries, "ros1"))
    assert player.topics["info"].name == "/pepper_robot/camera/depth/camera_info"
    assert get_velocities(commands) == pytest.approx(expected_velocities)


def test_player_realsense_with_compressed_depth_is_recognized(tmp_path):
    entries = filter_entries(*NON_IMAGE_TOPICS, "depth/camera_info")
    for time_s, _, image in filter_entries("image_raw"):
        png = cv2.imencode(".png", image.data.view(np.uint16).reshape(image.height, -1))[1].tobytes()
        message = create_compressed_image(image.header, "16UC1; compressedDepth png", bytes(12) + png)
        assert (decode_image(message).data == image.data).all()
        for name in ("depth/image_rect_raw", "aligned_depth_to_color/image_raw"):
            entries.append(Entry(time_s, f"/camera/{name}/compressedDepth", message))
    entries.sort(key=lambda entry: entry.time_s)
    entries = map_topics(entries, lambda topic: topic.replace("/camera/", "/camera/camera/"))
    player, commands = replay_bag(write_test_bag(tmp_path, entries))
    assert player.topics["depth"].name == "/camera/camera/depth/image_rect_raw/compressedDepth"
    assert player.last_depth_readings.depth_camera.min_depth_m == 0.17
    assert player.last_depth_readings.depth_camera.fx == DEPTH_CAMERA.fx
    assert commands[-1].fault is None


@pytest.mark.parametrize("odometry_source", ["odom", "tf"])
def test_player_intel_lab_lidar_with_sparse_odometry_maps_walls(tmp_path, data, odometry_source):
    with np.load(data / "laser" / "intel.npz") as log:
        stamps_s, scans_m, poses = (log[key][14:20] for key in ("stamp", "ranges", "odometry"))
    bearings_rad = np.radians(np.arange(180) - 90.0)
    directions = np.column_stack([np.cos(bearings_rad), np.sin(bearings_rad)])
    entries = []
    wall_points = []
    for time_s, ranges_m, pose in zip(stamps_s, scans_m, map(Pose._make, poses), strict=True):
        base_link = ("odom", "base_link", (*pose[:2], 0.0), (0, 0, pose.yaw))
        laser_link = ("base_link", "laser", (0, 0, 0.3), (0, 0, 0))
        messages = {
            "tf": create_tf_message(time_s, base_link, laser_link),
            "odom": create_odometry(time_s, pose, ZERO_TWIST),
        }
        scan = create_laser_scan(create_header(time_s, "laser"), ranges_m, bearings_rad[0], math.radians(1), 81.0)
        entries += [Entry(time_s, f"/{odometry_source}", messages[odometry_source]), Entry(time_s, "/base_scan", scan)]
        wall_points.append(pose.to_parent(ranges_m[:, None] * directions))
    player, commands = replay_bag(write_test_bag(tmp_path, entries, "ros1"))
    points = get_map_points(player.stack, "laser_points")[:, :2]
    assert len(points) > 30
    assert np.median(KDTree(np.vstack(wall_points)).query(points)[0]) < 0.05
    assert get_velocities(commands)[:, 0].max() > 0.1
    assert {format_status(command.fault) for command in commands} == {"", "/base_scan is silent"}
    assert "no depth" in player.bag.warnings[0]
    assert any("--lidar-pose" in warning for warning in player.bag.warnings) == (odometry_source == "odom")


def replay_kinect_frames(path, pixels, encoding, tf_entry=None, **config_fields):
    """Replay four equal frames, and return the depth points and the warnings. With `tf_entry` they are calibrated."""
    entries = [tf_entry] if tf_entry else []
    for time_s in START_TIME_S + 0.1 * np.arange(4):
        if tf_entry:
            entries.append(
                Entry(time_s, "/kinect/depth/camera_info", create_camera_info(create_header(time_s), KINECT))
            )
        entries.append(
            Entry(time_s, "/kinect/depth/image", create_image(create_header(time_s, "lens"), pixels, encoding))
        )
    player, commands = replay_bag(write_test_bag(path.parent, entries, name=path.name), **config_fields)
    assert commands[-1].fault is None
    return get_map_points(player.stack, "depth_points"), " ".join(player.bag.warnings)


@pytest.fixture
def five_people_depth_mm(data):
    return cv2.imread(str(data / "depth" / "pcl_five_people_depth.png"), cv2.IMREAD_UNCHANGED)


def test_player_real_depth_with_camera_pose_option_maps_people(tmp_path, five_people_depth_mm):
    points, warnings = replay_kinect_frames(tmp_path / "bag", five_people_depth_mm, "16UC1", camera_pose=(1.3, 0.0))
    for missing_input in ("no laser scan", "no odometry", "no camera_info"):
        assert missing_input in warnings
    person_points = points[points[:, 2] > 0.5]
    lower_half_mm = five_people_depth_mm[240:]
    assert len(person_points) > 20
    assert person_points[:, 0].min() == pytest.approx(lower_half_mm[lower_half_mm > 0].min() / 1000, abs=0.25)


def test_player_real_depth_with_transform_matches_camera_pose_option(tmp_path, five_people_depth_mm):
    expected_points, _ = replay_kinect_frames(
        tmp_path / "option", five_people_depth_mm, "16UC1", camera_pose=(1.3, 0.0)
    )
    tf_message = create_tf_message(START_TIME_S, ("base_link", "lens", (0, 0, 1.3), OPTICAL_RPY_RAD))
    depth_m = np.where(five_people_depth_mm, five_people_depth_mm / 1000, np.nan).astype("f4")
    points, warnings = replay_kinect_frames(
        tmp_path / "tf", depth_m, "32FC1", Entry(START_TIME_S, "/tf_static", tf_message)
    )
    assert points == pytest.approx(expected_points, abs=1e-3)
    assert "camera" not in warnings


def test_player_long_gaps_take_few_steps(tmp_path):
    entries = filter_entries("laser", "odom")[:20]
    later_entries = [entry._replace(time_s=entry.time_s + 1e8) for entry in entries]
    early_entry = create_text_entry(-1e9, STATE_TOPIC, "idle")
    _, commands = replay_bag(write_test_bag(tmp_path, [early_entry, *entries, *later_entries]))
    assert len(commands) < 150
    assert commands[30].fault.text == "/odom is silent"
