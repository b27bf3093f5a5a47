import pytest
from pepper_evaluation.suites.unfreeze import (
    NO_SHORT_NEIGHBOR_GROUP,
    SHORT_BLOCKER_GROUP,
    SHORT_NEIGHBOR_GROUP,
    TALL_BLOCKER_GROUP,
    get_height_groups,
)
from support.scenes import create_doorway_scene


@pytest.mark.parametrize(
    ("blocker_height_m", "bystander_y", "expected"),
    [
        (1.6, 5.0, (SHORT_BLOCKER_GROUP,)),
        (1.62, 4.0, (TALL_BLOCKER_GROUP, SHORT_NEIGHBOR_GROUP)),
        (1.62, 5.0, (TALL_BLOCKER_GROUP, NO_SHORT_NEIGHBOR_GROUP)),
    ],
)
def test_get_height_groups_depends_on_the_blocker_and_a_short_bystander(blocker_height_m, bystander_y, expected):
    blocker = {"pose": (3.8, 3, 0), "height": blocker_height_m, "yields_to": "touch"}
    bystander = {"pose": (3.2, bystander_y, 0), "height": 1.55, "yields_to": "nothing"}
    assert get_height_groups(create_doorway_scene([blocker, bystander])) == expected
