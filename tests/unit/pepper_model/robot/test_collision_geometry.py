import math

import pytest
from pepper_model.robot.collision_geometry import compute_self_clearance, is_outside_footprint
from pepper_model.robot.joints import LEFT_ARM, RIGHT_ARM, SHOULDER_PITCH, STAND_POSITIONS_RAD


def test_self_clearance_standing_is_positive():
    assert compute_self_clearance(STAND_POSITIONS_RAD, RIGHT_ARM) > 0


def test_self_clearance_hand_inside_trunk_is_negative():
    joint_positions = STAND_POSITIONS_RAD.copy()
    joint_positions[RIGHT_ARM:LEFT_ARM] = (1.3, -0.01, 0.0, 1.56, 0.0)
    assert compute_self_clearance(joint_positions, RIGHT_ARM) < 0


def test_is_outside_footprint_standing_is_false():
    assert not is_outside_footprint(STAND_POSITIONS_RAD)


@pytest.mark.parametrize("arm", [RIGHT_ARM, LEFT_ARM])
@pytest.mark.parametrize("shoulder_pitch_rad", [0.0, math.nan])
def test_is_outside_footprint_raised_or_unknown_arm_is_true(arm, shoulder_pitch_rad):
    joint_positions = STAND_POSITIONS_RAD.copy()
    joint_positions[arm + SHOULDER_PITCH] = shoulder_pitch_rad
    assert is_outside_footprint(joint_positions)
