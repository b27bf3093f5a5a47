"""Samples a robot's topics and prints the check results as JSON. Arguments: NAMESPACE CAMERA LASER_TOPIC."""

import json
import sys
from collections.abc import Iterator
from importlib.util import find_spec

import rclpy
from ament_index_python.packages import get_packages_with_prefixes
from diagnostic_msgs.msg import DiagnosticArray
from pepper_model.errors import BAD_INPUT_EXIT_STATUS
from rclpy.exceptions import NameValidationException
from rclpy.qos import QoSProfile
from rclpy.validate_namespace import validate_namespace
from rclpy.validate_topic_name import validate_topic_name

from pepper_runtime.check_result import CheckLevel, CheckResult
from pepper_runtime.nodes.adapters.sensor_subscriber import SensorParameters
from pepper_runtime.nodes.common.lifecycle_node import DIAGNOSTICS_TOPIC, ERROR, HARDWARE_ID, OK
from pepper_runtime.nodes.common.topic_names import CAMERA_REMAPPINGS
from pepper_runtime.nodes.common.topics import LASER, TF, TF_STATIC, Topic
from pepper_runtime.nodes.doctor.graph_checks import check_graph, report_missing_robot
from pepper_runtime.nodes.doctor.sensor_checks import check_sensors, list_sensor_streams
from pepper_runtime.nodes.doctor.tf_checks import check_transforms
from pepper_runtime.nodes.doctor.topic_sampler import TopicSampler

MIN_SAMPLING_S = 4.0
MAX_SAMPLING_S = 8.0
MIN_MESSAGE_COUNT = 3  # sampling is extended while any sensor has sent fewer messages
DIAGNOSTICS = Topic(DiagnosticArray, DIAGNOSTICS_TOPIC, QoSProfile(depth=10))
# Optional packages and what needs them. Importing this module has already checked those that the nodes import.
OPTIONAL_PACKAGES = {"naoqi_driver": "a real robot", "nav2_bt_navigator": "goals", "pepper_nav2_plugins": "unfreezing"}
INSTALL_FIX = "install as docs/robot.md says, and source install/setup.bash"


def check_packages() -> Iterator[CheckResult]:
    """Check that the optional ROS packages and NAOqi's Python bindings are installed."""
    yield CheckResult("ok", "ROS", "the nodes load")
    for name in sorted(OPTIONAL_PACKAGES.keys() - get_packages_with_prefixes().keys()):
        text = f"is not in the workspace, and is needed for {OPTIONAL_PACKAGES[name]}"
        yield CheckResult("warning", name, text, INSTALL_FIX)
    if find_spec("qi") is None:
        yield CheckResult("warning", "qi", "is not installed, and is needed for a real robot", INSTALL_FIX)


def check_robot(sampler: TopicSampler, config: SensorParameters) -> Iterator[CheckResult]:
    """Sample the robot's topics, and check the sensors, the graph, the transforms and the nodes' diagnostics."""
    sensor_topics = [stream.topic for stream in list_sensor_streams(config)]

    def has_enough_messages() -> bool:
        return all(len(sampler.get_messages(topic)) >= MIN_MESSAGE_COUNT for topic in sensor_topics)

    sampled_topics = [*sensor_topics, TF, TF_STATIC, DIAGNOSTICS]
    sampler.sample_topics(sampled_topics, MIN_SAMPLING_S, MAX_SAMPLING_S, has_enough_messages)
    if not any(map(sampler.list_publishers, sensor_topics)):
        yield report_missing_robot(sampler)
        return
    yield from check_sensors(sampler, config)
    yield from check_graph(sampler)
    yield from check_transforms(sampler, config.base_frame)
    yield from _check_diagnostics(sampler)


def _check_diagnostics(sampler: TopicSampler) -> Iterator[CheckResult]:
    """Yield the latest status of each pepper-nav node in this namespace. All robots share the topic."""
    latest = {status.name: status for message in sampler.get_messages(DIAGNOSTICS) for status in message.status}
    for name, status in sorted(latest.items()):
        namespace = name.rpartition("/")[0] or "/"
        if status.hardware_id != HARDWARE_ID or namespace != sampler.get_namespace():
            continue
        if status.level == OK:
            yield CheckResult("ok", name, status.message)
        else:
            level: CheckLevel = "fault" if status.level == ERROR else "warning"
            yield CheckResult(level, name, status.message, "see docs/robot.md#when-it-does-not-move")


def main(namespace: str, camera: str, laser_topic: str) -> None:
    """Run all checks. Exits with 2 if `namespace` or `laser_topic` is not a valid ROS name."""
    config = SensorParameters.model_validate({"camera": camera, "laser_topic": laser_topic or LASER.name})
    absolute_namespace = "/" + namespace.strip("/")
    try:
        validate_namespace(absolute_namespace)
        validate_topic_name(config.laser_topic)
    except NameValidationException as error:
        print(" ".join(str(error).rstrip("^ ").split()), file=sys.stderr)  # one line, without rclpy's position marker
        sys.exit(BAD_INPUT_EXIT_STATUS)
    rclpy.init(args=[])
    # As in the launch files, the TF topics move into the namespace.
    tf_remappings = [(topic.name, topic.name.lstrip("/")) for topic in (TF, TF_STATIC)]
    sampler = TopicSampler(absolute_namespace, tf_remappings + CAMERA_REMAPPINGS[camera])
    print(json.dumps([*check_packages(), *check_robot(sampler, config)]))
    sampler.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
