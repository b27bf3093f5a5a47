"""Separates the limb that is touched, and its owner, from the points that the arm must avoid."""

from collections.abc import Sequence

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_model.jit.record import Array
from pepper_perception.detection.types import LimbType
from pepper_perception.people.person_segmentation import PersonEstimate
from pepper_perception.people.voxel_grid import VOXEL_SIZE_M, voxel_downsample
from scipy.spatial import KDTree

from pepper_unfreeze_bt.geometry import compute_planar_distances

# Points this near a limb's axis belong to the limb. The trunk is nearer to the forearm than the thigh is to the hand.
HAND_RADIUS_M = 0.07
FOREARM_RADIUS_M = 0.052
WRIST_HEIGHT_M = 0.06  # above the center of the hand

# The vertical extent of a limb: its center relative to the touch height, and its half length.
LIMB_CENTER_HEIGHTS_M = {"hand": 0.1, "arm": -0.05}
LIMB_HALF_LENGTH_M = 0.3

PERSON_MARGIN_M = 0.05  # beyond a person's radius


def remove_limb_points(points_odom: Array, limb_type: LimbType, limb_positions_odom: Sequence[Array]) -> Array:
    """Return the points that do not belong to a limb at any of its positions.

    Args:
        points_odom: The points to filter. Shape (n, 3).
        limb_type: The type of the limb.
        limb_positions_odom: The positions that the limb has had, the current one last. Each has shape (3,).
    """
    heights_m = points_odom[:, 2] - limb_positions_odom[-1][2]
    indices = np.flatnonzero(np.abs(heights_m - LIMB_CENTER_HEIGHTS_M[limb_type]) < LIMB_HALF_LENGTH_M)
    is_hand = (limb_type == "hand") & (heights_m[indices] < WRIST_HEIGHT_M)
    radii_m = np.where(is_hand, HAND_RADIUS_M, FOREARM_RADIUS_M)
    limb_axes = KDTree(np.array(limb_positions_odom)[:, :2])
    distances_m, _ = limb_axes.query(points_odom[indices, :2], distance_upper_bound=HAND_RADIUS_M)
    return np.delete(points_odom, indices[distances_m < radii_m], axis=0)


def is_outside_person(points_odom: Array, person: PersonEstimate) -> Array:
    """Return which points, of shape (n, 3), are too far from `person` to belong to them. Shape (n,)."""
    return compute_planar_distances(points_odom, person.axis_odom) > person.radius_m + PERSON_MARGIN_M


def get_points_outside_person(local_map: LocalMap, person: PersonEstimate) -> Array:
    """Return the local map's depth points that do not belong to `person`. Shape (n, 3)."""
    points_odom = local_map.depth_points.get_points()
    return points_odom[is_outside_person(points_odom, person)]


def downsample_points(points_odom: Array) -> Array:
    """Keep one of the points, of shape (n, 2) or (n, 3), per voxel."""
    return voxel_downsample(points_odom, VOXEL_SIZE_M, round_to_nearest=True)
