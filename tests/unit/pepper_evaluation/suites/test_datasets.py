import math

import numpy as np
import pytest
from pepper_evaluation.suites.datasets import create_barn_scene, create_building_scene, create_crowd_scene
from pepper_sim.generators.reachability import PASSABLE_RADIUS_M, is_goal_reachable
from pepper_sim.people.trajectory_playback import ABSENT_COORDINATE_M
from pepper_sim.scenarios.schema import Box, Cylinder, Table

DEVELOPMENT_SEED = 200_000


def test_create_barn_scene_follows_protocol(data):
    rows, columns = np.load(data / "barn" / "barn.npz")["occupied"][7].nonzero()
    _, scene = create_barn_scene(data, 57)
    robot = scene.scenario.robot
    offset_m = np.subtract(robot.start[:2], (-2.25, 3))
    centers = np.column_stack([scene.furniture["x"], scene.furniture["y"]])
    assert centers - offset_m == pytest.approx(np.column_stack([-4.425 + 0.15 * columns, 0.075 + 0.15 * rows]))
    assert scene.goal - offset_m == pytest.approx((-2.25, 13))
    assert robot.within == 1
    assert scene.scenario.time_limit == 100
    assert not scene.map.get_values(centers).any()


@pytest.mark.parametrize("seed", range(DEVELOPMENT_SEED, DEVELOPMENT_SEED + 5))
def test_create_building_scene_has_furniture_pedestrians_and_path(data, seed):
    map_name, scene = create_building_scene(data, seed)
    assert scene.scenario.map.stem == map_name
    assert {type(obstacle) for obstacle in scene.scenario.obstacles} == {Table, Box, Cylinder}
    pedestrian_indices = [index for index, person in enumerate(scene.scenario.people) if person.path]
    assert pedestrian_indices
    assert is_goal_reachable(scene, PASSABLE_RADIUS_M, pedestrian_indices)


def test_create_crowd_scene_consecutive_seeds_cycle_through_directions(data):
    scenes = [create_crowd_scene("students03", data, DEVELOPMENT_SEED + index)[1] for index in range(4)]
    directions = np.array([scene.goal - scene.scenario.robot.start[:2] for scene in scenes])
    assert np.sign(directions.round(6)).tolist() == [[1, 0], [0, 1], [-1, 0], [0, -1]]


def test_create_crowd_scene_crowd_stays_around_route_center(data):
    _, scene = create_crowd_scene("students03", data, DEVELOPMENT_SEED)
    route_center = (scene.goal + scene.scenario.robot.start[:2]) / 2
    people = scene.people.copy()
    for time_s in range(0, 300, 20):
        scene.playback.update_positions(people, time_s)
        poses = people["pose"][people["pose"]["x"] < ABSENT_COORDINATE_M]
        assert len(poses) > 10
        assert math.dist((poses["x"].mean(), poses["y"].mean()), route_center) < 4
