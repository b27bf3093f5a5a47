import pytest
from pepper_unfreeze_bt.blockers.person_registry import PersonRegistry
from support.behavior_trees import create_person


@pytest.mark.parametrize(
    ("x", "height_m", "is_same"), [(0.2, 1.9, True), (0.4, 1.9, False), (1.9, 1.77, True), (2.1, 1.75, False)]
)
def test_register_person_matches_by_position_and_height(x, height_m, is_same):
    registry = PersonRegistry()
    first = registry.register_person(create_person(0, 0, 1.75), 0.0)
    assert (registry.register_person(create_person(x, 0, height_m), 1.0) is first) == is_same


def test_register_person_ambiguous_match_returns_the_most_touched():
    registry = PersonRegistry()
    registry.register_person(create_person(0, 0), 0.0)
    registry.register_person(create_person(3, 0), 0.0).touch_count = 2
    assert registry.register_person(create_person(1.2, 0), 1.0).touch_count == 2
