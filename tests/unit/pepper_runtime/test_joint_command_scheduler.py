import numpy as np
import pytest
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.joints import (
    BODY_JOINT_INDICES,
    HEAD_PITCH,
    HEAD_YAW,
    JOINT_MAX_SPEEDS_RADPS,
    MOTION_TICKS_PER_PERIOD,
    RIGHT_ARM,
    STAND_POSITIONS_RAD,
)
from pepper_runtime.joint_command_scheduler import HeadSpeedFilter, JointCommand, schedule_joint_commands

HEAD_GROUPS = [np.array([HEAD_YAW, HEAD_PITCH])]
ARM_JOINTS = [RIGHT_ARM, RIGHT_ARM + 1]


def move_joints(joint_indices, angle_rad):
    joint_positions = STAND_POSITIONS_RAD.copy()
    joint_positions[joint_indices] += angle_rad
    return joint_positions


def schedule_gesture(angle_rad, rotation=0):
    """Return the joint indices of each command of each cycle, for a linear motion of two arm joints."""
    end_positions = move_joints(ARM_JOINTS, angle_rad)
    trajectory = np.linspace(STAND_POSITIONS_RAD, end_positions, MOTION_TICKS_PER_PERIOD + 1)[1:]
    cycles = schedule_joint_commands(STAND_POSITIONS_RAD, end_positions, trajectory, HEAD_GROUPS, rotation)
    return [[command.joint_indices.tolist() for command in cycle] for cycle in cycles]


def test_schedule_joint_commands_head_motion_sends_only_moving_joint():
    cycles = schedule_joint_commands(STAND_POSITIONS_RAD, move_joints(HEAD_YAW, 0.1), None, HEAD_GROUPS, 0)
    ((command,),) = cycles
    assert command.joint_indices.tolist() == [HEAD_YAW]
    assert command.speed_fraction == pytest.approx(0.1 / PERIOD_S / JOINT_MAX_SPEEDS_RADPS[HEAD_YAW])


def test_schedule_joint_commands_head_owned_by_other_node_sends_nothing():
    assert schedule_joint_commands(STAND_POSITIONS_RAD, move_joints(HEAD_YAW, 0.1), None, [], 0) == [[]]


def test_schedule_joint_commands_fast_gesture_sends_one_message_per_cycle():
    assert schedule_gesture(-0.1) == [[ARM_JOINTS]] * MOTION_TICKS_PER_PERIOD


def test_schedule_joint_commands_slow_gesture_sends_one_message_per_joint():
    first_cycle, *later_cycles = schedule_gesture(-0.005)
    assert first_cycle == [[joint] for joint in ARM_JOINTS]
    assert not any(later_cycles)


def test_schedule_joint_commands_next_period_rotates_messages():
    assert schedule_gesture(-0.005, rotation=1)[0] == schedule_gesture(-0.005)[0][::-1]


def test_head_speed_filter_small_steps_make_up_for_a_lost_large_step():
    speed_filter = HeadSpeedFilter()
    speed_filter.filter_command(JointCommand(np.array([HEAD_YAW]), STAND_POSITIONS_RAD, 0.3))
    small_step = JointCommand(np.array([HEAD_YAW]), STAND_POSITIONS_RAD, 0.01)
    speed_fractions = [speed_filter.filter_command(small_step).speed_fraction for _ in range(12)]
    assert sum(speed_fractions[:2]) > 0.3 + 2 * 0.01
    assert speed_fractions[-1] == 0.01


def test_head_speed_filter_arm_command_keeps_its_speed():
    speed_filter = HeadSpeedFilter()
    speed_filter.filter_command(JointCommand(np.array([HEAD_YAW]), STAND_POSITIONS_RAD, 0.3))
    arm_command = JointCommand(BODY_JOINT_INDICES, STAND_POSITIONS_RAD, 0.01)
    assert speed_filter.filter_command(arm_command).speed_fraction == 0.01
