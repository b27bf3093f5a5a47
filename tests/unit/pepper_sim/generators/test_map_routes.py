import math

import numpy as np
import pytest
from pepper_model.errors import InputError
from pepper_sim.generators.map_routes import generate_map_route_scene
from pepper_sim.scenarios.scene import BUILTIN_SCENARIO_DIRECTORY
from support.scenes import write_keep_out_mask


def test_generate_map_route_scene_has_a_long_route_with_furniture_and_pedestrians():
    scenario = generate_map_route_scene(BUILTIN_SCENARIO_DIRECTORY / "flat.yaml", np.random.default_rng(0)).scenario
    assert math.dist(scenario.robot.start[:2], scenario.robot.goal) >= 5.0
    assert len(scenario.obstacles) == 6
    assert any(person.path for person in scenario.people)


def test_generate_map_route_scene_map_without_space_is_rejected(tmp_path):
    map_path = write_keep_out_mask(tmp_path, (0, 0), (10, 9.5))
    with pytest.raises(InputError, match="too little free space for a route of 5 m"):
        generate_map_route_scene(map_path, np.random.default_rng(0))
