"""Generated rooms: the `clutter` and `crossing` suites, and the more varied rooms that the drive policy trains in."""

import math
from dataclasses import dataclass

import numpy as np
from pepper_localmap.grid import Grid
from pepper_model.jit.record import Array
from pepper_model.robot.base import MAX_FORWARD_SPEED_MPS

from pepper_sim.generators.obstacle_placement import ObstaclePlacer
from pepper_sim.generators.random_streams import create_evaluation_rng
from pepper_sim.generators.reachability import PASSABLE_RADIUS_M, REACHABILITY_RESOLUTION_M, compute_component_labels
from pepper_sim.physics.clearance import compute_clearance_grid
from pepper_sim.physics.primitives import WALL_HEIGHT_M
from pepper_sim.scenarios.map_loader import WALL_THICKNESS_M
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.schema import Box, Person, Robot, Scenario

MAX_TRIP_ATTEMPTS = 200  # For each room, before it is discarded.
PLACEHOLDER_ROBOT = Robot(start=(0, 0, 0), goal=(0, 0))

# Inner walls. Fractions are of the room's length or width.
PARTITION_POSITION_FRACTIONS = (1 / 3, 2 / 3)
PARTITION_JITTER_FRACTION = 0.06
MAX_DOORS_PER_PARTITION = 2
DOOR_MARGIN_M = 0.2
STUB_LENGTH_FRACTION_RANGE = (0.08, 0.18)
STUB_POSITION_FRACTION_RANGE = (0.3, 0.7)

# The `crossing` suite. The robot drives along x.
CROSSING_ROOM_SIZE_M = (30, 30)
CROSSING_START = (11.0, 15.0)
CROSSING_GOAL = (17, 15)
CROSSING_DISTANCE_RANGE_M = (2.0, 4.0)  # From the start to the intersection of the two paths.
CROSSING_ANGLE_RANGE_RAD = (0.5, math.pi)
CROSSING_DELAY_RANGE_S = (0.5, 2.5)  # Added to the time that the robot needs at full speed.
CROSSING_EXIT_DISTANCE_M = 40  # Far enough that the pedestrian does not return during the episode.
PEDESTRIAN_SPEED_RANGE_MPS = (0.6, 1.4)


@dataclass(frozen=True)
class RoomLayout:
    """The size and the contents of a generated room. The defaults are the room of the wander paper."""

    room_size_m: tuple[float, float] = (18.0, 10.0)
    door_width_range_m: tuple[float, float] = (0.8, 1.6)
    table_count: int = 6
    standing_person_count: int = 10
    box_count: int = 0
    pole_count: int = 0
    min_trip_distance_m: float = 5.0  # In a straight line from the start to the goal.


def generate_clutter_scene(seed: int) -> Scene:
    """Return an episode of the `clutter` suite: a room with the default layout."""
    return generate_room(RoomLayout(), create_evaluation_rng(seed))


def generate_crossing_scene(seed: int) -> Scene:
    """Return an episode of the `crossing` suite: an unaware pedestrian is timed to meet the robot on open floor."""
    rng = create_evaluation_rng(seed)
    crossing_distance_m = rng.uniform(*CROSSING_DISTANCE_RANGE_M)
    heading_rad = rng.uniform(*CROSSING_ANGLE_RANGE_RAD) * rng.choice((-1, 1))
    speed_mps = rng.uniform(*PEDESTRIAN_SPEED_RANGE_MPS)
    crossing_time_s = crossing_distance_m / MAX_FORWARD_SPEED_MPS + rng.uniform(*CROSSING_DELAY_RANGE_S)

    intersection = np.add(CROSSING_START, (crossing_distance_m, 0.0))
    direction = np.array((math.cos(heading_rad), math.sin(heading_rad)))
    path_start = intersection - direction * speed_mps * crossing_time_s
    path_end = intersection + CROSSING_EXIT_DISTANCE_M * direction
    pedestrian = Person(path=(tuple(path_start), tuple(path_end)), speed=speed_mps, aware=False)
    robot = Robot(start=(*CROSSING_START, 0), goal=CROSSING_GOAL)
    return Scene(Scenario(room=CROSSING_ROOM_SIZE_M, robot=robot, people=(pedestrian,)))


def generate_room(layout: RoomLayout, rng: np.random.Generator) -> Scene:
    """Return a furnished room with a start and a reachable goal. Only its outer walls are on the robot's map."""
    room_size_m = np.array(layout.room_size_m)

    def sample_position(radius_m: float) -> Array:
        return rng.uniform(radius_m, room_size_m - radius_m)

    while True:
        placer = ObstaclePlacer(rng, sample_position)
        _add_partitions(placer, layout, rng)
        _add_stub_walls(placer, layout, rng)
        placer.add_random_objects(layout.table_count, layout.box_count, layout.pole_count, layout.standing_person_count)
        scenario = Scenario(
            room=layout.room_size_m,
            robot=PLACEHOLDER_ROBOT,
            obstacles=tuple(placer.obstacles),
            people=tuple(placer.people),
        )
        solids = Scene(scenario).solids
        clearance_grid = compute_clearance_grid(solids, np.zeros(2), room_size_m, REACHABILITY_RESOLUTION_M)
        robot = _sample_trip(clearance_grid, layout.min_trip_distance_m, rng)
        if robot is not None:
            return Scene(scenario.model_copy(update={"robot": robot}))


def _sample_trip(clearance_grid: Grid, min_distance_m: float, rng: np.random.Generator) -> Robot | None:
    """Return a start and a goal in the same free component, or None after MAX_TRIP_ATTEMPTS."""
    labels = compute_component_labels(clearance_grid.cells >= PASSABLE_RADIUS_M)
    row_count, column_count = labels.shape
    for _ in range(MAX_TRIP_ATTEMPTS):
        rows = rng.integers(row_count, size=2)
        columns = rng.integers(column_count, size=2)
        start, goal = clearance_grid.get_centers(rows, columns)
        start_label, goal_label = labels[rows, columns]
        if start_label != 0 and start_label == goal_label and math.dist(start, goal) >= min_distance_m:
            return Robot(start=(start[0], start[1], rng.uniform(-math.pi, math.pi)), goal=tuple(goal))
    return None


def _add_partitions(placer: ObstaclePlacer, layout: RoomLayout, rng: np.random.Generator) -> None:
    """Add two walls across the room, each with one or two doors."""
    length_m, width_m = layout.room_size_m
    for position_fraction in PARTITION_POSITION_FRACTIONS:
        x = length_m * (position_fraction + rng.uniform(-PARTITION_JITTER_FRACTION, PARTITION_JITTER_FRACTION))
        door_count = rng.integers(1, MAX_DOORS_PER_PARTITION + 1)
        segment_ends_y = [0.0]
        for door_index in range(door_count):
            door_width_m = rng.uniform(*layout.door_width_range_m)
            min_door_y = width_m * door_index / door_count + DOOR_MARGIN_M
            max_door_y = width_m * (door_index + 1) / door_count - door_width_m - DOOR_MARGIN_M
            door_y = rng.uniform(min_door_y, max_door_y)
            segment_ends_y += [door_y, door_y + door_width_m]
        for start_y, end_y in np.reshape([*segment_ends_y, width_m], (-1, 2)):
            pose = (x, (start_y + end_y) / 2, 0)
            placer.add_obstacle(Box(pose=pose, size=(WALL_THICKNESS_M, end_y - start_y), height=WALL_HEIGHT_M))


def _add_stub_walls(placer: ObstaclePlacer, layout: RoomLayout, rng: np.random.Generator) -> None:
    """Add a short wall that extends inward from each end of the room."""
    length_m, width_m = layout.room_size_m
    for end_x in (0.0, length_m):
        stub_length_m = length_m * rng.uniform(*STUB_LENGTH_FRACTION_RANGE)
        y = width_m * rng.uniform(*STUB_POSITION_FRACTION_RANGE)
        pose = (abs(end_x - stub_length_m / 2), y, 0)
        placer.add_obstacle(Box(pose=pose, size=(stub_length_m, WALL_THICKNESS_M), height=WALL_HEIGHT_M))
