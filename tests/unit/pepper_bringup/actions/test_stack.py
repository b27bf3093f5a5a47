import pytest
from pepper_model.robot.base import LATENCY_S
from support.launch_probe import evaluate_launch_file, get_node_parameters


@pytest.mark.parametrize(("conditions", "expected_latency_s"), [("nominal", LATENCY_S), ("wifi", 0.35)])
def test_navigator_in_simulation_gets_latency_of_conditions(tmp_path, conditions, expected_latency_s):
    container = evaluate_launch_file(tmp_path, "sim", conditions=conditions)["pepper_container"]
    assert get_node_parameters(container, "navigator")["latency_s"] == expected_latency_s


def test_navigator_on_robot_keeps_default_latency(tmp_path):
    container = evaluate_launch_file(tmp_path, "pepper", nao_ip="127.0.0.1", mode="wander")["pepper_container"]
    assert "latency_s" not in get_node_parameters(container, "navigator")


@pytest.mark.parametrize(
    ("launch_name", "arguments", "has_detector"), [("sim", {}, False), ("pepper", {"nao_ip": "127.0.0.1"}, True)]
)
def test_container_preloads_detector_only_with_real_images(tmp_path, launch_name, arguments, has_detector):
    container = evaluate_launch_file(tmp_path, launch_name, mode="wander", **arguments)["pepper_container"]
    assert ("detector=pepper_runtime::Detector" in get_node_parameters(container)["preload"]) == has_detector


@pytest.mark.parametrize("process_name", ["gate", "pepper_container"])
def test_stack_process_respawns(tmp_path, process_name):
    assert evaluate_launch_file(tmp_path, "sim")[process_name]["respawn"]
