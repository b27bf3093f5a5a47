import pytest
from pepper_model.geometry.se2 import IDENTITY_POSE
from pepper_policies.controllers.pure_pursuit import compute_pure_pursuit_twist
from support.map_fixtures import create_tracked_path


def test_pure_pursuit_path_ahead_drives_at_full_speed():
    assert compute_pure_pursuit_twist(create_tracked_path((0, 0), (3, 0)), IDENTITY_POSE) == (0.5, 0.0, 0.0)


def test_pure_pursuit_path_behind_rotates_without_translation():
    velocity = compute_pure_pursuit_twist(create_tracked_path((0, 0), (-3, 1)), IDENTITY_POSE)
    assert velocity[:2] == pytest.approx((0.0, 0.0))
    assert velocity.wz > 0.0
