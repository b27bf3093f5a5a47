"""The synthetic depth image that the wander policy receives in the navigation stack.

The policy was trained with a fixed head. The base shield needs the head to sweep, and also knows of cliffs, black
objects and keep-out zones. Every point of the local map is therefore rendered as a wall, seen by the paper's camera.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import DEPTH_CAMERA, compute_camera_frame
from pepper_perception.depth.augmentation import preprocess_depth

from pepper_policies.learned.wander import WANDER_JOINT_POSITIONS

BEARINGS_RAD = np.radians(np.arange(-60.0, 60.5, 1.0))
WALL_HALF_WIDTH_M = 0.07  # Of the wall that represents one point.


class _PixelGeometry(NamedTuple):
    """The fixed camera's position in the base frame, and three arrays with one element per pixel."""

    camera_position: Array
    bearing_indices: Array  # Into `BEARINGS_RAD`.
    range_per_depth: Array  # The horizontal distance at a depth of 1 m.
    floor_depths_m: Array


def render_virtual_depth(points_base: Array) -> Array:
    """Return the preprocessed depth image of walls at `points_base` (n, 2), which are in the base frame."""
    geometry = _compute_pixel_geometry()
    is_in_front = points_base[:, 0] > geometry.camera_position[0]
    x, y = (points_base - geometry.camera_position).T[:, is_in_front, None]
    along_m = x * np.cos(BEARINGS_RAD) + y * np.sin(BEARINGS_RAD)
    across_m = y * np.cos(BEARINGS_RAD) - x * np.sin(BEARINGS_RAD)
    is_on_ray = (np.abs(across_m) < WALL_HALF_WIDTH_M) & (along_m > 0.0)
    wall_ranges_m = np.where(is_on_ray, along_m, math.inf).min(axis=0, initial=math.inf)
    wall_depths_m = wall_ranges_m[geometry.bearing_indices] / geometry.range_per_depth
    depths_m = np.clip(wall_depths_m, DEPTH_CAMERA.min_depth_m, geometry.floor_depths_m)
    return preprocess_depth((1000 * depths_m).astype(np.uint16))


@cache
def _compute_pixel_geometry() -> _PixelGeometry:
    camera = DEPTH_CAMERA
    frame = compute_camera_frame(camera, WANDER_JOINT_POSITIONS)
    v, u = np.indices((camera.height, camera.width))
    rays_camera = np.array([np.ones_like(u), (camera.cx - u) / camera.fx, (camera.cy - v) / camera.fy])
    x, y, z = np.tensordot(np.array([frame.forward, frame.left, frame.up]), rays_camera, (0, 0))
    bearing_indices = np.digitize(np.arctan2(y, x), BEARINGS_RAD)
    return _PixelGeometry(np.array(frame.origin[:2]), bearing_indices, np.hypot(x, y), frame.origin[2] / -z)
