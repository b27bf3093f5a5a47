"""Converts each laser scan and depth scan to a point cloud for a peer's costmap layer, in the base frame.

The peers benefit from pepper-nav's processing of single readings: the laser bearings are corrected, the floor is
removed, and cliffs and black surfaces are marked.
"""

import numpy as np
from pepper_localmap.mapping.point_buffer import CLIFF_MARGIN_M
from pepper_model.geometry.se2 import Pose
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import LASER_COUNT
from pepper_perception.depth.depth_scan import COLUMN_COUNT, DepthScan
from pepper_perception.laser.beams import LaserBeams
from scipy.ndimage import minimum_filter1d

MARKING_HEIGHT_M = 0.5
CLEARING_HEIGHT_M = 5.0  # The layers mark only up to 2 m, so a point at this height only clears.
CLEARING_MARGIN_M = 0.05  # A depth ray ends this far before an obstacle.
NEIGHBORHOOD_COLUMN_COUNT = 3
# Clearing rays per measured ray. With fewer, stale obstacles would remain between the rays.
LASER_UPSAMPLING_FACTOR = 5
DEPTH_UPSAMPLING_FACTOR = 2


def create_laser_cloud(beams: LaserBeams) -> Array:
    """Return the marking and clearing points of a laser scan in the base frame, in m. Shape (n, 3)."""
    end_points = beams.compute_end_points()
    lasers = zip(np.split(end_points, LASER_COUNT), np.split(beams.free_range_m > 0.0, LASER_COUNT), strict=True)
    clearing_points = [_interpolate_rays(points, is_valid, LASER_UPSAMPLING_FACTOR) for points, is_valid in lasers]
    return _create_cloud(end_points[beams.is_hit > 0], np.vstack(clearing_points))


def create_depth_cloud(depth_scan: DepthScan) -> Array:
    """Return the marking and clearing points of a depth scan in the base frame, in m. Shape (n, 3)."""
    column_tangents = ((np.arange(COLUMN_COUNT) + 0.5) / (COLUMN_COUNT / 2) - 1.0) * depth_scan.half_fov_tan
    rays = np.column_stack([np.ones(COLUMN_COUNT), column_tangents])
    is_hit = depth_scan.is_hit > 0
    margins_m = np.where(is_hit & (depth_scan.is_cliff > 0), CLIFF_MARGIN_M, 0.0)
    hit_points = np.column_stack([depth_scan.hit_forward_m, depth_scan.hit_left_m])
    marking_points = hit_points[is_hit] - (margins_m[:, None] * rays)[is_hit]

    free_ranges_m = np.minimum(depth_scan.free_range_m, depth_scan.clearing_range_m) - margins_m
    # A ray also ends before the hits of its neighbors. Otherwise it would erode the ends of walls.
    clearing_ranges_m = minimum_filter1d(free_ranges_m, NEIGHBORHOOD_COLUMN_COUNT) - CLEARING_MARGIN_M
    end_points = clearing_ranges_m[:, None] * rays
    clearing_points = _interpolate_rays(end_points, clearing_ranges_m > 0.0, DEPTH_UPSAMPLING_FACTOR)
    return get_camera_pose(depth_scan).to_parent(_create_cloud(marking_points, clearing_points))


def get_camera_pose(depth_scan: DepthScan) -> Pose:
    """Return the planar pose of the depth camera in the base frame."""
    return Pose(*depth_scan.pose.item())


def _interpolate_rays(end_points: Array, is_valid: Array, upsampling_factor: int) -> Array:
    """Return the valid `end_points` (n, 2), and rays between each two valid neighbors, as long as the shorter one."""
    lengths_m = np.hypot(*end_points.T)
    bearings_rad = np.unwrap(np.arctan2(end_points[:, 1], end_points[:, 0]))
    is_pair_valid = is_valid[:-1] & is_valid[1:]
    angles_rad = np.linspace(
        bearings_rad[:-1][is_pair_valid], bearings_rad[1:][is_pair_valid], upsampling_factor, endpoint=False
    )
    directions = np.stack([np.cos(angles_rad), np.sin(angles_rad)], axis=-1)
    interpolated_points = directions * np.minimum(lengths_m[:-1], lengths_m[1:])[is_pair_valid, None]
    return np.vstack([end_points[is_valid], interpolated_points[1:].reshape(-1, 2)])


def _create_cloud(marking_points: Array, clearing_points: Array) -> Array:
    """Concatenate two sets of planar points, each at the height that selects its effect on the costmap."""
    return np.vstack(
        [
            np.insert(marking_points, 2, MARKING_HEIGHT_M, axis=1),
            np.insert(clearing_points, 2, CLEARING_HEIGHT_M, axis=1),
        ]
    )
