import pytest
from pepper_sim.generators.reachability import PASSABLE_RADIUS_M
from pepper_sim.generators.rooms import generate_clutter_scene, generate_crossing_scene
from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.primitives import NO_OWNER
from pepper_sim.scenarios.schema import Table


@pytest.mark.parametrize("seed", range(200_000, 200_005))
def test_generate_clutter_scene_is_the_reproducible_room_of_the_paper_with_an_empty_map(seed):
    scene = generate_clutter_scene(seed)
    assert scene.scenario.room == (18, 10)
    assert len(scene.people) == 10
    assert sum(isinstance(obstacle, Table) for obstacle in scene.scenario.obstacles) == 6
    assert not scene.map.cells[1:-1, 1:-1].any()
    assert compute_clearance(scene.solids, *scene.goal, 1.0, NO_OWNER) >= PASSABLE_RADIUS_M
    assert scene.scenario == generate_clutter_scene(seed).scenario


@pytest.mark.parametrize("seed", range(5))
def test_generate_crossing_scene_unaware_pedestrian_crosses_the_route(seed):
    (pedestrian,) = generate_crossing_scene(seed).scenario.people
    (start_x, start_y), (end_x, end_y) = pedestrian.path
    crossing_x = start_x + (15.0 - start_y) / (end_y - start_y) * (end_x - start_x)
    assert not pedestrian.aware
    assert 13.0 <= crossing_x <= 15.0
