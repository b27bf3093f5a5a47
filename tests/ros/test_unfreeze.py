"""The navigator's `Unfreeze` action."""

import signal

import pytest
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from faults import DEPTH_TOPIC, drop_message, remove_near_depth
from geometry_msgs.msg import PoseStamped
from harness import OPEN_ROOM, create_doorway_scenario
from nav_msgs.msg import Path
from pepper_model.robot.collision_geometry import is_outside_footprint
from pepper_model.robot.joints import BODY_JOINT_INDICES, HEAD_PITCH, JOINT_NAMES
from std_srvs.srv import SetBool
from visualization_msgs.msg import MarkerArray

from pepper_interfaces.action import Unfreeze

Result = Unfreeze.Result
PERSON_SIZED_CYLINDER = {"type": "cylinder", "position": [3.75, 2], "radius": 0.22, "height": 1.7}


def assert_base_still_until_arm_retracts(harness):
    def is_arm_retracted():
        assert not (harness.is_commanded and is_outside_footprint(harness.simulator.robot.joint_positions))
        return not harness.is_arm_extended

    harness.wait_until(is_arm_retracted)


def test_unfreeze_follows_last_plan_asks_and_touches_hand(create_harness):
    harness = create_harness(create_doorway_scenario(yields_to="touch")).start_stack()
    marker_arrays = harness.collect_messages(MarkerArray, "markers")
    harness.get_publisher(Path, "plan").publish(harness.create_path_to(6, 2))
    harness.run_for(0.3)
    goal = harness.send_unfreeze_goal(path=Path())
    assert harness.wait_for_result(goal, 150).error_code == Result.NONE
    assert harness.speech == ["Excuse me, may I pass?", "I am going to tap your hand.", "Thank you."]
    arm_commands = [
        message for message in harness.joint_commands if any("Shoulder" in name for name in message.joint_names)
    ]
    assert len(arm_commands) > 120, "the arm is commanded at 50 Hz"
    assert max(len(message.joint_names) for message in arm_commands) == 4
    touches = harness.simulator.touches
    assert {touch.part for touch in touches} == {"hand"}
    assert max(touch.speed_mps for touch in touches) < 0.1
    assert {"drive", "wait", "ask", "reach"} <= {feedback.state for feedback in goal.feedback}
    assert not harness.is_arm_extended
    assert any(marker.ns == "blocker" and marker.points for array in marker_arrays for marker in array.markers)


def test_unfreeze_without_detector_or_with_touch_disabled_only_waits_and_asks(create_harness):
    harness = create_harness(create_doorway_scenario(yields_to="touch")).start_stack()
    harness.driver.faults["detections"] = drop_message
    harness.wait_for_diagnostic("navigator", "nothing publishes detections")
    assert harness.wait_for_result(harness.send_unfreeze_goal()).error_code == Result.STILL_BLOCKED
    harness.driver.faults = {}
    assert harness.call_service(SetBool, "navigator/allow_touch", SetBool.Request(data=False)).success
    assert harness.wait_for_result(harness.send_unfreeze_goal()).error_code == Result.STILL_BLOCKED
    assert len(harness.speech) == 2
    assert all(set(message.joint_names) <= {"HeadYaw", "HeadPitch"} for message in harness.joint_commands)


def test_unfreeze_repeated_goals_touch_one_person_at_most_twice(create_harness):
    harness = create_harness(create_doorway_scenario(yields_to="nothing"))
    harness.start_stack(language="german", move_s=0.5, announce=False)
    for _ in range(2):
        assert harness.wait_for_result(harness.send_unfreeze_goal(), 120).error_code == Result.STILL_BLOCKED
        assert harness.states.count("reach") == 2
    assert set(harness.speech) == {"Entschuldigung, darf ich vorbei?"}
    assert "touched often enough" in harness.read_log("navigator")


def test_unfreeze_object_is_not_addressed_and_fails_immediately_once_known(create_harness):
    harness = create_harness(create_doorway_scenario(**PERSON_SIZED_CYLINDER)).start_stack()
    for is_inspection_expected in (True, True, False):
        goal = harness.send_unfreeze_goal()
        assert harness.wait_for_result(goal).error_code == Result.NOT_A_PERSON
        assert any(feedback.state == "look" for feedback in goal.feedback) == is_inspection_expected
    assert not harness.speech
    assert not harness.simulator.touches


def test_unfreeze_after_goals_canceled_before_inspection_still_asks(create_harness):
    scenario = create_doorway_scenario(yields_to="speech") | {"robot": {"start": [2.7, 2, 0], "goal": [6, 2]}}
    harness = create_harness(scenario).start_stack(wait_s=2.0)
    for _ in range(2):
        harness.states.clear()
        goal = harness.send_unfreeze_goal()
        harness.wait_until(lambda: "wait" in harness.states)
        goal.cancel_goal_async()
        harness.wait_for_result(goal)
    harness.send_unfreeze_goal()
    harness.wait_until(lambda: harness.speech or "give up" in harness.states)
    assert harness.speech


def test_unfreeze_person_beside_path_who_triggers_collision_monitor_is_asked(create_harness):
    person = {"pose": [2.3, 3.65, 3.14], "yields_to": "speech"}
    harness = create_harness(OPEN_ROOM | {"people": [person]}).start_stack(touch=False)
    assert not harness.call_service(SetBool, "navigator/allow_touch", SetBool.Request(data=True)).success
    goal = harness.send_unfreeze_goal(path=harness.create_path_to(9, 3))
    assert harness.wait_for_result(goal).error_code == Result.NONE
    assert harness.speech


def test_unfreeze_last_plan_leads_to_other_goal_returns_no_path(create_harness):
    harness = create_harness(publish_map=False).start_stack()
    harness.get_publisher(Path, "plan").publish(harness.create_path_to(6, 3))
    harness.run_for(0.3)
    other_goal = PoseStamped()
    other_goal.header.frame_id = "map"
    other_goal.pose.position.x = 20.0
    other_goal.pose.position.y = 1.0
    assert (
        harness.wait_for_result(harness.send_unfreeze_goal(path=Path(), goal=other_goal)).error_code == Result.NO_PATH
    )


def test_unfreeze_canceled_during_gesture_retracts_before_base_moves(create_harness):
    harness = create_harness(create_doorway_scenario(yields_to="nothing")).start_stack()
    goal = harness.start_reaching()
    goal.cancel_goal_async()
    harness.publish_velocity_periodically("cmd_vel_gate", wz=0.3)
    assert_base_still_until_arm_retracts(harness)
    harness.wait_for_result(goal)
    assert goal.result_future.result().status == GoalStatus.STATUS_CANCELED
    harness.wait_until(lambda: harness.is_commanded)


def test_unfreeze_expired_or_orphaned_goal_ends_by_itself(create_harness):
    harness = create_harness(create_doorway_scenario(yields_to="nothing")).start_stack()
    expiring_goal = harness.send_unfreeze_goal(time_allowance=Duration(sec=1))
    assert harness.wait_for_result(expiring_goal).error_code == Result.TIMEOUT
    orphaned_goal = harness.start_reaching()
    harness.publish_velocity_periodically("cmd_vel_gate", wz=0.3)
    assert_base_still_until_arm_retracts(harness)
    assert harness.wait_for_result(orphaned_goal).error_code == Result.STOPPED


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_unfreeze_navigator_terminated_during_gesture_arm_retracts(create_harness, signal_number):
    harness = create_harness(create_doorway_scenario(yields_to="nothing")).start_stack()
    harness.start_reaching()
    harness.stop_process("navigator", signal_number)
    assert_base_still_until_arm_retracts(harness)
    assert not harness.gate_state.arm, "robot_link restores NAOqi's protection when this is empty"


def test_unfreeze_navigator_resumes_after_hang_gesture_is_not_resumed(create_harness):
    harness = create_harness(create_doorway_scenario(yields_to="nothing")).start_stack()
    harness.start_reaching()
    harness.processes["navigator"].send_signal(signal.SIGSTOP)
    assert_base_still_until_arm_retracts(harness)
    harness.processes["navigator"].send_signal(signal.SIGCONT)
    end_s = harness.time_s + 2.0
    harness.wait_until(lambda: harness.is_arm_extended or harness.time_s > end_s)
    assert not harness.is_arm_extended


def test_unfreeze_joints_ignore_commands_ends_gesture_and_names_cause(create_harness):
    harness = create_harness(create_doorway_scenario(yields_to="touch")).start_stack()
    set_angles = harness.driver.motion.set_angles
    body_joint_names = {JOINT_NAMES[joint] for joint in BODY_JOINT_INDICES}

    def set_head_angles_only(names, *arguments):
        if body_joint_names.isdisjoint(names):
            set_angles(names, *arguments)

    harness.driver.motion.set_angles = set_head_angles_only
    result = harness.wait_for_result(harness.send_unfreeze_goal(), 120)
    assert result.error_code == Result.FAULT
    assert result.error_msg == "the arm does not move as commanded"
    assert "its motors are off or hot" in harness.read_log("navigator")
    harness.wait_until(lambda: not harness.gate_state.arm, 2)

    harness.driver.motion.set_angles = lambda *_: None
    set_angles(["HeadPitch"], [-0.2], 0.5, None)
    harness.send_follow_path_goal(harness.create_path_to(1.5, 2))
    harness.wait_for_diagnostic("navigator", "the head does not follow")


def test_unfreeze_hand_without_depth_is_not_targeted(create_harness):
    harness = create_harness(create_doorway_scenario(yields_to="touch")).start_stack()

    def remove_depth_during_hand_search(image):
        is_searching = "ask" in harness.states and harness.simulator.robot.joint_positions[HEAD_PITCH] > 0
        return remove_near_depth(image) if is_searching else image

    harness.driver.faults[DEPTH_TOPIC] = remove_depth_during_hand_search
    assert harness.wait_for_result(harness.send_unfreeze_goal(), 120).error_code == Result.STILL_BLOCKED
    assert "find hand" in harness.states
    assert "approach" not in harness.states
    assert not harness.is_arm_extended
