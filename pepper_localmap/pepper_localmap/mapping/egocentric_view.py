"""The local map in the base frame: the input of the drive policy, the speed limits and the base shield."""

import math

import numpy as np
from pepper_model.geometry.se2 import Pose, clamp, compute_norm, estimate_bearing, rotate_vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field

from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.observed_grid import (
    NEAR_INVALID_DEPTH,
    OBSERVED_CELL_SIZE_M,
    ObservedGrid,
    get_frontier_point,
    has_cell_flag,
    is_frontier_cell,
    is_near_dark_object,
    to_cell_index,
)
from pepper_localmap.mapping.point_buffer import CLIFF_MARGIN_M, POINT_CAPACITY, PointClass, PointType
from pepper_localmap.tracking.pedestrian_tracker import (
    MAX_TRACK_COUNT,
    PedestrianTracker,
    TrackerConfig,
    has_recent_pedestrians,
    is_starting_up,
    is_tentative,
    is_uncertain,
    is_walking,
)

OBSTACLE_SECTOR_COUNT = 48
UNOBSERVED_SECTOR_COUNT = 24
OBSTACLE_RANGE_M = 3.0
NEAR_RANGE_M = 1.3  # Farther than the base can reach before it has stopped.
TYPICAL_WALKING_SPEED_MPS = 1.4  # Assumed for a tentative track.
STARTING_WALKING_SPEED_MPS = 1.0  # Assumed, in traffic, for a person who may start to walk.
# The enclosure ratio rises from 0 to 1 as the fraction of sectors with an obstacle in range goes from one to two
# times `OPEN_SECTOR_FRACTION`.
ENCLOSURE_RANGE_M = 2.5
OPEN_SECTOR_FRACTION = 0.3
PEDESTRIAN_INFLATION_M = 0.15  # A person who has been walking may turn on the spot.
OVERHANG_INFLATION_M = 0.1  # A black table's top extends beyond its leg, which may be the only visible part.
NEAR_CLIFF_DISTANCE_M = 1.2  # Unobserved floor this near a cliff may be part of it.
MIN_INFLATED_RANGE_FRACTION = 0.1  # Inflation never moves a point to or past the center of the base.

_NEAR_RANGE_CELLS = math.ceil(NEAR_RANGE_M / OBSERVED_CELL_SIZE_M)
_MAX_NEAR_POINT_COUNT = 3 * POINT_CAPACITY + (2 * _NEAR_RANGE_CELLS + 1) ** 2
_NO_CLIFF_OFFSET_M = (2 * OBSTACLE_RANGE_M, 0.0)  # Too far away to inflate any frontier point.


class Pedestrian(Record):
    """A track in the base frame. Its velocity is relative to the floor."""

    x: float
    y: float
    vx: float
    vy: float
    walking_speed_mps: float  # The speed at which the person walks when they do.
    position_std_m: float
    velocity_std_mps: float
    time_since_observation_s: float


class EgocentricView(Record):
    """Inflated obstacles, the frontier of observed floor, and pedestrians, in the base frame."""

    # The nearest range in each sector, from the center of the base. Sectors run counterclockwise from behind.
    obstacle_ranges_m: Array = array_field("f8", OBSTACLE_SECTOR_COUNT)
    unobserved_ranges_m: Array = array_field("f8", UNOBSERVED_SECTOR_COUNT)
    # The points within `NEAR_RANGE_M`: `obstacle_count` obstacles, and then frontier points up to `point_count`.
    obstacle_count: int
    point_count: int
    x: Array = array_field("f4", _MAX_NEAR_POINT_COUNT)
    y: Array = array_field("f4", _MAX_NEAR_POINT_COUNT)
    enclosure_ratio: float  # 0 in open space, and 1 between walls.
    map_age_s: float
    has_recent_pedestrians: bool  # Pedestrian traffic was observed recently.
    is_starting_up: bool  # The tracker has run too briefly to rule out traffic.
    is_depth_slow: bool  # Depth frames are too infrequent to rule out traffic.
    pedestrian_count: int
    pedestrians: RecordArray[Pedestrian] = array_field(Pedestrian, MAX_TRACK_COUNT)

    def is_traffic_possible(self) -> bool:
        """Return whether people may be walking nearby, for any of the three reasons."""
        return bool(is_traffic_possible(self))

    def get_pedestrians(self) -> RecordArray[Pedestrian]:
        """Return a view of the current pedestrians."""
        return self.pedestrians[: self.pedestrian_count]

    def get_pedestrian_positions(self) -> Array:
        """Return the pedestrians' positions, in m. Shape (n, 2)."""
        pedestrians = self.get_pedestrians()
        return np.column_stack([pedestrians["x"], pedestrians["y"]])

    def get_pedestrian_velocities(self) -> Array:
        """Return the pedestrians' velocities, in m/s. Shape (n, 2)."""
        pedestrians = self.get_pedestrians()
        return np.column_stack([pedestrians["vx"], pedestrians["vy"]])

    def get_nearest_pedestrian_distance_m(self) -> float:
        """Return the distance from the center of the base to the nearest pedestrian, or infinity."""
        pedestrians = self.get_pedestrians()
        return float(np.hypot(pedestrians["x"], pedestrians["y"]).min(initial=math.inf))

    def get_near_points(self) -> Array:
        """Return the obstacle points and then the frontier points within `NEAR_RANGE_M`. Shape (n, 2), float32."""
        return self._get_points(0, self.point_count)

    def get_obstacle_points(self) -> Array:
        """Return the inflated obstacle points within `NEAR_RANGE_M`. Shape (n, 2), float32."""
        return self._get_points(0, self.obstacle_count)

    def get_frontier_points(self) -> Array:
        """Return the boundary of unobserved floor within `NEAR_RANGE_M`. Shape (n, 2), float32."""
        return self._get_points(self.obstacle_count, self.point_count)

    def get_nearest_obstacle_range_m(self) -> float:
        """Return the distance from the center of the base to the nearest obstacle, up to `OBSTACLE_RANGE_M`."""
        return float(self.obstacle_ranges_m.min())

    def get_nearest_unobserved_range_m(self) -> float:
        """Return the distance from the center of the base to unobserved floor, up to `NEAR_RANGE_M`."""
        return float(self.unobserved_ranges_m.min())

    def _get_points(self, first_index: int, end_index: int) -> Array:
        return np.column_stack([self.x[first_index:end_index], self.y[first_index:end_index]])


@kernel
def is_traffic_possible(view: EgocentricView) -> bool:
    """Return whether pedestrians were observed recently or cannot be ruled out."""
    return view.has_recent_pedestrians or view.is_starting_up or view.is_depth_slow


@kernel
def update_egocentric_view(
    view: EgocentricView,
    local_map: LocalMap,
    pose_odom: Pose,
    time_s: float,
    is_depth_slow: bool,
    tracker_config: TrackerConfig,
) -> None:
    """Overwrite `view` with the local map as it appears from `pose_odom` at `time_s`.

    Args:
        view: Modified in place.
        local_map: Not modified.
        pose_odom: The base pose.
        time_s: The time to which pedestrians are extrapolated.
        is_depth_slow: Copied to the view. It restricts motion, but changes no inflation and no pedestrian.
        tracker_config: As a record.
    """
    tracker = local_map.tracker
    view.map_age_s = time_s - tracker.start_time_s
    view.has_recent_pedestrians = has_recent_pedestrians(tracker, time_s, tracker_config)
    view.is_starting_up = is_starting_up(tracker, time_s, tracker_config)
    view.is_depth_slow = is_depth_slow
    is_traffic_expected = view.has_recent_pedestrians or view.is_starting_up
    view.point_count = 0
    cliff_offset_m = _add_obstacles(view, local_map, pose_odom, is_traffic_expected)
    view.obstacle_count = view.point_count
    view.enclosure_ratio = _compute_enclosure_ratio(view)
    _add_frontier(view, local_map.observed_grid, pose_odom, cliff_offset_m)
    _add_pedestrians(view, tracker, pose_odom, time_s, is_traffic_expected)


@kernel
def compute_inflation_m(point_type: int, is_pedestrian: bool, is_under_dark_object: bool, is_near_cliff: bool) -> float:
    """Return the distance by which a point is moved toward the base.

    Args:
        point_type: The value of a `PointType`.
        is_pedestrian: Whether the point belongs to a person who has just been walking.
        is_under_dark_object: Whether it is a laser point that may be the leg of an object that returns no depth.
        is_near_cliff: Whether it is a frontier point within `NEAR_CLIFF_DISTANCE_M` of a measured cliff.
    """
    if point_type == PointType.CLIFF.value:
        return CLIFF_MARGIN_M
    if point_type == PointType.FRONTIER.value:
        return CLIFF_MARGIN_M / 2 if is_near_cliff else 0.0
    inflation_m = PEDESTRIAN_INFLATION_M if is_pedestrian else 0.0
    return max(inflation_m, OVERHANG_INFLATION_M) if is_under_dark_object else inflation_m


@kernel
def _add_obstacles(
    view: EgocentricView, local_map: LocalMap, pose_odom: Pose, is_traffic_expected: bool
) -> tuple[float, float]:
    """Add the stored points, and return the offset of the nearest measured cliff in the odometry frame."""
    for sector in range(OBSTACLE_SECTOR_COUNT):
        view.obstacle_ranges_m[sector] = OBSTACLE_RANGE_M
    cos = math.cos(pose_odom.yaw)
    sin = math.sin(pose_odom.yaw)
    grid = local_map.observed_grid
    cliff_offset_m = _NO_CLIFF_OFFSET_M
    for points in (local_map.laser_points, local_map.depth_points, local_map.virtual_obstacles):
        for index in range(points.count):
            x = points.x[index]
            y = points.y[index]
            dx = x - pose_odom.x
            dy = y - pose_odom.y
            if not dx * dx + dy * dy < OBSTACLE_RANGE_M**2:
                continue
            point_type = points.point_type[index]
            is_dynamic = points.point_class[index] != PointClass.STATIC.value
            is_pedestrian = is_traffic_expected and is_dynamic and points.hit_count[index] == 1
            is_under_dark_object = point_type == PointType.LASER.value and is_near_dark_object(grid, x, y)
            inflation_m = compute_inflation_m(point_type, is_pedestrian, is_under_dark_object, False)
            _add_inflated_point(view, view.obstacle_ranges_m, rotate_vector(dx, dy, cos, -sin), inflation_m)
            # A cliff inferred from invalid depth does not count: it may be a door frame that is too near to measure.
            if (
                point_type == PointType.CLIFF.value
                and compute_norm(dx, dy) < compute_norm(*cliff_offset_m)
                and not has_cell_flag(grid, x, y, NEAR_INVALID_DEPTH)
            ):
                cliff_offset_m = (dx, dy)
    return cliff_offset_m


@kernel
def _add_frontier(
    view: EgocentricView, grid: ObservedGrid, pose_odom: Pose, cliff_offset_m: tuple[float, float]
) -> None:
    for sector in range(UNOBSERVED_SECTOR_COUNT):
        view.unobserved_ranges_m[sector] = NEAR_RANGE_M
    cos = math.cos(pose_odom.yaw)
    sin = math.sin(pose_odom.yaw)
    center_row = to_cell_index(pose_odom.y)
    center_column = to_cell_index(pose_odom.x)
    for row in range(center_row - _NEAR_RANGE_CELLS, center_row + _NEAR_RANGE_CELLS + 1):
        for column in range(center_column - _NEAR_RANGE_CELLS, center_column + _NEAR_RANGE_CELLS + 1):
            if not is_frontier_cell(grid, column, row):
                continue
            x, y = get_frontier_point(grid, column, row)
            dx = x - pose_odom.x
            dy = y - pose_odom.y
            is_near_cliff = compute_norm(dx - cliff_offset_m[0], dy - cliff_offset_m[1]) < NEAR_CLIFF_DISTANCE_M
            inflation_m = compute_inflation_m(PointType.FRONTIER.value, False, False, is_near_cliff)
            _add_inflated_point(view, view.unobserved_ranges_m, rotate_vector(dx, dy, cos, -sin), inflation_m)


@kernel
def _add_inflated_point(
    view: EgocentricView, sector_ranges_m: Array, point_base: tuple[float, float], inflation_m: float
) -> None:
    """Move a point toward the base by `inflation_m`, and add it to its sector and, if it is near, to the points."""
    x, y = point_base
    if inflation_m > 0.0:
        scale = max(1.0 - inflation_m / compute_norm(x, y), MIN_INFLATED_RANGE_FRACTION)
        x *= scale
        y *= scale
    range_m = compute_norm(x, y)
    sector_count = len(sector_ranges_m)
    sector = min(int((estimate_bearing(x, y) / math.tau + 0.5) * sector_count), sector_count - 1)
    sector_ranges_m[sector] = min(sector_ranges_m[sector], range_m)
    if range_m < NEAR_RANGE_M:
        view.x[view.point_count] = x
        view.y[view.point_count] = y
        view.point_count += 1


@kernel
def _compute_enclosure_ratio(view: EgocentricView) -> float:
    enclosed_count = 0
    for sector in range(OBSTACLE_SECTOR_COUNT):
        if view.obstacle_ranges_m[sector] < ENCLOSURE_RANGE_M:
            enclosed_count += 1
    return clamp((enclosed_count / OBSTACLE_SECTOR_COUNT - OPEN_SECTOR_FRACTION) / OPEN_SECTOR_FRACTION, 0.0, 1.0)


@kernel
def _add_pedestrians(
    view: EgocentricView, tracker: PedestrianTracker, pose_odom: Pose, time_s: float, is_traffic_expected: bool
) -> None:
    """Add the walking and tentative tracks and, in traffic, the standing ones, which may start to walk."""
    cos = math.cos(pose_odom.yaw)
    sin = math.sin(pose_odom.yaw)
    extrapolation_s = max(time_s - tracker.time_s, 0.0)
    view.pedestrian_count = 0
    for index in range(tracker.track_count):
        track = tracker.tracks[index]
        may_start_walking = is_traffic_expected and not is_uncertain(track)
        if not (is_walking(track) or is_tentative(track) or may_start_walking):
            continue
        pedestrian = view.pedestrians[view.pedestrian_count]
        view.pedestrian_count += 1
        dx = track.x + track.vx * extrapolation_s - pose_odom.x
        dy = track.y + track.vy * extrapolation_s - pose_odom.y
        pedestrian.x, pedestrian.y = rotate_vector(dx, dy, cos, -sin)
        pedestrian.vx, pedestrian.vy = rotate_vector(track.vx, track.vy, cos, -sin)
        if is_tentative(track):
            pedestrian.walking_speed_mps = TYPICAL_WALKING_SPEED_MPS
        elif is_traffic_expected:
            pedestrian.walking_speed_mps = max(track.walking_speed_mps, STARTING_WALKING_SPEED_MPS)
        else:
            pedestrian.walking_speed_mps = track.walking_speed_mps
        pedestrian.position_std_m = math.sqrt(track.position_variance)
        pedestrian.velocity_std_mps = math.sqrt(track.velocity_variance)
        pedestrian.time_since_observation_s = time_s - track.last_observation_time_s
