"""The planners of the `Unfreeze` recovery, which lead the robot to the blocker of Nav2's path."""

import math
from collections.abc import Sequence

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.planning.config import PlannerConfig
from pepper_localmap.planning.costmap import MIN_CLEARANCE_M
from pepper_localmap.planning.global_planner import GlobalPlanner, Plan
from pepper_localmap.planning.path_tracker import PATH_SPACING_M, resample_path
from pepper_localmap.static_map import StaticMap
from pepper_model.jit.record import Array
from pepper_perception.depth.depth_scan import TALL_OBSTACLE_HEIGHT_M

from pepper_unfreeze_bt.geometry import compute_planar_distances
from pepper_unfreeze_bt.state.freeze_history import FreezeEvent
from pepper_unfreeze_bt.state.path_state import compute_plan

PATH_HORIZON_M = 7.0  # the local map holds nothing beyond this length of the path
CORRIDOR_HALF_WIDTH_M = 0.8  # the robot stays near Nav2's path, which may avoid costs that are unknown here
MAX_BLOCKER_DISTANCE_M = 3.0  # along a path that Nav2 did not plan
PATH_START_LENGTH_M = 0.5
PATH_START_RADIUS_M = 1.3  # a person this near the start of the path may stop Nav2's collision monitor
PASSING_CLEARANCE_M = 0.45  # any controller can pass a person who is farther from the path


class CorridorPlanner(GlobalPlanner):
    """Plans within a corridor around Nav2's path.

    A person near the start of the path counts as a blocker too, as for a collision monitor, but only if the first plan
    finds one there.
    """

    def __init__(self, static_map: StaticMap, path_odom: Array, config: PlannerConfig | None = None) -> None:
        path_odom = resample_path(path_odom)[: round(PATH_HORIZON_M / PATH_SPACING_M)]
        centerline_odom = resample_path(np.vstack([static_map.alignment.pose_odom.xy, path_odom]))
        corridor = static_map.create_corridor(centerline_odom, CORRIDOR_HALF_WIDTH_M + MIN_CLEARANCE_M)
        super().__init__(static_map, static_map.alignment.to_map(path_odom[-1]), config, corridor)
        self._path_start_odom = path_odom[: round(PATH_START_LENGTH_M / PATH_SPACING_M)]
        self._was_start_obstructed: bool | None = None

    def plan_path(self, local_map: LocalMap) -> Plan | None:
        """Return a plan through the corridor, or None if there is none even through a blocker."""
        plan = super().plan_path(local_map)
        obstructed_plan = None
        if plan is not None and plan.blocker_odom is None:
            obstructed_plan = self._find_start_obstruction(plan, local_map)
        if self._was_start_obstructed is None:
            self._was_start_obstructed = obstructed_plan is not None
        return obstructed_plan if obstructed_plan and self._was_start_obstructed else plan

    def _find_start_obstruction(self, plan: Plan, local_map: LocalMap) -> Plan | None:
        """Return `plan` with the nearest tall, unmapped point at the start of the path as its blocker, if any."""
        points_odom = local_map.get_confirmed_points()
        tall_points_odom = self.static_map.filter_unmapped(points_odom[points_odom[:, 2] > TALL_OBSTACLE_HEIGHT_M, :2])
        distances_m = np.linalg.norm(tall_points_odom[:, None] - self._path_start_odom, axis=2).min(axis=1)
        min_distance_m = distances_m.min(initial=math.inf)
        if min_distance_m >= PATH_START_RADIUS_M:
            return None
        blocker_odom = tall_points_odom[np.argmin(distances_m)]
        return Plan(plan.path_odom, blocker_odom, has_clearance=bool(min_distance_m > PASSING_CLEARANCE_M))


class NearbyBlockerPlanner(GlobalPlanner):
    """Plans to the goal without Nav2's path. Nav2's costs are unknown, so it leads only to a blocker nearby."""

    def plan_path(self, local_map: LocalMap) -> Plan | None:
        """Return a plan, or None if there is none or its blocker is beyond `MAX_BLOCKER_DISTANCE_M`."""
        plan = super().plan_path(local_map)
        if plan is None or plan.blocker_odom is None:
            return plan
        blocker_index = np.argmin(compute_planar_distances(plan.path_odom, plan.blocker_odom))
        return plan if blocker_index * PATH_SPACING_M < MAX_BLOCKER_DISTANCE_M else None


def select_recovery_planner(
    freezes: Sequence[FreezeEvent],
    local_map: LocalMap,
    static_map: StaticMap,
    path_odom: Array | None,
    goal_odom: Array,
    config: PlannerConfig | None = None,
) -> GlobalPlanner:
    """Select the planner for one `Unfreeze` goal.

    The recovery follows Nav2's last path, unless there is none, or it has led to an object and there is another
    blocker to try. Among unmapped obstacles, the last path leads through the last gap that Nav2 assumed to exist, and
    may miss the real one.

    Args:
        freezes: The freezes of earlier tasks.
        local_map: The sensed obstacles.
        static_map: The map. Its alignment is refined if a trial plan is needed.
        path_odom: The rest of Nav2's last path, of shape (n, 2), or None.
        goal_odom: Nav2's goal. Shape (2,).
        config: The configuration of the planner.
    """
    goal_planner = NearbyBlockerPlanner(static_map, static_map.alignment.to_map(goal_odom), config)
    if path_odom is None:
        return goal_planner
    objects_odom = [freeze.position_odom for freeze in freezes if freeze.is_blocked and not freeze.is_person]
    is_object_on_path = any(
        compute_planar_distances(path_odom, position_odom).min() < CORRIDOR_HALF_WIDTH_M
        for position_odom in objects_odom
    )
    if static_map.has_map and is_object_on_path:
        for position_odom in objects_odom:
            goal_planner.cost_overrides.exclude_blocker(position_odom)
        plan = compute_plan(goal_planner, local_map)
        if plan is not None and plan.blocker_odom is not None:
            return goal_planner
    return CorridorPlanner(static_map, path_odom, config)
