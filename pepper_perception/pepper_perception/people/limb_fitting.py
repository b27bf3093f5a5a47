"""Estimation of the axis of a vertical hand or forearm from a horizontal slice of a point cloud."""

import math

import numpy as np
from pepper_model.jit.record import Array

from pepper_perception.detection.types import LimbType
from pepper_perception.people.point_cloud import MIN_SURFACE_POINTS, PointCloudFrame

LIMB_RADIUS_M = 0.036
# The mean distance from the axis of a cylinder to its visible surface, measured toward the camera.
VISIBLE_SURFACE_OFFSET_M = LIMB_RADIUS_M * math.pi / 4

# The slice lies above the touch point, because the robot's fingers occlude what is below it.
SLICE_HEIGHTS_M = (0.015, 0.065)
SLICE_RADIUS_M = 0.2

# A limb that hangs clear of the body.
CLUSTER_RADIUS_M = 0.058  # Around a point on the near side of a limb, this contains the limb but not the thigh.
MEAN_SHIFT_ITERATIONS = 4
GAP_WIDTH_M = 0.015  # The ring around the cluster that must be nearly empty.
MAX_GAP_POINT_RATIO = 0.12  # Points in that ring, per point in the cluster.

# A limb that lies against the hip or the trunk.
PROTRUSION_SEARCH_RADIUS_M = 0.12
PROTRUSION_DEPTH_M = 0.06
MAX_PROTRUSION_WIDTH_M = 0.11
MIN_BODY_HALF_WIDTH_M = 0.18  # From the body axis to the outer side of an arm.

# A hanging limb continues above the detection, and there is empty space below its end.
UPPER_SEGMENT_HEIGHTS_M = (0.07, 0.25)
MAX_LENGTH_BELOW_M: dict[LimbType, float] = {"hand": 0.22, "arm": 0.45}
EMPTY_SPACE_HEIGHT_M = 0.16
EMPTY_SPACE_RADIUS_M = LIMB_RADIUS_M + 0.005


def fit_limb_axis(surface_odom: Array, cloud: PointCloudFrame, person_axis_odom: Array | None = None) -> Array | None:
    """Fit a vertical limb to the points near a position on its camera-facing surface.

    Args:
        surface_odom: The approximate surface position. Shape (3,).
        cloud: The point cloud.
        person_axis_odom: The body axis of the limb's owner, shape (2,). With it, a limb against the body is found too.

    Returns:
        The point on the limb's axis at the height of `surface_odom`, or None if nothing there is thin enough.
    """
    slice_xy = select_slice(cloud, surface_odom, SLICE_RADIUS_M, surface_odom[2])[:, :2]
    centroid_xy = _find_isolated_cluster(surface_odom[:2], slice_xy)
    if centroid_xy is None and person_axis_odom is not None:
        centroid_xy = _find_protrusion(surface_odom[:2], slice_xy, person_axis_odom)
    if centroid_xy is None:
        return None
    return move_toward_camera(np.append(centroid_xy, surface_odom[2]), cloud, -VISIBLE_SURFACE_OFFSET_M)


def select_slice(cloud: PointCloudFrame, center_odom: Array, radius_m: float, height_m: float) -> Array:
    """Return the points, shape (n, 3), within `radius_m` of `center_odom` and `SLICE_HEIGHTS_M` above `height_m`."""
    return cloud.select_cylinder(center_odom, radius_m, height_m + SLICE_HEIGHTS_M[0], height_m + SLICE_HEIGHTS_M[1])


def move_toward_camera(point_odom: Array, cloud: PointCloudFrame, distance_m: float) -> Array:
    """Return `point_odom`, shape (3,), moved horizontally toward the depth camera by `distance_m`."""
    to_camera = (cloud.camera_position_odom - point_odom) * (1, 1, 0)
    return point_odom + to_camera * (distance_m / np.linalg.norm(to_camera))


def is_hanging_limb(limb_type: LimbType, center_odom: Array, cloud: PointCloudFrame) -> bool:
    """Return True if an object continues straight above `center_odom` and, unlike a pole or a leg, ends below it."""
    height_m = center_odom[2]
    points_above = cloud.select_cylinder(
        center_odom, 2 * CLUSTER_RADIUS_M, height_m + UPPER_SEGMENT_HEIGHTS_M[0], height_m + UPPER_SEGMENT_HEIGHTS_M[1]
    )
    if len(points_above) < MIN_SURFACE_POINTS:
        return False
    end_m = height_m - MAX_LENGTH_BELOW_M[limb_type]
    points_below = cloud.select_cylinder(center_odom, EMPTY_SPACE_RADIUS_M, end_m - EMPTY_SPACE_HEIGHT_M, end_m)
    return len(points_below) < MIN_SURFACE_POINTS


def _find_isolated_cluster(initial_xy: Array, slice_xy: Array) -> Array | None:
    """Find the centroid of the cluster near `initial_xy` by mean shift. Return None unless a gap surrounds it."""
    centroid_xy = initial_xy
    for _ in range(MEAN_SHIFT_ITERATIONS):
        distances_m = np.hypot(*(slice_xy - centroid_xy).T)
        is_in_cluster = distances_m < CLUSTER_RADIUS_M
        if is_in_cluster.sum() < MIN_SURFACE_POINTS:
            return None
        centroid_xy = slice_xy[is_in_cluster].mean(axis=0)
    is_in_gap = ~is_in_cluster & (distances_m < CLUSTER_RADIUS_M + GAP_WIDTH_M)
    return centroid_xy if is_in_gap.sum() <= MAX_GAP_POINT_RATIO * is_in_cluster.sum() else None


def _find_protrusion(initial_xy: Array, slice_xy: Array, person_axis_xy: Array) -> Array | None:
    """Return the centroid of a narrow protrusion of the body's outline near `initial_xy`, or None."""
    nearby_xy = slice_xy[np.hypot(*(slice_xy - initial_xy).T) < PROTRUSION_SEARCH_RADIUS_M]
    if len(nearby_xy) < MIN_SURFACE_POINTS:
        return None
    outward = (initial_xy - person_axis_xy) / math.dist(initial_xy, person_axis_xy)
    extents_m = (nearby_xy - person_axis_xy) @ outward
    max_extent_m = np.sort(extents_m)[-MIN_SURFACE_POINTS // 2]  # Skips an outlier.
    protrusion_xy = nearby_xy[extents_m > max_extent_m - PROTRUSION_DEPTH_M]
    centroid_xy = protrusion_xy.mean(axis=0)
    is_limb = (
        np.ptp(protrusion_xy @ (-outward[1], outward[0])) < MAX_PROTRUSION_WIDTH_M
        and math.dist(centroid_xy, initial_xy) < CLUSTER_RADIUS_M
        and len(protrusion_xy) >= MIN_SURFACE_POINTS
        and max_extent_m > MIN_BODY_HALF_WIDTH_M
    )
    return centroid_xy if is_limb else None
