"""Launch arguments, the hardware bringup and ROS's component tools, through the real `ros2` command."""

import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from fake_naoqi import start_dead_man
from launch_process import LaunchProcess, requires_nav2

pytestmark = requires_nav2

DIAGNOSTIC_OK = 0
COMPOSITION_LAUNCH_FILE = """
from launch import LaunchDescription
from launch_ros.actions import ComposableNodeContainer
from launch_ros.descriptions import ComposableNode

def generate_launch_description():
    perception = ComposableNode(
        package="pepper_runtime",
        plugin="pepper_runtime::Perception",
        name="user_perception",
        parameters=[{"use_sim_time": True}],
    )
    container = {"package": "pepper_runtime", "executable": "container", "name": "user_container", "namespace": ""}
    return LaunchDescription([ComposableNodeContainer(composable_node_descriptions=[perception], **container)])
"""


def install_fake_driver(prefix, report_path):
    """Install a naoqi_driver_node that writes the path, mode and contents of its parameter file to `report_path`."""
    package_index = prefix / "share/ament_index/resource_index/packages"
    package_index.mkdir(parents=True)
    (package_index / "naoqi_driver").touch()
    executable = prefix / "lib/naoqi_driver/naoqi_driver_node"
    executable.parent.mkdir(parents=True)
    executable.write_text(
        "#!/bin/sh\n"
        f'for word; do [ -f "$word" ] && stat -c "%n %a" "$word" && cat "$word"; done > {report_path}\n'
        "exec sleep 60\n"
    )
    executable.chmod(0o755)


@pytest.mark.parametrize(
    ("launch_file", "arguments", "message"),
    [
        ("pepper", {"nao_pi": "127.0.0.1"}, "there is no launch argument 'nao_pi'; did you mean 'nao_ip'?"),
        ("pepper", {"nao_ip": "127.0.0.1"}, "map: is empty; give a map"),
        ("pepper", {"mode": "wander"}, "nao_ip: is empty; give the robot's address"),
        ("pepper", {"dead_man": "false"}, "dead_man: is 'false', but must be required or declined"),
        ("pepper", {"password": "s3cret"}, "put it in the variable NAO_PASSWORD"),
        ("sim", {"scenario": "missing.yaml"}, "scenario: missing.yaml is not a file"),
        ("sim", {"scenario": __file__, "mode": "wander"}, "could not start"),
        ("mapping", {"camera": "kinect"}, "must be stock or d435"),
    ],
)
def test_launch_invalid_argument_exits_with_message(tmp_path, launch_file, arguments, message):
    with LaunchProcess(tmp_path, launch_file, **arguments) as launch:
        assert launch.wait_for_exit(60) != 0
        assert message in launch.log
        assert "s3cret" not in launch.log


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("navigater: {ros__parameters: {touch: true}}", "did you mean 'navigator'?"),
        ("gate: {driver_timeout_s: 1}", "with ros__parameters under it"),
        ("gate: {ros__parameters: {}}\ngate: {ros__parameters: {}}", "line 2: `gate` is given twice"),
    ],
)
def test_launch_invalid_params_file_exits_with_message(tmp_path, text, message):
    params_file = tmp_path / "user.yaml"
    params_file.write_text(text)
    with LaunchProcess(tmp_path, "sim", params_file=params_file) as launch:
        assert launch.wait_for_exit(60) != 0
        assert message in launch.log


def test_pepper_launch_with_running_driver_wanders_and_survives_gate_crash(create_harness, naoqi, tmp_path):
    harness = create_harness(use_sim_time=False, dead_man=False, publish_map=False)
    start_dead_man(harness, naoqi)
    arguments = {"nao_ip": "127.0.0.1", "nao_port": naoqi.port, "driver": False, "mode": "wander"}
    with LaunchProcess(tmp_path, "pepper", **arguments) as launch:
        harness.wait_until(lambda: harness.speed_mps > 0.3, 150)
        assert naoqi.get_calls("wakeUp")

        launch.find_child("gate").kill()
        harness.wait_until(lambda: (0.0, 0.0, 0.0) in naoqi.get_calls("move"), 5)
        harness.wait_until(lambda: not harness.is_commanded)
        harness.wait_until(lambda: harness.is_commanded)

        launch.process.send_signal(signal.SIGINT)
        harness.wait_until(lambda: launch.process.poll() is not None)
        assert not harness.is_commanded


def test_pepper_launch_with_password_passes_it_in_private_file_and_listens_on_loopback(tmp_path, naoqi):
    password = "08090706059"
    prefix = tmp_path / "prefix"
    report_path = tmp_path / "driver_report"
    install_fake_driver(prefix, report_path)
    environment = os.environ | {
        "NAO_PASSWORD": password,
        "AMENT_PREFIX_PATH": f"{prefix}:{os.environ['AMENT_PREFIX_PATH']}",
    }
    arguments = {"nao_ip": "127.0.0.1", "nao_port": naoqi.port, "mode": "wander"}
    with LaunchProcess(tmp_path, "pepper", environment, **arguments) as launch:
        launch.wait_until(lambda: report_path.exists() and "password" in report_path.read_text())
        command_lines = [child.cmdline() for child in psutil.Process(launch.process.pid).children()]
        assert launch.wait_for_exit(60) != 0
    report = report_path.read_text()
    parameter_file, file_mode = report.split()[:2]
    assert f'password: "{password}"' in report
    assert "qi_listen_url: tcp://127.0.0.1:0" in report
    assert file_mode == "600"
    assert not Path(parameter_file).exists()
    assert password not in str(command_lines)
    assert password not in launch.log
    assert "cannot reach NAOqi" in launch.log


def test_ros2_component_on_python_container_loads_lists_and_unloads(create_harness):
    harness = create_harness()

    def run_component_command(*words):
        command = ["ros2", "component", *words, "--no-daemon", "--spin-time", "3"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        harness.wait_until(lambda: process.poll() is not None, 60)
        assert process.returncode == 0
        return process.stdout.read()

    harness.spawn_node("container")
    harness.wait_until(lambda: "ComponentManager" in harness.node.get_node_names())
    run_component_command(
        "load", "/ComponentManager", "pepper_runtime", "pepper_runtime::LocalMap", "-p", "use_sim_time:=true"
    )
    harness.wait_until(lambda: harness.diagnostics["local_map"][0] == DIAGNOSTIC_OK, 150)
    assert "/local_map" in run_component_command("list")
    run_component_command("unload", "/ComponentManager", "1")
    assert "/local_map" not in run_component_command("list")


def test_composable_node_container_action_loads_python_component(create_harness, tmp_path):
    launch_file = tmp_path / "composition.launch.py"
    launch_file.write_text(COMPOSITION_LAUNCH_FILE)
    harness = create_harness()
    with LaunchProcess(tmp_path, launch_file):
        harness.wait_until(lambda: harness.diagnostics["user_perception"][0] == DIAGNOSTIC_OK, 150)
