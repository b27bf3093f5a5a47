import numpy as np
from pepper_model.robot.collision_geometry import is_outside_footprint
from pepper_model.robot.joints import RIGHT_ARM, STAND_POSITIONS_RAD


def test_is_outside_footprint_rest_position_returns_false():
    assert not is_outside_footprint(STAND_POSITIONS_RAD)


def test_is_outside_footprint_raised_arm_returns_true():
    joint_positions = STAND_POSITIONS_RAD.copy()
    joint_positions[RIGHT_ARM] = 0.0
    assert is_outside_footprint(joint_positions)


def test_is_outside_footprint_unknown_positions_returns_true():
    assert is_outside_footprint(STAND_POSITIONS_RAD * np.nan)
