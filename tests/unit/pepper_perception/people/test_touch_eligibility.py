import math

import numpy as np
import pytest
from pepper_perception.people.limb_tracker import LimbTrack
from pepper_perception.people.person_segmentation import PersonEstimate
from pepper_perception.people.touch_eligibility import TouchEligibilityConfig
from pydantic import ValidationError
from support.point_clouds import PERSON_POSITION, create_people_simulator, scan_persons


@pytest.mark.parametrize(
    ("field_name", "value"),
    [
        *(("min_adult_height_m", value) for value in (1.429, 0.0, -1.0, 2.01, math.nan, math.inf)),
        *(("min_child_distance_m", value) for value in (0.499, 0.0, -1.0, 1.21, math.nan, math.inf)),
    ],
)
def test_touch_eligibility_relaxed_or_out_of_range_value_is_rejected(field_name, value):
    with pytest.raises(ValidationError, match=field_name):
        TouchEligibilityConfig(**{field_name: value})


def test_touch_eligibility_assignment_after_validation_is_rejected():
    config = TouchEligibilityConfig()
    with pytest.raises(ValidationError, match="frozen"):
        config.min_adult_height_m = 1.0


@pytest.mark.parametrize(("min_adult_height_m", "expected"), [(1.43, True), (1.6, False)])
def test_min_adult_height_raised_excludes_shorter_adult(min_adult_height_m, expected):
    simulator = create_people_simulator([{"pose": (*PERSON_POSITION, 0), "height": 1.5}])
    persons = scan_persons(simulator, TouchEligibilityConfig(min_adult_height_m=min_adult_height_m))
    assert persons[0].is_standing_adult == expected


@pytest.mark.parametrize(("min_child_distance_m", "expected"), [(0.5, True), (0.7, False)])
def test_min_child_distance_raised_excludes_limb_farther_from_child(min_child_distance_m, expected):
    config = TouchEligibilityConfig(min_child_distance_m=min_child_distance_m)
    adult = PersonEstimate(np.zeros(2), 1.75, True, config)
    child = PersonEstimate(np.array((0.0, 0.85)), 1.2, True, config)
    hand = LimbTrack("hand", np.array((0.0, 0.25, 0.78)), 0.0)
    assert adult.is_owner_of(hand, [adult, child]) == expected
