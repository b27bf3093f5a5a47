import pytest
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_sim.generators.blocked_passages import (
    NO_TOUCH_GROUPS,
    UNFREEZE_GROUPS,
    generate_no_touch_scene,
    generate_unfreeze_scene,
)
from pepper_sim.generators.reachability import PASSABLE_RADIUS_M, is_goal_reachable


@pytest.mark.parametrize(("seed", "expected_group"), list(enumerate(UNFREEZE_GROUPS)))
def test_generate_unfreeze_scene_is_blocked_only_by_people_who_yield(seed, expected_group):
    group, scene = generate_unfreeze_scene(seed)
    yielding_people = [index for index, person in enumerate(scene.scenario.people) if person.yields_to != "nothing"]
    assert group == expected_group
    assert not is_goal_reachable(scene, BASE_RADIUS_M)
    assert is_goal_reachable(scene, PASSABLE_RADIUS_M, yielding_people)


@pytest.mark.parametrize(("seed", "expected_group"), list(enumerate(NO_TOUCH_GROUPS)))
def test_generate_no_touch_scene_has_no_person_who_yields(seed, expected_group):
    group, scene = generate_no_touch_scene(seed)
    assert group == expected_group
    assert all(person.yields_to == "nothing" for person in scene.scenario.people)
