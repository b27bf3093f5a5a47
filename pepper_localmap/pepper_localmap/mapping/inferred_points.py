"""Surfaces that a sensor detects without measuring their position, in the odometry frame.

A sonar measures no bearing, and a missing depth return has no range. Each inferred point is a position that such a
reading allows, and stays an obstacle until its own sensor refutes it.
"""

from enum import IntEnum

import numpy as np
from pepper_model.geometry.se2 import Pose, compute_norm
from pepper_model.geometry.se3 import Vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field, scalar_field

from pepper_localmap.mapping.observed_grid import OBSERVATION_LIFETIME_M
from pepper_localmap.mapping.point_buffer import (
    CONFIRMED_HIT_COUNT,
    MAX_POINT_AGE_M,
    MEMORY_RADIUS_M,
    MIN_POINT_RANGE_M,
)

INFERRED_POINT_CAPACITY = 1024


class Evidence(IntEnum):
    """The kind of reading from which a point was inferred."""

    ECHO = 0
    MISSING_RETURN = 1
    REAR_ECHO = 2  # No other sensor can tell its source from a person, so it lasts only as long as the echo.


class InferredPoint(Record):
    """A position, and the unit direction of the ray on which it was inferred. Coordinates are in m."""

    x: float = scalar_field("f4")
    y: float = scalar_field("f4")
    z: float = scalar_field("f4")
    ray_x: float = scalar_field("f4")
    ray_y: float = scalar_field("f4")
    ray_z: float = scalar_field("f4")
    remaining_ray_m: float = scalar_field("f4")  # How much farther along the ray the surface may be.
    last_hit_odometer_m: float = scalar_field("f4")
    hit_count: int = scalar_field("u1")  # Saturates at `CONFIRMED_HIT_COUNT`.
    miss_count: int = scalar_field("u1")
    evidence: int = scalar_field("u1")


class InferredPoints(Record):
    """An unordered set, of which the first `count` elements are valid."""

    count: int
    odometer_m: float  # At the last `prune_inferred_points`.
    points: RecordArray[InferredPoint] = array_field(InferredPoint, INFERRED_POINT_CAPACITY)

    def get_points(self, min_hit_count: int = 0) -> Array:
        """Return a copy of the points (n, 3) that have been hit at least `min_hit_count` times."""
        if self.count == 0:
            return np.empty((0, 3))
        points = self.points[: self.count]
        return np.array([points["x"], points["y"], points["z"]], float).T[points["hit_count"] >= min_hit_count]


@kernel
def add_inferred_point(
    buffer: InferredPoints, position: Vector, direction: Vector, remaining_ray_m: float, evidence: Evidence
) -> None:
    """Append a point. If the buffer is full, it replaces the point whose last hit is the oldest."""
    index = buffer.count
    if index < INFERRED_POINT_CAPACITY:
        buffer.count += 1
    else:
        index = 0
        for candidate in range(buffer.count):
            if buffer.points[candidate].last_hit_odometer_m < buffer.points[index].last_hit_odometer_m:
                index = candidate
    point = buffer.points[index]
    point.x, point.y, point.z = position
    point.ray_x, point.ray_y, point.ray_z = direction
    point.remaining_ray_m = remaining_ray_m
    point.last_hit_odometer_m = buffer.odometer_m
    point.hit_count = 1
    point.miss_count = 0
    point.evidence = evidence.value


@kernel
def remove_inferred_point(buffer: InferredPoints, index: int) -> None:
    """Move the last point to `index`. A loop that removes points must therefore run backward."""
    buffer.count -= 1
    buffer.points[index] = buffer.points[buffer.count]


@kernel
def record_inferred_hit(buffer: InferredPoints, point: InferredPoint) -> None:
    """Record that an independent reading agrees with `point`."""
    point.last_hit_odometer_m = buffer.odometer_m
    point.hit_count = min(point.hit_count + 1, CONFIRMED_HIT_COUNT)


@kernel
def prune_inferred_points(buffer: InferredPoints, pose_odom: Pose, odometer_m: float) -> None:
    """Remove the points that are out of range or under the base. Unconfirmed ones expire with the floor around them."""
    buffer.odometer_m = odometer_m
    for index in range(buffer.count - 1, -1, -1):
        point = buffer.points[index]
        max_age_m = MAX_POINT_AGE_M if point.hit_count >= CONFIRMED_HIT_COUNT else OBSERVATION_LIFETIME_M
        is_in_range = MIN_POINT_RANGE_M < compute_norm(point.x - pose_odom.x, point.y - pose_odom.y) < MEMORY_RADIUS_M
        if not is_in_range or odometer_m - point.last_hit_odometer_m > max_age_m:
            remove_inferred_point(buffer, index)
