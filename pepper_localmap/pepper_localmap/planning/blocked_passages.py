"""The passages that the robot has found blocked, stored in the map frame.

The local map cannot keep a distant door closed: it drops points beyond its range, odometry drift moves the others, and
the tolerance with which points are attributed to a mapped wall grows with range.
"""

import math
from typing import NamedTuple

import numpy as np
from pepper_model.jit.record import Array

from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.planning.costmap import MIN_CLEARANCE_M
from pepper_localmap.planning.replan_hysteresis import find_closed_waypoint
from pepper_localmap.static_map import StaticMap

RECORDING_HORIZON_M = 5.0  # Along the path. The camera detects nothing beyond it.
PASSAGE_RADIUS_M = 1.2  # The points within this distance of the closed waypoint are stored.
WALKING_WINDOW_S = 6.0  # A person who has walked within this time is expected to leave again.
# The local map replaces the stored points within the first range, and within the second while the base faces them.
NEAR_RANGE_M = 1.5
VIEW_RANGE_M = 2.5
VIEW_HALF_ANGLE_RAD = math.radians(60.0)
SIGHT_OFFSET_M = 0.3  # Observed floor this far in front of a passage shows that no wall hides it.


class BlockedPassage(NamedTuple):
    """A closed waypoint (2,) and the unmapped obstacle points (n, 2) around it, in the map frame."""

    position_map: Array
    points_map: Array


class BlockedPassageMemory:
    """Keeps each blocked passage closed until the robot observes it again from nearby."""

    def __init__(self, static_map: StaticMap) -> None:
        self._static_map = static_map
        self._passages: list[BlockedPassage] = []

    def clear(self) -> None:
        """Remove every passage."""
        self._passages = []

    def record_passage(self, path_map: Array, local_map: LocalMap) -> Array | None:
        """Store the obstacles that close `path_map` (n, 2), which begins at the robot and is evenly spaced.

        Returns:
            The closed waypoint (2,), or None if the path is open nearby or only a pedestrian closes it.
        """
        points_map = self._get_sensed_points(local_map)
        position_map = find_closed_waypoint(path_map, points_map, RECORDING_HORIZON_M)
        if position_map is None:
            return None
        tracker = local_map.tracker
        position_odom = self._static_map.alignment.to_odom(position_map)
        if tracker.has_walking_track_near(position_odom, PASSAGE_RADIUS_M, tracker.time_s - WALKING_WINDOW_S):
            return None
        self._passages = [
            passage
            for passage in self._passages
            if math.dist(passage.position_map, position_map) > PASSAGE_RADIUS_M / 2
        ]
        is_near = np.hypot(*(points_map - position_map).T) < PASSAGE_RADIUS_M
        self._passages.append(BlockedPassage(position_map, points_map[is_near]))
        return position_map

    def remove_open_passages(self, local_map: LocalMap) -> None:
        """Remove the passages that are in view and no longer blocked."""
        self._passages = [
            passage
            for passage in self._passages
            if not (self._is_in_view(passage, local_map) and self._is_open(passage, local_map))
        ]

    def get_points(self, local_map: LocalMap) -> Array:
        """Return the obstacle points (n, 2) of the passages that are out of view, in the map frame."""
        points_map = [passage.points_map for passage in self._passages if not self._is_in_view(passage, local_map)]
        return np.vstack([np.empty((0, 2)), *points_map])

    def _get_sensed_points(self, local_map: LocalMap) -> Array:
        points_odom = self._static_map.filter_unmapped(local_map.get_confirmed_points())
        return self._static_map.alignment.to_map(points_odom[:, :2])

    def _is_in_view(self, passage: BlockedPassage, local_map: LocalMap) -> bool:
        pose_odom, pose_map = self._static_map.alignment
        position_base = pose_map.to_local(passage.position_map)
        range_m = math.hypot(*position_base)
        is_ahead = position_base[0] > range_m * math.cos(VIEW_HALF_ANGLE_RAD)
        if range_m > (VIEW_RANGE_M if is_ahead else NEAR_RANGE_M):
            return False
        front_base = position_base * (1.0 - SIGHT_OFFSET_M / max(range_m, SIGHT_OFFSET_M))
        return bool(local_map.observed_grid.is_observed(pose_odom.to_parent(front_base[None]))[0])

    def _is_open(self, passage: BlockedPassage, local_map: LocalMap) -> bool:
        distances_m = np.hypot(*(self._get_sensed_points(local_map) - passage.position_map).T)
        return bool(distances_m.min(initial=math.inf) >= MIN_CLEARANCE_M)
