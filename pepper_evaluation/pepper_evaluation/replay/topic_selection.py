"""Assigns the topics of a recording to roles, such as "scan" and "odom". The roles are keys of `result.json`."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from pepper_model.errors import InputError
from pepper_model.robot.joints import JOINT_NAMES
from pepper_runtime.inputs.message_conversion import COLOR_CHANNEL_ORDERS, DEPTH_ENCODINGS, Message
from pepper_runtime.recording import schema

from pepper_evaluation.replay.bag_reader import ODOMETRY_TYPE, TF_TYPES, BagReader, TopicInfo, decode_message

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
STRING_TYPES = ("std_msgs/msg/String",)
RANGE_TYPES = ("sensor_msgs/msg/Range",)
ANY_NAME = ""
NO_TOPIC = "none"  # The option value that leaves a role unfilled.
# The navigator's costmap-clearing scan and infrared images have the types of sensor data, but are not.
EXCLUDED_TOPIC_PATTERN = re.compile(r"/obstacles/wipe$|/(ir|infra\w*)/", re.IGNORECASE)


class RoleSpec(NamedTuple):
    """Which topics can fill a role.

    Attributes:
        message_types: The accepted types.
        name_patterns: Regular expressions for the end of the topic's name, the most likely first.
        is_suitable: A further test on the topic's name and its first message.
    """

    message_types: tuple[str, ...]
    name_patterns: tuple[str, ...]
    is_suitable: Callable[[str, Message], bool] = lambda name, message: True


def _is_depth_image(name: str, image: Message) -> bool:
    return image.encoding in DEPTH_ENCODINGS if hasattr(image, "encoding") else "depth" in name.lower()


def _is_color_image(name: str, image: Message) -> bool:
    return image.encoding in COLOR_CHANNEL_ORDERS if hasattr(image, "encoding") else not _is_depth_image(name, image)


def _has_pepper_joints(_name: str, joint_state: Message) -> bool:
    return set(JOINT_NAMES) <= set(joint_state.name)


# The roles that have a command-line option of the same name.
OVERRIDABLE_ROLES = {
    "scan": RoleSpec(("sensor_msgs/msg/LaserScan",), ("/laser", "/(base_)?scan", ANY_NAME)),
    "depth": RoleSpec(
        IMAGE_TYPES,
        ("/depth/image_raw", "/depth/image_rect_raw", "/depth/[^/]*", "/depth/.*", ANY_NAME),
        _is_depth_image,
    ),
    "odom": RoleSpec((ODOMETRY_TYPE,), ("/odom", ANY_NAME)),
    "joints": RoleSpec(("sensor_msgs/msg/JointState",), ("/joint_states", ANY_NAME), _has_pepper_joints),
    "colour": RoleSpec(
        IMAGE_TYPES, ("/front/image_raw", "/front/.*", "/color/image_raw", "/color/.*", ANY_NAME), _is_color_image
    ),
    "commands": RoleSpec(("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"), (schema.COMMAND_TOPIC,)),
}
ROLES = OVERRIDABLE_ROLES | {
    "tf": RoleSpec(TF_TYPES, ("/tf",)),
    "tf_static": RoleSpec(TF_TYPES, ("/tf_static",)),
    "front_sonar": RoleSpec(RANGE_TYPES, ("/sonar/front",)),
    "back_sonar": RoleSpec(RANGE_TYPES, ("/sonar/back",)),
    "detections": RoleSpec(("pepper_interfaces/msg/Detections",), (schema.DETECTIONS_TOPIC,)),
    "route": RoleSpec(("nav_msgs/msg/Path",), (schema.ROUTE_TOPIC,)),
    "state": RoleSpec(STRING_TYPES, (schema.STATE_TOPIC,)),
    "slowed_by": RoleSpec(STRING_TYPES, (schema.SLOWED_BY_TOPIC,)),
    "speech": RoleSpec(STRING_TYPES, (schema.SPEECH_TOPIC,)),
    "event": RoleSpec(STRING_TYPES, (schema.EVENT_TOPIC,)),
    "about": RoleSpec(STRING_TYPES, (schema.METADATA_TOPIC,)),
}


def select_topics(bag: BagReader, overrides: Mapping[str, str | None]) -> dict[str, TopicInfo]:
    """Return the topic for each role that the recording can fill, including "info" for the depth calibration.

    Among equally likely topics, the one that shares the most namespaces with those already selected is preferred.

    Args:
        bag: The recording.
        overrides: By role, a topic name or `NO_TOPIC`. A role that is missing or None is filled automatically.

    Raises:
        InputError: An override names no suitable topic, a choice is ambiguous, or there is neither scan nor depth.
    """
    selected = {
        role: _get_named_topic(bag, role, name) for role, name in overrides.items() if name and name != NO_TOPIC
    }
    for role, spec in ROLES.items():
        if overrides.get(role):
            continue
        candidates = _filter_by_namespace(_find_candidates(bag, spec), selected.values())
        if len(candidates) == 1:
            selected[role] = candidates[0]
        elif candidates and role in OVERRIDABLE_ROLES:
            listing = _format_topics(candidates)
            raise InputError(f"{bag.path}: choose with --{role} TOPIC, or --{role} {NO_TOPIC}:{listing}")
    if "scan" not in selected and "depth" not in selected:
        listing = _format_topics(bag.topics.values())
        raise InputError(f"{bag.path}: has no laser scan and no depth image. It has:{listing}")
    info_topic = _find_camera_info(bag, selected["depth"].name) if "depth" in selected else None
    if info_topic:
        selected["info"] = info_topic
    return selected


def _get_named_topic(bag: BagReader, role: str, name: str) -> TopicInfo:
    message_types = ROLES[role].message_types
    topic = bag.topics.get("/" + name.lstrip("/"))
    if topic and topic.message_type in message_types:
        return topic
    listing = _format_topics(topic for topic in bag.topics.values() if topic.message_type in message_types)
    raise InputError(f"--{role}: {bag.path} has no {message_types[0]} on {name}. Of that type it has:{listing}")


def _find_candidates(bag: BagReader, spec: RoleSpec) -> list[TopicInfo]:
    """Return the suitable topics that match the first name pattern that any of them matches."""
    topics = [
        topic
        for topic in bag.topics.values()
        if topic.message_type in spec.message_types and not EXCLUDED_TOPIC_PATTERN.search(topic.name)
    ]
    for pattern in spec.name_patterns:
        candidates = [topic for topic in topics if re.search(f"{pattern}$", topic.name) and _is_suitable(topic, spec)]
        if candidates:
            return candidates
    return []


def _is_suitable(topic: TopicInfo, spec: RoleSpec) -> bool:
    """A topic whose first message is corrupt is accepted, so that the replay reports it."""
    first_message = decode_message(topic.samples[0])
    return first_message is None or spec.is_suitable(topic.name, first_message)


def _filter_by_namespace(candidates: list[TopicInfo], selected: Iterable[TopicInfo]) -> list[TopicInfo]:
    """Return the candidates that share the most namespaces with the selected topics."""
    namespaces = {namespace for topic in selected for namespace in PurePosixPath(topic.name).parents}
    shared_counts = [len(namespaces.intersection(PurePosixPath(topic.name).parents)) for topic in candidates]
    return [topic for topic, count in zip(candidates, shared_counts, strict=True) if count == max(shared_counts)]


def _find_camera_info(bag: BagReader, image_topic: str) -> TopicInfo | None:
    """Return the `CameraInfo` in the image's namespace or, as Intel's own tools record it, in `info` below that."""
    topics_by_namespace = {
        topic.name.rpartition("/")[0].removesuffix("/info") + "/": topic
        for topic in bag.topics.values()
        if topic.message_type == "sensor_msgs/msg/CameraInfo"
    }
    namespaces = [
        namespace
        for namespace in topics_by_namespace
        if re.fullmatch(rf"{re.escape(namespace)}([^/]+|image\w*/\w+)", image_topic)
    ]
    return topics_by_namespace[max(namespaces, key=len)] if namespaces else None


def _format_topics(topics: Iterable[TopicInfo]) -> str:
    lines = (f"\n  {topic.name} ({topic.message_type}, {topic.message_count} messages)" for topic in topics)
    return "".join(lines) or " none"
