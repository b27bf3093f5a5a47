"""Decides which hits and stored points belong to pedestrians. Positions are in the odometry frame."""

from pepper_model.geometry.se2 import Pose, compute_norm
from pepper_model.jit.kernel import kernel

from pepper_localmap.mapping.free_space_grid import is_recently_free
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.observed_grid import is_surrounded_by_observed
from pepper_localmap.mapping.point_buffer import (
    CONFIRMED_HIT_COUNT,
    PointBuffer,
    classify_person_points,
    has_point_near,
)
from pepper_localmap.tracking.pedestrian_tracker import (
    MAX_APPARENT_STANDING_SPEED_MPS,
    PEDESTRIAN_RADIUS_M,
    PedestrianTracker,
    has_track_near,
    is_uncertain,
    is_walking,
)

# A hit this near a confirmed point belongs to the same object.
DYNAMIC_HIT_SEPARATION_M = 0.15
LIMB_SEPARATION_M = 0.06
MAX_LIMB_DISTANCE_M = 0.75  # From a track.


@kernel
def is_dynamic_hit(local_map: LocalMap, x: float, y: float) -> bool:
    """Return whether a hit lies in recently free space and away from every confirmed point."""
    is_free = is_recently_free(local_map.free_space_grid, local_map.observed_grid.odometer_m, x, y)
    return is_free and not _has_confirmed_point_near(local_map, x, y, DYNAMIC_HIT_SEPARATION_M)


@kernel
def is_pedestrian_limb(local_map: LocalMap, x: float, y: float) -> bool:
    """Return whether a hit belongs to a tracked person who is too near other obstacles for `is_dynamic_hit`."""
    return (
        has_track_near(local_map.tracker, x, y, MAX_LIMB_DISTANCE_M)
        and is_surrounded_by_observed(local_map.observed_grid, x, y)
        and not _has_confirmed_point_near(local_map, x, y, LIMB_SEPARATION_M)
    )


@kernel
def classify_tracked_points(points: PointBuffer, tracker: PedestrianTracker, pose_odom: Pose) -> None:
    """Reclassify the points around each track that the last reading observed and whose velocity is certain."""
    for index in range(tracker.track_count):
        track = tracker.tracks[index]
        if track.last_observation_time_s == tracker.time_s and not is_uncertain(track):
            is_slow = compute_norm(track.vx, track.vy) < MAX_APPARENT_STANDING_SPEED_MPS
            classify_person_points(points, track.x, track.y, PEDESTRIAN_RADIUS_M, is_walking(track), is_slow, pose_odom)


@kernel
def _has_confirmed_point_near(local_map: LocalMap, x: float, y: float, radius_m: float) -> bool:
    if has_point_near(local_map.laser_points, x, y, radius_m, CONFIRMED_HIT_COUNT):
        return True
    return has_point_near(local_map.depth_points, x, y, radius_m, CONFIRMED_HIT_COUNT)
