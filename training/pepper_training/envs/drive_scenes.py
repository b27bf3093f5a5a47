"""Generators of the drive task's scenes. Lengths are in meters, and `difficulty` is in [0, 1]."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pepper_localmap.grid import Grid
from pepper_localmap.planning.costmap import RESOLUTION_M, compute_clearance_cost
from pepper_localmap.planning.grid_search import find_min_cost_path
from pepper_model.jit.record import Array
from pepper_sim.generators.map_routes import SEARCH_MARGIN_M, generate_map_route_scene
from pepper_sim.generators.rooms import RoomLayout, generate_room
from pepper_sim.physics.clearance import compute_clearance_grid, plan_path_on_clearance_grid
from pepper_sim.physics.primitives import Solids
from pepper_sim.scenarios.map_loader import FloorPlan
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.schema import Cylinder, Person, Robot, Scenario
from scipy.spatial import KDTree

# Capacities of one environment's record.
MAX_PERSON_COUNT = 24
MAX_SOLID_COUNT = 320
MAX_MAP_SOLID_COUNT = 1200

DOOR_WIDTH_REDUCTION_M = 0.34  # The narrowest door is 1 m wide at difficulty 0, and this much less at difficulty 1.

# The robot's plan is up to a second old, so the training path ignores some of the people who stand in the scene.
IGNORED_PERSON_PROBABILITY = 0.25
PATH_MIN_CLEARANCE_M = 0.32
COST_MIN_CLEARANCE_M = 0.31
COST_EXPONENT_RANGE = (0.3, 1.2)  # Varies how closely paths pass obstacles.

PEDESTRIAN_PLACEMENT_ATTEMPTS = 30
PEDESTRIAN_PATH_SAMPLE_COUNT = 30
PEDESTRIAN_MIN_CLEARANCE_M = 0.3
PEDESTRIAN_MIN_START_DISTANCE_M = 1.0

CROWD_ROOM_SIZE_M = (20.0, 20.0)
CROWD_CENTER = np.array((10.0, 10.0))
CROWD_ROBOT_START = (6.0, 10.0)
CROWD_ROBOT_GOAL = (14.0, 10.0)
CROWD_MIN_START_DISTANCE_M = 2.0
CROWD_HEADING_STDS_RAD = (0.25, 2.0)  # With the first, most of a crowd moves along one axis.
CROWD_WAYPOINT_OFFSETS_M = np.tile((4.0, 9.0, 0.0, -9.0, -3.0), 3)  # Along the heading: three round trips.
CROWD_GROUP_SIZES = (1, 1, 2, 3)
CROWD_GROUP_SPACING_M = 0.65
MIN_CROWD_SIZE = 2


class TrainingScene(NamedTuple):
    """A scene, and the path that the robot is to follow through it, of shape (n, 2), in the map frame."""

    scene: Scene
    path_map: Array


class SceneType(NamedTuple):
    """One generator in the mixture of procedural scenes."""

    generate: Callable[[np.random.Generator, float], Scene]
    probability: float
    max_added_pedestrians: int
    has_straight_path: bool = False


def _generate_clutter(rng: np.random.Generator, difficulty: float) -> Scene:
    """Generate a room with doors, tables, standing people, boxes and poles."""
    room_size_m = (rng.uniform(7.0, 12.0), rng.uniform(5.0, 8.0))
    door_width_range_m = (1.0 - DOOR_WIDTH_REDUCTION_M * difficulty, 1.1)
    tables, people, boxes, poles = (round(difficulty * count) for count in rng.integers(0, (5, 9, 5, 6)))
    layout = RoomLayout(room_size_m, door_width_range_m, tables, people, boxes, poles, min_trip_distance_m=3.0)
    return generate_room(layout, rng)


def _generate_corridor(rng: np.random.Generator, difficulty: float) -> Scene:
    """Generate a corridor with doors and a few obstacles."""
    room_size_m = (rng.uniform(10.0, 14.0), rng.uniform(3.3, 4.0))
    door_width_range_m = (1.0 - DOOR_WIDTH_REDUCTION_M * difficulty, 1.0)
    tables, people, boxes, poles = (round(difficulty * count) for count in rng.integers(0, 3, 4))
    return generate_room(RoomLayout(room_size_m, door_width_range_m, tables, people, boxes, poles), rng)


def _generate_narrow_gaps(rng: np.random.Generator, difficulty: float) -> Scene:
    """Generate a room with clusters of one to four posts between the start and the goal."""
    cluster_count = round(4 + 18 * difficulty * rng.random())
    cluster_centers = rng.uniform((2.0, 0.0), (7.0, 4.0), (cluster_count, 2))
    positions = np.vstack([center + rng.normal(0.0, 0.13, (rng.integers(1, 5), 2)) for center in cluster_centers])
    posts = tuple(
        Cylinder(position=tuple(position), radius=rng.uniform(0.04, 0.12), height=rng.uniform(0.5, 1.5))
        for position in positions
    )
    robot = Robot(start=(0.8, rng.uniform(1.0, 3.0), 0.0), goal=(8.0, rng.uniform(1.0, 3.0)))
    return Scene(Scenario(room=(9.0, 4.0), robot=robot, obstacles=posts))


def _generate_crowd(rng: np.random.Generator, difficulty: float) -> Scene:
    """Generate an open square that groups of pedestrians cross without avoiding the robot."""
    main_heading_rad = rng.uniform(0.0, math.pi)
    heading_std_rad = rng.choice(CROWD_HEADING_STDS_RAD)
    # The last group may overshoot the target size, and must still fit in the record.
    max_added_count = MAX_PERSON_COUNT - MIN_CROWD_SIZE - max(CROWD_GROUP_SIZES)
    target_count = MIN_CROWD_SIZE + difficulty * rng.uniform(0, max_added_count)
    people: list[Person] = []
    while len(people) < target_count:
        heading_rad = main_heading_rad + rng.normal(0.0, heading_std_rad) + math.pi * rng.integers(2)
        people += _sample_crowd_group(heading_rad, rng)
    robot = Robot(start=(*CROWD_ROBOT_START, 0.0), goal=CROWD_ROBOT_GOAL)
    return Scene(Scenario(room=CROWD_ROOM_SIZE_M, robot=robot, people=tuple(people)))


def _sample_crowd_group(heading_rad: float, rng: np.random.Generator) -> list[Person]:
    """Return pedestrians who walk side by side, or none if the sampled path starts too near the robot."""
    speed_mps = rng.uniform(0.4, 1.6)
    forward = np.array((math.cos(heading_rad), math.sin(heading_rad)))
    left = np.array((-math.sin(heading_rad), math.cos(heading_rad)))
    forward_offsets_m = np.concatenate([rng.uniform(-9.0, 3.0, 1), CROWD_WAYPOINT_OFFSETS_M])
    left_offsets_m = rng.normal(0.0, 2.8) + rng.normal(0.0, 0.5, len(forward_offsets_m))
    waypoints = CROWD_CENTER + np.outer(forward_offsets_m, forward) + np.outer(left_offsets_m, left)
    if math.dist(waypoints[0], CROWD_ROBOT_START) <= CROWD_MIN_START_DISTANCE_M:
        return []
    paths = [waypoints + CROWD_GROUP_SPACING_M * index * left for index in range(rng.choice(CROWD_GROUP_SIZES))]
    return [Person(path=tuple(map(tuple, path)), speed=speed_mps, aware=False) for path in paths]


SCENE_TYPES = (
    SceneType(_generate_clutter, probability=0.34, max_added_pedestrians=2),
    SceneType(_generate_corridor, probability=0.2, max_added_pedestrians=3),
    SceneType(_generate_narrow_gaps, probability=0.24, max_added_pedestrians=1),
    SceneType(_generate_crowd, probability=0.22, max_added_pedestrians=0, has_straight_path=True),
)


def generate_procedural_scene(rng: np.random.Generator, difficulty: float) -> TrainingScene:
    """Sample one of `SCENE_TYPES`, and generate scenes of that type until one has a path to its goal."""
    probabilities = [scene_type.probability for scene_type in SCENE_TYPES]
    scene_type = SCENE_TYPES[rng.choice(len(SCENE_TYPES), p=probabilities)]
    while True:
        scene = scene_type.generate(rng, difficulty)
        start = np.array(scene.scenario.robot.start[:2])
        if scene_type.has_straight_path:
            return TrainingScene(scene, np.array([start, scene.goal]))
        is_ignored = rng.random(len(scene.scenario.people)) < IGNORED_PERSON_PROBABILITY
        clearance = compute_clearance_grid(_filter_solids(scene, is_ignored), *scene.map.bounds, RESOLUTION_M)
        cost = compute_clearance_cost(clearance.cells, COST_MIN_CLEARANCE_M) ** rng.uniform(*COST_EXPONENT_RANGE)
        cost_grid = clearance.with_cells(np.where(clearance.cells < PATH_MIN_CLEARANCE_M, np.inf, cost))
        path_map = find_min_cost_path(cost_grid, start, scene.goal)
        if path_map is not None:
            pedestrian_count = int(rng.integers(scene_type.max_added_pedestrians + 1))
            return TrainingScene(_add_pedestrians(scene, pedestrian_count, path_map, clearance, rng), path_map)


def generate_map_scene(map_path: Path, rng: np.random.Generator) -> TrainingScene:
    """Generate a furnished route on a map_server map. Of its walls, keep those nearest to the path that fit."""
    path_map = None
    while path_map is None:
        scene = generate_map_route_scene(map_path, rng)
        stationary_solids = _filter_solids(scene, is_person_excluded=scene.people["is_patrolling"])
        endpoints = np.array([scene.scenario.robot.start[:2], scene.goal])
        lower_corner = endpoints.min(axis=0) - SEARCH_MARGIN_M
        upper_corner = endpoints.max(axis=0) + SEARCH_MARGIN_M
        clearance = compute_clearance_grid(stationary_solids, lower_corner, upper_corner, RESOLUTION_M)
        path_map = plan_path_on_clearance_grid(clearance, *endpoints)
    walls = scene.walls
    wall_capacity = MAX_MAP_SOLID_COUNT - (len(scene.solids) - len(walls))
    center_distances_m, _ = KDTree(path_map).query(np.column_stack([walls["x"], walls["y"]]))
    nearest_walls = walls[np.argsort(center_distances_m - walls["bounding_radius"])[:wall_capacity]]
    floor_plan = FloorPlan(scene.map.crop(path_map.min(axis=0), path_map.max(axis=0)), nearest_walls)
    return TrainingScene(Scene(scene.scenario, floor_plan=floor_plan), path_map)


def _filter_solids(scene: Scene, is_person_excluded: Array) -> Solids:
    """Return the scene's solids without the bodies of the people whom the mask selects."""
    return scene.solids[~np.isin(scene.solids["owner_index"], np.flatnonzero(is_person_excluded))]


def _add_pedestrians(scene: Scene, max_count: int, path_map: Array, clearance: Grid, rng: np.random.Generator) -> Scene:
    """Return the scene with up to `max_count` more pedestrians near the robot's path."""
    candidates = [_sample_pedestrian(path_map, clearance, rng) for _ in range(max_count)]
    pedestrians = [person for person in candidates if person is not None]
    if not pedestrians:
        return scene
    return Scene(scene.scenario.model_copy(update={"people": (*scene.scenario.people, *pedestrians)}))


def _sample_pedestrian(path_map: Array, clearance: Grid, rng: np.random.Generator) -> Person | None:
    """Return a pedestrian who patrols a free segment along or across the path, or None if none is found."""
    for _ in range(PEDESTRIAN_PLACEMENT_ATTEMPTS):
        heading_rad = rng.uniform(0.0, np.pi)
        midpoint = path_map[rng.integers(len(path_map))] + rng.normal(0.0, 0.3, 2)
        half_length_m = rng.uniform(1.0, 2.5)
        offsets_m = np.linspace(-1.0, 1.0, PEDESTRIAN_PATH_SAMPLE_COUNT) * half_length_m
        segment = midpoint + np.outer(offsets_m, (np.cos(heading_rad), np.sin(heading_rad)))
        is_free = clearance.get_values(segment).min() > PEDESTRIAN_MIN_CLEARANCE_M
        if is_free and np.hypot(*(segment[0] - path_map[0])) > PEDESTRIAN_MIN_START_DISTANCE_M:
            return Person(path=(tuple(segment[0]), tuple(segment[-1])), speed=rng.uniform(0.5, 1.4))
    return None
