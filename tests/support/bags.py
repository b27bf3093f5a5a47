"""Test recordings in every supported format, and replays of them."""

import math
from functools import cache

import numpy as np
from pepper_evaluation.replay.bag_reader import BagReader
from pepper_evaluation.replay.config import ReplayConfig, resolve_config
from pepper_evaluation.replay.player import Player
from pepper_evaluation.replay.topic_selection import select_topics
from pepper_runtime.recording.bag_writer import convert_entries
from pepper_runtime.recording.message_factory import TYPESTORE, create_header, create_message
from pepper_runtime.recording.schema import COMMAND_TOPIC, READINGS_KEY, Entry
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.simulator import Simulator
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation
from support.scenes import TABLE, create_room_scene, create_test_stack

START_TIME_S = 1.7e9
NON_IMAGE_TOPICS = ("laser", "odom", "joint")
OPTICAL_RPY_RAD = (-math.pi / 2, 0.0, -math.pi / 2)
ROS1_TYPESTORE = get_typestore(Stores.ROS1_NOETIC)
ROS1_TYPESTORE.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))


@cache
def record_table_approach():
    """Drive towards a table for four seconds, and return the messages and the stack that drove."""
    scene = create_room_scene(obstacles=[TABLE])
    simulator = Simulator(scene, 0, SimulationParameters())
    stack = create_test_stack(scene)
    entries = []
    for _ in range(40):
        readings = simulator.read_sensors()
        command = stack.step(readings)
        entries.append(Entry(START_TIME_S + readings.time_s, READINGS_KEY, readings))
        entries.append(Entry(START_TIME_S + readings.time_s, COMMAND_TOPIC, command.velocity))
        simulator.apply_command(command)
    return list(convert_entries(entries)), stack


def filter_entries(*substrings):
    """Return the messages of `record_table_approach` whose topic contains one of `substrings`."""
    entries, _ = record_table_approach()
    return [entry for entry in entries if any(substring in entry.topic for substring in substrings)]


def map_topics(entries, convert_topic):
    return [entry._replace(topic=convert_topic(entry.topic)) for entry in entries]


def write_test_bag(directory, entries, bag_format="mcap", name="bag"):
    """Write a bag, and return its path. `bag_format` is ros1, mcap or sqlite3, with an optional "-compression"."""
    storage, _, compression = bag_format.partition("-")
    is_ros1 = storage == "ros1"
    path = directory / (f"{name}.bag" if is_ros1 else name)
    if is_ros1:
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression.upper()])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
        writer.set_compression(rosbag2.CompressionMode[compression.upper() or "NONE"], rosbag2.CompressionFormat.ZSTD)

    @cache
    def get_connection(topic, message_type):
        return writer.add_connection(topic, message_type, typestore=ROS1_TYPESTORE if is_ros1 else TYPESTORE)

    with writer:
        for time_s, topic, message in entries:
            data = TYPESTORE.serialize_cdr(message, message.__msgtype__)
            if is_ros1:
                data = TYPESTORE.cdr_to_ros1(data, message.__msgtype__)
            writer.write(get_connection(topic, message.__msgtype__), round(time_s * 1e9), data)
    return path


def get_storage_file(path):
    """Return the file that holds the messages of the bag at `path`."""
    return path if path.is_file() else next(file for file in path.iterdir() if file.suffix != ".yaml")


def create_player(path, topics=None, **config_fields):
    bag = BagReader(path, path.parent)
    selected_topics = select_topics(bag, topics or {})
    return Player(bag, selected_topics, resolve_config(ReplayConfig(**config_fields), selected_topics))


def replay_bag(path, topics=None, **config_fields):
    """Return the player after a whole replay, and its commands."""
    player = create_player(path, topics, **config_fields)
    return player, list(player.play())


def get_velocities(commands):
    return np.array([command.velocity for command in commands])


def create_text_entry(time_s, topic, text):
    return Entry(START_TIME_S + time_s, topic, create_message("std_msgs/msg/String", data=text))


def create_compressed_image(header, image_format, data):
    data = np.frombuffer(data, np.uint8)
    return create_message("sensor_msgs/msg/CompressedImage", header=header, format=image_format, data=data)


def create_tf_message(time_s, *links):
    """Create a `TFMessage`. Each link is a parent, a child, a translation, and roll, pitch and yaw."""
    stamped_transforms = []
    for parent, child, translation, rpy_rad in links:
        quaternion = Rotation.from_euler("xyz", rpy_rad).as_quat()
        transform = create_message(
            "geometry_msgs/msg/Transform",
            translation=create_message("geometry_msgs/msg/Vector3", **dict(zip("xyz", translation, strict=True))),
            rotation=create_message("geometry_msgs/msg/Quaternion", **dict(zip("xyzw", quaternion, strict=True))),
        )
        fields = {"header": create_header(time_s, parent), "child_frame_id": child, "transform": transform}
        stamped_transforms.append(create_message("geometry_msgs/msg/TransformStamped", **fields))
    return create_message("tf2_msgs/msg/TFMessage", transforms=stamped_transforms)
