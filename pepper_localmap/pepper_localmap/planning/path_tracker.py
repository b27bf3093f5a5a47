"""The section of path that the robot follows, and its progress along it."""

import math

import numpy as np
from pepper_model.geometry.se2 import Pose, compute_norm, rotate_vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field

PATH_SPACING_M = 0.1
PATH_CAPACITY = 256  # A longer path is truncated, and the next plan supplies the rest.
# The nearest waypoint is searched for only around the previous one, so progress cannot jump along a looping path.
SEARCH_BEHIND_COUNT = 5
SEARCH_AHEAD_COUNT = 12
REJOIN_OFFSET_COUNT = 8  # The remaining distance assumes that the robot rejoins the path this many waypoints ahead.


def resample_path(path: Array, spacing_m: float = PATH_SPACING_M) -> Array:
    """Return evenly spaced points along `path` (n, 2), including both of its ends."""
    arc_lengths_m = np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
    length_m = arc_lengths_m[-1]
    point_count = round(length_m / spacing_m) + 1 if length_m > spacing_m else 2
    samples_m = np.linspace(0.0, length_m, point_count)
    return np.column_stack([np.interp(samples_m, arc_lengths_m, coordinates) for coordinates in path.T[:2]])


class TrackedPath(Record):
    """Waypoints at intervals of `PATH_SPACING_M`, and the index of the one nearest to the robot."""

    count: int
    progress_index: int
    x: Array = array_field("f8", PATH_CAPACITY)
    y: Array = array_field("f8", PATH_CAPACITY)

    def set_path(self, path: Array) -> None:
        """Start tracking `path` (n, 2), which must begin near the robot."""
        waypoints = resample_path(path)[:PATH_CAPACITY]
        self.count = len(waypoints)
        self.progress_index = 0
        self.x[: len(waypoints)] = waypoints[:, 0]
        self.y[: len(waypoints)] = waypoints[:, 1]


@kernel
def update_path_progress(path: TrackedPath, pose: Pose) -> float:
    """Move `path.progress_index` to the waypoint nearest to `pose`, and return the remaining distance in m."""
    min_distance_m = math.inf
    first_index = max(path.progress_index - SEARCH_BEHIND_COUNT, 0)
    end_index = min(path.progress_index + SEARCH_AHEAD_COUNT, path.count)
    for index in range(first_index, end_index):
        distance_m = compute_norm(path.x[index] - pose.x, path.y[index] - pose.y)
        if distance_m < min_distance_m:
            min_distance_m = distance_m
            path.progress_index = index
    rejoin_index = min(path.progress_index + REJOIN_OFFSET_COUNT, path.count - 1)
    rejoin_distance_m = compute_norm(path.x[rejoin_index] - pose.x, path.y[rejoin_index] - pose.y)
    return rejoin_distance_m + (path.count - 1 - rejoin_index) * PATH_SPACING_M


@kernel
def get_lookahead_point(path: TrackedPath, pose: Pose, lookahead_m: float) -> tuple[float, float]:
    """Return the waypoint `lookahead_m` beyond the progress index, in the base frame. `pose` is in the path's frame."""
    index = min(path.progress_index + int(lookahead_m / PATH_SPACING_M + 0.5), path.count - 1)
    return rotate_vector(path.x[index] - pose.x, path.y[index] - pose.y, math.cos(pose.yaw), -math.sin(pose.yaw))
