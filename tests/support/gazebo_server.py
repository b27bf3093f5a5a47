"""A headless Gazebo server, driven through the C interface of gz-transport in place of the bridge and the driver node.

Importing this module requires Gazebo Harmonic. Run the tests through tests/gazebo/run, which confines it to loopback.
"""

import ctypes
import itertools
import os
import queue
import signal
import subprocess
from pathlib import Path

import numpy as np
from google.protobuf import descriptor_pb2, message_factory
from pepper_model.robot.joints import JOINT_NAMES
from pepper_sim.gazebo import bridge_config
from pepper_sim.gazebo.world_export import WORLD_FILE_NAME, write_world
from pepper_sim.physics.almotion import AlMotion

MESSAGE_TIMEOUT_S = 120  # In wall-clock time. Software rendering is slow to start.

_SubscriberCallback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_char_p, ctypes.c_void_p)
_retained_callbacks = []  # A callback may still be running when its node is destroyed, so none is ever freed.
_partition_numbers = itertools.count()


def _find_installed_file(pattern):
    """Search Gazebo's installation prefixes. Each entry of GZ_CONFIG_PATH is the `share/gz` directory of one."""
    directories = [*os.environ.get("GZ_CONFIG_PATH", "").split(os.pathsep), "/usr/share/gz"]
    return next(path for directory in directories if directory for path in Path(directory).parents[1].glob(pattern))


_TRANSPORT = ctypes.CDLL(_find_installed_file("lib/**/libgz-transport13.so.13"))
_TRANSPORT.gzTransportNodeCreate.restype = ctypes.c_void_p
_DESCRIPTORS = _find_installed_file("share/gz/protos/gz-msgs10.gz_desc").read_bytes()
_MESSAGE_CLASSES = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(_DESCRIPTORS).file)


def get_stamp_s(message):
    """Return the timestamp of a Gazebo message."""
    return message.header.stamp.sec + 1e-9 * message.header.stamp.nsec


def decode_image(message):
    """Return an RGB image as uint8 of shape (height, width, 3), or a depth image as float32 of (height, width)."""
    is_color = message.step == 3 * message.width
    values = np.frombuffer(message.data, np.uint8 if is_color else np.float32)
    return values.reshape(message.height, message.width, -1).squeeze()


class GazeboServer:
    """Runs the world of a `GazeboSimulator`. Messages are processed only during the methods that wait.

    Attributes:
        simulator: The state of the episode.
        motion: Accepts the velocity and joint commands of a test.
        readings: The readings of the latest step.
    """

    def __init__(self, simulator, output_directory):
        self.simulator = simulator
        self.motion = AlMotion(has_dead_man=False)
        self.readings = None
        self._latest_messages = {}
        self._message_queue = queue.Queue()
        self._log_path = output_directory / "gazebo.log"
        write_world(simulator, output_directory)
        partition = f"test-{os.getpid()}-{next(_partition_numbers)}"
        with self._log_path.open("w") as log_file:
            self._process = subprocess.Popen(
                ["gz", "sim", "-s", "-r", "--headless-rendering", output_directory / WORLD_FILE_NAME],
                env=os.environ | {"GZ_PARTITION": partition},
                stdout=log_file,
                stderr=log_file,
                start_new_session=True,
            )
        self._node = ctypes.c_void_p(_TRANSPORT.gzTransportNodeCreate(partition.encode()))
        for topic in bridge_config.SENSOR_TOPIC_TYPES.keys() - {bridge_config.CLOCK_TOPIC}:
            self.subscribe(topic)

    def close(self):
        """Kill the process group of this server, and print its log for pytest to capture."""
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        _TRANSPORT.gzTransportNodeDestroy(ctypes.byref(self._node))
        print(self._log_path.read_text())

    def subscribe(self, topic):
        """Start to receive `topic`."""

        def on_message(data, size, type_name, _):
            message = _MESSAGE_CLASSES[type_name.decode()].FromString(ctypes.string_at(data, size))
            self._message_queue.put((topic, message))

        callback = _SubscriberCallback(on_message)
        _retained_callbacks.append(callback)
        assert _TRANSPORT.gzTransportSubscribe(self._node, f"/{topic}".encode(), callback, None) == 0

    def wait_until(self, condition, timeout_s=60):
        """Process messages until `condition()` is true, and return its value. `timeout_s` is in simulated time."""
        deadline_s = self.simulator.clock_s + timeout_s
        while True:
            value = condition()
            if value:
                return value
            assert self.simulator.clock_s < deadline_s, f"the condition is still false after timeout_s={timeout_s}"
            self._handle_message(*self._message_queue.get(timeout=MESSAGE_TIMEOUT_S))

    def run_for(self, duration_s):
        """Process messages for `duration_s` of simulated time."""
        end_s = self.simulator.clock_s + duration_s
        self.wait_until(lambda: self.simulator.clock_s >= end_s, duration_s + 1)

    def move_joints(self, joint_positions):
        """Command all joints, and wait until they have arrived."""
        self.motion.set_angles(JOINT_NAMES, joint_positions, 0.3, None)
        self.wait_until(lambda: np.abs(self.simulator.robot.joint_positions - joint_positions).max() < 1e-4, 10)

    def wait_for_message(self, topic):
        """Return the first message on `topic` whose timestamp is later than the current step."""
        messages = self._latest_messages
        self.wait_until(lambda: bridge_config.JOINT_STATE_TOPIC in messages)
        now_s = get_stamp_s(messages[bridge_config.JOINT_STATE_TOPIC])
        self.wait_until(lambda: topic in messages and get_stamp_s(messages[topic]) > now_s)
        return messages[topic]

    def _handle_message(self, topic, message):
        self._latest_messages[topic] = message
        if topic == bridge_config.JOINT_STATE_TOPIC:
            self._handle_joint_state(message)
        elif topic in bridge_config.LASER_TOPICS:
            self.simulator.handle_laser_scan(bridge_config.LASER_TOPICS.index(topic), list(message.ranges))
        elif topic in bridge_config.SONAR_TOPICS:
            self.simulator.handle_sonar_scan(bridge_config.SONAR_TOPICS.index(topic), message.ranges)
        elif topic == bridge_config.CONTACTS_TOPIC:
            for contact in message.contact:
                self.simulator.handle_contact(contact.collision1.name, contact.collision2.name)

    def _handle_joint_state(self, message):
        simulator = self.simulator
        positions_by_name = {joint.name: joint.axis1.position for joint in message.joint}
        self.readings = simulator.update_joint_state(get_stamp_s(message), positions_by_name)
        if simulator.is_step_due:
            simulator.advance_people(has_spoken=False)
        self.motion.step(simulator.clock_s)
        self._publish(bridge_config.ROBOT_VELOCITY_TOPIC, velocity=simulator.compute_joint_velocities(self.motion))
        self._publish(bridge_config.ACTOR_POSITION_TOPIC, position=simulator.get_actor_joint_positions())

    def _publish(self, topic, **fields):
        # The C interface truncates a message at its first zero byte. Replacing it with 1 changes a value negligibly.
        data = _MESSAGE_CLASSES["gz.msgs.Actuators"](**fields).SerializeToString().replace(b"\0", b"\1")
        _TRANSPORT.gzTransportPublish(self._node, f"/{topic}".encode(), data, b"gz.msgs.Actuators")
