import numpy as np
import pytest
from pepper_sim.people.body_geometry import SEAT_HEIGHTS_M, create_body, create_lying_body
from pepper_sim.physics.primitives import BodyPart, BodySegment


@pytest.mark.parametrize("height_m", [1.1, 1.9])
def test_create_body_standing_extends_from_the_floor_to_its_height(height_m):
    body = create_body(height_m)
    assert body["bottom"].min() == 0.0
    assert body["top"].max() == height_m


@pytest.mark.parametrize(("hands", "expected_count"), [("hanging", 2), ("bent", 2), ("pockets", 0)])
def test_create_body_hand_posture_sets_the_number_of_visible_hands(hands, expected_count):
    assert np.sum(create_body(1.7, hands)["body_part"] == BodyPart.HAND) == expected_count


@pytest.mark.parametrize("seat", SEAT_HEIGHTS_M)
def test_create_body_seated_has_the_torso_on_the_seat_and_nothing_below_the_floor(seat):
    body = create_body(2.0, seat=seat)
    (torso,) = body[body["body_segment"] == BodySegment.TORSO]
    assert torso.bottom == pytest.approx(SEAT_HEIGHTS_M[seat])
    assert body["bottom"].min() == 0.0


def test_create_lying_body_is_lower_than_30_cm():
    assert create_lying_body(2.0)["top"].max() < 0.3
