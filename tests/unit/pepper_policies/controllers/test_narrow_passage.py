import pytest
from pepper_model.geometry.se2 import IDENTITY_POSE
from pepper_policies.controllers.narrow_passage import PASSAGE_SPEED_MPS, compute_narrow_passage_twist
from support.map_fixtures import create_egocentric_view, create_tracked_path


def compute_twist(obstacle_points):
    path = create_tracked_path((0, 0), (3, 0))
    return compute_narrow_passage_twist(create_egocentric_view(obstacle_points), path, IDENTITY_POSE)


def test_narrow_passage_centered_gap_drives_straight():
    assert compute_twist([(0.2, 0.33), (0.2, -0.33)]) == pytest.approx((PASSAGE_SPEED_MPS, 0.0, 0.0))


def test_narrow_passage_offset_gap_moves_toward_its_center():
    assert compute_twist([(0.2, 0.38), (0.2, -0.28)]).vy > 0.02
