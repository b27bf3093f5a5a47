"""A passive node that collects the messages of a few seconds, and queries the ROS graph."""

import time
from collections.abc import Callable, Iterable
from copy import copy
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.topic_endpoint_info import TopicEndpointInfo

from pepper_runtime.nodes.common.polling import NO_EVENT_CALLBACKS, read_messages
from pepper_runtime.nodes.common.topics import Topic

QUEUE_DEPTH = 200
POLL_PERIOD_S = 0.1


class TopicSampler(Node):
    """Samples topics by polling. It publishes nothing and needs no executor."""

    def __init__(self, namespace: str, remappings: list[tuple[str, str]], **options: Any) -> None:
        arguments = ["--ros-args"]
        for original_name, remapped_name in remappings:
            arguments += ["-r", f"{original_name}:={remapped_name}"]
        super().__init__(
            "pepper_nav_doctor",
            namespace=namespace,
            cli_args=arguments,
            enable_rosout=False,
            start_parameter_services=False,
            **options,
        )
        self._messages_by_topic: dict[str, list[Any]] = {}

    def resolve_name(self, topic: Topic) -> str:
        """Return the topic's absolute name, after remapping."""
        return str(self.resolve_topic_name(topic.name))

    def get_messages(self, topic: Topic) -> list[Any]:
        """Return the sampled messages of a topic, oldest first."""
        return self._messages_by_topic.get(topic.name, [])

    def list_publishers(self, topic: Topic) -> list[TopicEndpointInfo]:
        """Return all publishers on the topic's name, whatever their type."""
        return list(self.get_publishers_info_by_topic(topic.name))

    def list_subscribers(self, topic: Topic) -> list[TopicEndpointInfo]:
        """Return all subscribers to the topic's name, whatever their type."""
        return list(self.get_subscriptions_info_by_topic(topic.name))

    def sample_topics(
        self, topics: Iterable[Topic], min_duration_s: float, max_duration_s: float, has_enough: Callable[[], bool]
    ) -> None:
        """Collect messages with the nodes' own QoS, and so receive only what the nodes would.

        Sampling lasts for `min_duration_s`, and then until `has_enough` is true or `max_duration_s` has passed.
        """
        subscriptions = {
            topic.name: self.create_subscription(
                topic.message_type,
                topic.name,
                lambda _: None,
                _create_sampling_qos(topic.qos),
                event_callbacks=NO_EVENT_CALLBACKS,
            )
            for topic in topics
        }
        start_s = time.monotonic()
        elapsed_s = 0.0
        while elapsed_s < min_duration_s or (elapsed_s < max_duration_s and not has_enough()):
            time.sleep(POLL_PERIOD_S)
            for name, subscription in subscriptions.items():
                self._messages_by_topic.setdefault(name, []).extend(read_messages(subscription))
            elapsed_s = time.monotonic() - start_s
        for subscription in subscriptions.values():
            self.destroy_subscription(subscription)


def _create_sampling_qos(qos: QoSProfile) -> QoSProfile:
    """Return `qos` with a queue that holds all messages between two polls."""
    sampling_qos = copy(qos)
    sampling_qos.depth = QUEUE_DEPTH
    return sampling_qos
