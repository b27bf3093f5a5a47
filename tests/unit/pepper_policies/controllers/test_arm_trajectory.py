import math

import numpy as np
import pytest
from pepper_model.robot.joints import BODY_JOINT_INDICES, LEFT_ARM, MOTION_TICK_S, RIGHT_ARM, STAND_POSITIONS_RAD
from pepper_model.robot.kinematics import compute_fingertip_position
from pepper_policies.controllers.arm_trajectory import ArmTrajectory, ReachGoal, simulate_reach
from pepper_policies.controllers.gaze import compute_gaze_error
from pepper_policies.learned.onnx_policy import OnnxPolicy
from pepper_policies.learned.reach import REACH_SPEC, create_reach_controller

GOAL = ReachGoal(RIGHT_ARM, (0.32, -0.35, 0.76))


@pytest.fixture(scope="module")
def controller():
    return create_reach_controller(OnnxPolicy(REACH_SPEC))


@pytest.mark.parametrize(("arm", "y"), [(RIGHT_ARM, -0.35), (LEFT_ARM, 0.35)])
def test_arm_trajectory_moving_target_is_followed_smoothly_and_arm_retracts(controller, arm, y):
    trajectory = ArmTrajectory(controller)
    samples = [STAND_POSITIONS_RAD.copy()]
    for step in range(60):
        target = (0.32 - 0.002 * max(step - 30, 0), y, 0.76)
        samples.extend(trajectory.extend(ReachGoal(arm, target), samples[-1], samples[-1]))
    extended_positions = samples[-1]
    assert math.dist(compute_fingertip_position(extended_positions, arm), target) < 0.01
    assert abs(compute_gaze_error(extended_positions, target)[0]) < 0.15
    while not trajectory.is_retracted:
        samples.extend(trajectory.retract(samples[-1]))
    fingertips = np.array([compute_fingertip_position(sample, arm) for sample in samples])
    velocity_steps_mps = np.linalg.norm(np.diff(fingertips, 2, axis=0), axis=1) / MOTION_TICK_S
    assert velocity_steps_mps.max() < 0.2
    trajectory.update_active_arm(samples[-1])
    assert not trajectory.is_arm_extended(samples[-1])
    assert trajectory.is_arm_extended(extended_positions)


def test_arm_trajectory_methods_do_not_modify_arguments(controller):
    trajectory = ArmTrajectory(controller)
    start_positions = STAND_POSITIONS_RAD.copy()
    end_positions = trajectory.extend(GOAL, start_positions, start_positions)[-1]
    expected_end_positions = end_positions.copy()
    trajectory.retract(end_positions)
    trajectory.abort(end_positions)
    assert np.array_equal(start_positions, STAND_POSITIONS_RAD)
    assert np.array_equal(end_positions, expected_end_positions)


def test_abort_returns_standing_positions_and_ends_retraction(controller):
    trajectory = ArmTrajectory(controller)
    positions = trajectory.abort(trajectory.extend(GOAL, STAND_POSITIONS_RAD, STAND_POSITIONS_RAD)[-1])
    assert np.array_equal(positions[BODY_JOINT_INDICES], STAND_POSITIONS_RAD[BODY_JOINT_INDICES])
    assert trajectory.retract(positions) is None


def test_update_active_arm_measured_arm_not_at_rest_stays_active(controller):
    trajectory = ArmTrajectory(controller)
    trajectory.abort(trajectory.extend(GOAL, STAND_POSITIONS_RAD, STAND_POSITIONS_RAD)[-1])
    trajectory.update_active_arm(STAND_POSITIONS_RAD + 0.2)
    assert trajectory.active_arm == RIGHT_ARM


def test_simulate_reach_last_fingertip_is_near_target(controller):
    assert math.dist(simulate_reach(controller, GOAL.target_base)[-1, -1], GOAL.target_base) < 0.03
