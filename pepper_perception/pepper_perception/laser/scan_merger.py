"""A 360-degree scan for AMCL and slam_toolbox: the laser beams at their true bearings, merged with depth obstacles.

Ranges are measured from the center of the base. NaN means not observed, and infinity means no return (REP 117).
"""

import math

import numpy as np
from pepper_model.geometry.se2 import Pose, compose_pose, compute_norm
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import BEAM_COUNT

from pepper_perception.depth.depth_scan import COLUMN_COUNT, DepthScan
from pepper_perception.laser.beams import LaserBeams, compute_beam_point

MERGED_SCAN_SIZE = 360
MERGED_SCAN_INCREMENT_RAD = math.tau / MERGED_SCAN_SIZE
MERGED_SCAN_MIN_ANGLE_RAD = -math.pi


@kernel
def write_laser_beams(beams: LaserBeams, ranges_m: Array) -> None:
    """Overwrite the merged scan `ranges_m`, shape (MERGED_SCAN_SIZE,), with the laser beams."""
    for index in range(MERGED_SCAN_SIZE):
        ranges_m[index] = np.nan
    for beam_index in range(BEAM_COUNT):
        if beams.free_range_m[beam_index] > 0.0:
            x, y = compute_beam_point(beam_index, beams.free_range_m[beam_index])
            _store_nearest_range(ranges_m, x, y, compute_norm(x, y) if beams.is_hit[beam_index] else math.inf)


@kernel
def merge_depth_scan(depth_scan: DepthScan, depth_base_pose: Pose, ranges_m: Array) -> None:
    """Add the obstacles of a depth scan to the merged scan. Cliffs are omitted, because maps do not show them as walls.

    Args:
        depth_scan: The obstacles.
        depth_base_pose: Pose of the base at the time of the depth image, in the base frame of the laser scan.
        ranges_m: The merged scan, updated in place. Shape (MERGED_SCAN_SIZE,).
    """
    scan_pose = compose_pose(depth_base_pose, depth_scan.pose.x, depth_scan.pose.y, depth_scan.pose.yaw)
    for column in range(COLUMN_COUNT):
        if depth_scan.is_hit[column] and not depth_scan.is_cliff[column]:
            x, y, _ = compose_pose(scan_pose, depth_scan.hit_forward_m[column], depth_scan.hit_left_m[column], 0.0)
            _store_nearest_range(ranges_m, x, y, compute_norm(x, y))


@kernel
def _store_nearest_range(ranges_m: Array, x: float, y: float, range_m: float) -> None:
    """Store `range_m` at the bearing of (x, y), unless a smaller range is stored there."""
    index = int((math.atan2(y, x) - MERGED_SCAN_MIN_ANGLE_RAD) / MERGED_SCAN_INCREMENT_RAD + 0.5) % MERGED_SCAN_SIZE
    if not ranges_m[index] < range_m:  # Also true for NaN.
        ranges_m[index] = range_m
