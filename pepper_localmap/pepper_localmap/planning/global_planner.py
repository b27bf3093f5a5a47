"""Plans on the static map and the sensed obstacles. Outside ROS it takes the place of Nav2's planner."""

from dataclasses import dataclass

import cv2
import numpy as np
from pepper_model.jit.record import Array

from pepper_localmap.grid import Grid
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.point_buffer import MEMORY_RADIUS_M
from pepper_localmap.planning.config import PlannerConfig
from pepper_localmap.planning.cost_overrides import CostOverrides
from pepper_localmap.planning.costmap import (
    MIN_CLEARANCE_M,
    RESOLUTION_M,
    Costmap,
    compute_clearance_cost,
    compute_point_distances,
)
from pepper_localmap.planning.grid_search import find_min_cost_cell
from pepper_localmap.planning.path_search import SearchResult, repair_path, search_path
from pepper_localmap.planning.path_tracker import PATH_SPACING_M
from pepper_localmap.planning.replan_hysteresis import ReplanHysteresis, find_abandoned_gap
from pepper_localmap.static_map import StaticMap

# Less clearance is required around the start and the target, which localization error can put too near a wall.
ENDPOINT_CLEARANCE_M = 0.15
ENDPOINT_RADIUS_M = 0.22
DISTANT_POINT_RANGE_M = MEMORY_RADIUS_M - 1.0  # Points beyond this are copied before the local map prunes them.
PREVIOUS_PATH_WIDTH_M = 1.0  # Of the band to which the previous path's cost factor applies.
PREVIOUS_PATH_STRIDE = 4  # Waypoints per vertex of that band.
WAITING_SEARCH_RANGE_M = 8.0
WAITING_PATH_DISTANCE_M = 0.8  # The minimum distance of a waiting position from the path.
WAITING_CLEARANCE_M = 0.4


@dataclass(frozen=True)
class Plan:
    """A path in the odometry frame.

    Attributes:
        path_odom: Waypoints, in m. Shape (n, 2).
        blocker_odom: None if the path is open. Otherwise no path is, and this one leads through the cheapest
            obstacle, which is at this position. Shape (2,).
        has_clearance: True if the robot could pass the blocker, and another component rejects the path.
    """

    path_odom: Array
    blocker_odom: Array | None = None
    has_clearance: bool = False


class GlobalPlanner:
    """Replans toward one goal. It reads the static map's current alignment and never changes it."""

    def __init__(
        self, static_map: StaticMap, goal_map: Array, config: PlannerConfig | None = None, clearance: Grid | None = None
    ) -> None:
        """Create a planner.

        Args:
            static_map: The walls and the robot's pose among them.
            goal_map: The goal position in the map frame, in m. Shape (2,).
            config: None selects the defaults.
            clearance: Replaces the static map's clearance, to confine the search.
        """
        self._config = config or PlannerConfig()
        self.static_map = static_map
        self.goal_map = goal_map
        self.cost_overrides = CostOverrides(static_map, self._config)
        self._target_map = goal_map
        self._clearance = clearance or static_map.clearance
        self._hysteresis = ReplanHysteresis(self._config)
        self._plan_count = 0
        self._blocked_plan_count = 0  # Consecutive plans with a blocker.
        self._previous_path_map: Array | None = None
        self._distant_points_map = np.empty((0, 2))  # Unmapped obstacles beyond the range of the local map.

    @property
    def _position_map(self) -> Array:
        return self.static_map.alignment.pose_map.xy

    def plan_path(self, local_map: LocalMap) -> Plan | None:
        """Return a plan from the robot to the target, or None if there is no path even through a blocker."""
        alignment = self.static_map.alignment
        points_map = self._collect_obstacle_points(local_map)
        self._plan_count += 1
        result = self._repair_previous_path(points_map) or self._search_new_path(points_map)
        is_blocked = result is not None and result.blocker is not None
        self._blocked_plan_count = self._blocked_plan_count + 1 if is_blocked else 0
        if result is None:
            return None
        if result.blocker is not None:
            self._previous_path_map = result.path
            return Plan(alignment.to_odom(result.path), alignment.to_odom(result.blocker))
        return Plan(alignment.to_odom(self._apply_hysteresis(result.path, points_map, local_map)))

    def set_target(self, position_map: Array) -> None:
        """Make later plans lead to `position_map` (2,), which need not be the goal."""
        self._target_map = position_map
        self._previous_path_map = None

    def clear_distant_points(self) -> None:
        """Discard the obstacles that are stored beyond the range of the local map."""
        self._distant_points_map = np.empty((0, 2))

    def get_goal_distance_m(self) -> float:
        """Return the straight-line distance from the robot to the goal."""
        return float(np.hypot(*(self.goal_map - self._position_map)))

    def get_unmapped_points(self, local_map: LocalMap) -> Array:
        """Return the confirmed points (n, 3) that belong to no mapped wall, in the odometry frame."""
        return self.static_map.filter_unmapped(local_map.get_confirmed_points())

    def find_waiting_position(self, local_map: LocalMap, path_odom: Array) -> Array | None:
        """Return the map position (2,) with space to wait, off the densely sampled `path_odom`, that costs least."""
        position_map = self._position_map
        window = self._clearance.crop(position_map - WAITING_SEARCH_RANGE_M, position_map + WAITING_SEARCH_RANGE_M)
        costmap = self._build_costmap(window, self._collect_obstacle_points(local_map))
        path_distances_m = compute_point_distances(self.static_map.alignment.to_map(path_odom), window)
        has_clearance = np.minimum(costmap.sensed_distance_m, window.cells) > WAITING_CLEARANCE_M
        is_candidate = (path_distances_m >= WAITING_PATH_DISTANCE_M) & has_clearance
        return find_min_cost_cell(costmap.compute_traversable_cost(), position_map, is_candidate)

    def find_blocker_among(self, points_odom: Array) -> Array | None:
        """Return what would block the last plan if `points_odom` (n, 2) replaced the local map's points.

        The result is in the odometry frame. Raised clearances are ignored. `plan_path` must have returned a plan.
        """
        assert self._previous_path_map is not None
        alignment = self.static_map.alignment
        unmapped_points_map = alignment.to_map(self.static_map.filter_unmapped(points_odom))
        points_map = np.vstack([unmapped_points_map, self._distant_points_map])
        result = self._search_window(self._crop_around_path(self._previous_path_map), points_map, False)
        if result is None or result.blocker is None:
            return None
        return alignment.to_odom(result.blocker)

    def _repair_previous_path(self, points_map: Array) -> SearchResult | None:
        """Return the repaired previous path, or a shorter open one; None if there is no open path to repair."""
        if self._previous_path_map is None or self._blocked_plan_count > 0:
            return None
        remaining_path = self._trim_to_robot(self._previous_path_map)
        waypoint_count = round(self._config.repair_length_m / PATH_SPACING_M)
        section = np.vstack([self._position_map, remaining_path[:waypoint_count]])
        costmap = self._build_costmap(self._crop_around(section, self._config.repair_margin_m), points_map)
        path = repair_path(costmap, section, remaining_path[waypoint_count:], self._config)
        if path is None:
            return None
        if self._plan_count % self._config.shortcut_search_interval == 0:
            shortcut = self._search_window(self._crop_around_path(self._previous_path_map), points_map)
            if shortcut is not None and shortcut.blocker is None and len(shortcut.path) < len(path):
                return shortcut
        return SearchResult(path)

    def _search_new_path(self, points_map: Array) -> SearchResult | None:
        """Search around the previous path; search the whole map if that fails, and periodically while blocked."""
        result = None
        if self._previous_path_map is not None:
            result = self._search_window(self._crop_around_path(self._previous_path_map), points_map)
        is_full_search_due = self._blocked_plan_count % self._config.full_search_interval == 0
        if result is None or (result.blocker is not None and is_full_search_due):
            return self._search_window(self._clearance, points_map)
        return result

    def _apply_hysteresis(self, open_path_map: Array, points_map: Array, local_map: LocalMap) -> Array:
        """Return the path to follow: the rest of the previous path while it is held, and otherwise the new one."""
        alignment = self.static_map.alignment
        if self._previous_path_map is None:
            self._hysteresis.reset()
        else:
            remaining_path = self._trim_to_robot(self._previous_path_map)
            self._hysteresis.update(open_path_map, remaining_path, local_map, alignment)
            if self._hysteresis.is_holding:
                return remaining_path
            gap_map = find_abandoned_gap(open_path_map, self._previous_path_map, points_map)
            if gap_map is not None:
                self.cost_overrides.penalize_gap(alignment.to_odom(gap_map))
        self._previous_path_map = open_path_map
        return open_path_map

    def _trim_to_robot(self, path_map: Array) -> Array:
        """Return the part of a path from the waypoint nearest to the robot."""
        first_section = path_map[: round(self._config.repair_length_m / PATH_SPACING_M)]
        return path_map[np.argmin(np.hypot(*(first_section - self._position_map).T)) :]

    def _crop_around_path(self, path_map: Array) -> Grid:
        return self._crop_around(np.vstack([path_map, self._position_map]), self._config.search_margin_m)

    def _crop_around(self, points_map: Array, margin_m: float) -> Grid:
        return self._clearance.crop(points_map.min(axis=0) - margin_m, points_map.max(axis=0) + margin_m)

    def _collect_obstacle_points(self, local_map: LocalMap) -> Array:
        """Update the stored distant points, and return them with the local map's unmapped points, in the map frame."""
        alignment = self.static_map.alignment
        points_odom = self.get_unmapped_points(local_map)[:, :2]
        is_distant = np.hypot(*(points_odom - alignment.pose_odom.xy).T) > DISTANT_POINT_RANGE_M
        distant_cells = self._clearance.get_indices(alignment.to_map(points_odom[is_distant]))
        is_reobserved = local_map.observed_grid.is_observed(alignment.to_odom(self._distant_points_map))
        distant_points = [self._distant_points_map[~is_reobserved], self._clearance.get_centers(*distant_cells)]
        self._distant_points_map = np.unique(np.vstack(distant_points), axis=0)
        return np.vstack([alignment.to_map(points_odom), self._distant_points_map])

    def _search_window(
        self, window: Grid, points_map: Array, uses_clearance_overrides: bool = True
    ) -> SearchResult | None:
        costmap = self._build_costmap(window, points_map, uses_clearance_overrides)
        return search_path(costmap, self._position_map, self._target_map, points_map, self.cost_overrides)

    def _build_costmap(self, window: Grid, points_map: Array, uses_clearance_overrides: bool = True) -> Costmap:
        """Combine a window of the static clearance with the sensed points and the overrides."""
        sensed_distance_m = compute_point_distances(points_map, window)
        required_clearance_m = np.full_like(sensed_distance_m, MIN_CLEARANCE_M)
        if uses_clearance_overrides:
            self.cost_overrides.apply_clearance_overrides(window.with_cells(required_clearance_m))
        for endpoint_map in (self._position_map, self._target_map):
            required_clearance_m[window.get_disk_indices(endpoint_map, ENDPOINT_RADIUS_M)] = ENDPOINT_CLEARANCE_M
        cost = window.with_cells(compute_clearance_cost(np.minimum(sensed_distance_m, window.cells), MIN_CLEARANCE_M))
        if self._previous_path_map is not None:
            cost.cells[_draw_path_band(window, self._previous_path_map)] *= self._config.previous_path_cost_factor
        self.cost_overrides.apply_gap_penalties(cost)
        cost.cells[window.cells < np.minimum(required_clearance_m, MIN_CLEARANCE_M)] = np.inf
        return Costmap(cost, sensed_distance_m, required_clearance_m)


def _draw_path_band(window: Grid, path_map: Array) -> Array:
    """Return a mask of the cells in a band of `PREVIOUS_PATH_WIDTH_M` along a path."""
    band = np.zeros(window.cells.shape, np.uint8)
    rows, columns = window.get_indices(path_map[::PREVIOUS_PATH_STRIDE])
    vertices = np.column_stack([columns, rows]).astype(np.int32)
    cv2.polylines(band, [vertices], False, (1,), round(PREVIOUS_PATH_WIDTH_M / RESOLUTION_M))
    return band.view(bool)
