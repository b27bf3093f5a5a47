import math

from pepper_evaluation.falsification.shrinking import shrink_scenario
from pepper_sim.scenarios.schema import Box
from support.scenes import TABLE, create_room_scene

BELT = {"type": "box", "pose": (5.03, 2.98, 0.02), "size": (0.31, 1.02), "height": 0.93, "bottom": 0.81}
SCENARIO = create_room_scene(obstacles=[TABLE, BELT | {"surface": "black"}], people=[{"pose": (6, 5, 0)}]).scenario


def has_raised_box(scenario):
    return any(isinstance(obstacle, Box) and obstacle.bottom > 0 for obstacle in scenario.obstacles)


def test_shrink_scenario_keeps_only_what_the_failure_needs():
    scenario = shrink_scenario(SCENARIO, has_raised_box, math.inf)
    assert scenario.people == ()
    assert scenario.obstacles == (Box(pose=(5, 3, 0), size=(0.3, 1), height=0.9, bottom=0.8),)


def test_shrink_scenario_after_the_deadline_returns_its_input():
    assert shrink_scenario(SCENARIO, has_raised_box, -math.inf) == SCENARIO
