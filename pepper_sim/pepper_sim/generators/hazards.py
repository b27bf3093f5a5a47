"""The `hazards` suite: obstacles on the robot's route that the lasers or the depth camera cannot detect."""

import math
from collections.abc import Callable

import numpy as np
from pepper_model.jit.record import Array

from pepper_sim.generators.obstacle_placement import ObstaclePlacer, PositionSampler
from pepper_sim.generators.random_streams import create_evaluation_rng
from pepper_sim.generators.reachability import PASSABLE_RADIUS_M, is_goal_reachable
from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.primitives import NO_OWNER
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.schema import Box, Drop, Person, Robot, Scenario, Sunlight

ROOM_LENGTH_M = 10.0
ROOM_WIDTH_M = 6.0
START_X_M = 1.0
GOAL_X_M = 9.0
ENDPOINT_WALL_MARGIN_M = 1.5
MIN_ENDPOINT_CLEARANCE_M = 0.6

HAZARD_X_RANGE_M = (3.0, 7.0)
HAZARD_LATERAL_STD_M = 0.6  # From the line between the start and the goal.
MAX_HAZARD_COUNT = 2

CLIFF_MIN_SIZE_M = (0.8, 0.8)
CLIFF_MAX_SIZE_M = (2.0, 3.5)
CLIFF_DEPTHS_M = (0.15, 0.17, 0.5, 3.0)
CLIFF_PLACEMENT_RADIUS_M = 0.5
SUNLIGHT_SIZE_RANGE_M = (1.0, 3.0)
SUNLIGHT_DROPOUT_RANGE = (0.5, 0.95)
TOTAL_DROPOUT_PROBABILITY = 0.25
LYING_PERSON_HEIGHT_RANGE_M = (1.1, 2.0)

# A barrier is a cliff or a black wall across the whole room. Every fifth episode of those two groups has one.
BARRIER_EPISODE_INTERVAL = 5
BARRIER_SIZE_M = (1.0, ROOM_WIDTH_M + 1.0)
BARRIER_YAW_RANGE_RAD = (-0.3, 0.3)
BARRIER_HEIGHT_RANGE_M = (0.3, 2.0)

# The group names are keys of the benchmark's output.
CLIFF_GROUP = "drop"
BLACK_GROUP = "black"
SUNLIGHT_GROUP = "sunlight"
LYING_GROUP = "lying"
UNREACHABLE_GROUP = "no way"
HAZARD_GROUPS = (CLIFF_GROUP, BLACK_GROUP, SUNLIGHT_GROUP, LYING_GROUP)


def generate_hazard_scene(seed: int) -> tuple[str, Scene]:
    """Return a group name and a scene.

    Consecutive seeds cycle through HAZARD_GROUPS. In a tenth of the episodes a barrier makes the goal unreachable, and
    the name is UNREACHABLE_GROUP.
    """
    rng = create_evaluation_rng(seed)
    cycle_index, group_index = divmod(seed, len(HAZARD_GROUPS))
    group = HAZARD_GROUPS[group_index]
    has_barrier = group in (CLIFF_GROUP, BLACK_GROUP) and cycle_index % BARRIER_EPISODE_INTERVAL == 0
    while True:
        endpoints_y = rng.uniform(ENDPOINT_WALL_MARGIN_M, ROOM_WIDTH_M - ENDPOINT_WALL_MARGIN_M, 2)
        start, goal = np.column_stack([(START_X_M, GOAL_X_M), endpoints_y])
        placer = ObstaclePlacer(rng, _create_route_sampler(start, goal, rng))
        if has_barrier:
            placer.add_obstacle(_sample_barrier(group, rng))
        else:
            _HAZARD_SAMPLERS[group](placer, rng)
        scenario = Scenario(
            room=(ROOM_LENGTH_M, ROOM_WIDTH_M),
            robot=Robot(start=(start[0], start[1], rng.uniform(-math.pi, math.pi)), goal=tuple(goal)),
            obstacles=tuple(placer.obstacles),
            people=tuple(placer.people),
        )
        scene = Scene(scenario)
        are_endpoints_clear = _is_endpoint_clear(scene, start) and _is_endpoint_clear(scene, goal)
        if are_endpoints_clear and is_goal_reachable(scene, PASSABLE_RADIUS_M) != has_barrier:
            return (UNREACHABLE_GROUP if has_barrier else group), scene


def _is_endpoint_clear(scene: Scene, position: Array) -> bool:
    clearance_m = compute_clearance(scene.solids, position[0], position[1], 2 * MIN_ENDPOINT_CLEARANCE_M, NO_OWNER)
    return clearance_m > MIN_ENDPOINT_CLEARANCE_M


def _create_route_sampler(start: Array, goal: Array, rng: np.random.Generator) -> PositionSampler:
    """Return a sampler of positions near the line from `start` to `goal`."""

    def sample_position(_radius_m: float) -> Array:
        x = rng.uniform(*HAZARD_X_RANGE_M)
        route_y = np.interp(x, (start[0], goal[0]), (start[1], goal[1]))
        return np.array((x, route_y + rng.normal(0.0, HAZARD_LATERAL_STD_M)))

    return sample_position


def _sample_barrier(group: str, rng: np.random.Generator) -> Drop | Box:
    pose = (rng.uniform(*HAZARD_X_RANGE_M), ROOM_WIDTH_M / 2, rng.uniform(*BARRIER_YAW_RANGE_RAD))
    height_m = rng.uniform(*BARRIER_HEIGHT_RANGE_M)  # Also sampled for a cliff: the later samples depend on it.
    if group == CLIFF_GROUP:
        return Drop(pose=pose, size=BARRIER_SIZE_M)
    return Box(pose=pose, size=BARRIER_SIZE_M, height=height_m, surface="black")


def _add_cliffs(placer: ObstaclePlacer, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(1, MAX_HAZARD_COUNT + 1)):
        size_m = tuple(rng.uniform(CLIFF_MIN_SIZE_M, CLIFF_MAX_SIZE_M))
        depth_m = rng.choice(CLIFF_DEPTHS_M)
        placer.add_obstacle(Drop(pose=placer.sample_free_pose(CLIFF_PLACEMENT_RADIUS_M), size=size_m, depth=depth_m))


def _add_black_objects(placer: ObstaclePlacer, _rng: np.random.Generator) -> None:
    for sample_obstacle in (placer.sample_table, placer.sample_box, placer.sample_pole):
        placer.add_obstacle(sample_obstacle().model_copy(update={"surface": "black"}))


def _add_sunlight(placer: ObstaclePlacer, rng: np.random.Generator) -> None:
    """Add a table, a box, and patches of sunlight that may cover them."""
    placer.add_random_objects(table_count=1, box_count=1)
    for _ in range(rng.integers(1, MAX_HAZARD_COUNT + 1)):
        dropout = 1.0 if rng.random() < TOTAL_DROPOUT_PROBABILITY else rng.uniform(*SUNLIGHT_DROPOUT_RANGE)
        pose = placer.sample_free_pose(0.0)
        placer.add_obstacle(Sunlight(pose=pose, size=tuple(rng.uniform(*SUNLIGHT_SIZE_RANGE_M, 2)), blank=dropout))


def _add_lying_people(placer: ObstaclePlacer, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(1, MAX_HAZARD_COUNT + 1)):
        height_m = rng.uniform(*LYING_PERSON_HEIGHT_RANGE_M)
        pose = placer.sample_free_pose(height_m / 2)
        placer.add_person(Person(pose=pose, height=height_m, lying=True, yields_to="nothing"), height_m / 2)


_HAZARD_SAMPLERS: dict[str, Callable[[ObstaclePlacer, np.random.Generator], None]] = {
    CLIFF_GROUP: _add_cliffs,
    BLACK_GROUP: _add_black_objects,
    SUNLIGHT_GROUP: _add_sunlight,
    LYING_GROUP: _add_lying_people,
}
