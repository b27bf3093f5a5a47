"""Subscriptions that are read on demand and never wake the executor.

Waking Python for each `/tf`, `/clock` and `joint_states` message would cost more CPU time than the whole stack. rclpy
has no public interface for polling, so every use of its internals is in this module. `tests/ros/test_polling.py`
checks each of them against the installed rclpy.
"""

from collections.abc import Iterator
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.lifecycle import LifecycleNode
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription

from pepper_runtime.inputs.message_conversion import Message

CLOCK_TOPIC = "/clock"
# Suppresses rclpy's warning about a publisher with incompatible QoS, and the executor events that it needs.
NO_EVENT_CALLBACKS = SubscriptionEventCallbacks(use_default_callbacks=False)


def read_messages(subscription: Subscription) -> list[Any]:
    """Remove all queued messages from a subscription and return them, oldest first. Never blocks."""
    messages = []
    with subscription.handle:
        while message_and_info := subscription.handle.take_message(subscription.msg_type, subscription.raw):
            messages.append(message_and_info[0])
    return messages


def read_latest_message(subscription: Subscription) -> Message | None:
    """Empty a subscription's queue and return the newest message, or None if the queue was empty."""
    messages = read_messages(subscription)
    return messages[-1] if messages else None


def list_parameter_overrides(node: Node) -> list[str]:
    """Return the names of all parameters that were passed to a node, including those that it does not declare."""
    return list(node._parameter_overrides)


class PollingNode(LifecycleNode):
    """A lifecycle node that hides its polled subscriptions, and rclpy's subscription to `/clock`, from executors."""

    def __init__(self, node_name: str, **options: Any) -> None:
        self._polled_subscriptions: list[Subscription] = []  # the base constructor already reads `subscriptions`
        super().__init__(node_name, **options)

    @property
    def subscriptions(self) -> Iterator[Subscription]:
        """The subscriptions that executors wait on."""
        return (
            subscription
            for subscription in super().subscriptions
            if subscription not in self._polled_subscriptions and subscription.topic != CLOCK_TOPIC
        )

    def create_polled_subscription(
        self, message_type: type, topic: str, qos: QoSProfile | int, **options: Any
    ) -> Subscription:
        """Create a subscription without a callback, to be read with `read_messages`."""
        subscription = self.create_subscription(
            message_type, topic, lambda _: None, qos, event_callbacks=NO_EVENT_CALLBACKS, **options
        )
        self._polled_subscriptions.append(subscription)
        return subscription

    def destroy_subscription(self, subscription: Subscription) -> bool:
        """Destroy a subscription, whether it is polled or not."""
        is_destroyed = bool(super().destroy_subscription(subscription))
        if subscription in self._polled_subscriptions:
            self._polled_subscriptions.remove(subscription)
        return is_destroyed

    def update_simulated_clock(self) -> bool:
        """Pass the queued `/clock` messages to the node's clock, and return whether the node uses simulated time."""
        for subscription in super().subscriptions:
            if subscription.topic == CLOCK_TOPIC:
                for message in read_messages(subscription):
                    subscription.callback(message)
                return True
        return False
