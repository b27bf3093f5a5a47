"""Detects a freeze: the robot has reached what blocks the only path, or has stopped making progress."""

import math
from typing import NamedTuple

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.planning.global_planner import Plan
from pepper_localmap.planning.path_tracker import TrackedPath, get_lookahead_point
from pepper_model.config import Config
from pepper_model.jit.record import Array
from pepper_perception.depth.depth_scan import TALL_OBSTACLE_HEIGHT_M
from pydantic import Field

from pepper_unfreeze_bt.blackboard import TickInput
from pepper_unfreeze_bt.control.progress_checker import ProgressChecker
from pepper_unfreeze_bt.geometry import compute_planar_distances

PATH_LENGTH_ALLOWANCE_M = 0.4  # the path to a blocker may exceed the straight line by this much without effect
STALL_LOOKAHEAD_M = 0.4  # a stall is located this far ahead on the path


class FreezeDetectorConfig(Config):
    """When the robot counts as frozen at a blocker or next to a person."""

    standoff_distance_m: float = Field(
        default=1.0,
        ge=0.7,
        le=2,
        description="Distance from a blocker to stop at, so that their hands are in view and they can move, in m",
    )
    arrival_tolerance_m: float = Field(
        default=0.25, gt=0, le=1, description="Remaining distance to the standoff point that counts as arrival, in m"
    )
    arrival_speed_mps: float = Field(
        default=0.3, gt=0, le=0.5, description="Commanded speed below which the base can have arrived there, in m/s"
    )
    standstill_timeout_s: float = Field(
        default=2.5, ge=0.5, le=60, description="Standstill near a blocker or a person that counts as a freeze, in s"
    )
    person_range_m: float = Field(
        default=0.5, ge=0, le=2, description="Distance within which a tall obstacle counts as that person, in m"
    )


class DetectedFreeze(NamedTuple):
    """Where the robot is frozen, and whether a blocker is the cause."""

    position_odom: Array
    is_blocked: bool


class FreezeDetector:
    """Classifies the robot's situation on a plan. It keeps no state, and only reads the progress checker."""

    def __init__(self, local_map: LocalMap, progress_checker: ProgressChecker, config: FreezeDetectorConfig) -> None:
        self._local_map = local_map
        self._progress_checker = progress_checker
        self._config = config

    def compute_standoff_distance_m(self, tick_input: TickInput, plan: Plan, tracked_path: TrackedPath) -> float:
        """Return how much farther to drive before stopping for the plan's blocker; infinite if there is none.

        The distance is measured along the path too, since a blocker behind a wall is near only in a straight line.
        """
        if plan.blocker_odom is None:
            return math.inf
        remaining_path_odom = plan.path_odom[tracked_path.progress_index :]
        blocker_index = np.argmin(compute_planar_distances(remaining_path_odom, plan.blocker_odom))
        segments_m = np.diff(remaining_path_odom[: blocker_index + 1], axis=0)
        path_length_m = float(np.hypot(*segments_m.T).sum())
        distance_m = max(tick_input.compute_distance_m(plan.blocker_odom), path_length_m - PATH_LENGTH_ALLOWANCE_M)
        return distance_m - self._config.standoff_distance_m

    def is_standstill_timed_out(self, tick_input: TickInput) -> bool:
        """Return whether the base has been still for `standstill_timeout_s` since path following (re)started."""
        time_since_progress_s = self._progress_checker.get_time_since_progress_s(tick_input.time_s)
        return min(tick_input.standstill_duration_s, time_since_progress_s) > self._config.standstill_timeout_s

    def detect_freeze(
        self,
        tick_input: TickInput,
        plan: Plan,
        tracked_path: TrackedPath,
        standoff_distance_m: float,
        is_standstill_timed_out: bool,
    ) -> DetectedFreeze | None:
        """Return the freeze, or None if the robot can continue.

        Args:
            tick_input: The input of this tick.
            plan: The plan that is being followed.
            tracked_path: The robot's progress along the plan.
            standoff_distance_m: The result of `compute_standoff_distance_m`.
            is_standstill_timed_out: The result of `is_standstill_timed_out`, before this tick's progress update.
        """
        is_stalled = self._progress_checker.is_stalled()
        if plan.blocker_odom is not None:
            is_near_blocker = standoff_distance_m < self._config.standoff_distance_m
            is_stopped_early = is_near_blocker and (is_standstill_timed_out or is_stalled)
            if is_stopped_early or self._is_at_standoff_point(tick_input, standoff_distance_m):
                return DetectedFreeze(plan.blocker_odom, is_blocked=True)
        if is_stalled or (is_standstill_timed_out and self._is_next_to_standing_person(tick_input)):
            lookahead_base = get_lookahead_point(tracked_path, tick_input.odom_pose, STALL_LOOKAHEAD_M)
            return DetectedFreeze(tick_input.odom_pose.to_parent(np.array(lookahead_base)), is_blocked=False)
        return None

    def _is_at_standoff_point(self, tick_input: TickInput, standoff_distance_m: float) -> bool:
        command = tick_input.previous_command
        return (
            standoff_distance_m < self._config.arrival_tolerance_m
            and math.hypot(command.vx, command.vy) < self._config.arrival_speed_mps
        )

    def _is_next_to_standing_person(self, tick_input: TickInput) -> bool:
        """Return False while any pedestrian is tracked, since the shield also stops the base for one who passes."""
        points_odom = self._local_map.depth_points.get_confirmed_points()
        tall_points_odom = points_odom[points_odom[:, 2] > TALL_OBSTACLE_HEIGHT_M]
        distances_m = compute_planar_distances(tall_points_odom, tick_input.odom_pose.xy)
        return distances_m.min(initial=math.inf) < self._config.person_range_m and not tick_input.view.pedestrian_count
