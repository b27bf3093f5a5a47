"""Scenes from external data sets: maps of real buildings, BARN's cylinder fields, and recorded crowds."""

import math
from functools import cache
from pathlib import Path

import numpy as np
from pepper_localmap.grid import Grid
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import Pose
from pepper_model.jit.record import Array
from pepper_sim.generators.map_routes import generate_map_route_scene
from pepper_sim.generators.random_streams import create_evaluation_rng
from pepper_sim.people.trajectory_playback import load_trajectories
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.schema import Cylinder, RecordedPeople, Robot, Scenario

# BARN's protocol, in its own frame.
BARN_GRID_SHAPE = (64, 30)
BARN_CELL_SIZE_M = 0.15
BARN_GRID_ORIGIN_M = (-4.5, 0.0)
BARN_START_M = (-2.25, 3.0)
BARN_START_YAW_RAD = 1.57
BARN_GOAL_M = (-2.25, 13.0)
BARN_GOAL_TOLERANCE_M = 1.0
BARN_TIME_LIMIT_S = 100.0
# The field is placed in a room whose walls are too far away to matter.
BARN_ROOM_SIZE_M = (14.5, 19.0)
BARN_OFFSET_M = (9.5, 1.0)
BARN_CYLINDER_HEIGHT_M = 1.0

CROWD_BOUND_PERCENTILES = (2.0, 98.0)  # Of the recorded positions, so that outliers do not widen the crowd.
CROWD_WALL_MARGIN_M = 6.0
CROWD_START_MARGIN_M = 1.0  # The start and the goal lie this far outside the crowd.


def create_building_scene(data_directory: Path, seed: int) -> tuple[str | None, Scene]:
    """Return a map's name and a furnished route on that map. Consecutive seeds cycle through the maps."""
    map_directory = data_directory / "maps"
    map_paths = sorted(map_directory.glob("*.yaml"))
    if not map_paths:
        raise InputError(f"--data: {map_directory} has no map_server .yaml file; name the directory that holds maps/")
    map_path = map_paths[seed % len(map_paths)]
    return map_path.stem, generate_map_route_scene(map_path, create_evaluation_rng(seed))


def create_barn_scene(data_directory: Path, seed: int) -> tuple[str | None, Scene]:
    """Return no group and one of BARN's worlds, whose cylinders are not on the robot's map.

    Consecutive seeds cycle through the 50 worlds, so 500 episodes are the protocol's ten runs of each.
    """
    worlds = _load_barn_worlds(data_directory / "barn" / "barn.npz")
    origin_x, origin_y = np.add(BARN_GRID_ORIGIN_M, BARN_OFFSET_M)
    grid = Grid(worlds[seed % len(worlds)], BARN_CELL_SIZE_M, Pose(origin_x, origin_y, 0.0))
    cylinders = tuple(
        Cylinder(position=tuple(center), radius=BARN_CELL_SIZE_M / 2, height=BARN_CYLINDER_HEIGHT_M)
        for center in grid.get_centers(*grid.cells.nonzero())
    )
    start, goal = np.add((BARN_START_M, BARN_GOAL_M), BARN_OFFSET_M)
    robot = Robot(start=(start[0], start[1], BARN_START_YAW_RAD), goal=tuple(goal), within=BARN_GOAL_TOLERANCE_M)
    return None, Scene(Scenario(room=BARN_ROOM_SIZE_M, robot=robot, obstacles=cylinders, time_limit=BARN_TIME_LIMIT_S))


def create_crowd_scene(name: str, data_directory: Path, seed: int) -> tuple[str | None, Scene]:
    """Return the axis of travel and a crossing through the center of the ETH/UCY recording `name`.

    Consecutive seeds cycle through the four directions. The recording starts at a random time, and loops.
    """
    track_path = data_directory / "pedestrians" / name / "obsmat.txt"
    trajectories = load_trajectories(track_path)
    lower_corner, upper_corner = np.percentile(trajectories.samples[:, 1:], CROWD_BOUND_PERCENTILES, axis=0)
    crowd_size_m = upper_corner - lower_corner
    room_size_m = crowd_size_m + 2 * CROWD_WALL_MARGIN_M
    yaw_rad = seed % 4 * math.pi / 2
    center_to_goal = np.array((math.cos(yaw_rad), math.sin(yaw_rad))) * (crowd_size_m / 2 + CROWD_START_MARGIN_M)
    start = room_size_m / 2 - center_to_goal
    goal = room_size_m / 2 + center_to_goal
    people = RecordedPeople(
        file=track_path,
        start_time=create_evaluation_rng(seed).uniform(0.0, trajectories.duration_s),
        offset=tuple(CROWD_WALL_MARGIN_M - lower_corner),
        repeats=True,
    )
    robot = Robot(start=(start[0], start[1], yaw_rad), goal=tuple(goal))
    group = "along x" if seed % 2 == 0 else "along y"
    return group, Scene(Scenario(room=tuple(room_size_m), robot=robot, recorded_people=people))


@cache
def _load_barn_worlds(path: Path) -> Array:
    try:
        with np.load(path) as archive:
            return np.reshape(archive["occupied"], (-1, *BARN_GRID_SHAPE))
    except Exception as error:  # A damaged archive raises many different exceptions.
        raise InputError(
            f"--data: {path} is not BARN's worlds ({error}); name the directory that holds barn/"
        ) from error
