"""The checks of `pepper-nav doctor` against a simulated robot with faults."""

import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest
import rclpy
from faults import DEPTH_TOPIC, create_decimator, create_field_setter, drop_message, replace_positions_with_nan
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist
from harness import ERROR, STARTUP_TIMEOUT_S
from pepper_runtime.nodes.adapters.sensor_subscriber import SensorParameters
from pepper_runtime.nodes.common import topics
from pepper_runtime.nodes.common.qos import create_best_effort_qos
from pepper_runtime.nodes.common.topic_names import CAMERA_REMAPPINGS, UNGATED_GOAL_TOPIC
from pepper_runtime.nodes.doctor.__main__ import check_robot, main
from pepper_runtime.nodes.doctor.topic_sampler import TopicSampler
from rclpy.node import NodeNameNonExistentError
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

DOCTOR_COMMAND = [sys.executable, "-c", "from pepper_cli.main import app; app()", "doctor"]


def find_problems(harness, monkeypatch, namespace="/", remappings=(), **parameters):
    """Return the warnings and faults as text. The checks run on the simulator's clock, so load cannot affect them."""
    simulated_time = SimpleNamespace(monotonic=lambda: harness.time_s, sleep=harness.run_for)
    monkeypatch.setattr("pepper_runtime.nodes.doctor.topic_sampler.time", simulated_time)
    monkeypatch.setattr("pepper_runtime.nodes.doctor.__main__.MIN_SAMPLING_S", 2.5)
    monkeypatch.setattr("pepper_runtime.nodes.doctor.__main__.MAX_SAMPLING_S", 3.0)
    context = rclpy.Context()  # a separate one, because one context rejects two types on the same topic
    rclpy.init(context=context)
    sampler = TopicSampler(namespace, list(remappings), context=context)
    harness.wait_until(lambda: sampler.count_publishers("/joint_states") and "naoqi_driver" in sampler.get_node_names())
    problems = [result for result in check_robot(sampler, SensorParameters(**parameters)) if result.level != "ok"]
    sampler.destroy_node()
    context.shutdown()
    assert all(problem.fix for problem in problems)
    return [f"{problem.level} {problem.subject}: {problem.text}; {problem.fix}" for problem in problems]


def assert_prefixes(problems, *expected_prefixes):
    assert len(problems) == len(expected_prefixes), problems
    for problem, expected_prefix in zip(problems, expected_prefixes, strict=True):
        assert problem.startswith(expected_prefix)


def test_doctor_command_healthy_robot_passes_and_publishes_nothing(create_harness):
    harness = create_harness()
    published_topics = set()
    process = harness.spawn_process("doctor", DOCTOR_COMMAND)

    def poll_doctor():
        with suppress(NodeNameNonExistentError):
            published_topics.update(dict(harness.node.get_publisher_names_and_types_by_node("pepper_nav_doctor", "/")))
        return process.poll() is not None

    harness.wait_until(poll_doctor, STARTUP_TIMEOUT_S)
    assert process.returncode == 0
    for line in ("/joint_states: 50.0 Hz", "/camera/depth/image_raw: 10.0 Hz, 320x240 16UC1", "TF: map to odom"):
        assert f"ok      {line}" in harness.read_log("doctor")
    assert published_topics == {"/parameter_events"}, "rclpy creates this publisher for every node"


def test_check_robot_invalid_rates_and_contents_are_named(create_harness, monkeypatch):
    harness = create_harness()
    harness.is_localized = False
    harness.driver.faults = {
        "odom": create_decimator(9),
        "laser": create_field_setter(ranges=harness.simulator.world.range_sensors.scan.tolist()),
        DEPTH_TOPIC: create_field_setter(encoding="rgb8"),
        "sonar/back": drop_message,
        "camera/front/image_raw": create_field_setter(encoding="bayer_rggb8"),
    }
    assert_prefixes(
        find_problems(harness, monkeypatch),
        "fault /odom: 1.7 Hz; it paused for 0.60 s, and is stale after 0.5 s",
        "fault /laser: repeats one scan",
        "fault /camera/depth/image_raw: is rgb8, but must be",
        "warning /sonar/back: has a publisher, but no messages",
        "warning /camera/front/image_raw: is bayer_rggb8",
        "warning TF: there is no transform from map to odom",
    )

    harness.is_localized = True
    harness.driver.faults = {
        "joint_states": replace_positions_with_nan,
        DEPTH_TOPIC: create_decimator(5),
        "/tf": drop_message,
    }
    assert_prefixes(
        find_problems(harness, monkeypatch),
        "fault /joint_states: has no angle for",
        "warning /camera/depth/image_raw: 2.0 Hz, 320x240 16UC1; under 4 Hz",
        "fault TF: there is no transform from odom to base_footprint",
    )


def test_check_robot_graph_errors_are_named(create_harness, monkeypatch):
    harness = create_harness()
    remappings = CAMERA_REMAPPINGS["d435"]
    harness.node.create_publisher(topics.DEPTH.message_type, dict(remappings)[DEPTH_TOPIC], create_best_effort_qos(1))
    harness.node.create_publisher(String, "lidar", 1)
    harness.node.create_publisher(topics.ODOMETRY.message_type, "odom", 1)
    harness.node.create_publisher(Twist, "cmd_vel", 1)
    harness.node.create_subscription(PoseStamped, UNGATED_GOAL_TOPIC, print, 1)
    second_parent = TransformStamped(child_frame_id="base_footprint")
    second_parent.header.frame_id = "odom"
    harness.node.create_publisher(*topics.TF_STATIC).publish(TFMessage(transforms=[second_parent]))
    harness.driver.report_status(bytes([ERROR]), "injected fault")
    assert_prefixes(
        find_problems(harness, monkeypatch, remappings=remappings, laser_topic="lidar"),
        "fault /odom: is published by naoqi_driver and test",
        "fault /lidar: is std_msgs/msg/String, but must be sensor_msgs/msg/LaserScan",
        "fault /camera/camera/depth/image_rect_raw: has incompatible QoS: Best effort publisher",
        "fault /camera/camera/depth/camera_info: has no publisher; topics of the same type: /camera/",
        "fault /cmd_vel: is published by test, which bypasses the gate",
        "warning /move_base_simple/goal:",
        "fault TF: base_footprint is a child of Tibia and of odom",
        "fault /naoqi_driver: injected fault",
    )
    assert_prefixes(
        find_problems(harness, monkeypatch, "/other"),
        "warning robot: none of its topics is published, so none was checked; there is /joint_states; try --namespace",
    )


def test_check_robot_navigator_subscription_does_not_count_as_driver(create_harness, monkeypatch):
    harness = create_harness()
    navigator = rclpy.create_node("navigator")
    navigator.create_subscription(Twist, "cmd_vel", print, create_best_effort_qos(1))
    harness.driver.unsubscribe_from_velocity()
    for subscription in list(harness.node.subscriptions):
        if subscription.topic == "cmd_vel":
            harness.node.destroy_subscription(subscription)
    assert_prefixes(find_problems(harness, monkeypatch), "fault /cmd_vel: has no subscriber")


@pytest.mark.parametrize(("namespace", "laser_topic"), [("2 robots", ""), ("", "my scan")])
def test_main_invalid_name_exits_with_bad_input_status(capsys, namespace, laser_topic):
    with pytest.raises(SystemExit, match="2"):
        main(namespace, "stock", laser_topic)
    assert (namespace or laser_topic) in capsys.readouterr().err
