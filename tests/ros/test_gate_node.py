"""The gate as a process: priorities, stops, and the failure of each node around it."""

import math
import signal

import pytest
from action_msgs.srv import CancelGoal
from faults import DEPTH_TOPIC, drop_message
from geometry_msgs.msg import Twist
from harness import ERROR, STARTUP_TIMEOUT_S
from naoqi_bridge_msgs.msg import Bumper, HeadTouch, JointAnglesWithSpeed
from nav2_msgs.action import FollowPath
from pepper_localmap.tracking.pedestrian_tracker import TrackerConfig
from pepper_model.geometry.se2 import ZERO_TWIST
from pepper_model.robot.base import MAX_ANGULAR_SPEED_RADPS, MAX_FORWARD_SPEED_MPS
from pepper_runtime.nodes.common.qos import create_best_effort_qos
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger

from pepper_interfaces.msg import GateState

STRAY_VELOCITY = ZERO_TWIST._replace(vx=0.25)


def has_head_command(harness):
    return any("HeadYaw" in message.joint_names for message in harness.joint_commands)


def create_stop_triggers(harness, emergency_publisher):
    """Return a function that triggers each kind of stop, by the cause that the gate reports."""
    return {
        "a bumper": lambda: harness.driver.publish_lazily("bumper", lambda: Bumper(state=1)),
        "a touch on the head": lambda: harness.driver.publish_lazily("head_touch", lambda: HeadTouch(state=1)),
        "the emergency stop": lambda: emergency_publisher.publish(Bool(data=True)),
    }


def start_idle_gate(create_harness, is_active=True):
    """Return a harness whose gate has published its last zero, and in which no dead-man can stop the base."""
    harness = create_harness(dead_man=False)
    harness.spawn_node("gate", require_dead_man=False, autostart=is_active)
    expected_status = "the navigator is silent" if is_active else "not active"
    harness.wait_until(lambda: harness.diagnostics["gate"][1] == expected_status, STARTUP_TIMEOUT_S)
    harness.run_for(2.0)
    return harness


def test_gate_external_controller_is_clamped_and_overridden_by_teleoperation(harness):
    harness.run_for(TrackerConfig().startup_duration_s)
    controller = harness.publish_velocity_periodically("cmd_vel_gate", vx=3.0, wz=9.0)
    harness.run_for(1.0)
    assert harness.commands[-1][1] == pytest.approx((MAX_FORWARD_SPEED_MPS, 0.0, MAX_ANGULAR_SPEED_RADPS))
    assert has_head_command(harness), "the navigator controls the gaze for any controller"

    teleop = harness.publish_velocity_periodically("cmd_vel_teleop", vy=0.1)
    harness.run_for(0.5)
    harness.joint_commands.clear()
    harness.wait_until(lambda: harness.joint_commands, 5)
    assert harness.commands[-1][1] == pytest.approx((0.0, 0.1, 0.0))
    teleop.cancel()
    assert harness.measure_stop_time_s() <= 0.3
    harness.wait_until(lambda: harness.gate_state.source == "controller")

    controller.cancel()
    harness.publish_velocity_periodically("cmd_vel_gate", vx=math.nan)
    harness.wait_for_diagnostic("gate", "not a number")
    assert all(map(math.isfinite, harness.commands[-1][1]))

    harness.get_publisher(Twist, "cmd_vel")
    assert harness.wait_for_diagnostic("gate", "something else publishes on /cmd_vel") == ERROR


def test_gate_stop_by_person_cancels_goal_and_holds_until_reset(harness):
    cancel_requests = []

    def record_cancel_request(request, response):
        cancel_requests.append(request)
        return response

    harness.node.create_service(CancelGoal, "navigate_to_pose/_action/cancel_goal", record_cancel_request)
    emergency_publisher = harness.get_publisher(Bool, "emergency_stop", create_best_effort_qos(1))
    for cause, trigger_stop in create_stop_triggers(harness, emergency_publisher).items():
        goal = harness.start_cruising()
        cancel_requests.clear()
        trigger_stop()
        assert harness.measure_stop_time_s() <= 0.3
        harness.wait_for_result(goal)
        harness.wait_for_diagnostic("gate", cause)
        harness.wait_until(lambda: cancel_requests)
        goal_during_stop = harness.send_follow_path_goal(harness.create_path_to(29, 3))
        assert harness.wait_for_result(goal_during_stop).error_code == FollowPath.Result.UNKNOWN
        assert not harness.is_commanded
        if cause != "the emergency stop":
            assert harness.call_service(Trigger, "gate/reset").success
            harness.wait_until(lambda: harness.speed_mps == 0.0 and not harness.gate_state.stopped_by)
            harness.run_for(0.3)
    assert not harness.call_service(Trigger, "gate/reset").success

    emergency_publisher.publish(Bool(data=False))
    harness.stop_process("gate")
    harness.spawn_node("gate")
    harness.wait_until(lambda: "stopped by the emergency stop" in harness.diagnostics["gate"][1])
    assert harness.call_service(Trigger, "gate/reset").success
    harness.wait_until_ready()
    harness.start_cruising()


@pytest.mark.parametrize("is_active", [True, False])
def test_gate_stop_while_idle_latched_or_inactive_publishes_zero(create_harness, is_active):
    harness = start_idle_gate(create_harness, is_active)
    harness.driver.faults["odom"] = drop_message  # so that only the stop itself can end the motion
    states = harness.collect_messages(GateState, "gate/state")
    triggers = create_stop_triggers(harness, harness.get_publisher(Bool, "emergency_stop"))
    for cause in ("the emergency stop", "a bumper", "a touch on the head", "the emergency stop"):
        harness.driver.motion.set_velocity(STRAY_VELOCITY)
        harness.run_for(0.5)
        assert harness.driver.motion.velocity == STRAY_VELOCITY
        states.clear()
        triggers[cause]()
        harness.wait_until(lambda: harness.driver.motion.velocity == ZERO_TWIST, 0.3)
        harness.wait_until(lambda: any(state.halting for state in states), 0.3)
        harness.run_for(1.5)


def test_gate_uncommanded_motion_is_stopped_and_output_becomes_idle_again(create_harness):
    harness = start_idle_gate(create_harness)
    for velocity in (STRAY_VELOCITY, ZERO_TWIST._replace(wz=0.3)):
        harness.driver.motion.set_velocity(velocity)
        harness.wait_until(lambda: any(harness.simulator.velocity))
        harness.wait_until(lambda: harness.driver.motion.velocity == ZERO_TWIST, 0.6)  # 0.3 s after odometry shows it
        harness.wait_until(lambda: harness.gate_state.halting, 0.3)
        harness.wait_for_diagnostic("gate", "the base moved without a command")
        harness.wait_until(lambda: not any(harness.simulator.velocity))
        harness.run_for(1.5)
        command_count = len(harness.commands)
        harness.run_for(1.0)
        assert len(harness.commands) == command_count
        assert not harness.gate_state.halting


def test_gate_new_fault_while_idle_publishes_zero(create_harness):
    harness = start_idle_gate(create_harness)
    harness.driver.motion.set_velocity(STRAY_VELOCITY)
    harness.driver.faults = dict.fromkeys(("joint_states", "odom"), drop_message)
    harness.wait_until(lambda: harness.driver.motion.velocity == ZERO_TWIST, 0.6)


def test_gate_released_arm_extended_holds_base_and_released_head_is_not_commanded(harness):
    for part in ("head", "arms"):
        assert harness.call_service(SetBool, f"navigator/lend_{part}", SetBool.Request(data=True)).success
    raise_arm = JointAnglesWithSpeed(joint_names=["LShoulderPitch"], joint_angles=[0.0], speed=0.3)
    harness.get_publisher(JointAnglesWithSpeed, "joint_angles").publish(raise_arm)
    harness.run_for(1.0)
    harness.publish_velocity_periodically("cmd_vel_teleop", vx=0.2)
    harness.run_for(1.0)
    assert harness.speed_mps == 0.0
    assert harness.call_service(SetBool, "navigator/lend_arms", SetBool.Request(data=False)).success
    # The released head never shows the floor, so the speed limit of an uncalibrated camera applies.
    harness.wait_until(lambda: harness.speed_mps > 0.09)
    harness.run_for(1.0)
    assert harness.speed_mps < 0.11
    assert not has_head_command(harness)


def test_gate_velocity_source_hangs_or_dies_stops_base(harness):
    harness.start_cruising()
    harness.processes["navigator"].send_signal(signal.SIGSTOP)
    assert harness.measure_stop_time_s() <= 0.3
    assert harness.wait_for_diagnostic("gate", "the navigator is silent") == ERROR
    harness.processes["navigator"].send_signal(signal.SIGCONT)
    harness.wait_until(lambda: harness.is_commanded and harness.speed_mps > 0.3)

    harness.processes["navigator"].kill()
    assert harness.measure_stop_time_s() <= 0.3

    harness.stop_process("navigator")
    harness.spawn_node("navigator")
    harness.wait_until_ready()
    controller = harness.publish_velocity_periodically("cmd_vel_gate", vx=0.3)
    harness.wait_until(lambda: harness.is_commanded)
    controller.cancel()
    assert harness.measure_stop_time_s() <= 0.3


@pytest.mark.parametrize("has_dead_man", [True, False])
def test_gate_killed_only_dead_man_stops_base(create_harness, has_dead_man):
    harness = create_harness(dead_man=has_dead_man)
    harness.spawn_node("navigator")
    harness.spawn_node("gate")
    if not has_dead_man:
        harness.wait_for_diagnostic("gate", "dead-man")
        harness.stop_process("gate")
        harness.spawn_node("gate", require_dead_man=False)
    harness.wait_until_ready()
    harness.start_cruising()
    harness.processes["gate"].kill()
    harness.run_for(0.5)  # the simulator acts once per period
    assert (harness.driver.motion.velocity == ZERO_TWIST) == has_dead_man


def test_gate_driver_timeout_ends_heartbeat_and_driving_resumes_afterwards(harness):
    harness.start_cruising()
    harness.driver.faults = dict.fromkeys(("joint_states", "odom", "laser", DEPTH_TOPIC), drop_message)
    harness.wait_for_diagnostic("gate", "the driver is silent")
    assert not harness.gate_state.driver_alive
    assert not harness.is_commanded
    harness.run_for(1.5)
    harness.driver.faults = {}
    harness.wait_until(lambda: harness.is_commanded and harness.speed_mps > 0.3)


@pytest.mark.parametrize(("name", "signal_number"), [("gate", signal.SIGINT), ("navigator", signal.SIGTERM)])
def test_shutdown_signal_last_command_is_zero(harness, name, signal_number):
    harness.start_cruising()
    assert harness.stop_process(name, signal_number) == 0
    assert not harness.is_commanded
    assert "Traceback" not in harness.read_log(name)
