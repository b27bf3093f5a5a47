"""Rules that keep the planner from switching between paths too readily. All points are in the map frame."""

import numpy as np
from pepper_model.jit.record import Array
from scipy.spatial import KDTree

from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.planning.config import PlannerConfig
from pepper_localmap.planning.costmap import MIN_CLEARANCE_M, RESOLUTION_M
from pepper_localmap.planning.path_tracker import PATH_SPACING_M
from pepper_localmap.static_map import MapAlignment

HOLD_HORIZON_M = 3.0  # The robot waits only for a pedestrian who closes this first section of its path.
MIN_DIVERGENCE_M = 0.8  # A path that deviates this far is another path, not a variation of the previous one.
MIN_DETOUR_M = 2.0  # A path that is this much longer than the previous one abandons it.
GAP_HORIZON_M = 2.0  # The section of an abandoned path in which the gap that closed is searched for.


class ReplanHysteresis:
    """Keeps the previous path while a pedestrian closes it, since it usually reopens before a detour would pay."""

    def __init__(self, config: PlannerConfig) -> None:
        self._config = config
        self._hold_count = 0

    @property
    def is_holding(self) -> bool:
        """Whether the last `update` decided to keep the previous path."""
        return self._hold_count > 0

    def update(self, new_path: Array, remaining_path: Array, local_map: LocalMap, alignment: MapAlignment) -> None:
        """Decide between an open `new_path` and `remaining_path`, the rest of the previous one. Both are (n, 2)."""
        tracker = local_map.tracker
        should_hold = (
            tracker.time_s < tracker.last_traffic_time_s + self._config.traffic_timeout_s
            and self._hold_count < self._config.max_hold_count
            and _is_diverted_by_pedestrian(new_path, remaining_path, local_map, alignment)
        )
        self._hold_count = self._hold_count + 1 if should_hold else 0

    def reset(self) -> None:
        """Stop holding the previous path."""
        self._hold_count = 0


def find_abandoned_gap(new_path: Array, previous_path: Array, obstacle_points: Array) -> Array | None:
    """Return the nearby gap on `previous_path` that `new_path` avoids with a long detour, or None.

    A gap that appears open from a distance and closed from nearby would attract the robot repeatedly.
    """
    if (len(new_path) - len(previous_path)) * PATH_SPACING_M <= MIN_DETOUR_M:
        return None
    section = previous_path[: round(GAP_HORIZON_M / PATH_SPACING_M)]
    clearances_m, _ = KDTree(obstacle_points).query(section)
    if clearances_m.min() < MIN_CLEARANCE_M + RESOLUTION_M / 2:
        return section[np.argmin(clearances_m)]
    return None


def _is_diverted_by_pedestrian(
    new_path: Array, remaining_path: Array, local_map: LocalMap, alignment: MapAlignment
) -> bool:
    """Return whether `new_path` leaves the previous path although no static obstacle closes that."""
    section = remaining_path[: round(HOLD_HORIZON_M / PATH_SPACING_M)]
    deviations_m, _ = KDTree(new_path).query(section)
    if deviations_m.max() < MIN_DIVERGENCE_M:
        return False
    static_points = alignment.to_map(local_map.depth_points.get_static_points()[:, :2])
    clearances_m, _ = KDTree(static_points).query(section)
    return bool(clearances_m.min() > MIN_CLEARANCE_M - RESOLUTION_M)
