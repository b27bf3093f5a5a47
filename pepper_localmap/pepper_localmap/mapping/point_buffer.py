"""An unordered, fixed-capacity set of obstacle points in the odometry frame."""

from enum import IntEnum

import numpy as np
from pepper_model.geometry.se2 import Pose, compute_norm
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field, scalar_field
from pepper_model.robot.base import BASE_RADIUS_M

from pepper_localmap.mapping.observed_grid import OBSERVATION_LIFETIME_M, ObservedGrid, is_cell_observed, to_cell_index

POINT_CAPACITY = 2048
MEMORY_RADIUS_M = 6.5  # D in the wander paper. Odometry drifts too much over longer distances.
MIN_POINT_RANGE_M = BASE_RADIUS_M - 0.05  # A nearer point would be under the base.
MAX_POINT_AGE_M = 60.0  # Odometer distance.
# While the buffer is too full, these factors shrink first the maximum age and then the memory radius.
AGE_SHRINK_FACTOR = 0.7
RADIUS_SHRINK_FACTOR = 0.95
PRUNE_BLOCK_SIZE = 64  # Points that one vectorized test covers.
CONFIRMED_HIT_COUNT = 5  # A pedestrian is never hit this often at one position.
MOVING_POINT_TIMEOUT = 3  # Readings without a hit.
STOPPED_POINT_TIMEOUT = 40
MAX_RETAINED_RANGE_M = 1.5  # Within this range a timed-out point may be kept, because the base could soon reach it.
SAME_BODY_RADIUS_M = 0.2
BESIDE_BASE_RANGE_M = 0.65  # A person this near is only partly visible.
CLIFF_MARGIN_M = 0.3  # A cliff point counts as this much nearer, since a far corner is hard to tell from the floor.


class PointType(IntEnum):
    """What a point represents."""

    LASER = 0  # A laser hit, at ankle height.
    DEPTH = 1  # An obstacle in the depth image.
    CLIFF = 2  # The edge of a drop in the floor.
    VIRTUAL = 3  # A sonar echo, a lidar hit or the boundary of a keep-out zone.
    FRONTIER = 4  # The boundary of unobserved floor. It occurs only in the egocentric view.


class PointClass(IntEnum):
    """How a point moves. Moving and stopped points appeared in space that had been free."""

    STATIC = 0
    MOVING = 1
    STOPPED = 2


class PointBuffer(Record):
    """Parallel arrays, of which the first `count` elements are valid. Coordinates are in m."""

    count: int
    odometer_m: float = scalar_field("f4")  # At the last `prune_points`.
    x: Array = array_field("f4", POINT_CAPACITY)
    y: Array = array_field("f4", POINT_CAPACITY)
    z: Array = array_field("f4", POINT_CAPACITY)
    last_hit_odometer_m: Array = array_field("f4", POINT_CAPACITY)
    hit_count: Array = array_field("u1", POINT_CAPACITY)  # Saturates at `CONFIRMED_HIT_COUNT`.
    idle_count: Array = array_field("u1", POINT_CAPACITY)  # Readings since the last hit.
    miss_count: Array = array_field("u1", POINT_CAPACITY)  # Consecutive scans that passed through the point.
    point_class: Array = array_field("u1", POINT_CAPACITY)
    point_type: Array = array_field("u1", POINT_CAPACITY)

    def get_points(self) -> Array:
        """Return a copy of all points. Shape (n, 3)."""
        count = self.count
        return np.array([self.x[:count], self.y[:count], self.z[:count]], float).T

    def get_confirmed_points(self) -> Array:
        """Return the points (n, 3) that have been hit repeatedly at one position."""
        return self.get_points()[self._get_confirmed_mask()]

    def get_static_points(self) -> Array:
        """Return the confirmed points (n, 3) that did not appear in free space."""
        is_static = self.point_class[: self.count] == PointClass.STATIC.value
        return self.get_points()[is_static & self._get_confirmed_mask()]

    def get_recent_points(self, max_age_m: float) -> Array:
        """Return the points (n, 3) that were hit within the last `max_age_m` of odometer distance."""
        return self.get_points()[self.odometer_m - self.last_hit_odometer_m[: self.count] < max_age_m]

    def get_cliff_points(self, min_hit_count: int = 0) -> Array:
        """Return the cliff points (n, 3) that have been hit at least `min_hit_count` times."""
        count = self.count
        is_cliff = self.point_type[:count] == PointType.CLIFF.value
        if not is_cliff.any():
            return np.empty((0, 3))
        return self.get_points()[is_cliff & (self.hit_count[:count] >= min_hit_count)]

    def set_virtual_points(self, points_odom: Array, height_m: float) -> None:
        """Replace the contents of a buffer that holds only static points by `points_odom` (n, 2)."""
        count = len(points_odom)
        self.count = count
        self.x[:count] = points_odom[:, 0]
        self.y[:count] = points_odom[:, 1]
        self.z[:count] = height_m
        self.point_type[:count] = PointType.VIRTUAL.value

    def _get_confirmed_mask(self) -> Array:
        return self.hit_count[: self.count] >= CONFIRMED_HIT_COUNT


@kernel
def add_point(points: PointBuffer, x: float, y: float, z: float, point_type: PointType, is_moving: bool) -> None:
    """Append a point. The caller must have reserved capacity with `prune_points`."""
    index = points.count
    points.x[index] = x
    points.y[index] = y
    points.z[index] = z
    points.last_hit_odometer_m[index] = points.odometer_m
    points.hit_count[index] = 1
    points.idle_count[index] = 0
    points.miss_count[index] = 0
    points.point_class[index] = PointClass.MOVING.value if is_moving else PointClass.STATIC.value
    points.point_type[index] = point_type.value
    points.count += 1


@kernel
def remove_point(points: PointBuffer, index: int) -> None:
    """Move the last point to `index`. A loop that removes points must therefore run backward."""
    points.count -= 1
    last_index = points.count
    points.x[index] = points.x[last_index]
    points.y[index] = points.y[last_index]
    points.z[index] = points.z[last_index]
    points.last_hit_odometer_m[index] = points.last_hit_odometer_m[last_index]
    points.hit_count[index] = points.hit_count[last_index]
    points.idle_count[index] = points.idle_count[last_index]
    points.miss_count[index] = points.miss_count[last_index]
    points.point_class[index] = points.point_class[last_index]
    points.point_type[index] = points.point_type[last_index]


@kernel
def record_hit(points: PointBuffer, index: int) -> None:
    """Record that the current reading hit a stored point."""
    points.last_hit_odometer_m[index] = points.odometer_m
    points.hit_count[index] = min(points.hit_count[index] + 1, CONFIRMED_HIT_COUNT)
    points.idle_count[index] = 0
    points.miss_count[index] = 0


@kernel
def has_point_near(points: PointBuffer, x: float, y: float, radius_m: float, min_hit_count: int) -> bool:
    """Return whether a point with at least `min_hit_count` hits is within `radius_m` of (x, y)."""
    squared_radius = np.float32(radius_m * radius_m)
    match_count = 0
    for index in range(points.count):  # Without an early exit, the loop vectorizes.
        is_near = _compute_squared_distance(points, index, x, y) < squared_radius
        if is_near & (points.hit_count[index] >= min_hit_count):
            match_count += 1
    return match_count > 0


@kernel
def prune_points(points: PointBuffer, pose_odom: Pose, odometer_m: float, reserved_count: int) -> None:
    """Remove the points that are out of range, under the base or too old, and make space for `reserved_count` more.

    Space is made first from the oldest points, which are mostly duplicates that drift has moved behind a wall, and
    then from the farthest.
    """
    points.odometer_m = odometer_m
    max_range_m = MEMORY_RADIUS_M
    max_age_m = MAX_POINT_AGE_M
    while True:
        _remove_stale_points(points, pose_odom, max_range_m, odometer_m - max_age_m)
        if points.count + reserved_count <= POINT_CAPACITY:
            return
        if AGE_SHRINK_FACTOR * max_age_m > OBSERVATION_LIFETIME_M:
            max_age_m *= AGE_SHRINK_FACTOR
        else:
            max_range_m *= RADIUS_SHRINK_FACTOR


@kernel
def expire_dynamic_points(points: PointBuffer, observed_grid: ObservedGrid) -> None:
    """Age the dynamic points by one reading, and remove those of people who have passed or may have left."""
    if not _has_dynamic_points(points):
        return
    for index in range(points.count - 1, -1, -1):
        if points.point_class[index] == PointClass.STATIC.value:
            continue
        points.idle_count[index] = min(points.idle_count[index] + 1, STOPPED_POINT_TIMEOUT)
        is_confirmed = points.hit_count[index] >= CONFIRMED_HIT_COUNT
        is_moving = points.point_class[index] == PointClass.MOVING.value and not is_confirmed
        if points.idle_count[index] < (MOVING_POINT_TIMEOUT if is_moving else STOPPED_POINT_TIMEOUT):
            continue
        x = points.x[index]
        y = points.y[index]
        is_far = compute_norm(x - observed_grid.pose.x, y - observed_grid.pose.y) > MAX_RETAINED_RANGE_M
        is_transient = is_moving or not (
            is_confirmed or has_point_near(points, x, y, SAME_BODY_RADIUS_M, CONFIRMED_HIT_COUNT)
        )
        # On unobserved floor, a transient point may be a low obstacle.
        if is_far or (is_transient and is_cell_observed(observed_grid, to_cell_index(x), to_cell_index(y))):
            remove_point(points, index)


@kernel
def classify_person_points(
    points: PointBuffer, x: float, y: float, radius_m: float, is_walking: bool, is_slow: bool, pose_odom: Pose
) -> None:
    """Reclassify the dynamic points of a tracked person as moving or stopped.

    The points of a walking person are never confirmed, however slow the person is. Beside the base, a standing person
    is only partly visible and appears to walk slowly, so those points get the longer timeout.

    Args:
        points: Modified in place.
        x: The track's x coordinate.
        y: The track's y coordinate.
        radius_m: Points within this distance of the track belong to the person.
        is_walking: Whether the track is walking.
        is_slow: Whether its speed could be that of a standing person.
        pose_odom: The base pose.
    """
    for index in range(points.count):
        is_near = _compute_squared_distance(points, index, x, y) < radius_m * radius_m
        if not is_near or points.point_class[index] == PointClass.STATIC.value:
            continue
        may_be_standing = is_slow or points.point_class[index] == PointClass.STOPPED.value
        is_beside_base = _compute_squared_distance(points, index, pose_odom.x, pose_odom.y) < BESIDE_BASE_RANGE_M**2
        is_moving = is_walking and not (may_be_standing and is_beside_base)
        points.point_class[index] = PointClass.MOVING.value if is_moving else PointClass.STOPPED.value
        if is_walking:
            points.hit_count[index] = 1


@kernel
def _compute_squared_distance(points: PointBuffer, index: int, x: float, y: float) -> np.float32:
    """Return the squared distance in single precision, which doubles the points per vector instruction."""
    dx = points.x[index] - np.float32(x)
    dy = points.y[index] - np.float32(y)
    return dx * dx + dy * dy


@kernel
def _has_dynamic_points(points: PointBuffer) -> bool:
    class_bits = 0
    for index in range(points.count):  # Without an early exit, the loop vectorizes.
        class_bits |= points.point_class[index]
    return class_bits != PointClass.STATIC.value


@kernel
def _is_stale(points: PointBuffer, index: int, pose_odom: Pose, max_range_m: float, min_odometer_m: float) -> bool:
    squared_range = _compute_squared_distance(points, index, pose_odom.x, pose_odom.y)
    is_under_base = squared_range <= np.float32(MIN_POINT_RANGE_M**2)
    is_out_of_range = squared_range > np.float32(max_range_m * max_range_m)
    return is_under_base | is_out_of_range | (points.last_hit_odometer_m[index] < np.float32(min_odometer_m))


@kernel
def _remove_stale_points(points: PointBuffer, pose_odom: Pose, max_range_m: float, min_odometer_m: float) -> None:
    """Remove the stale points. Each block is first tested in a vectorized loop, which usually finds none."""
    for first_index in range((points.count - 1) // PRUNE_BLOCK_SIZE * PRUNE_BLOCK_SIZE, -1, -PRUNE_BLOCK_SIZE):
        end_index = min(first_index + PRUNE_BLOCK_SIZE, points.count)
        stale_count = 0
        for index in range(np.uint64(first_index), np.uint64(end_index)):
            if _is_stale(points, index, pose_odom, max_range_m, min_odometer_m):
                stale_count += 1
        if stale_count == 0:
            continue
        for index in range(end_index - 1, first_index - 1, -1):
            if _is_stale(points, index, pose_odom, max_range_m, min_odometer_m):
                remove_point(points, index)
