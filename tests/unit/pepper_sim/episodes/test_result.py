from dataclasses import replace

import pytest
from pepper_sim.episodes.result import EpisodeOutcome, EpisodeResult
from pepper_sim.physics.arm_contacts import Touch

CONTACT_FREE_RESULT = EpisodeResult(EpisodeOutcome.ARRIVED, 10.0, 4.0, [], 0, 0.3, 0.1, 7)
HAND_TOUCH = Touch(time_s=5.0, part="hand", speed_mps=0.05, person=0)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "touched nothing"),
        ({"outcome": EpisodeOutcome.COLLIDED}, "the base collided"),
        ({"walked_into_count": 1}, "a person walked into the base"),
        ({"walked_into_count": 3}, "a person walked into the base 3 times"),
        ({"touches": [HAND_TOUCH]}, "touched hand at 0.05 m/s"),
        ({"outcome": EpisodeOutcome.COLLIDED, "touches": [HAND_TOUCH]}, "the base collided; touched hand at 0.05 m/s"),
    ],
)
def test_describe_contacts_lists_every_type_of_contact(changes, expected):
    assert replace(CONTACT_FREE_RESULT, **changes).describe_contacts() == expected


def test_to_dict_uses_the_keys_of_format_1():
    expected_keys = ["outcome", "time_s", "path_m", "touches", "walked_into", "min_clearance_m", "shield_share", "seed"]
    assert list(CONTACT_FREE_RESULT.to_dict()) == expected_keys
