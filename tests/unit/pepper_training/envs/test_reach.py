import numpy as np
import pytest
from pepper_model.robot.joints import RIGHT_ARM, STAND_POSITIONS_RAD
from pepper_model.robot.kinematics import compute_fingertip_position
from pepper_training.envs.reach import EFFORT_PENALTY, REWARD_SCALE, SHIELD_OVERRIDE_PENALTY, compute_reach_reward


def compute_reward(target_offset_m=0.0, action_value=0.0, is_overridden=False):
    joint_positions = STAND_POSITIONS_RAD.copy()
    x, y, z = compute_fingertip_position(joint_positions, RIGHT_ARM)
    action = np.full(6, action_value, np.float32)
    return compute_reach_reward(joint_positions, action, (x + target_offset_m, y, z), is_overridden)


def test_compute_reach_reward_five_centimeter_error_loses_a_third_of_the_scale():
    assert compute_reward() - compute_reward(target_offset_m=0.05) > REWARD_SCALE / 3


def test_compute_reach_reward_effort_is_penalized():
    assert compute_reward() - compute_reward(action_value=1.0) == pytest.approx(REWARD_SCALE * 6 * EFFORT_PENALTY)


def test_compute_reach_reward_shield_override_is_penalized():
    assert compute_reward() - compute_reward(is_overridden=True) == pytest.approx(
        REWARD_SCALE * SHIELD_OVERRIDE_PENALTY
    )
