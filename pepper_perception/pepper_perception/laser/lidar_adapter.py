"""Support for a 360-degree lidar as a replacement for Pepper's lasers.

The lidar's scan is first resampled to the layout of the merged scan (`pepper_perception.laser.scan_merger`). Pepper's
beams are then sampled from that.
"""

import math

import numpy as np
from pepper_model.errors import InputError
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M, ROBOT_HEIGHT_M
from pepper_model.robot.sensors import (
    BEAM_COS,
    BEAM_SCAN_INDICES,
    BEAM_SIN,
    BEAM_SPACING_RAD,
    BEAM_X_M,
    BEAM_Y_M,
    DRIVER_SCAN_SIZE,
    LASER_MAX_RANGE_M,
    NOT_OBSERVED,
)

from pepper_perception.laser.scan_merger import MERGED_SCAN_INCREMENT_RAD, MERGED_SCAN_MIN_ANGLE_RAD, MERGED_SCAN_SIZE

MAX_LIDAR_TILT_DEG = 10
MAX_LIDAR_HEIGHT_M = ROBOT_HEIGHT_M + 0.5
NO_RETURN_RANGE_M = 100.0  # The finite substitute for an infinite range.
FLOOR_TOLERANCE_M = 0.02  # A return below this height, and this far below the lidar, is on the floor.
_DRIVER_NO_RETURN_RANGE_M = LASER_MAX_RANGE_M + 1.0  # Any finite value above the maximum range means no return.

_BEARINGS_RAD = MERGED_SCAN_MIN_ANGLE_RAD + MERGED_SCAN_INCREMENT_RAD * np.arange(MERGED_SCAN_SIZE)
_DIRECTIONS = np.column_stack([np.cos(_BEARINGS_RAD), np.sin(_BEARINGS_RAD)])


def resample_lidar_scan(ranges_m: Array, angles_rad: Array, mount_transform: Array) -> Array:
    """Convert a lidar scan to ranges from the center of the base, without returns from the floor or the robot itself.

    Args:
        ranges_m: Ranges from the lidar, with NaN for not observed and infinity for no return. Shape (n,).
        angles_rad: Bearings in the lidar frame. Shape (n,).
        mount_transform: Homogeneous transform from the lidar frame to `base_footprint`. Shape (4, 4).

    Returns:
        The smallest range at each bearing, in m, with the same use of NaN and infinity. Shape (MERGED_SCAN_SIZE,).

    Raises:
        InputError: If the lidar is tilted or mounted too high. The caller prefixes the message with the topic name.
    """
    mount_height_m = mount_transform[2, 3]
    if not abs(mount_transform[2, 2]) > math.cos(math.radians(MAX_LIDAR_TILT_DEG)):
        raise InputError(f"comes from a lidar that is tilted by more than {MAX_LIDAR_TILT_DEG} degrees")
    if mount_height_m > MAX_LIDAR_HEIGHT_M:
        raise InputError(f"comes from a lidar that is {mount_height_m:.1f} m up, far above the robot")
    is_hit = ranges_m < NO_RETURN_RANGE_M
    points_lidar = np.minimum(ranges_m, NO_RETURN_RANGE_M) * (np.cos(angles_rad), np.sin(angles_rad))
    x, y, z = mount_transform[:3, :2] @ points_lidar + mount_transform[:3, 3:]
    distances_m = np.hypot(x, y)
    is_floor = is_hit & (z < min(FLOOR_TOLERANCE_M, mount_height_m - FLOOR_TOLERANCE_M))
    is_valid = (distances_m > BASE_RADIUS_M) & ~is_floor
    bearings_rad = np.arctan2(y[is_valid], x[is_valid])
    indices = np.rint((bearings_rad - MERGED_SCAN_MIN_ANGLE_RAD) / MERGED_SCAN_INCREMENT_RAD).astype(int)
    lidar_ranges_m = np.full(MERGED_SCAN_SIZE, math.nan)
    np.fmin.at(lidar_ranges_m, indices % MERGED_SCAN_SIZE, np.where(is_hit, distances_m, math.inf)[is_valid])
    return lidar_ranges_m


def convert_to_driver_scan(lidar_ranges_m: Array) -> Array:
    """Return the scan that Pepper's driver would publish. Each beam takes the nearest point within its angular width.

    Args:
        lidar_ranges_m: The result of `resample_lidar_scan`.

    Returns:
        Ranges from the center of the base, in m, or `NOT_OBSERVED`. Shape (DRIVER_SCAN_SIZE,).
    """
    points_base = np.minimum(lidar_ranges_m, NO_RETURN_RANGE_M) * _DIRECTIONS.T
    # From the origin of each beam to each point. Shape (BEAM_COUNT, MERGED_SCAN_SIZE).
    dx, dy = points_base[:, None] - np.array((BEAM_X_M, BEAM_Y_M))[..., None]
    along_m = dx * BEAM_COS[:, None] + dy * BEAM_SIN[:, None]
    across_m = dy * BEAM_COS[:, None] - dx * BEAM_SIN[:, None]
    is_in_beam = np.abs(across_m) <= along_m * math.tan(BEAM_SPACING_RAD / 2)
    nearest_m = np.where(is_in_beam, np.minimum(lidar_ranges_m, _DRIVER_NO_RETURN_RANGE_M), math.inf).min(axis=1)
    scan_ranges_m = np.full(DRIVER_SCAN_SIZE, NOT_OBSERVED)
    scan_ranges_m[BEAM_SCAN_INDICES] = np.where(nearest_m < math.inf, nearest_m, NOT_OBSERVED)
    return scan_ranges_m


def compute_lidar_points(lidar_ranges_m: Array, max_range_m: float) -> Array:
    """Return the hits of a resampled scan that are nearer than `max_range_m`, in the base frame. Shape (n, 2)."""
    is_in_range = lidar_ranges_m < max_range_m
    return lidar_ranges_m[is_in_range, None] * _DIRECTIONS[is_in_range]
