"""Checks the rates and contents of the sensor topics against what the nodes require."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from pepper_model.errors import InputError
from pepper_model.robot.sensors import DEPTH_CAMERAS
from pepper_policies.safety.speed_limits import SpeedLimitConfig

from pepper_runtime.check_result import CheckLevel, CheckResult
from pepper_runtime.inputs.message_conversion import Message, parse_color_image, to_seconds
from pepper_runtime.inputs.synchronizer import BODY_TIMEOUT_S, SONAR_TIMEOUT_S, InputSource, SensorSynchronizer
from pepper_runtime.inputs.transform_tree import TransformTree
from pepper_runtime.monitors.sensor_health import SensorHealthConfig
from pepper_runtime.nodes.adapters.sensor_subscriber import SensorParameters
from pepper_runtime.nodes.common import topics
from pepper_runtime.nodes.common.topics import Topic
from pepper_runtime.nodes.doctor.graph_checks import ENABLE_TOPIC_FIX, find_publisher_mismatch, list_node_names
from pepper_runtime.nodes.doctor.topic_sampler import TopicSampler
from pepper_runtime.nodes.gate_node import GateParameters

# The doctor checks against the default configuration.
SENSOR_TIMEOUT_S = SensorHealthConfig().sensor_timeout_s
FULL_SPEED_DEPTH_INTERVAL_S = SpeedLimitConfig().full_speed_depth_interval_s
COLOR_TIMEOUT_S = 8.0
SLOW_LINK_FIX = "use a cable or 5 GHz WiFi, and close other programs that read the robot's cameras"
CONTENT_FIXES: dict[InputSource, str] = {
    "joints": "publish every joint of the head, the arms and the leg, by NAOqi's names",
    "odom": "restart the driver",
    "scan": "publish the driver's own scan, or a lidar's with a static transform and on the driver's clock",
    "info": "calibrate the camera, or have its driver publish its intrinsics",
    "depth": "publish the raw depth image with its own camera_info, from a clock within 0.1 s of the driver's",
}


class SensorStream(NamedTuple):
    """A sensor topic and the longest interval that the nodes accept. `source` is None for an optional sensor."""

    topic: Topic
    source: InputSource | None
    timeout_s: float

    @property
    def failure_level(self) -> CheckLevel:
        """The level at which a problem with this stream is reported."""
        return "warning" if self.source is None else "fault"


def list_sensor_streams(config: SensorParameters) -> list[SensorStream]:
    """Return the streams that the nodes read continuously."""
    return [
        SensorStream(topics.JOINT_STATES, "joints", GateParameters().driver_timeout_s),
        SensorStream(topics.ODOMETRY, "odom", BODY_TIMEOUT_S),
        SensorStream(topics.LASER._replace(name=config.laser_topic), "scan", SENSOR_TIMEOUT_S),
        SensorStream(topics.DEPTH, "depth", SENSOR_TIMEOUT_S),
        SensorStream(topics.DEPTH_INFO, "info", math.inf),
        *(SensorStream(sonar, None, SONAR_TIMEOUT_S) for sonar in topics.SONARS),
    ]


def check_sensors(sampler: TopicSampler, config: SensorParameters) -> Iterator[CheckResult]:
    """Yield one result per stream that `sampler` has sampled, and then sample and check the color camera."""
    rejections = _find_rejections(sampler, config)
    for stream in list_sensor_streams(config):
        yield _check_stream(sampler, stream, rejections)
    yield _check_color_camera(sampler)


def _check_stream(sampler: TopicSampler, stream: SensorStream, rejections: dict[InputSource, str]) -> CheckResult:
    name = sampler.resolve_name(stream.topic)
    messages = sampler.get_messages(stream.topic)
    level = stream.failure_level
    if not messages:
        return _report_no_messages(sampler, stream.topic, level)
    publisher_names = list_node_names(sampler.list_publishers(stream.topic))
    if len(publisher_names) > 1:
        return CheckResult(level, name, f"is published by {' and '.join(publisher_names)}", "stop or remap all but one")
    if stream.source in rejections:
        return CheckResult(level, name, rejections[stream.source], CONTENT_FIXES[stream.source])
    if stream.source == "scan" and _is_scan_frozen(messages):
        return CheckResult(level, name, "repeats one scan", "wake the robot, or restart it")
    if stream.source == "info":
        return CheckResult("ok", name, f"{messages[-1].width}x{messages[-1].height}")
    return _check_rate(name, stream, messages)


def _report_no_messages(sampler: TopicSampler, topic: Topic, level: CheckLevel) -> CheckResult:
    mismatch = find_publisher_mismatch(sampler, topic, level)
    return mismatch or CheckResult(
        level, sampler.resolve_name(topic), "has a publisher, but no messages", ENABLE_TOPIC_FIX
    )


def _find_rejections(sampler: TopicSampler, config: SensorParameters) -> dict[InputSource, str]:
    """Pass the last message of each stream through the nodes' own validation, and return why any is rejected."""
    static_transforms = TransformTree()
    for message in sampler.get_messages(topics.TF_STATIC):
        static_transforms.add_transforms(message)
    lookup_lidar_pose = partial(static_transforms.lookup_sensor_pose, base_frame=config.base_frame)
    synchronizer = SensorSynchronizer({}, DEPTH_CAMERAS[config.camera], 0.0, lookup_lidar_pose)
    messages = {stream.source: sampler.get_messages(stream.topic) for stream in list_sensor_streams(config)}
    for joint_states in messages["joints"][-1:]:
        synchronizer.add_joint_states([(to_seconds(joint_states.header.stamp), joint_states)], 0.0)
    for odometry in messages["odom"][-1:]:
        synchronizer.add_odometry(odometry, 0.0)
    for info in messages["info"][-1:]:
        synchronizer.add_camera_info(info, 0.0)
    for scan in messages["scan"][-1:]:
        synchronizer.process_scan(scan, 0.0)
    synchronizer.process_depth(messages["depth"][-2:], 0.0)  # the very last frame may be newer than the joint states
    return synchronizer.rejections


def _is_scan_frozen(scans: list[Message]) -> bool:
    duration_s = to_seconds(scans[-1].header.stamp) - to_seconds(scans[0].header.stamp)
    return duration_s > SENSOR_TIMEOUT_S and len({scan.ranges.tobytes() for scan in scans}) == 1


def _check_rate(name: str, stream: SensorStream, messages: list[Message]) -> CheckResult:
    """Measure the rate by the stamps, which do not depend on how promptly this process receives the messages."""
    intervals_s = np.diff([to_seconds(message.header.stamp) for message in messages])
    level = stream.failure_level
    if not len(intervals_s):
        return CheckResult(level, name, "sent only one message", SLOW_LINK_FIX)
    if intervals_s.min() < 0.0 or not intervals_s.any():
        return CheckResult(level, name, "its stamps do not increase", "run one driver, on a clock that is not reset")
    text = f"{1 / intervals_s.mean():.1f} Hz"
    if stream.source == "depth":
        text += f", {_format_image(messages[-1])}"
    if intervals_s.max() > stream.timeout_s:
        text += f"; it paused for {intervals_s.max():.2f} s, and is stale after {stream.timeout_s:g} s"
        return CheckResult(level, name, text, SLOW_LINK_FIX)
    if stream.source == "depth" and intervals_s.mean() > FULL_SPEED_DEPTH_INTERVAL_S:
        text += f"; under {1 / FULL_SPEED_DEPTH_INTERVAL_S:g} Hz the robot drives slowly"
        return CheckResult("warning", name, text, SLOW_LINK_FIX)
    return CheckResult("ok", name, text)


def _check_color_camera(sampler: TopicSampler) -> CheckResult:
    """Sample one image, separately, because the driver slows all other topics while a color camera is subscribed."""
    topic = topics.COLOR
    if sampler.list_publishers(topic):
        sampler.sample_topics([topic], 0.0, COLOR_TIMEOUT_S, lambda: bool(sampler.get_messages(topic)))
    images = sampler.get_messages(topic)
    if not images:
        return _report_no_messages(sampler, topic, "warning")
    try:
        parse_color_image(images[-1])
    except InputError as error:
        return CheckResult("warning", sampler.resolve_name(topic), str(error), "publish the raw color image")
    return CheckResult("ok", sampler.resolve_name(topic), _format_image(images[-1]))


def _format_image(image: Message) -> str:
    return f"{image.width}x{image.height} {image.encoding}"
