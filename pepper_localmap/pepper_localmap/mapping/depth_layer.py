"""Marks and clears the local map's depth points, observed floor and free space."""

import math

from pepper_model.geometry.se2 import Pose, clamp, compose_pose, rotate_vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_perception.depth.depth_scan import (
    COLUMN_COUNT,
    DepthScan,
    compute_blind_zone_range,
    compute_column_coordinate,
    compute_min_visible_range,
)

from pepper_localmap.mapping.free_space_grid import FREE_SPACE_RANGE_M, compute_free_ranges, mark_free_space
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.motion_classification import classify_tracked_points, is_dynamic_hit, is_pedestrian_limb
from pepper_localmap.mapping.observed_grid import HEAD_DOWN_SLOPE, mark_observed_floor, move_window
from pepper_localmap.mapping.point_buffer import (
    CLIFF_MARGIN_M,
    PointBuffer,
    PointType,
    add_point,
    expire_dynamic_points,
    has_point_near,
    prune_points,
    record_hit,
    remove_point,
)
from pepper_localmap.mapping.scratch import MappingScratch, collect_visible_indices
from pepper_localmap.tracking.clustering import append_hit, cluster_hits
from pepper_localmap.tracking.pedestrian_tracker import (
    TrackerConfig,
    compute_column_span,
    prune_absent_tracks,
    update_tracks,
)

CLUSTER_STD_M = 0.05  # Of a pedestrian's center.
MIN_PEDESTRIAN_HIT_HEIGHT_M = 0.3  # Knee height. Lower hits are not tracked.
POINT_HALF_WIDTH_M = 0.03  # The stored points of a surface are about twice this far apart.
CLIFF_INTERIOR_SPACING_M = 0.2  # Between the points inside a drop, which would otherwise fill the buffer.
# A stored point represents a hit if it is within a tolerance that grows with range, and not much higher.
MATCH_TOLERANCE_M = 0.015
MATCH_TOLERANCE_PER_M = 0.015
MATCH_BEHIND_FRACTION = 0.6  # Of that tolerance, for a point behind the hit.
MATCH_HEIGHT_TOLERANCE_M = 0.2
# A point is cleared only if the scan is free to this multiple of its range plus this margin.
CLEARING_RANGE_FACTOR = 1.01
CLEARING_MARGIN_M = 0.02
CLEARING_HEIGHT_MARGIN_M = 0.07  # A point must be this far inside the image before its absence counts.
BLIND_ZONE_MARGIN_M = 0.03

# Keep both columns next to a coordinate inside the scan.
_MIN_COLUMN_COORDINATE = 0.5
_MAX_COLUMN_COORDINATE = COLUMN_COUNT - 0.51


@kernel
def integrate_depth_scan(
    local_map: LocalMap,
    scratch: MappingScratch,
    depth_scan: DepthScan,
    pose_odom: Pose,
    time_s: float,
    tracker_config: TrackerConfig,
) -> None:
    """Update the depth points, the pedestrian tracks and both grids from one depth scan.

    Args:
        local_map: Modified in place.
        scratch: Work arrays.
        depth_scan: The scan, with its pose in the base frame.
        pose_odom: The base pose at `time_s`.
        time_s: The scan's stamp.
        tracker_config: As a record.
    """
    points = local_map.depth_points
    observed_grid = local_map.observed_grid
    camera_pose = compose_pose(pose_odom, depth_scan.pose.x, depth_scan.pose.y, depth_scan.pose.yaw)
    prune_points(points, pose_odom, observed_grid.odometer_m, COLUMN_COUNT)
    move_window(observed_grid, pose_odom)
    expire_dynamic_points(points, observed_grid)

    compute_free_ranges(depth_scan, scratch.free_ranges_m)
    _update_visible_points(points, scratch, depth_scan, camera_pose)
    _add_hits(local_map, scratch, depth_scan, camera_pose)

    cluster_hits(scratch.cluster_buffer, camera_pose, 2.0 * depth_scan.half_fov_tan / COLUMN_COUNT, CLUSTER_STD_M)
    update_tracks(local_map.tracker, scratch.cluster_buffer, time_s, tracker_config)
    prune_absent_tracks(local_map.tracker, depth_scan, camera_pose, tracker_config)
    classify_tracked_points(points, local_map.tracker, pose_odom)

    mark_free_space(local_map.free_space_grid, observed_grid.odometer_m, depth_scan, camera_pose, scratch.free_ranges_m)
    _find_occluder_ranges(local_map, depth_scan, camera_pose, scratch.occluder_ranges_m)
    mark_observed_floor(observed_grid, depth_scan, camera_pose, scratch.occluder_ranges_m)


@kernel
def _update_visible_points(
    points: PointBuffer, scratch: MappingScratch, depth_scan: DepthScan, camera_pose: Pose
) -> None:
    """Record a hit for each stored point that the scan matches, and remove those that it shows to be free."""
    cos = math.cos(camera_pose.yaw)
    sin = math.sin(camera_pose.yaw)
    for column in range(COLUMN_COUNT):
        scratch.is_hit_matched[column] = False
    for index in range(points.count):  # Separate from the loop below, so that it vectorizes.
        forward_m, left_m = rotate_vector(points.x[index] - camera_pose.x, points.y[index] - camera_pose.y, cos, -sin)
        scratch.is_visible[index] = abs(left_m) < forward_m * depth_scan.half_fov_tan
    for rank in range(collect_visible_indices(scratch, points.count) - 1, -1, -1):
        index = scratch.visible_indices[rank]
        forward_m, left_m = rotate_vector(points.x[index] - camera_pose.x, points.y[index] - camera_pose.y, cos, -sin)
        coordinate = compute_column_coordinate(depth_scan, forward_m, left_m)
        coordinate = clamp(coordinate, _MIN_COLUMN_COORDINATE, _MAX_COLUMN_COORDINATE)
        column = int(coordinate)
        if _is_matching_hit(depth_scan, column, forward_m, left_m, points.z[index]):
            record_hit(points, index)
            scratch.is_hit_matched[column] = True
        elif _is_observed_free(depth_scan, coordinate, forward_m, points.z[index]):
            # The far side of a drop resembles floor, over the distance that a ray needs to descend below floor level.
            is_cliff = points.point_type[index] == PointType.CLIFF.value
            if not (is_cliff and forward_m + CLIFF_MARGIN_M > scratch.free_ranges_m[column]):
                remove_point(points, index)


@kernel
def _is_matching_hit(depth_scan: DepthScan, column: int, forward_m: float, left_m: float, height_m: float) -> bool:
    """Return whether a stored point, given in the scan's frame, represents a column's hit."""
    tolerance_m = MATCH_TOLERANCE_M + MATCH_TOLERANCE_PER_M * forward_m
    return (
        depth_scan.is_hit[column] != 0
        and -tolerance_m < forward_m - depth_scan.hit_forward_m[column] < MATCH_BEHIND_FRACTION * tolerance_m
        and abs(left_m - depth_scan.hit_left_m[column]) < tolerance_m
        and height_m < depth_scan.hit_height_m[column] + MATCH_HEIGHT_TOLERANCE_M
    )


@kernel
def _is_observed_free(depth_scan: DepthScan, coordinate: float, forward_m: float, height_m: float) -> bool:
    """Return whether the camera measured through a stored point, in both columns next to `coordinate`."""
    ranges_m = depth_scan.clearing_range_m
    clearing_range_m = min(ranges_m[int(coordinate - 0.5)], ranges_m[int(coordinate + 0.5)])
    if forward_m * CLEARING_RANGE_FACTOR + CLEARING_MARGIN_M > clearing_range_m:
        return False
    if height_m + CLEARING_HEIGHT_MARGIN_M / 2 > depth_scan.camera_height_m + depth_scan.max_slope * forward_m:
        return False
    min_visible_range_m = compute_min_visible_range(depth_scan, height_m - CLEARING_HEIGHT_MARGIN_M)
    return forward_m > max(min_visible_range_m, compute_blind_zone_range(depth_scan, height_m) + BLIND_ZONE_MARGIN_M)


@kernel
def _add_hits(local_map: LocalMap, scratch: MappingScratch, depth_scan: DepthScan, camera_pose: Pose) -> None:
    """Append the hits above knee height to the cluster buffer, and store those that match no stored point."""
    cos = math.cos(camera_pose.yaw)
    sin = math.sin(camera_pose.yaw)
    points = local_map.depth_points
    for column in range(COLUMN_COUNT):
        if not depth_scan.hit_forward_m[column] < FREE_SPACE_RANGE_M:
            continue
        dx, dy = rotate_vector(depth_scan.hit_forward_m[column], depth_scan.hit_left_m[column], cos, sin)
        x = camera_pose.x + dx
        y = camera_pose.y + dy
        height_m = depth_scan.hit_height_m[column]
        is_dynamic = False
        if height_m > MIN_PEDESTRIAN_HIT_HEIGHT_M:
            is_dynamic = is_dynamic_hit(local_map, x, y)
            append_hit(scratch.cluster_buffer, x, y, is_dynamic)
        if not depth_scan.is_hit[column] or scratch.is_hit_matched[column]:
            continue
        if depth_scan.is_cliff[column]:
            is_interior = depth_scan.free_range_m[column] == 0.0  # The edge of the drop is below the image.
            if not (is_interior and has_point_near(points, x, y, CLIFF_INTERIOR_SPACING_M, 0)):
                add_point(points, x, y, height_m, PointType.CLIFF, False)
        else:
            is_moving = is_dynamic or (height_m > 0.0 and is_pedestrian_limb(local_map, x, y))
            add_point(points, x, y, height_m, PointType.DEPTH, is_moving)


@kernel
def _find_occluder_ranges(local_map: LocalMap, depth_scan: DepthScan, camera_pose: Pose, ranges_m: Array) -> None:
    """Fill `ranges_m` with each column's nearest stored point, among those too near for the floor to be visible."""
    for column in range(COLUMN_COUNT):
        ranges_m[column] = math.inf
    if depth_scan.min_slope >= HEAD_DOWN_SLOPE:
        return
    cos = math.cos(camera_pose.yaw)
    sin = math.sin(camera_pose.yaw)
    for points in (local_map.laser_points, local_map.depth_points):
        for index in range(points.count):
            dx = points.x[index] - camera_pose.x
            dy = points.y[index] - camera_pose.y
            forward_m, left_m = rotate_vector(dx, dy, cos, -sin)
            if 0.0 < forward_m < depth_scan.near_range_m:
                first_column, end_column = compute_column_span(depth_scan, forward_m, left_m, POINT_HALF_WIDTH_M)
                for column in range(first_column, end_column):
                    ranges_m[column] = min(ranges_m[column], forward_m)
