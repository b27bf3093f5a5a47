"""Compares points with a depth image, to find which of them it shows, hides or contradicts."""

from typing import NamedTuple

import numpy as np
from pepper_model.jit.record import Array

from pepper_perception.depth.resampling import METERS_PER_MILLIMETER
from pepper_perception.people.point_cloud import PointCloudFrame

DEPTH_MARGIN_M = 0.15  # Exceeds the sum of depth noise, postural sway and odometry drift.
LATERAL_MARGIN_M = 0.05  # With these errors, the ray to a point on an outline may pass beside it.


class Visibility(NamedTuple):
    """Three masks of shape (n,). A point among invalid pixels is neither occluded nor free.

    Attributes:
        is_in_view: The point is inside the image and outside the blind zone.
        is_occluded: It is in view, and a surface that is not clearly behind it is within `LATERAL_MARGIN_M` of its ray.
        is_free: It is in view and not occluded, and its pixel shows a surface.
    """

    is_in_view: Array
    is_occluded: Array
    is_free: Array


def compute_visibility(
    cloud: PointCloudFrame, points_odom: Array, border_fraction: float = 0.0, depth_margin_m: float = DEPTH_MARGIN_M
) -> Visibility:
    """Project `points_odom`, shape (n, 3), into the depth image of `cloud`.

    `border_fraction` is the fraction of the image's width, on each side, that counts as outside the image. A surface
    is clearly behind a point if it is more than `depth_margin_m` behind it.
    """
    camera = cloud.camera
    origin_odom, *axes_odom = np.array(cloud.camera_frame)
    forward_m, left_m, up_m = np.array(axes_odom) @ (points_odom - origin_odom).T
    is_in_range = forward_m > camera.min_depth_m
    divisors_m = np.where(is_in_range, forward_m, 1.0)
    columns = np.rint(camera.cx - camera.fx * left_m / divisors_m).astype(int)
    rows = np.rint(camera.cy - camera.fy * up_m / divisors_m).astype(int)
    border_px = border_fraction * camera.width
    is_in_view = (
        is_in_range
        & (columns >= border_px)
        & (columns < camera.width - border_px)
        & (rows >= 0)
        & (rows < camera.height)
    )
    offsets_px = np.rint(np.outer((0, -1, 1), camera.fx * LATERAL_MARGIN_M / divisors_m)).astype(int)
    pixels = np.clip(rows, 0, camera.height - 1), np.clip(columns + offsets_px, 0, camera.width - 1)
    depths_m = cloud.depth_mm[pixels] * METERS_PER_MILLIMETER
    is_occluded = is_in_view & ((depths_m > 0.0) & (depths_m < forward_m + depth_margin_m)).any(axis=0)
    return Visibility(is_in_view, is_occluded, is_in_view & ~is_occluded & (depths_m[0] > 0.0))
