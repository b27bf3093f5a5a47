"""Marks and clears the local map's laser points."""

import math

from pepper_model.geometry.se2 import Pose, Twist, compute_norm, estimate_bearing, integrate_twist, rotate_vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import (
    BEAM_COUNT,
    BEAM_SPACING_RAD,
    BEAMS_PER_LASER,
    FRONT_LASER,
    LASER_HEIGHT_M,
    LASER_MAX_RANGE_M,
    LASER_X_M,
    LASER_Y_M,
    LASER_YAW_RAD,
    LEFT_LASER,
)
from pepper_perception.laser.beams import LaserBeams, compute_beam_point, update_beams

from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.motion_classification import classify_tracked_points, is_dynamic_hit, is_pedestrian_limb
from pepper_localmap.mapping.point_buffer import (
    PointBuffer,
    PointType,
    add_point,
    expire_dynamic_points,
    prune_points,
    record_hit,
    remove_point,
)
from pepper_localmap.mapping.scratch import MappingScratch, collect_visible_indices
from pepper_localmap.tracking.clustering import append_hit, cluster_hits
from pepper_localmap.tracking.pedestrian_tracker import TrackerConfig, update_tracks

MEAN_SCAN_AGE_S = 0.04  # The driver polls the lasers, and stamps a scan when it arrives.
CLEARING_MISS_COUNT = 3  # A table leg occasionally falls between two beams.
BEAM_TOLERANCE = 0.3  # In beam spacings. A point this near a beam is tested against that beam alone.
FAN_TOLERANCE = 0.9 * BEAM_TOLERANCE  # Beyond a laser's outer beams. It is smaller, so that indices stay in range.
MATCH_DISTANCE_M = 0.05
POSITION_SMOOTHING = 0.25  # Weight of a new hit in a point's running mean, which reduces the lasers' noise.
CLUSTER_STD_M = 0.12  # Of a pedestrian's center, estimated from their feet.
NOT_VISIBLE = -1.0  # The beam coordinate of a point that no laser covers.

_SIDE_LASER_COS = math.cos(LASER_YAW_RAD[LEFT_LASER])
_SIDE_LASER_SIN = math.sin(LASER_YAW_RAD[LEFT_LASER])


@kernel
def integrate_scan(
    local_map: LocalMap,
    scratch: MappingScratch,
    ranges_m: Array,
    beams: LaserBeams,
    pose_odom: Pose,
    velocity: Twist,
    time_s: float,
    tracker_config: TrackerConfig,
) -> bool:
    """Update the laser points and the pedestrian tracks from one driver scan.

    Args:
        local_map: Modified in place.
        scratch: Work arrays.
        ranges_m: The driver's scan. Shape (DRIVER_SCAN_SIZE,).
        beams: Holds the previous scan, and receives this one.
        pose_odom: The base pose at `time_s`.
        velocity: The measured base velocity, which compensates for the scan's age.
        time_s: The scan's stamp.
        tracker_config: As a record.

    Returns:
        False if the scan repeats the previous one, in which case the map is unchanged.
    """
    if not update_beams(ranges_m, beams):
        return False
    points = local_map.laser_points
    scan_pose = integrate_twist(pose_odom, velocity, -MEAN_SCAN_AGE_S)
    prune_points(points, scan_pose, local_map.observed_grid.odometer_m, BEAM_COUNT)
    expire_dynamic_points(points, local_map.observed_grid)
    _project_beams_and_points(points, scratch, beams, scan_pose)
    for rank in range(collect_visible_indices(scratch, points.count) - 1, -1, -1):
        _update_visible_point(points, scratch, beams, scratch.visible_indices[rank])
    _add_hits(local_map, scratch, beams)
    cluster_hits(scratch.cluster_buffer, scan_pose, BEAM_SPACING_RAD, CLUSTER_STD_M)
    update_tracks(local_map.tracker, scratch.cluster_buffer, time_s - MEAN_SCAN_AGE_S, tracker_config)
    classify_tracked_points(points, local_map.tracker, pose_odom)
    return True


@kernel
def _project_beams_and_points(points: PointBuffer, scratch: MappingScratch, beams: LaserBeams, scan_pose: Pose) -> None:
    """Fill `scratch` with each beam's end in the odometry frame, and each point's coordinates among the beams."""
    cos = math.cos(scan_pose.yaw)
    sin = math.sin(scan_pose.yaw)
    for beam in range(BEAM_COUNT):
        x, y = compute_beam_point(beam, beams.free_range_m[beam])
        dx, dy = rotate_vector(x, y, cos, sin)
        scratch.beam_end_x[beam] = scan_pose.x + dx
        scratch.beam_end_y[beam] = scan_pose.y + dy
        scratch.is_hit_matched[beam] = False
    for index in range(points.count):  # Separate from the update of the points, so that it vectorizes.
        x, y = rotate_vector(points.x[index] - scan_pose.x, points.y[index] - scan_pose.y, cos, -sin)
        scratch.beam_coordinates[index], scratch.laser_ranges_m[index] = _compute_beam_coordinate(x, y)
        scratch.is_visible[index] = scratch.beam_coordinates[index] > NOT_VISIBLE


@kernel
def _compute_beam_coordinate(x: float, y: float) -> tuple[float, float]:
    """Return a base-frame point's fractional beam index, or `NOT_VISIBLE`, and its distance from that laser."""
    is_in_front = x > abs(y)
    side = 1.0 if y > 0.0 else -1.0  # The side lasers mirror each other.
    side_forward_m, side_left_m = rotate_vector(
        x - LASER_X_M[LEFT_LASER], y - side * LASER_Y_M[LEFT_LASER], _SIDE_LASER_COS, -side * _SIDE_LASER_SIN
    )
    forward_m = x - LASER_X_M[FRONT_LASER] if is_in_front else side_forward_m
    left_m = y if is_in_front else side_left_m
    beam_offset = estimate_bearing(forward_m, left_m) / BEAM_SPACING_RAD
    range_m = compute_norm(forward_m, left_m)
    center_beam = BEAM_COUNT // 2 + (0.0 if is_in_front else side * BEAMS_PER_LASER)
    is_visible = (abs(beam_offset) < BEAMS_PER_LASER // 2 + FAN_TOLERANCE) & (range_m < LASER_MAX_RANGE_M)
    return (center_beam + beam_offset if is_visible else NOT_VISIBLE), range_m


@kernel
def _update_visible_point(points: PointBuffer, scratch: MappingScratch, beams: LaserBeams, index: int) -> None:
    """Record a hit or a miss for a stored point, and remove it after `CLEARING_MISS_COUNT` misses."""
    coordinate = scratch.beam_coordinates[index]
    beam = int(coordinate + 0.5)
    dx = scratch.beam_end_x[beam] - points.x[index]
    dy = scratch.beam_end_y[beam] - points.y[index]
    # A point between two beams is missed only if both pass it.
    lower_beam = int(coordinate + BEAM_TOLERANCE)
    upper_beam = int(coordinate + 1.0 - BEAM_TOLERANCE)
    free_range_m = min(beams.free_range_m[lower_beam], beams.free_range_m[upper_beam])
    if beams.is_hit[beam] and dx * dx + dy * dy < MATCH_DISTANCE_M**2:
        points.x[index] += POSITION_SMOOTHING * dx
        points.y[index] += POSITION_SMOOTHING * dy
        record_hit(points, index)
        scratch.is_hit_matched[beam] = True
    elif scratch.laser_ranges_m[index] + MATCH_DISTANCE_M < free_range_m:
        points.miss_count[index] += 1
        if points.miss_count[index] >= CLEARING_MISS_COUNT:
            remove_point(points, index)


@kernel
def _add_hits(local_map: LocalMap, scratch: MappingScratch, beams: LaserBeams) -> None:
    """Append every hit to the cluster buffer, and store those that match no stored point."""
    for beam in range(BEAM_COUNT):
        if not beams.is_hit[beam]:
            continue
        x = scratch.beam_end_x[beam]
        y = scratch.beam_end_y[beam]
        is_dynamic = is_dynamic_hit(local_map, x, y)
        append_hit(scratch.cluster_buffer, x, y, is_dynamic)
        if not scratch.is_hit_matched[beam]:
            is_moving = is_dynamic or is_pedestrian_limb(local_map, x, y)
            add_point(local_map.laser_points, x, y, LASER_HEIGHT_M, PointType.LASER, is_moving)
