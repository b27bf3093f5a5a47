"""Classification of a person as standing or seated, from the points below the head.

A "height fraction" is a length divided by the height of the person.
"""

import math

import numpy as np
from pepper_model.jit.record import Array
from scipy.spatial import KDTree

from pepper_perception.people.voxel_grid import VOXEL_SIZE_M

BODY_HALF_WIDTH_FRACTION = 0.165
CHEST_HEIGHT_FRACTION = 0.7

# Legs are checked in horizontal slices.
SLICE_THICKNESS_M = 0.1
MIN_LEG_HEIGHT_M = 0.25
MAX_LEG_HEIGHT_FRACTION = 0.33  # Just above the knee. Higher up, a hand may occlude the leg.
MAX_LEG_OFFSET_M = 0.24  # From the body axis.
MIN_LEG_WIDTH_M = 0.1
MIN_LEG_TO_CHEST_WIDTH_RATIO = 0.42

# The wheels of a wheelchair.
WHEEL_OFFSETS_M = (0.27, 0.45)  # From the body axis.
WHEEL_HEIGHTS_M = (0.25, 0.52)
MIN_WHEEL_TO_UPPER_BODY_DISTANCE_M = 2.5 * VOXEL_SIZE_M  # Horizontal.

# A lap is searched for in a polar grid around the body axis.
HIP_HEIGHT_FRACTIONS = (0.4, 0.58)
LAP_LENGTH_FRACTION = 0.24
SECTOR_COUNT = 16
RING_COUNT = 6  # Within the length of a lap.


def is_person_standing(points_odom: Array, axis_odom: Array, view_direction: Array, height_m: float) -> bool:
    """Return True if the person has legs below the head, and neither the wheels of a wheelchair nor a lap.

    Args:
        points_odom: The accumulated points around the person. Shape (n, 3).
        axis_odom: Position of the body axis. Shape (2,).
        view_direction: Horizontal unit vector from the camera to the person. Shape (2,).
        height_m: Height of the top of the head.
    """
    offsets_m = points_odom[:, :2] - axis_odom
    heights_m = points_odom[:, 2]
    lateral_direction = (-view_direction[1], view_direction[0])
    return (
        _has_legs(offsets_m, heights_m, lateral_direction, height_m)
        and not _has_wheels(offsets_m, heights_m, lateral_direction, height_m)
        and not _has_lap(offsets_m, heights_m, height_m)
    )


def _has_legs(offsets_m: Array, heights_m: Array, lateral_direction: tuple[float, float], height_m: float) -> bool:
    """Return True if every slice up to the knees is as wide as legs. The column of a stool is narrower."""
    distances_m = np.hypot(*offsets_m.T)
    lateral_cells = np.rint(offsets_m @ lateral_direction / VOXEL_SIZE_M)

    def measure_width(bottom_m: float, radius_m: float) -> float:
        is_in_slice = (distances_m < radius_m) & (heights_m >= bottom_m) & (heights_m < bottom_m + SLICE_THICKNESS_M)
        return VOXEL_SIZE_M * len(np.unique(lateral_cells[is_in_slice]))

    chest_width_m = measure_width(CHEST_HEIGHT_FRACTION * height_m, BODY_HALF_WIDTH_FRACTION * height_m)
    min_width_m = max(MIN_LEG_WIDTH_M, MIN_LEG_TO_CHEST_WIDTH_RATIO * chest_width_m)
    max_bottom_m = MAX_LEG_HEIGHT_FRACTION * height_m - SLICE_THICKNESS_M / 2
    slice_bottoms_m = np.arange(MIN_LEG_HEIGHT_M, max_bottom_m, SLICE_THICKNESS_M)
    return all(measure_width(bottom_m, MAX_LEG_OFFSET_M) > min_width_m for bottom_m in slice_bottoms_m)


def _has_wheels(offsets_m: Array, heights_m: Array, lateral_direction: tuple[float, float], height_m: float) -> bool:
    """Return True if each side has a low object with nothing above it. From behind, a wheelchair occludes the lap."""
    distances_m = np.hypot(*offsets_m.T)
    is_at_wheel_offset = (distances_m > WHEEL_OFFSETS_M[0]) & (distances_m < WHEEL_OFFSETS_M[1])
    is_at_wheel_height = (heights_m > WHEEL_HEIGHTS_M[0]) & (heights_m < WHEEL_HEIGHTS_M[1])
    candidates_m = offsets_m[is_at_wheel_offset & is_at_wheel_height]
    upper_body = KDTree(offsets_m[heights_m > CHEST_HEIGHT_FRACTION * height_m])
    is_uncovered = upper_body.query(candidates_m)[0] > MIN_WHEEL_TO_UPPER_BODY_DISTANCE_M
    lateral_m = candidates_m[is_uncovered] @ lateral_direction
    return lateral_m.min(initial=0.0) < -MAX_LEG_OFFSET_M and lateral_m.max(initial=0.0) > MAX_LEG_OFFSET_M


def _has_lap(offsets_m: Array, heights_m: Array, height_m: float) -> bool:
    """Return True if a surface at hip height extends outward farther than a hand, with nothing tall above its end."""
    height_fractions = heights_m / height_m
    rings = (np.hypot(*offsets_m.T) / (LAP_LENGTH_FRACTION * height_m) * RING_COUNT).astype(int)
    bearings_rad = np.arctan2(offsets_m[:, 1], offsets_m[:, 0])
    sectors = np.floor(bearings_rad / math.tau * SECTOR_COUNT).astype(int) % SECTOR_COUNT

    def build_polar_grid(is_selected: Array) -> Array:
        is_in_grid = is_selected & (rings <= RING_COUNT)
        grid = np.zeros((SECTOR_COUNT, RING_COUNT + 1), bool)
        grid[sectors[is_in_grid], rings[is_in_grid]] = True
        return grid

    is_at_hip_height = (height_fractions > HIP_HEIGHT_FRACTIONS[0]) & (height_fractions < HIP_HEIGHT_FRACTIONS[1])
    has_outer_surface = build_polar_grid(is_at_hip_height)[:, RING_COUNT // 2 :].all(axis=1)
    has_tall_end = build_polar_grid(height_fractions > CHEST_HEIGHT_FRACTION)[:, -2:].any(axis=1)
    return bool((has_outer_surface & ~has_tall_end).any())
