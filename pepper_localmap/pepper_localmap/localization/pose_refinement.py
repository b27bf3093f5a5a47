"""Refines the map pose by fitting recent depth points to the mapped walls.

A localizer's error of some centimeters and degrees is enough to close the gap between a mapped wall and a sensed
table, or to open a gap that does not exist.
"""

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.jit.record import Array
from scipy.ndimage import map_coordinates

from pepper_localmap.grid import Grid
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.static_map import MapAlignment, StaticMap

MAX_POINT_AGE_M = 2.0  # Odometer distance. Drift has displaced older points.
MAX_POINT_COUNT = 200
# The robust kernel's width in each iteration. A point much farther from a wall belongs to something else.
KERNEL_WIDTHS_M = (0.15, 0.08, 0.04, 0.03)
PRIOR_WEIGHTS = np.square((1.0, 1.0, 1.5)) * 1.5  # Of the localizer's x, y and yaw, in units of one point's weight.
# A larger correction is a wrong fit.
MAX_TRANSLATION_M = 0.25
MAX_ROTATION_RAD = 0.12

_STENCIL = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])[:, None]  # For central differences.


def refine_alignment(static_map: StaticMap, local_map: LocalMap) -> MapAlignment:
    """Return the static map's alignment with a refined map pose. Neither argument is modified."""
    if not static_map.has_map:
        return static_map.alignment
    pose_odom, pose_map = static_map.alignment
    points_base = pose_odom.to_local(local_map.depth_points.get_recent_points(MAX_POINT_AGE_M)[:, :2])
    return MapAlignment(pose_odom, refine_pose(static_map.wall_distance, pose_map, points_base))


def refine_pose(wall_distance: Grid, pose_map: Pose, points_base: Array) -> Pose:
    """Fit points to the walls with Gauss-Newton steps.

    Args:
        wall_distance: Signed distance to the nearest wall face, in m.
        pose_map: The initial pose, which is also the mean of the prior.
        points_base: Sensed points in the base frame, in m. Shape (n, 2).

    Returns:
        The fitted pose, or `pose_map` if the correction is implausibly large.
    """
    points_base = points_base[:: len(points_base) // MAX_POINT_COUNT + 1]
    correction = np.zeros(3)
    for kernel_width_m in KERNEL_WIDTHS_M:
        estimate = Pose(*(pose_map + correction))
        points_map = estimate.to_parent(points_base)
        residuals_m, gradient_x, gradient_y = _sample_distance_field(wall_distance, points_map)
        offset_x, offset_y = (points_map - estimate.xy).T
        jacobian = np.column_stack([gradient_x, gradient_y, offset_x * gradient_y - offset_y * gradient_x])
        is_facing_robot = offset_x * gradient_x + offset_y * gradient_y < 0.0
        weights = np.where(is_facing_robot, np.exp(-np.square(residuals_m / kernel_width_m) / 2), 0.0)
        weighted_transpose = jacobian.T * weights
        hessian = weighted_transpose @ jacobian + np.diag(PRIOR_WEIGHTS)
        correction -= np.linalg.solve(hessian, weighted_transpose @ residuals_m + PRIOR_WEIGHTS * correction)
    is_plausible = np.hypot(*correction[:2]) < MAX_TRANSLATION_M and abs(correction[2]) < MAX_ROTATION_RAD
    return Pose(*(pose_map + correction).tolist()) if is_plausible else pose_map


def _sample_distance_field(field: Grid, points_map: Array) -> tuple[Array, Array, Array]:
    """Return the interpolated value and its x and y derivatives at each point."""
    sample_points_map = points_map + field.resolution_m / 2 * _STENCIL
    coordinates = field.origin.to_local(sample_points_map) / field.resolution_m - 0.5
    center, east, west, north, south = map_coordinates(field.cells, coordinates.T[::-1], order=1, mode="nearest").T
    return center, (east - west) / field.resolution_m, (north - south) / field.resolution_m
