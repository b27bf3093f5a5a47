import pytest
from pepper_sim.generators.reachability import is_goal_reachable
from support.scenes import create_blocked_doorway_scene, create_doorway_scene


@pytest.mark.parametrize(("radius_m", "expected"), [(0.4, True), (0.5, False)])
def test_is_goal_reachable_90_cm_door_depends_on_the_radius(radius_m, expected):
    assert is_goal_reachable(create_doorway_scene(), radius_m) == expected


@pytest.mark.parametrize(("ignored_people", "expected"), [((), False), ((0,), True)])
def test_is_goal_reachable_person_in_the_door_blocks_unless_ignored(ignored_people, expected):
    assert is_goal_reachable(create_blocked_doorway_scene("touch"), 0.3, ignored_people) == expected
