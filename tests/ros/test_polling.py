"""The contract between `nodes.common.polling` and rclpy's internals. An rclpy update that breaks it fails here."""

import time

import pytest
from builtin_interfaces.msg import Time
from harness import RETAINED_OBJECTS, create_overrides
from pepper_runtime.nodes.common.polling import (
    PollingNode,
    list_parameter_overrides,
    read_latest_message,
    read_messages,
)
from pepper_runtime.nodes.common.stamps import parse_raw_stamp, to_time_message
from rclpy.experimental import EventsExecutor
from rclpy.serialization import deserialize_message, serialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String

TIMEOUT_S = 10.0


def publish_reliably(node, topic, messages):
    """Publish once a subscriber is matched, and return when it has acknowledged every message."""
    publisher = node.create_publisher(type(messages[0]), topic, 10)
    deadline_s = time.monotonic() + TIMEOUT_S
    while not publisher.get_subscription_count():
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
    for message in messages:
        publisher.publish(message)
    assert publisher.wait_for_all_acked()


@pytest.fixture
def node():
    return PollingNode("polling")


def test_read_messages_returns_each_queued_message_once_in_order(node):
    subscription = node.create_polled_subscription(String, "text", 10)
    publish_reliably(node, "text", [String(data="first"), String(data="second")])
    assert [message.data for message in read_messages(subscription)] == ["first", "second"]
    assert read_messages(subscription) == []


def test_read_latest_message_returns_newest_and_empties_queue(node):
    subscription = node.create_polled_subscription(String, "text", 10)
    publish_reliably(node, "text", [String(data="first"), String(data="second")])
    assert read_latest_message(subscription).data == "second"
    assert read_latest_message(subscription) is None


def test_read_messages_raw_subscription_returns_serialized_bytes(node):
    subscription = node.create_polled_subscription(String, "text", 10, raw=True)
    publish_reliably(node, "text", [String(data="raw")])
    (data,) = read_messages(subscription)
    assert deserialize_message(data, String).data == "raw"


def test_executor_serves_callbacks_but_leaves_polled_messages_queued(node):
    executor = EventsExecutor()
    RETAINED_OBJECTS.append(executor)
    executor.add_node(node)
    received = []
    polled_subscription = node.create_polled_subscription(String, "polled", 10)
    node.create_subscription(String, "dispatched", received.append, 10)
    executor.spin_once(timeout_sec=0.05)
    publish_reliably(node, "polled", [String()])
    publish_reliably(node, "dispatched", [String()])
    for _ in range(10):
        executor.spin_once(timeout_sec=0.02)
    assert len(received) == 1
    assert len(read_messages(polled_subscription)) == 1


def test_destroy_subscription_polled_subscription_leaves_graph(node):
    subscription = node.create_polled_subscription(String, "text", 10)
    assert node.destroy_subscription(subscription)
    assert node.count_subscribers("text") == 0


def test_update_simulated_clock_applies_hidden_clock_subscription():
    node = PollingNode("polling", parameter_overrides=create_overrides(use_sim_time=True))
    assert "/clock" not in [subscription.topic for subscription in node.subscriptions]
    publish_reliably(node, "/clock", [Clock(clock=Time(sec=42))])
    assert node.update_simulated_clock()
    assert node.get_clock().now().nanoseconds == 42 * 10**9


def test_update_simulated_clock_without_sim_time_returns_false(node):
    assert not node.update_simulated_clock()


def test_list_parameter_overrides_includes_undeclared_names():
    node = PollingNode(
        "polling", cli_args=["--ros-args", "-p", "from.arguments:=1"], parameter_overrides=create_overrides(from_code=2)
    )
    assert set(list_parameter_overrides(node)) == {"from.arguments", "from_code"}


def test_parse_raw_stamp_equals_header_stamp():
    message = JointState()
    message.header.stamp = to_time_message(1234.5)
    assert parse_raw_stamp(serialize_message(message)) == 1234.5
