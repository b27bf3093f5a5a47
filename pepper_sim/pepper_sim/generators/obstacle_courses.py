"""The `obstacles` suite: one unmapped object or cliff on the robot's route, with every dimension sampled from a range.

The ranges describe ordinary buildings, not the capabilities of the stack. Published results depend on every value
and on the order of the samples, so neither may change.
"""

import math
from enum import StrEnum
from typing import Literal, NamedTuple

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M

from pepper_sim.generators.random_streams import create_evaluation_rng
from pepper_sim.generators.reachability import PASSABLE_RADIUS_M, REACHABILITY_RESOLUTION_M, is_goal_reachable
from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.primitives import NO_OWNER, WALL_HEIGHT_M
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.schema import Box, Cylinder, Drop, Obstacle, Robot, Scenario, Table

Surface = Literal["matte", "black", "glass"]
ObstacleKind = Literal[Surface, "drop"]
OBSTACLE_KINDS: tuple[ObstacleKind, ...] = ("matte", "black", "glass", "drop")  # Indexed by the seed.

TIME_LIMIT_S = 120.0
NO_ROUTE_TIME_LIMIT_S = 60.0  # The robot must report `blocked` within this time.
NO_ROUTE_PROBABILITY = 0.4  # For a doorway or a barrier.
# A scene has no route only if a disk of this radius, which is smaller than the base, has none.
IMPASSABLE_RADIUS_M = BASE_RADIUS_M - REACHABILITY_RESOLUTION_M

ROOM_LENGTH_RANGE_M = (5.5, 7.0)
ROOM_WIDTH_RANGE_M = (1.6, 4.5)
ENDPOINT_END_WALL_DISTANCE_RANGE_M = (0.6, 1.2)
ENDPOINT_SIDE_WALL_DISTANCE_M = 0.5
MIN_ENDPOINT_CLEARANCE_M = 0.9  # The camera cannot observe the floor within about 0.7 m of the start.

# The vertical dimensions.
HEIGHT_RANGE_M = (0.03, 1.2)
CLIFF_DEPTH_RANGE_M = (0.05, 3.0)
RAISED_PROBABILITY = 0.5
RAISED_BOTTOM_FRACTION_RANGE = (0.3, 0.98)  # Of the height.
SUPPORT_PROBABILITY = 0.6  # Other raised objects are suspended or cantilevered. Glass always has supports.
SUPPORT_RADIUS_RANGE_M = (0.01, 0.04)
MATTE_SUPPORT_PROBABILITY = 0.5  # Other supports have the surface of the object.

# The horizontal dimensions. Length is along the object's own x axis, and width across it.
OBJECT_LENGTH_RANGE_M = (0.005, 1.2)
OBJECT_WIDTH_RANGE_M = (0.02, 2.5)
CYLINDER_PROBABILITY = 0.25
CYLINDER_RADIUS_RANGE_M = (0.01, 0.5)
TABLE_PROBABILITY = 0.4  # For a raised box with supports that is large enough.
MIN_TABLE_SIZE_M = 0.3
CLIFF_LENGTH_RANGE_M = (0.25, 2.0)
CLIFF_WIDTH_RANGE_M = (0.25, 2.5)

ROUTE_FRACTION_RANGE = (0.35, 0.65)
ROUTE_OFFSET_RANGE_M = (-0.4, 0.4)
BARRIER_YAW_RANGE_RAD = (-1.1, 1.1)
BARRIER_GAP_RANGE_M = (0.7, 1.6)
BARRIER_WALL_OVERLAP_M = 0.1

DOOR_WIDTH_RANGE_M = (0.75, 1.8)
PARTITION_THICKNESS_RANGE_M = (0.08, 0.4)
MIN_JAMB_WIDTH_M = 0.05
MAPPED_PARTITION_PROBABILITY = 0.8
SECOND_DOOR_PROBABILITY = 0.5
FILLED_DOOR_PROBABILITY = 0.5  # The object spans the door, as a leaf, a sill, a belt or a step does.
DOOR_OFFSET_X_RANGE_M = (-0.8, 0.8)


class CourseLayout(StrEnum):
    """Where the obstacle is. The values are group names in the benchmark's output."""

    OPEN = "open floor"
    DOORWAY = "doorway"
    BARRIER = "barrier"


class ObstacleProfile(NamedTuple):
    """The properties of the obstacle that do not affect whether there is a route.

    Attributes:
        kind: Its surface, or "drop" for a cliff.
        height_m: The height of its top, or the depth of a cliff.
        bottom_m: The height of its underside.
        support_surface: The surface of its legs or posts, or None if it has none.
    """

    kind: ObstacleKind
    height_m: float
    bottom_m: float = 0.0
    support_surface: Surface | None = None


class ObstacleCourse(NamedTuple):
    """One episode's scene, and the properties by which the benchmark groups it."""

    scene: Scene
    profile: ObstacleProfile
    layout: CourseLayout
    has_route: bool


def generate_obstacle_course(seed: int) -> ObstacleCourse:
    """Return the episode `seed`. Consecutive seeds cycle through OBSTACLE_KINDS."""
    rng = create_evaluation_rng(seed)
    profile = _sample_profile(OBSTACLE_KINDS[seed % len(OBSTACLE_KINDS)], rng)
    layout = list(CourseLayout)[rng.integers(len(CourseLayout))]
    has_route = layout is CourseLayout.OPEN or rng.random() >= NO_ROUTE_PROBABILITY
    radius_m = PASSABLE_RADIUS_M if has_route else IMPASSABLE_RADIUS_M
    while True:
        scene = Scene(_sample_scenario(profile, layout, has_route, rng))
        if _are_endpoints_clear(scene) and is_goal_reachable(scene, radius_m) == has_route:
            return ObstacleCourse(scene, profile, layout, has_route)


def create_partition(
    x: float, thickness_m: float, room_width_m: float, doors: list[tuple[float, float]], is_mapped: bool
) -> list[Obstacle]:
    """Return the segments of a wall across the room at `x`. Each door is its center's y and its width, in m."""
    segments: list[Obstacle] = []
    start_y = 0.0
    openings = sorted((center_y - width_m / 2, center_y + width_m / 2) for center_y, width_m in doors)
    for lower_y, upper_y in [*openings, (room_width_m, room_width_m)]:
        if lower_y > start_y:
            pose = (x, (start_y + lower_y) / 2, 0.0)
            size_m = (thickness_m, lower_y - start_y)
            segments.append(Box(pose=pose, size=size_m, height=WALL_HEIGHT_M, mapped=is_mapped))
        start_y = max(start_y, upper_y)
    return segments


def _sample_dimension(range_m: tuple[float, float], rng: np.random.Generator) -> float:
    """Sample uniformly or log-uniformly, with equal probability, so that both ends of a wide range are frequent."""
    if rng.random() < 0.5:
        return rng.uniform(*range_m)
    return math.exp(rng.uniform(*np.log(range_m)))


def _sample_profile(kind: ObstacleKind, rng: np.random.Generator) -> ObstacleProfile:
    if kind == "drop":
        # Log-uniform, because single steps are more common than stairwells.
        return ObstacleProfile(kind, math.exp(rng.uniform(*np.log(CLIFF_DEPTH_RANGE_M))))
    height_m = _sample_dimension(HEIGHT_RANGE_M, rng)
    if rng.random() >= RAISED_PROBABILITY:
        return ObstacleProfile(kind, height_m)
    bottom_m = height_m * rng.uniform(*RAISED_BOTTOM_FRACTION_RANGE)
    if kind != "glass" and rng.random() >= SUPPORT_PROBABILITY:
        return ObstacleProfile(kind, height_m, bottom_m)
    return ObstacleProfile(kind, height_m, bottom_m, "matte" if rng.random() < MATTE_SUPPORT_PROBABILITY else kind)


def _sample_scenario(
    profile: ObstacleProfile, layout: CourseLayout, has_route: bool, rng: np.random.Generator
) -> Scenario:
    length_m = rng.uniform(*ROOM_LENGTH_RANGE_M)
    width_m = rng.uniform(*ROOM_WIDTH_RANGE_M)
    start_x, goal_distance_m = rng.uniform(*ENDPOINT_END_WALL_DISTANCE_RANGE_M, 2)
    start_y, goal_y = rng.uniform(ENDPOINT_SIDE_WALL_DISTANCE_M, width_m - ENDPOINT_SIDE_WALL_DISTANCE_M, 2)
    start = np.array((start_x, start_y))
    goal = np.array((length_m - goal_distance_m, goal_y))
    route_position = start + rng.uniform(*ROUTE_FRACTION_RANGE) * (goal - start)
    route_position[1] += rng.uniform(*ROUTE_OFFSET_RANGE_M)
    match layout:
        case CourseLayout.OPEN:
            obstacles = _sample_free_obstacle(profile, route_position, rng)
        case CourseLayout.DOORWAY:
            obstacles = _sample_doorway(profile, route_position, width_m, rng)
        case CourseLayout.BARRIER:
            obstacles = _sample_barrier(profile, route_position, width_m, has_route, rng)
    return Scenario(
        room=(length_m, width_m),
        robot=Robot(start=(start_x, start_y, rng.uniform(-math.pi, math.pi)), goal=tuple(goal)),
        time_limit=TIME_LIMIT_S if has_route else NO_ROUTE_TIME_LIMIT_S,
        obstacles=tuple(obstacles),
    )


def _sample_free_obstacle(profile: ObstacleProfile, position: Array, rng: np.random.Generator) -> list[Obstacle]:
    """Return a box, a table, a cylinder or a cliff of any size and yaw at `position`, with its supports."""
    if profile.kind != "drop" and rng.random() < CYLINDER_PROBABILITY:
        radius_m = _sample_dimension(CYLINDER_RADIUS_RANGE_M, rng)
        cylinder = Cylinder(
            position=tuple(position),
            radius=radius_m,
            height=profile.height_m,
            bottom=profile.bottom_m,
            surface=profile.kind,
        )
        return [cylinder, *_sample_supports(profile, position[None], rng)]
    width_m = _sample_dimension(CLIFF_WIDTH_RANGE_M if profile.kind == "drop" else OBJECT_WIDTH_RANGE_M, rng)
    pose = Pose(position[0], position[1], rng.uniform(-math.pi / 2, math.pi / 2))
    return _sample_rectangle(profile, pose, width_m, rng)


def _sample_doorway(
    profile: ObstacleProfile, position: Array, room_width_m: float, rng: np.random.Generator
) -> list[Obstacle]:
    """Return a partition with a door near `position`, perhaps a second door, and an obstacle at the first door."""
    x = position[0]
    door_width_m = min(rng.uniform(*DOOR_WIDTH_RANGE_M), room_width_m - 2 * MIN_JAMB_WIDTH_M)
    margin_m = door_width_m / 2 + MIN_JAMB_WIDTH_M
    door_y = float(np.clip(position[1], margin_m, room_width_m - margin_m))
    doors = [(door_y, door_width_m)]
    if rng.random() < SECOND_DOOR_PROBABILITY:
        second_door_y = rng.uniform(0.0, room_width_m)
        second_width_m = rng.uniform(*DOOR_WIDTH_RANGE_M)
        if abs(second_door_y - door_y) > margin_m + second_width_m / 2:
            doors.append((second_door_y, second_width_m))
    thickness_m = rng.uniform(*PARTITION_THICKNESS_RANGE_M)
    partition = create_partition(x, thickness_m, room_width_m, doors, rng.random() < MAPPED_PARTITION_PROBABILITY)
    if rng.random() < FILLED_DOOR_PROBABILITY:
        return [*partition, *_sample_rectangle(profile, Pose(x, door_y, 0.0), door_width_m, rng)]
    offset_m = (rng.uniform(*DOOR_OFFSET_X_RANGE_M), rng.uniform(-door_width_m / 2, door_width_m / 2))
    return [*partition, *_sample_free_obstacle(profile, np.add((x, door_y), offset_m), rng)]


def _sample_barrier(
    profile: ObstacleProfile, position: Array, room_width_m: float, has_gap: bool, rng: np.random.Generator
) -> list[Obstacle]:
    """Return an obstacle that extends obliquely from one side wall to the other, or to a gap beside the other."""
    lower_y = -BARRIER_WALL_OVERLAP_M
    upper_y = room_width_m + BARRIER_WALL_OVERLAP_M
    if has_gap:
        gap_m = rng.uniform(*BARRIER_GAP_RANGE_M)
        if position[1] < room_width_m / 2:  # The gap is on the side that is farther from the direct route.
            upper_y = room_width_m - gap_m
        else:
            lower_y = gap_m
    pose = Pose(position[0], (lower_y + upper_y) / 2, rng.uniform(*BARRIER_YAW_RANGE_RAD))
    return _sample_rectangle(profile, pose, (upper_y - lower_y) / math.cos(pose.yaw), rng)


def _sample_rectangle(profile: ObstacleProfile, pose: Pose, width_m: float, rng: np.random.Generator) -> list[Obstacle]:
    """Return a cliff, a table, or a box with a support at each end. It is `width_m` wide and of any length."""
    if profile.kind == "drop":
        return [Drop(pose=pose, size=(_sample_dimension(CLIFF_LENGTH_RANGE_M, rng), width_m), depth=profile.height_m)]
    size_m = (_sample_dimension(OBJECT_LENGTH_RANGE_M, rng), width_m)
    if profile.support_surface and min(size_m) >= MIN_TABLE_SIZE_M and rng.random() < TABLE_PROBABILITY:
        return [Table(pose=pose, size=size_m, height=profile.height_m, surface=profile.kind)]
    box = Box(pose=pose, size=size_m, height=profile.height_m, bottom=profile.bottom_m, surface=profile.kind)
    end_positions = pose.to_parent(np.array([(0.0, -width_m / 2), (0.0, width_m / 2)]))
    return [box, *_sample_supports(profile, end_positions, rng)]


def _sample_supports(profile: ObstacleProfile, positions: Array, rng: np.random.Generator) -> list[Obstacle]:
    """Return a post from the floor to the obstacle's underside at each of `positions`, shape (n, 2), if it has any."""
    if profile.support_surface is None:
        return []
    radius_m = rng.uniform(*SUPPORT_RADIUS_RANGE_M)
    return [
        Cylinder(position=tuple(position), radius=radius_m, height=profile.bottom_m, surface=profile.support_surface)
        for position in positions
    ]


def _are_endpoints_clear(scene: Scene) -> bool:
    return all(
        compute_clearance(scene.furniture, x, y, MIN_ENDPOINT_CLEARANCE_M, NO_OWNER) >= MIN_ENDPOINT_CLEARANCE_M
        for x, y in (scene.scenario.robot.start[:2], scene.scenario.robot.goal)
    )
