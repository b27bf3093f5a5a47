"""Loading, listing and unloading components."""

import os
import signal

from composition_interfaces.srv import ListNodes, LoadNode, UnloadNode
from sensor_msgs.msg import LaserScan

SERVICE_PREFIX = "ComponentManager/_container"


def list_components(harness):
    return harness.call_service(ListNodes, f"{SERVICE_PREFIX}/list_nodes")


def unload_component(harness, unique_id):
    return harness.call_service(UnloadNode, f"{SERVICE_PREFIX}/unload_node", UnloadNode.Request(unique_id=unique_id))


def test_container_components_load_run_and_unload(create_harness):
    harness = create_harness()
    harness.spawn_node("gate")
    harness.spawn_node("container")
    scans = harness.collect_messages(LaserScan, "/other/scan")
    remappings = [f"{topic}:=/{topic}" for topic in ("laser", "odom", "joint_states")]
    assert harness.load_component("Perception", "scanner", "/other", remappings).full_node_name == "/other/scanner"
    assert harness.load_component("Navigator").full_node_name == "/navigator"
    assert list(list_components(harness).unique_ids) == [1, 2]
    assert "choose from pepper_runtime::Detector" in harness.load_component("Navigater").error_message
    assert "parameter camera is 'kinect'" in harness.load_component("LocalMap", camera="kinect").error_message
    harness.wait_until_ready()
    harness.wait_until(lambda: scans)

    goal = harness.start_cruising()
    assert unload_component(harness, 2).success
    assert harness.measure_stop_time_s() <= 0.3
    assert "shut down" in harness.wait_for_result(goal).error_msg
    assert not unload_component(harness, 2).success
    assert list(list_components(harness).full_node_names) == ["/other/scanner"]
    harness.wait_until(lambda: "navigator" not in harness.node.get_node_names(), 5)

    assert harness.load_component("Navigator").unique_id == 3
    harness.wait_until_ready()
    harness.start_cruising()


def test_container_plain_node_of_other_package_unloads_and_exits_cleanly(create_harness, tmp_path):
    module_source = "import functools, rclpy.node\nPlain = functools.partial(rclpy.node.Node, 'plain')"
    (tmp_path / "other_package.py").write_text(module_source)
    metadata_directory = tmp_path / "other_package-1.dist-info"
    metadata_directory.mkdir()
    (metadata_directory / "METADATA").write_text("Name: other_package\nVersion: 1")
    (metadata_directory / "entry_points.txt").write_text(
        "[rclpy_components]\nother_package::Plain = other_package:Plain"
    )
    harness = create_harness()
    harness.spawn_node("container", env=os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}"})
    for name in ("first", "second"):
        request = LoadNode.Request(package_name="other_package", plugin_name="other_package::Plain", node_name=name)
        assert harness.call_service(LoadNode, f"{SERVICE_PREFIX}/load_node", request).success
    assert unload_component(harness, 1).success
    assert harness.stop_process("container", signal.SIGINT) == 0
