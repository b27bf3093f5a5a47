"""The robot_link node and the dead-man, against a fake NAOqi on loopback."""

import os
import signal

import pytest
from fake_naoqi import start_dead_man
from harness import ERROR
from pepper_model.errors import BAD_INPUT_EXIT_STATUS

from pepper_interfaces.msg import GateState, LinkState

ZERO_VELOCITY = (0.0, 0.0, 0.0)


def spawn_robot_link(harness, naoqi, environment=None, **parameters):
    return harness.spawn_node("robot_link", "pepper_bringup", environment, nao_port=naoqi.port, **parameters)


def stop_dead_man_and_clear_calls(harness, naoqi):
    """Leave robot_link as the only caller. A pause of the test process may already have triggered the dead-man."""
    harness.stop_process("dead_man")
    harness.run_for(0.3)
    naoqi.calls.clear()


@pytest.fixture
def start_link(create_harness, naoqi):
    """A function that starts robot_link and the dead-man, and returns the harness.

    The test replaces the gate: `harness.heartbeat` is published at 20 Hz unless it is None. `harness.link_states`
    collects what robot_link publishes.
    """

    def start(**parameters):
        harness = create_harness(dead_man=False)
        start_dead_man(harness, naoqi)
        harness.link_states = harness.collect_messages(LinkState, "robot_link/state")
        spawn_robot_link(harness, naoqi, **parameters)
        harness.wait_until(lambda: harness.link_states, 60)
        harness.heartbeat = GateState(driver_alive=True)
        publisher = harness.get_publisher(GateState, "gate/state")

        def publish_heartbeat():
            if harness.heartbeat is not None:
                publisher.publish(harness.heartbeat)

        harness.node.create_timer(0.05, publish_heartbeat)
        harness.wait_until(lambda: naoqi.memory.data["PepperNav/Heartbeat"][0])
        return harness

    return start


def test_robot_link_language_is_set_only_if_installed(start_link, naoqi):
    harness = start_link(language="french")
    assert naoqi.get_calls("setLanguage") == [("French",)]

    harness.stop_process("robot_link")
    process = spawn_robot_link(harness, naoqi, language="Dutch")
    harness.wait_until(lambda: process.poll() is not None, 60)
    assert "choose from English, French" in harness.read_log("robot_link")


def test_robot_link_prepares_robot_in_order_and_disarms_dead_man_on_exit(start_link, naoqi):
    harness = start_link()
    method_names = [call[0] for call in naoqi.calls]
    assert method_names.index("setState") < method_names.index("wakeUp") < method_names.index("goToPosture")
    assert naoqi.get_calls("setState") == [("disabled",)]
    assert naoqi.get_calls("setMoveArmsEnabled") == [(False, False)]
    assert harness.link_states[-1].fault == ""

    harness.heartbeat.arm = "RArm"
    harness.run_for(0.5)
    assert not naoqi.unprotected_arms, "touch is disabled by default"

    harness.heartbeat.arm = ""
    assert harness.stop_process("robot_link", signal.SIGINT) == 0
    harness.run_for(0.2)
    stop_count = len(naoqi.get_calls("move"))
    harness.run_for(1.0)
    assert stop_count > 0
    assert len(naoqi.get_calls("move")) == stop_count, "a disarmed dead-man lets other software move the robot"


@pytest.mark.parametrize("event", ["gesture_ends", "gate_dies", "driver_dies", "link_interrupted", "link_killed"])
def test_robot_link_arm_protection_is_restored_after_every_event(start_link, naoqi, event):
    harness = start_link(touch=True)
    harness.heartbeat.arm = "LArm"
    harness.wait_until(lambda: naoqi.unprotected_arms == {"LArm"})
    harness.run_for(0.2)
    naoqi.calls[:] = [("setExternalCollisionProtectionEnabled", "LArm", False)]

    match event:
        case "gesture_ends":
            harness.heartbeat = GateState(driver_alive=True)
        case "gate_dies":
            harness.heartbeat = None
        case "driver_dies":
            harness.heartbeat = GateState(driver_alive=False, arm="LArm")
        case "link_interrupted":
            harness.stop_process("robot_link", signal.SIGINT)
        case "link_killed":
            harness.stop_process("robot_link", signal.SIGKILL)

    harness.wait_until(lambda: not naoqi.unprotected_arms, 5)
    if event != "gesture_ends":
        harness.wait_until(lambda: naoqi.get_calls("setAngles") and ZERO_VELOCITY in naoqi.get_calls("move"), 5)
        assert "LShoulderPitch" in naoqi.get_calls("setAngles")[0][0]


def test_robot_link_interrupted_just_after_gesture_retracts_arm(start_link, naoqi):
    """On Ctrl-C the driver exits at the same time, so the navigator's own retraction never reaches the robot."""
    harness = start_link(touch=True)
    harness.stop_process("dead_man")  # A pause of the test process could trigger it.
    harness.heartbeat.arm = "LArm"
    harness.wait_until(lambda: naoqi.unprotected_arms == {"LArm"})
    harness.heartbeat.arm = ""
    harness.wait_until(lambda: not naoqi.unprotected_arms)
    assert harness.stop_process("robot_link", signal.SIGINT) == 0
    assert "LShoulderPitch" in naoqi.get_calls("setAngles")[0][0]


def test_robot_link_driver_dies_stops_base_once(start_link, naoqi):
    harness = start_link()
    stop_dead_man_and_clear_calls(harness, naoqi)
    harness.heartbeat = GateState(driver_alive=False)
    harness.wait_until(lambda: naoqi.get_calls("move") == [ZERO_VELOCITY], 5)


def test_robot_link_gate_halting_stops_base(start_link, naoqi):
    harness = start_link()
    stop_dead_man_and_clear_calls(harness, naoqi)
    harness.run_for(0.3)
    assert not naoqi.get_calls("move")
    harness.heartbeat = GateState(driver_alive=True, halting=True)
    harness.wait_until(lambda: ZERO_VELOCITY in naoqi.get_calls("move"), 0.3)


def test_robot_link_dead_man_or_connection_lost_reports_fault(start_link, naoqi):
    harness = start_link()
    harness.stop_process("dead_man")
    harness.wait_until(lambda: "dead-man is not running" in harness.link_states[-1].fault)
    start_dead_man(harness, naoqi)
    harness.wait_until(lambda: not harness.link_states[-1].fault)
    naoqi.session.close()
    assert harness.wait_for_diagnostic("robot_link", "connection to NAOqi is lost") == ERROR


def test_robot_link_without_dead_man_starts_only_if_declined(create_harness, naoqi):
    harness = create_harness(dead_man=False)
    process = spawn_robot_link(harness, naoqi)
    harness.wait_until(lambda: process.poll() is not None, 60)
    assert process.returncode == BAD_INPUT_EXIT_STATUS
    assert "dead_man:=declined" in harness.read_log("robot_link")
    assert not naoqi.get_calls("wakeUp")

    spawn_robot_link(harness, naoqi, require_dead_man=False)
    harness.wait_for_diagnostic("robot_link", "linked")


def test_robot_link_connection_refused_logs_url_without_password(create_harness, naoqi):
    harness = create_harness(dead_man=False)
    process = spawn_robot_link(harness, naoqi, os.environ | {"NAO_PASSWORD": "s3cret"})
    harness.wait_until(lambda: process.poll() is not None, 60)
    assert process.returncode == BAD_INPUT_EXIT_STATUS
    assert f"cannot reach NAOqi at tcps://127.0.0.1:{naoqi.port}" in harness.read_log("robot_link")
    assert "s3cret" not in harness.read_log("robot_link")
