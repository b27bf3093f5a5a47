import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pepper_model.robot.collision_geometry import LINK_RADII_M, compute_link_centers, compute_self_clearance
from pepper_model.robot.joints import (
    HIP_PITCH,
    JOINT_LOWER_LIMITS_RAD,
    JOINT_UPPER_LIMITS_RAD,
    LEFT_ARM,
    MOTION_TICK_S,
    RIGHT_ARM,
    STAND_POSITIONS_RAD,
)
from pepper_policies.learned.reach import ReachState, apply_reach_action
from pepper_policies.safety.arm_shield import (
    ArmShieldConfig,
    compute_link_speed_mps,
    concatenate_capsules,
    create_capsules,
)
from pydantic import ValidationError
from support.config_bounds import assert_field_is_bounded

CONFIG = ArmShieldConfig().to_record()
WALL_X_M = 0.35


@given(st.integers(0, 2**32 - 1), st.sampled_from([RIGHT_ARM, LEFT_ARM]))
def test_arm_shield_any_action_keeps_limits(seed, arm):
    rng = np.random.default_rng(seed)
    commanded = STAND_POSITIONS_RAD.copy()
    state = ReachState.create()
    target = (0.3, -0.3, 0.8)
    wall = create_capsules(np.linspace((WALL_X_M, -0.6), (WALL_X_M, 0.6), 60), 0.0, 2.0)
    for tick in range(500):
        if tick % 100 == 0:
            action = rng.uniform(-1.5, 1.5, 6)
            action[rng.random(6) < 0.05] = np.nan
        start_centers = np.array(compute_link_centers(commanded, arm))
        apply_reach_action(state, commanded, action, arm, target, wall, CONFIG)
        end_centers = np.array(compute_link_centers(commanded, arm))
        distances_m = np.minimum(np.linalg.norm(start_centers - target, axis=1), WALL_X_M - start_centers[:, 0])
        is_in_touch_zone = distances_m - LINK_RADII_M < 0.055
        max_speeds_mps = np.where(is_in_touch_zone, 0.08, np.where(start_centers[:, 0] > -0.1, 0.25, 0.6))
        speeds_mps = np.linalg.norm(end_centers - start_centers, axis=1) / MOTION_TICK_S
        assert (speeds_mps <= max_speeds_mps)[1:].all()
        assert (end_centers[:, 0] + LINK_RADII_M).max() < 0.33
        assert compute_self_clearance(commanded, arm) >= 0
        assert (commanded >= JOINT_LOWER_LIMITS_RAD).all()
        assert (commanded <= JOINT_UPPER_LIMITS_RAD).all()
        assert commanded[HIP_PITCH] >= -0.4


@pytest.mark.parametrize(
    ("clearance_m", "is_touchable", "expected_mps"),
    [
        (0.01, True, 0.05),
        (0.01, False, 0.08),
        (0.05, True, 0.08),
        (0.08, True, 0.16),
        (0.3, False, 0.25),
        (0.6, False, 0.6),
    ],
)
def test_compute_link_speed_each_zone_returns_its_limit(clearance_m, is_touchable, expected_mps):
    capsules = create_capsules(np.array([(clearance_m, 0.0)]), 0.0, 2.0, is_touchable=is_touchable)
    assert compute_link_speed_mps((0.0, 0.0, 1.0), 0.0, (5.0, 0.0, 1.0), capsules, CONFIG) == pytest.approx(
        expected_mps
    )


def test_concatenate_capsules_elements_keep_their_fields():
    limb = create_capsules(np.zeros((1, 2)), 0.0, 1.0, is_touchable=True)
    capsules = concatenate_capsules(limb, create_capsules(np.ones((2, 2)), 0.0, 1.0))
    assert [capsule.is_touchable for capsule in capsules] == [True, False, False]


@pytest.mark.parametrize("name", ArmShieldConfig.model_fields)
def test_arm_shield_config_value_out_of_bounds_is_rejected(name):
    assert_field_is_bounded(ArmShieldConfig, name)


@pytest.mark.parametrize("fields", [{"contact_speed_mps": 0.06}, {"touch_speed_mps": 0.1}, {"keep_out_margin_m": 0.02}])
def test_arm_shield_config_less_safe_than_default_is_rejected(fields):
    with pytest.raises(ValidationError):
        ArmShieldConfig(**fields)
