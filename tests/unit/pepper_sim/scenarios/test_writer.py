import pytest
from pepper_sim.generators.blocked_passages import generate_no_touch_scene
from pepper_sim.generators.obstacle_courses import generate_obstacle_course
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.writer import format_scenario


@pytest.mark.parametrize("seed", range(200_000, 200_008))
def test_format_scenario_loads_as_the_same_scenario(tmp_path, seed):
    path = tmp_path / "scenario.yaml"
    for scene in (generate_obstacle_course(seed).scene, generate_no_touch_scene(seed)[1]):
        path.write_text(format_scenario(scene.scenario, "first line\nsecond line"))
        assert Scene.from_file(path).scenario == scene.scenario
