"""Virtual obstacles, including sonar echoes that no stored point explains: glass, or an object behind the robot.

A sonar measures no bearing, so such an echo blocks its whole cone at that range for as long as it persists. An echo
that approaches from behind is an overtaking pedestrian, and is passed to the tracker.
"""

import math
from collections.abc import Sequence

from pepper_model.geometry.se2 import Pose, compose_pose, compute_norm, rotate_vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_model.robot.sensors import (
    BACK_SONAR,
    SONAR_CONE_RAD,
    SONAR_HEIGHT_M,
    SONAR_MIN_RANGE_M,
    SONAR_X_M,
    SONAR_YAW_RAD,
)
from pepper_perception.depth.depth_scan import TALL_OBSTACLE_HEIGHT_M

from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.point_buffer import POINT_CAPACITY, PointType, add_point
from pepper_localmap.mapping.scratch import MappingScratch
from pepper_localmap.tracking.clustering import append_hit, cluster_hits
from pepper_localmap.tracking.pedestrian_tracker import TrackerConfig, update_tracks

SONAR_COUNT = len(SONAR_X_M)
MAX_ECHO_RANGE_M = 1.2  # Farther echoes create no obstacle.
EXPLANATION_TOLERANCE_M = 0.2  # A stored point may lie this far beyond the echo, or outside the cone.
MIN_CONSECUTIVE_ECHOES = 3  # Spurious echoes are common.
ARC_POINT_COUNT = 9
MAX_VIRTUAL_POINT_COUNT = POINT_CAPACITY - SONAR_COUNT * ARC_POINT_COUNT
# The decrease of the rear range per step that indicates an overtaking pedestrian.
MIN_APPROACH_STEP_M = 0.03
MAX_APPROACH_STEP_M = 0.3
CLUSTER_STD_M = 0.1


class SonarState(Record):
    """Counts of consecutive echoes."""

    unexplained_counts: Array = array_field("i8", SONAR_COUNT)
    previous_rear_range_m: float
    approach_count: int


def update_virtual_obstacles(
    local_map: LocalMap,
    scratch: MappingScratch,
    state: SonarState,
    points_odom: Array,
    sonar_ranges_m: Sequence[float],
    pose_odom: Pose,
    time_s: float,
    tracker_config: TrackerConfig,
) -> None:
    """Replace the virtual obstacles by `points_odom` and the arcs of unexplained echoes.

    Args:
        local_map: Modified in place.
        scratch: Work arrays.
        state: Modified in place.
        points_odom: Keep-out boundaries and lidar hits. Shape (n, 2), with n at most `MAX_VIRTUAL_POINT_COUNT`.
        sonar_ranges_m: The front and rear ranges, or no element if there are none.
        pose_odom: The base pose.
        time_s: The time of the ranges.
        tracker_config: As a record.
    """
    local_map.virtual_obstacles.set_virtual_points(points_odom, TALL_OBSTACLE_HEIGHT_M)
    for sonar, range_m in enumerate(sonar_ranges_m):
        _integrate_echo(local_map, state, sonar, range_m, pose_odom)
    if sonar_ranges_m:
        _track_rear_echo(local_map, scratch, state, sonar_ranges_m[BACK_SONAR], pose_odom, time_s, tracker_config)


@kernel
def _integrate_echo(local_map: LocalMap, state: SonarState, sonar: int, range_m: float, pose_odom: Pose) -> None:
    """Add an arc of virtual obstacles once an unexplained echo has persisted."""
    sonar_pose = compose_pose(pose_odom, SONAR_X_M[sonar], 0.0, SONAR_YAW_RAD[sonar])
    is_unexplained = 0.0 < range_m < MAX_ECHO_RANGE_M and not _is_explained(local_map, sonar_pose, range_m)
    state.unexplained_counts[sonar] = state.unexplained_counts[sonar] + 1 if is_unexplained else 0
    if state.unexplained_counts[sonar] < MIN_CONSECUTIVE_ECHOES:
        return
    # At the minimum range the object may be nearer still, so the arc is put at the rim of the base.
    arc_radius_m = range_m if range_m > SONAR_MIN_RANGE_M else BASE_RADIUS_M - abs(SONAR_X_M[sonar])
    for index in range(ARC_POINT_COUNT):
        angle_rad = sonar_pose.yaw + SONAR_CONE_RAD * (index / (ARC_POINT_COUNT - 1) - 0.5)
        x = sonar_pose.x + arc_radius_m * math.cos(angle_rad)
        y = sonar_pose.y + arc_radius_m * math.sin(angle_rad)
        add_point(local_map.virtual_obstacles, x, y, SONAR_HEIGHT_M[sonar], PointType.VIRTUAL, False)


@kernel
def _track_rear_echo(
    local_map: LocalMap,
    scratch: MappingScratch,
    state: SonarState,
    range_m: float,
    pose_odom: Pose,
    time_s: float,
    tracker_config: TrackerConfig,
) -> None:
    """Pass an unexplained echo that keeps approaching from behind to the tracker."""
    sonar_pose = compose_pose(pose_odom, SONAR_X_M[BACK_SONAR], 0.0, SONAR_YAW_RAD[BACK_SONAR])
    is_approaching = MIN_APPROACH_STEP_M < state.previous_rear_range_m - range_m < MAX_APPROACH_STEP_M
    state.approach_count = state.approach_count + 1 if is_approaching else 0
    state.previous_rear_range_m = range_m
    if state.approach_count >= MIN_CONSECUTIVE_ECHOES and not _is_explained(local_map, sonar_pose, range_m):
        echo_pose = compose_pose(sonar_pose, range_m, 0.0, 0.0)
        append_hit(scratch.cluster_buffer, echo_pose.x, echo_pose.y, True)
        cluster_hits(scratch.cluster_buffer, sonar_pose, SONAR_CONE_RAD, CLUSTER_STD_M)
        update_tracks(local_map.tracker, scratch.cluster_buffer, time_s, tracker_config)


@kernel
def _is_explained(local_map: LocalMap, sonar_pose: Pose, range_m: float) -> bool:
    """Return whether a stored point in the sonar's cone could have caused an echo at `range_m`."""
    cos = math.cos(sonar_pose.yaw)
    sin = math.sin(sonar_pose.yaw)
    half_cone_tan = math.tan(SONAR_CONE_RAD / 2)
    match_count = 0
    for points in (local_map.laser_points, local_map.depth_points):
        for index in range(points.count):  # Without an early exit, the loop vectorizes.
            forward_m, left_m = rotate_vector(points.x[index] - sonar_pose.x, points.y[index] - sonar_pose.y, cos, -sin)
            is_in_cone = (forward_m > 0.0) & (abs(left_m) < forward_m * half_cone_tan + EXPLANATION_TOLERANCE_M)
            if is_in_cone & (compute_norm(forward_m, left_m) < range_m + EXPLANATION_TOLERANCE_M):
                match_count += 1
    return match_count > 0
