"""Selects where the base stands to give a blocker space, or to observe them from another side.

All positions are in the odometry frame and have shape (2,).
"""

import math

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M
from scipy.spatial import KDTree

ARC_OFFSETS_RAD = np.radians(np.arange(-70, 71, 5))  # of the candidates, from the line between blocker and robot
PATH_FRACTIONS = np.linspace(0.0, 1.0, 10)[2:, None, None]  # at which the straight path to a candidate is checked
FOOTPRINT_OFFSETS_M = BASE_RADIUS_M * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])

SUFFICIENT_CLEARANCE_M = 0.055  # more clearance along the path is not rewarded
VIEWPOINT_CHANGE_RAD = math.radians(35.0)
MAP_START_RADIUS_M = 0.4  # within this distance of where the local map started, the floor behind is unobserved
MAX_UNOBSERVED_FRACTION = 0.3  # of a path that the base reverses along

# A retreat costs 1 per radian of offset. The other terms are weighted relative to that.
UNOBSERVED_FRACTION_COST = 10.0
PATH_CLEARANCE_REWARD_PER_M = 20.0
VIEWPOINT_ERROR_COST_PER_RAD = 3.0
VIEWPOINT_CLEARANCE_REWARD_PER_M = 4.0


def sample_arc(center: Array, radius_m: float, robot_position: Array) -> Array:
    """Return one position per element of `ARC_OFFSETS_RAD` on the robot's side of a circle. Shape (n, 2)."""
    angles_rad = math.atan2(robot_position[1] - center[1], robot_position[0] - center[0]) + ARC_OFFSETS_RAD
    return center[:2] + radius_m * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])


def select_retreat_position(robot_odom: Array, blocker_odom: Array, distance_m: float, local_map: LocalMap) -> Array:
    """Return a position `distance_m` from the blocker, as nearly straight back as obstacles and observed floor allow.

    A robot that is already far enough stays where it is.
    """
    if math.dist(robot_odom, blocker_odom) >= distance_m:
        return robot_odom
    candidates_odom = sample_arc(blocker_odom, distance_m, robot_odom)
    costs = np.abs(ARC_OFFSETS_RAD) + _compute_path_costs(robot_odom, candidates_odom, local_map)
    return candidates_odom[np.argmin(costs)]


def select_new_viewpoint(robot_odom: Array, blocker_odom: Array, distance_m: float, local_map: LocalMap) -> Array:
    """Return a position `distance_m` from the blocker that shows another side of them, preferably away from walls."""
    candidates_odom = sample_arc(blocker_odom, distance_m, robot_odom)
    clearances_m = np.minimum(_compute_obstacle_distances_m(candidates_odom, local_map), distance_m)
    angle_errors_rad = np.abs(np.abs(ARC_OFFSETS_RAD) - VIEWPOINT_CHANGE_RAD)
    costs = (
        VIEWPOINT_ERROR_COST_PER_RAD * angle_errors_rad
        - VIEWPOINT_CLEARANCE_REWARD_PER_M * clearances_m
        + _compute_path_costs(robot_odom, candidates_odom, local_map)
    )
    return candidates_odom[np.argmin(costs)]


def find_unobserved_retreat_position(
    robot_odom: Array, blocker_odom: Array, distance_m: float, local_map: LocalMap
) -> Array | None:
    """Return the position to retreat to if the local map has just started and the path there is unobserved."""
    if math.dist(robot_odom, blocker_odom) >= distance_m:
        return None
    if math.dist(robot_odom, local_map.observed_grid.get_start_position()) > MAP_START_RADIUS_M:
        return None
    candidates_odom = sample_arc(blocker_odom, distance_m, robot_odom)
    best_index = np.argmin(np.abs(ARC_OFFSETS_RAD) + _compute_clearance_costs(robot_odom, candidates_odom, local_map))
    unobserved_fraction = _compute_unobserved_fractions(robot_odom, candidates_odom, local_map)[best_index]
    return candidates_odom[best_index] if unobserved_fraction > MAX_UNOBSERVED_FRACTION else None


def _compute_path_costs(robot_odom: Array, candidates_odom: Array, local_map: LocalMap) -> Array:
    """Return the cost of unobserved floor and of low clearance on the straight path to each candidate."""
    unobserved_fractions = _compute_unobserved_fractions(robot_odom, candidates_odom, local_map)
    clearance_costs = _compute_clearance_costs(robot_odom, candidates_odom, local_map)
    return UNOBSERVED_FRACTION_COST * unobserved_fractions + clearance_costs


def _compute_clearance_costs(robot_odom: Array, candidates_odom: Array, local_map: LocalMap) -> Array:
    paths_odom = _sample_paths(robot_odom, candidates_odom)
    clearances_m = _compute_obstacle_distances_m(paths_odom, local_map).min(axis=0) - BASE_RADIUS_M
    return -PATH_CLEARANCE_REWARD_PER_M * np.minimum(clearances_m, SUFFICIENT_CLEARANCE_M)


def _compute_unobserved_fractions(robot_odom: Array, candidates_odom: Array, local_map: LocalMap) -> Array:
    footprints_odom = _sample_paths(robot_odom, candidates_odom)[..., None, :] + FOOTPRINT_OFFSETS_M
    is_observed = local_map.observed_grid.is_observed(footprints_odom.reshape(-1, 2))
    return 1.0 - is_observed.reshape(footprints_odom.shape[:-1]).mean(axis=(0, 2))


def _compute_obstacle_distances_m(positions_odom: Array, local_map: LocalMap) -> Array:
    distances_m, _ = KDTree(local_map.get_confirmed_points()[:, :2]).query(positions_odom)
    return distances_m


def _sample_paths(robot_odom: Array, candidates_odom: Array) -> Array:
    """Return points on the straight path to each candidate. Shape (samples, candidates, 2)."""
    return robot_odom + PATH_FRACTIONS * (candidates_odom - robot_odom)
