import math

import numpy as np
import pytest
from pepper_model.robot.joints import LEFT_ARM, RIGHT_ARM, STAND_POSITIONS_RAD
from pepper_model.robot.kinematics import compute_fingertip_position
from pepper_policies.controllers.arm_trajectory import ArmTrajectory, ReachGoal
from pepper_policies.controllers.inverse_kinematics import FINGERTIP_OUTPUT_COUNT, compute_damped_least_squares_action


@pytest.mark.parametrize(("arm", "target_base"), [(RIGHT_ARM, (0.38, -0.2, 0.85)), (LEFT_ARM, (0.38, 0.2, 0.85))])
def test_damped_least_squares_reachable_target_converges(arm, target_base):
    arm_trajectory = ArmTrajectory(compute_damped_least_squares_action)
    joint_positions = STAND_POSITIONS_RAD.copy()
    for _ in range(40):
        joint_positions = arm_trajectory.extend(ReachGoal(arm, target_base), joint_positions, joint_positions)[-1]
    assert math.dist(compute_fingertip_position(joint_positions, arm), target_base) < 0.02


def test_damped_least_squares_distant_target_saturates_at_speed_limit():
    joint_positions = STAND_POSITIONS_RAD.copy()
    action = compute_damped_least_squares_action(joint_positions, joint_positions, RIGHT_ARM, (5.0, 0.0, 1.0))
    assert np.abs(action[:FINGERTIP_OUTPUT_COUNT]).max() == pytest.approx(1.0)
