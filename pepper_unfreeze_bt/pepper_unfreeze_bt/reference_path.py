"""A path that an external planner supplies, as in Nav2's `FollowPath` action."""

from dataclasses import dataclass

import numpy as np
from pepper_localmap.planning.path_tracker import PATH_SPACING_M, resample_path
from pepper_model.geometry.se2 import IDENTITY_POSE, Pose
from pepper_model.jit.record import Array

from pepper_unfreeze_bt.geometry import compute_planar_distances

MAX_PATH_DEVIATION_M = 2.0  # a path is invalid if the robot is farther from it
SEARCH_WINDOW_M = 3.0  # along the path, so that no part of a self-intersecting path is skipped
START_TOLERANCE_M = 0.3  # following starts at the first point that is at most this much farther than the nearest


class ReferencePath:
    """A path in its own frame, and the robot's progress along it.

    Attributes:
        points: The path, resampled to `PATH_SPACING_M`. Shape (n, 2).
        final_heading_rad: The heading at the last point.
        origin_odom: The pose of the path's frame in the odometry frame. It changes with each localization update.
    """

    def __init__(self, points: Array, final_heading_rad: float) -> None:
        self.points = resample_path(points)
        self.final_heading_rad = final_heading_rad
        self.origin_odom = IDENTITY_POSE
        self._progress_index: int | None = None

    @property
    def remaining_length_m(self) -> float:
        """The length of the path from the point that `advance` last found."""
        return (len(self.points) - 1 - (self._progress_index or 0)) * PATH_SPACING_M

    def advance(self, odom_pose: Pose) -> Array:
        """Move the progress index to the point nearest to the robot, and return the rest in the odometry frame."""
        robot_position = self.origin_odom.to_local(odom_pose.xy)
        if self._progress_index is None:
            distances_m = compute_planar_distances(self.points, robot_position)
            self._progress_index = int(np.argmax(distances_m < distances_m.min() + START_TOLERANCE_M))
        window_end = self._progress_index + round(SEARCH_WINDOW_M / PATH_SPACING_M)
        window = self.points[self._progress_index : window_end]
        self._progress_index += int(np.argmin(compute_planar_distances(window, robot_position)))
        return self.origin_odom.to_parent(self.points[self._progress_index :])


@dataclass
class FollowPathGoal:
    """A path with its goal tolerances. `path` may be replaced at any time, which does not reset the progress check."""

    path: ReferencePath
    xy_tolerance_m: float
    yaw_tolerance_rad: float
