"""Looking up the robot's configuration at a past stamp."""

import math
from types import SimpleNamespace

import pytest
from pepper_model.robot.joints import HEAD_YAW, JOINT_NAMES, STAND_POSITIONS_RAD
from pepper_runtime.inputs.state_history import StateHistory

SPEED_MPS = 0.5


def create_joint_states(head_yaw_rad):
    positions = STAND_POSITIONS_RAD.copy()
    positions[HEAD_YAW] = head_yaw_rad
    return SimpleNamespace(name=JOINT_NAMES, position=positions)


def create_odometry(stamp_s):
    """Return the odometry of a base that drives along x, and was at the origin at 10 s."""
    pose = SimpleNamespace(
        position=SimpleNamespace(x=SPEED_MPS * (stamp_s - 10), y=0.0),
        orientation=SimpleNamespace(x=0.0, y=0.0, z=0.0, w=1.0),
    )
    twist = SimpleNamespace(linear=SimpleNamespace(x=SPEED_MPS, y=0.0), angular=SimpleNamespace(z=0.0))
    return SimpleNamespace(
        header=SimpleNamespace(stamp=SimpleNamespace(sec=stamp_s, nanosec=0)),
        child_frame_id="base_footprint",
        pose=SimpleNamespace(pose=pose),
        twist=SimpleNamespace(twist=twist),
    )


@pytest.fixture
def history():
    history = StateHistory(lambda message: message)
    history.add_joint_states([(10.0, create_joint_states(0.0)), (11.0, create_joint_states(0.4))])
    history.add_odometry(create_odometry(10))
    history.add_odometry(create_odometry(11))
    return history


def test_find_configuration_between_messages_interpolates(history):
    configuration = history.find_configuration(10.25)
    assert configuration.joint_positions[HEAD_YAW] == pytest.approx(0.1)
    assert configuration.odom_pose.x == pytest.approx(0.25 * SPEED_MPS)


def test_find_configuration_just_after_last_message_holds_joint_positions(history):
    assert history.find_configuration(11.1).joint_positions[HEAD_YAW] == pytest.approx(0.4)


@pytest.mark.parametrize("stamp_s", [9.8, 11.2])
def test_find_configuration_outside_history_returns_none(history, stamp_s):
    assert history.find_configuration(stamp_s) is None


def test_find_configuration_empty_history_returns_none():
    assert StateHistory(lambda message: message).find_configuration(10.0) is None


def test_find_configuration_invalid_joint_states_returns_none(history):
    history.add_joint_states([(11.2, create_joint_states(math.nan))])
    assert history.find_configuration(11.1) is None


def test_add_joint_states_clock_runs_backwards_clears_history(history):
    history.add_joint_states([(5.0, create_joint_states(0.0))])
    assert history.find_configuration(10.25) is None
