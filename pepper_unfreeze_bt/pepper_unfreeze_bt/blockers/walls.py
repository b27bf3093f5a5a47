"""Distinguishes unmapped walls from people and objects by their height."""

import math

from pepper_model.jit.record import Array
from pepper_perception.people.person_segmentation import MAX_PERSON_HEIGHT_M
from scipy.spatial import KDTree

WALL_POINT_TOLERANCE_M = 0.06  # for a measured point on the wall itself
WALL_BLOCKER_TOLERANCE_M = 0.15  # for the position of a blocker
OCCLUDED_WALL_TOLERANCE_M = 0.25  # for a wall whose top may be hidden behind a head


def is_wall(positions_odom: Array, observed_points_odom: Array, tolerance_m: float = WALL_POINT_TOLERANCE_M) -> Array:
    """Return whether something taller than any person was observed within `tolerance_m` of each position.

    Args:
        positions_odom: One position, of shape (2,), or several, of shape (n, 2).
        observed_points_odom: The points of an inspection. Shape (m, 3).
        tolerance_m: The horizontal search radius.

    Returns:
        One boolean, or an array of shape (n,).
    """
    wall_points_odom = observed_points_odom[observed_points_odom[:, 2] > MAX_PERSON_HEIGHT_M, :2]
    distances_m, _ = KDTree(wall_points_odom).query(positions_odom, distance_upper_bound=tolerance_m)
    return distances_m < math.inf
