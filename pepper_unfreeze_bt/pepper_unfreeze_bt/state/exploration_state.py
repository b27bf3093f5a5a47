"""The floor that a wandering robot has visited. The wander policy has no such memory, and can repeat one loop."""

import math

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.jit.record import Array

CELL_SIZE_M = 0.8
MAX_CELL_COUNT = 2000
EXPLORATION_DELAY_S = 12.0  # without a new cell, before a path to unvisited floor is searched for

# A candidate path is a straight line, which is sampled at these distances.
PATH_HEADINGS_RAD = np.radians(np.arange(-180.0, 180.0, 7.5))
SAMPLE_DISTANCES_M = np.arange(0.25, 3.1, 0.25)
PATH_HALF_WIDTH_M = 0.45
MIN_OBSTACLE_RANGE_M = 0.15  # along the path; a nearer obstacle is beside the robot, not ahead of it
PATH_END_MARGIN_M = 0.8  # between the end of the path and the first obstacle on it
MIN_UNVISITED_SAMPLE_COUNT = 3


class ExplorationState:
    """Owns the visited cells of one wander task, and the path to unvisited ones, in the odometry frame."""

    def __init__(self) -> None:
        self._visited_cells: dict[complex, None] = {}  # a set that keeps the order of insertion
        self._last_new_cell_time_s = -math.inf
        self._path_odom = np.zeros((0, 2))

    @property
    def path_odom(self) -> Array:
        """The samples of the path that was last set. Shape (n, 2)."""
        return self._path_odom

    def set_path(self, path_odom: Array) -> None:
        """Set the path to drive next."""
        self._path_odom = path_odom

    def mark_visited(self, positions_odom: Array, time_s: float) -> None:
        """Mark the cells of `positions_odom`, of shape (n, 2), and drop the oldest beyond `MAX_CELL_COUNT`."""
        for cell in _compute_cell_keys(positions_odom).tolist():
            if cell not in self._visited_cells:
                self._visited_cells[cell] = None
                self._last_new_cell_time_s = time_s
        while len(self._visited_cells) > MAX_CELL_COUNT:
            del self._visited_cells[next(iter(self._visited_cells))]

    def is_exploration_due(self, time_s: float) -> bool:
        """Return whether no new cell has been visited for `EXPLORATION_DELAY_S`."""
        return time_s - self._last_new_cell_time_s >= EXPLORATION_DELAY_S

    def find_path_to_unvisited_cells(self, odom_pose: Pose, obstacles_base: Array) -> Array | None:
        """Return the free straight path with the most unvisited samples, less one per radian of turning.

        Args:
            odom_pose: The pose of the base.
            obstacles_base: Obstacle points in the base frame. Shape (n, 2).

        Returns:
            The samples of the path, of shape (m, 2), or None if none has `MIN_UNVISITED_SAMPLE_COUNT` unvisited ones.
        """
        directions = np.column_stack([np.cos(PATH_HEADINGS_RAD), np.sin(PATH_HEADINGS_RAD)])
        samples_base = (directions[:, None] * SAMPLE_DISTANCES_M[:, None]).reshape(-1, 2)
        samples_odom = odom_pose.to_parent(samples_base).reshape(len(directions), -1, 2)
        free_ranges_m = _compute_free_ranges_m(directions, obstacles_base)
        is_free = free_ranges_m[:, None] - PATH_END_MARGIN_M > SAMPLE_DISTANCES_M
        is_visited = np.isin(_compute_cell_keys(samples_odom), list(self._visited_cells))
        unvisited_counts = (is_free & ~is_visited).sum(axis=1)
        is_candidate = unvisited_counts >= MIN_UNVISITED_SAMPLE_COUNT
        if not is_candidate.any():
            return None
        best_index = np.argmax(np.where(is_candidate, unvisited_counts - np.abs(PATH_HEADINGS_RAD), -math.inf))
        return samples_odom[best_index, is_free[best_index]]


def _compute_free_ranges_m(directions: Array, obstacles_base: Array) -> Array:
    """Return the distance along each unit direction to the first obstacle within `PATH_HALF_WIDTH_M` of the line."""
    normals = directions[:, ::-1] * (-1, 1)
    longitudinal_m = directions @ obstacles_base.T
    lateral_m = normals @ obstacles_base.T
    is_on_path = (longitudinal_m > MIN_OBSTACLE_RANGE_M) & (np.abs(lateral_m) < PATH_HALF_WIDTH_M)
    return np.where(is_on_path, longitudinal_m, math.inf).min(axis=1, initial=math.inf)


def _compute_cell_keys(positions_odom: Array) -> Array:
    """Encode each position's (column, row) as one complex number, which is hashable and suits `np.isin`."""
    return np.floor(positions_odom / CELL_SIZE_M) @ (1, 1j)
