import pytest
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST, Pose, Twist
from pepper_model.robot.joints import HEAD_YAW, RIGHT_ARM, STAND_POSITIONS_RAD
from pepper_runtime.monitors.command_tracking import BaseTrackingMonitor, CommandTrackingConfig, JointTrackingMonitor
from pepper_runtime.status import StackWarning

CONFIG = CommandTrackingConfig()


def move_joints(joint_indices, angle_rad=1.0):
    joint_positions = STAND_POSITIONS_RAD.copy()
    joint_positions[joint_indices] += angle_rad
    return joint_positions


@pytest.mark.parametrize(
    ("command", "step_count", "expected"),
    [
        (Twist(0.3, 0.0, 0.0), 16, False),
        (Twist(0.3, 0.0, 0.0), 17, True),
        (Twist(0.0, 0.0, 1.0), 20, True),
        (ZERO_TWIST, 100, False),
    ],
)
def test_base_monitor_stationary_base_is_unresponsive_after_threshold(command, step_count, expected):
    monitor = BaseTrackingMonitor(CONFIG)
    for _ in range(step_count):
        monitor.update(command, IDENTITY_POSE)
    assert monitor.is_base_unresponsive() == expected


@pytest.mark.parametrize("pose_step", [(0.005, 0.0, 0.0), (0.0, 0.0, 0.02)])
def test_base_monitor_slowly_moving_base_is_responsive(pose_step):
    monitor = BaseTrackingMonitor(CONFIG)
    for step in range(100):
        monitor.update(Twist(0.3, 0.0, 0.0), Pose(*(step * value for value in pose_step)))
        assert not monitor.is_base_unresponsive()


@pytest.mark.parametrize(
    ("joint_indices", "is_gesture_active", "expected_warning"),
    [
        ([HEAD_YAW], False, StackWarning.HEAD_NOT_FOLLOWING),
        ([RIGHT_ARM], True, StackWarning.ARM_NOT_FOLLOWING),
        ([RIGHT_ARM], False, None),
        ([RIGHT_ARM, HEAD_YAW], True, StackWarning.ARM_NOT_FOLLOWING),
    ],
)
def test_joint_monitor_stuck_joint_warns_after_threshold(joint_indices, is_gesture_active, expected_warning):
    monitor = JointTrackingMonitor(CONFIG)
    for _ in range(CONFIG.max_lagging_steps):
        assert monitor.get_warning() is None
        monitor.update(move_joints(joint_indices), STAND_POSITIONS_RAD, is_gesture_active)
    assert monitor.get_warning() is expected_warning


def test_joint_monitor_delayed_joint_does_not_warn():
    monitor = JointTrackingMonitor(CONFIG)
    for step in range(50):
        monitor.update(move_joints(HEAD_YAW, 0.2 * step), move_joints(HEAD_YAW, 0.2 * (step - 5)), False)
    assert monitor.get_warning() is None


def test_joint_monitor_recovered_joint_clears_warning_in_bounded_time():
    monitor = JointTrackingMonitor(CONFIG)
    for _ in range(100):
        monitor.update(move_joints(HEAD_YAW), STAND_POSITIONS_RAD, False)
    for _ in range(CONFIG.max_lagging_steps + 1):
        monitor.update(STAND_POSITIONS_RAD, STAND_POSITIONS_RAD, False)
    assert monitor.get_warning() is None
