"""Detects that the robot comes no nearer to its goal, even though it may keep moving."""

import math

from pepper_model.config import Config
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S
from pydantic import Field

CHECKPOINT_SPACING_M = 2.0
PASS_RADIUS_M = 3.0  # the checkpoints within this distance show how often a position has been passed
CHECKPOINTS_PER_PASS = 2 * PASS_RADIUS_M / CHECKPOINT_SPACING_M
# Successive blockers share one timer until the robot has moved, or has shortened its path, by these distances.
BLOCKER_SITE_RADIUS_M = 5.0
BLOCKER_SITE_GAIN_M = 2.5


class GoalProgressConfig(Config):
    """When the robot gives up because it makes no progress toward the goal."""

    required_gain_m: float = Field(
        default=0.3, gt=0, le=5, description="Reduction of the shortest remaining path so far that is progress, in m"
    )
    max_pass_count: int = Field(
        default=3, ge=1, le=20, description="Passes over one position up to which driving on is progress too"
    )
    timeout_s: float = Field(default=75.0, ge=10, le=3600, description="Time without progress until giving up, in s")
    blocked_timeout_s: float = Field(
        default=25.0, ge=10, le=3600, description="Time in front of obstacles that close every path until then, in s"
    )
    blocker_range_m: float = Field(
        default=2.0, gt=0, le=10, description="Distance within which the robot is in front of a blocker, in m"
    )
    people_time_scale: float = Field(
        default=0.35, gt=0, le=1, description="Fraction of the time that counts while people may be the cause"
    )


class GoalProgressMonitor:
    """Measures the time since the last progress.

    Progress is a remaining path that is shorter than any before. A detour lengthens the path, so driving over
    positions that have seldom been passed counts too. Both are finite in a finite building, so no motion is endless.
    """

    def __init__(self, config: GoalProgressConfig) -> None:
        self._config = config
        self.reset()

    def reset(self) -> None:
        """Start again, for a new goal."""
        self._min_remaining_length_m = math.inf
        self._checkpoints_map: list[Array] = []
        self._blocker_site_map: Array | None = None
        self._site_remaining_length_m = math.inf
        self._stagnation_time_s = 0.0
        self._blocked_time_s = 0.0

    def update(
        self, position_map: Array, remaining_length_m: float, blocker_distance_m: float, involves_people: bool
    ) -> None:
        """Advance by one control period.

        Args:
            position_map: The robot's position. Shape (2,).
            remaining_length_m: The length of the path to the goal; infinite if the current path leads elsewhere.
            blocker_distance_m: The distance to the path's blocker; infinite if the path is open.
            involves_people: Whether pedestrians are near, or the robot is interacting with a person.
        """
        config = self._config
        if remaining_length_m < self._min_remaining_length_m - config.required_gain_m:
            self._min_remaining_length_m = remaining_length_m
            self._stagnation_time_s = 0.0
        if self._try_add_checkpoint(position_map) and not self._is_passed_too_often(position_map):
            self._stagnation_time_s = 0.0
        self._stagnation_time_s += PERIOD_S * (config.people_time_scale if involves_people else 1.0)
        if blocker_distance_m < config.blocker_range_m and not involves_people:
            self._update_blocked_time(position_map)

    def is_timed_out(self) -> bool:
        """Return whether `timeout_s` or `blocked_timeout_s` has expired."""
        config = self._config
        return self._stagnation_time_s > config.timeout_s or self._blocked_time_s > config.blocked_timeout_s

    def _try_add_checkpoint(self, position_map: Array) -> bool:
        if self._checkpoints_map and math.dist(self._checkpoints_map[-1], position_map) < CHECKPOINT_SPACING_M:
            return False
        self._checkpoints_map.append(position_map)
        return True

    def _is_passed_too_often(self, position_map: Array) -> bool:
        near_count = sum(
            math.dist(checkpoint_map, position_map) < PASS_RADIUS_M for checkpoint_map in self._checkpoints_map
        )
        return near_count > CHECKPOINTS_PER_PASS * self._config.max_pass_count

    def _update_blocked_time(self, position_map: Array) -> None:
        is_new_site = (
            self._blocker_site_map is None
            or math.dist(self._blocker_site_map, position_map) > BLOCKER_SITE_RADIUS_M
            or self._min_remaining_length_m < self._site_remaining_length_m - BLOCKER_SITE_GAIN_M
        )
        if is_new_site:
            self._blocker_site_map = position_map
            self._site_remaining_length_m = self._min_remaining_length_m
            self._blocked_time_s = 0.0
        self._blocked_time_s += PERIOD_S
