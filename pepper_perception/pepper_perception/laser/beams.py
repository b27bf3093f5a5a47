"""Conversion of the driver's laser scan to beams with their true origins and bearings."""

import math

import numpy as np
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field
from pepper_model.robot.sensors import (
    BEAM_COS,
    BEAM_COUNT,
    BEAM_SCAN_INDICES,
    BEAM_SIN,
    BEAM_X_M,
    BEAM_Y_M,
    LASER_MAX_RANGE_M,
    LASER_MIN_RANGE_M,
)


class LaserBeams(Record):
    """The latest measurement of every laser beam.

    Attributes:
        free_range_m: Obstacle-free distance from the origin of the beam; 0 if the beam was not observed.
        is_hit: Nonzero if the beam ended on an obstacle at `free_range_m`.
        previous_ranges_m: The driver's ranges in the latest scan, for recognizing a repeated scan.
    """

    free_range_m: Array = array_field("f8", BEAM_COUNT)
    is_hit: Array = array_field("u1", BEAM_COUNT)
    previous_ranges_m: Array = array_field("f8", BEAM_COUNT)

    def compute_end_points(self) -> Array:
        """Return the end of every beam's free range in the base frame, in m. Shape (BEAM_COUNT, 2)."""
        return np.column_stack([BEAM_X_M + self.free_range_m * BEAM_COS, BEAM_Y_M + self.free_range_m * BEAM_SIN])


@kernel
def update_beams(scan_ranges_m: Array, beams: LaserBeams) -> bool:
    """Overwrite `beams` with a scan from the driver.

    The driver reports the distance of each point from the center of the base, and a bearing that is wrong by up to 16
    degrees. The point is recovered as the intersection of the true beam with the circle of that radius.

    Args:
        scan_ranges_m: The driver's ranges. Shape (DRIVER_SCAN_SIZE,).
        beams: Updated in place.

    Returns:
        False if the scan repeats the previous one, which the driver does with a new timestamp.
    """
    has_changed = False
    has_hit = False
    for beam_index in range(BEAM_COUNT):
        radius_m = scan_ranges_m[BEAM_SCAN_INDICES[beam_index]]
        if not radius_m >= LASER_MIN_RANGE_M:  # Also true for NaN.
            radius_m = 0.0
        has_changed |= radius_m != beams.previous_ranges_m[beam_index]
        beams.previous_ranges_m[beam_index] = radius_m
        beams.is_hit[beam_index] = 0.0 < radius_m <= LASER_MAX_RANGE_M
        has_hit |= beams.is_hit[beam_index] != 0
        if 0.0 < radius_m < math.inf:
            beams.free_range_m[beam_index] = _compute_range_at_radius(beam_index, min(radius_m, LASER_MAX_RANGE_M))
        else:
            beams.free_range_m[beam_index] = 0.0
    # A scan without hits has no noise, so a new one cannot be distinguished from a repeated one.
    return has_changed or not has_hit


@kernel
def _compute_range_at_radius(beam_index: int, radius_m: float) -> float:
    """Return the distance along a beam at which it is `radius_m` from the center of the base."""
    origin_along_m = BEAM_X_M[beam_index] * BEAM_COS[beam_index] + BEAM_Y_M[beam_index] * BEAM_SIN[beam_index]
    origin_across_m = BEAM_X_M[beam_index] * BEAM_SIN[beam_index] - BEAM_Y_M[beam_index] * BEAM_COS[beam_index]
    return math.sqrt(radius_m * radius_m - origin_across_m * origin_across_m) - origin_along_m


@kernel
def compute_beam_point(beam_index: int, range_m: float) -> tuple[float, float]:
    """Return the point at `range_m` from the origin of a beam, in the base frame."""
    x = BEAM_X_M[beam_index] + range_m * BEAM_COS[beam_index]
    y = BEAM_Y_M[beam_index] + range_m * BEAM_SIN[beam_index]
    return x, y
