import numpy as np
import pytest
from pepper_perception.people.stance_classification import is_person_standing
from support.point_clouds import PERSON_POSITION, create_people_simulator, scan_persons


def create_box_points(lower_corner, upper_corner):
    axes = [np.arange(lower, upper, 0.02) for lower, upper in zip(lower_corner, upper_corner, strict=True)]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)


TRUNK = create_box_points((-0.1, -0.18, 0.8), (0.1, 0.18, 1.5))
LEGS = create_box_points((-0.08, -0.15, 0.0), (0.08, 0.15, 0.8))
STOOL_COLUMN = create_box_points((-0.03, -0.03, 0.0), (0.03, 0.03, 0.8))
LEFT_WHEEL = create_box_points((-0.1, 0.3, 0.0), (0.1, 0.34, 0.5))
RIGHT_WHEEL = LEFT_WHEEL * (1, -1, 1)
LAP = create_box_points((-0.5, -0.15, 0.8), (0.0, 0.15, 0.9))


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([LEGS], True),
        ([], False),
        ([STOOL_COLUMN], False),
        ([LEGS, LEFT_WHEEL], True),
        ([LEGS, LEFT_WHEEL, RIGHT_WHEEL], False),
        ([LEGS, LAP], False),
    ],
    ids=["legs", "legs not observed", "stool", "luggage on one side", "wheels", "lap"],
)
def test_is_person_standing_requires_legs_and_neither_wheels_nor_lap(parts, expected):
    assert is_person_standing(np.vstack([TRUNK, *parts]), np.zeros(2), np.array((1.0, 0.0)), 1.75) == expected


@pytest.mark.parametrize("seat", ["chair", "stool", "wheelchair"])
@pytest.mark.parametrize("yaw", [0.0, 0.8, 1.57, 2.4, 3.14])
def test_stance_tall_seated_person_is_not_a_standing_adult(seat, yaw):
    persons = scan_persons(create_people_simulator([{"pose": (*PERSON_POSITION, yaw), "height": 2.0, "seat": seat}]))
    assert persons
    assert not any(person.is_standing_adult for person in persons)
