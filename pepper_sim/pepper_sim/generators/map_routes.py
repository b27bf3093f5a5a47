"""Scenes on the map of a real building: a random route, with furniture and people along it."""

import math
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from pepper_localmap.grid import Grid
from pepper_localmap.planning.path_tracker import PATH_SPACING_M, resample_path
from pepper_model.errors import InputError
from pepper_model.jit.record import Array

from pepper_sim.generators.obstacle_placement import ObstaclePlacer
from pepper_sim.generators.reachability import (
    PASSABLE_RADIUS_M,
    REACHABILITY_RESOLUTION_M,
    compute_component_labels,
    is_goal_reachable,
)
from pepper_sim.generators.rooms import PEDESTRIAN_SPEED_RANGE_MPS
from pepper_sim.people.motion import MAX_WAYPOINTS
from pepper_sim.physics.clearance import compute_clearance_grid, plan_path_on_clearance_grid
from pepper_sim.scenarios.map_loader import FloorPlan, load_floor_plan
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.schema import Person, Robot, Scenario

ROUTE_LENGTH_RANGE_M = (5.0, 30.0)
EXPECTED_DETOUR_FACTOR = 1.5  # The ratio of a route's length to the distance between its ends.
MIN_ENDPOINT_CLEARANCE_M = 0.45
MAX_ROUTE_ATTEMPTS = 1000
SEARCH_MARGIN_M = 5.0  # Around a route's bounding box.
GRID_RESOLUTION_M = 2 * REACHABILITY_RESOLUTION_M

ROUTE_OFFSET_STD_M = 0.8  # Of objects and people, on each axis.
OBJECT_COUNT_PER_TYPE = 2  # Tables, boxes, poles and standing people.
PEDESTRIAN_COUNT = 3
MAX_PEDESTRIAN_ATTEMPTS = 30 * PEDESTRIAN_COUNT
MIN_PEDESTRIAN_TRIP_M = 3.0
MIN_PEDESTRIAN_START_DISTANCE_M = 1.5  # From the robot's start.
PEDESTRIAN_WAYPOINT_SPACING_M = 0.6


@dataclass(frozen=True)
class _NavigableMap:
    """A map, prepared for sampling routes."""

    floor_plan: FloorPlan
    clearance_grid: Grid  # 0 outside the largest component in which the robot can move.
    endpoint_cells: Array  # The row and the column of each cell in which a route may start or end. Shape (n, 2).


def generate_map_route_scene(map_path: Path, rng: np.random.Generator) -> Scene:
    """Return a solvable scene on the map_server map at `map_path`. Raises InputError if the map is too small."""
    navigable_map = _load_navigable_map(map_path)
    floor_plan = navigable_map.floor_plan
    for _ in range(MAX_ROUTE_ATTEMPTS):
        route = _sample_route(navigable_map, rng)
        if route is None:
            continue
        placer = ObstaclePlacer(rng, partial(_sample_position_near_route, route, rng), floor_plan.walls)
        placer.add_random_objects(
            table_count=OBJECT_COUNT_PER_TYPE,
            box_count=OBJECT_COUNT_PER_TYPE,
            pole_count=OBJECT_COUNT_PER_TYPE,
            standing_person_count=OBJECT_COUNT_PER_TYPE,
        )
        robot = Robot(start=(route[0, 0], route[0, 1], rng.uniform(-math.pi, math.pi)), goal=tuple(route[-1]))
        scenario = Scenario(map=map_path, robot=robot, obstacles=tuple(placer.obstacles), people=tuple(placer.people))
        static_scene = Scene(scenario, floor_plan=floor_plan)
        if not is_goal_reachable(static_scene, PASSABLE_RADIUS_M, extent=_compute_search_extent(route)):
            continue
        pedestrians = _sample_pedestrians(static_scene, route, rng)
        if pedestrians:
            return Scene(
                scenario.model_copy(update={"people": (*scenario.people, *pedestrians)}), floor_plan=floor_plan
            )
    raise InputError(
        f"{map_path}: has too little free space for a route of {ROUTE_LENGTH_RANGE_M[0]:g} m; omit this map"
    )


@cache
def _load_navigable_map(map_path: Path) -> _NavigableMap:
    floor_plan = load_floor_plan(map_path)
    grid = compute_clearance_grid(floor_plan.walls, *floor_plan.map.bounds, GRID_RESOLUTION_M)
    is_free = ~floor_plan.map.get_values(grid.get_centers(*np.indices(grid.cells.shape)))
    labels = compute_component_labels(is_free & (grid.cells >= PASSABLE_RADIUS_M))
    largest_label = 1 + np.argmax(np.bincount(labels.ravel(), minlength=2)[1:])
    clearances_m = np.where(labels == largest_label, grid.cells, 0.0)
    return _NavigableMap(
        floor_plan, grid.with_cells(clearances_m), np.argwhere(clearances_m >= MIN_ENDPOINT_CLEARANCE_M)
    )


def _sample_route(navigable_map: _NavigableMap, rng: np.random.Generator) -> Array | None:
    """Return the path between two random cells, shape (n, 2), or None if its length is out of range."""
    if len(navigable_map.endpoint_cells) == 0:
        return None
    min_length_m, max_length_m = ROUTE_LENGTH_RANGE_M
    grid = navigable_map.clearance_grid
    endpoints = grid.get_centers(*rng.choice(navigable_map.endpoint_cells, 2).T)
    if not min_length_m <= math.dist(*endpoints) <= max_length_m / EXPECTED_DETOUR_FACTOR:
        return None
    route = plan_path_on_clearance_grid(grid.crop(*_compute_search_extent(endpoints)), *endpoints)
    if route is None or len(route) * PATH_SPACING_M > max_length_m:
        return None
    return route


def _compute_search_extent(points: Array) -> tuple[Array, Array]:
    """Return the lower and upper corners of the bounding box of `points`, padded by SEARCH_MARGIN_M."""
    return points.min(axis=0) - SEARCH_MARGIN_M, points.max(axis=0) + SEARCH_MARGIN_M


def _sample_position_near_route(route: Array, rng: np.random.Generator, _radius_m: float = 0.0) -> Array:
    return route[rng.integers(len(route))] + rng.normal(0.0, ROUTE_OFFSET_STD_M, 2)


def _sample_pedestrians(scene: Scene, route: Array, rng: np.random.Generator) -> list[Person]:
    """Return up to PEDESTRIAN_COUNT people who each patrol, around the furniture, between two points near `route`."""
    grid = compute_clearance_grid(scene.solids, *_compute_search_extent(route), GRID_RESOLUTION_M)
    pedestrians: list[Person] = []
    for _ in range(MAX_PEDESTRIAN_ATTEMPTS):
        endpoints = np.array([_sample_position_near_route(route, rng), _sample_position_near_route(route, rng)])
        is_valid = (
            grid.get_values(endpoints).min() > PASSABLE_RADIUS_M
            and math.dist(*endpoints) > MIN_PEDESTRIAN_TRIP_M
            and math.dist(endpoints[0], route[0]) > MIN_PEDESTRIAN_START_DISTANCE_M
            and not scene.map.get_values(endpoints).any()
        )
        path = plan_path_on_clearance_grid(grid, *endpoints) if is_valid else None
        if path is not None:
            waypoints = resample_path(path, PEDESTRIAN_WAYPOINT_SPACING_M)[:MAX_WAYPOINTS]
            pedestrians.append(
                Person(path=tuple(map(tuple, waypoints)), speed=rng.uniform(*PEDESTRIAN_SPEED_RANGE_MPS))
            )
        if len(pedestrians) == PEDESTRIAN_COUNT:
            break
    return pedestrians
