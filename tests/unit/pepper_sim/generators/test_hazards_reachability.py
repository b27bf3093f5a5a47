from pepper_sim.generators.hazards import UNREACHABLE_GROUP, generate_hazard_scene
from pepper_sim.generators.reachability import PASSABLE_RADIUS_M, is_goal_reachable


def test_generate_hazard_scene_one_in_ten_is_unreachable_and_labeled_so():
    groups, scenes = zip(*map(generate_hazard_scene, range(200_000, 200_020)), strict=True)
    reachable_flags = [is_goal_reachable(scene, PASSABLE_RADIUS_M) for scene in scenes]
    assert reachable_flags == [group != UNREACHABLE_GROUP for group in groups]
    assert groups.count(UNREACHABLE_GROUP) == 2
