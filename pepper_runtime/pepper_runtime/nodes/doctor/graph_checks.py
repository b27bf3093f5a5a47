"""Checks which nodes publish and subscribe to each topic, and with which type and QoS."""

from collections.abc import Iterator

from rclpy.qos import QoSCompatibility, qos_check_compatible
from rclpy.topic_endpoint_info import TopicEndpointInfo

from pepper_runtime.check_result import CheckLevel, CheckResult
from pepper_runtime.nodes.common import topics
from pepper_runtime.nodes.common.topic_names import UNGATED_GOAL_TOPIC
from pepper_runtime.nodes.common.topics import Topic
from pepper_runtime.nodes.doctor.topic_sampler import TopicSampler
from pepper_runtime.nodes.gate_node import GateNode
from pepper_runtime.nodes.navigator_node import NavigatorNode

ENABLE_TOPIC_FIX = "start its driver; in naoqi_driver2, enable it in boot_config.json, and do not remap it"
# Each topic with the level at which its absence is reported.
EVENT_TOPICS: list[tuple[Topic, CheckLevel]] = [
    (topics.BUMPER, "fault"),
    (topics.HEAD_TOUCH, "fault"),
    (topics.HAND_TOUCH, "warning"),
]
COMMAND_TOPICS: list[tuple[Topic, CheckLevel]] = [
    (topics.VELOCITY, "fault"),
    (topics.JOINT_ANGLES, "fault"),
    (topics.SPEECH, "warning"),
]


def check_graph(sampler: TopicSampler) -> Iterator[CheckResult]:
    """Check that touch events are published, that commands are subscribed to, and that nothing bypasses the gate."""
    for topic, level in EVENT_TOPICS:
        mismatch = find_publisher_mismatch(sampler, topic, level)
        yield mismatch or CheckResult("ok", sampler.resolve_name(topic), "has a publisher")
    for topic, level in COMMAND_TOPICS:
        yield _check_subscribers(sampler, topic, level)
    publisher_names = list_node_names(sampler.list_publishers(topics.VELOCITY))
    other_names = [name for name in publisher_names if name != GateNode.NAME]
    if other_names:
        text = f"is published by {', '.join(other_names)}, which bypasses the gate"
        fix = "remap that publisher to cmd_vel_gate or cmd_vel_teleop"
        yield CheckResult("fault", sampler.resolve_name(topics.VELOCITY), text, fix)
    if sampler.count_subscribers(UNGATED_GOAL_TOPIC):
        text = "the driver would drive to a goal from this topic, which bypasses the gate"
        yield CheckResult("warning", UNGATED_GOAL_TOPIC, text, "remap it in the driver, as pepper.launch.py does")


def report_missing_robot(sampler: TopicSampler) -> CheckResult:
    """Return the result for a graph without any sensor topic, and suggest a namespace that has some."""
    joint_topics = _list_topics_of_same_type(sampler, topics.JOINT_STATES)
    if joint_topics:
        namespace = joint_topics[0].rpartition("/")[0] or "/"
        fix = f"there is {joint_topics[0]}; try --namespace {namespace}"
    else:
        fix = "launch pepper-nav or the driver, with this shell's ROS_DOMAIN_ID and discovery range"
    return CheckResult("warning", "robot", "none of its topics is published, so none was checked", fix)


def find_publisher_mismatch(sampler: TopicSampler, topic: Topic, level: CheckLevel) -> CheckResult | None:
    """Return why no message on `topic` can reach the nodes: no publisher, another type, or incompatible QoS."""
    name = sampler.resolve_name(topic)
    publishers = sampler.list_publishers(topic)
    if not publishers:
        text = "has no publisher"
        alternatives = _list_topics_of_same_type(sampler, topic)
        if alternatives:
            text += f"; topics of the same type: {', '.join(alternatives)}"
        return CheckResult(level, name, text, ENABLE_TOPIC_FIX)
    typed_publishers = _filter_by_type(publishers, topic)
    if not typed_publishers:
        text = f"is {publishers[0].topic_type}, but must be {_format_type_name(topic)}"
        return CheckResult(level, name, text, f"remap it in {publishers[0].node_name}, and start the driver")
    compatibilities = [qos_check_compatible(publisher.qos_profile, topic.qos) for publisher in typed_publishers]
    if all(compatibility == QoSCompatibility.ERROR for compatibility, _ in compatibilities):
        reason = compatibilities[0][1].removeprefix("ERROR: ").rstrip(";")
        fix = f"have {typed_publishers[0].node_name} publish it with ROS's default QoS"
        return CheckResult(level, name, f"has incompatible QoS: {reason}", fix)
    return None


def list_node_names(endpoints: list[TopicEndpointInfo]) -> list[str]:
    """Return the sorted names without duplicates: a killed node stays in the graph for a while after its restart."""
    return sorted({endpoint.node_name for endpoint in endpoints})


def _check_subscribers(sampler: TopicSampler, topic: Topic, level: CheckLevel) -> CheckResult:
    subscriber_names = list_node_names(_filter_by_type(sampler.list_subscribers(topic), topic))
    driver_names = [name for name in subscriber_names if name != NavigatorNode.NAME]  # the navigator only records
    if driver_names:
        return CheckResult("ok", sampler.resolve_name(topic), f"is read by {', '.join(driver_names)}")
    fix = "start naoqi_driver2; in a namespace, let pepper.launch.py start it"
    return CheckResult(level, sampler.resolve_name(topic), f"has no subscriber of type {_format_type_name(topic)}", fix)


def _filter_by_type(endpoints: list[TopicEndpointInfo], topic: Topic) -> list[TopicEndpointInfo]:
    return [endpoint for endpoint in endpoints if endpoint.topic_type == _format_type_name(topic)]


def _list_topics_of_same_type(sampler: TopicSampler, topic: Topic) -> list[str]:
    """Return the names of all published topics that have the type of `topic`."""
    return [
        name
        for name, type_names in sampler.get_topic_names_and_types()
        if _format_type_name(topic) in type_names and sampler.count_publishers(name)
    ]


def _format_type_name(topic: Topic) -> str:
    """Return the message type as the ROS graph names it, such as `sensor_msgs/msg/Image`."""
    package = topic.message_type.__module__.partition(".")[0]
    return f"{package}/msg/{topic.message_type.__name__}"
