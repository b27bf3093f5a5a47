"""Tracks pedestrians with constant-velocity Kalman filters. Positions and velocities are in the odometry frame.

A track starts from a cluster of dynamic hits: hits in space that was recently observed to be free.
"""

import math

import numpy as np
from pepper_model.config import Config
from pepper_model.geometry.se2 import Pose, clamp, compute_norm, rotate_vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field
from pepper_perception.depth.depth_scan import COLUMN_COUNT, DepthScan, compute_column_coordinate
from pydantic import Field

from pepper_localmap.tracking.clustering import PERSON_WIDTH_M, Cluster, ClusterBuffer

MAX_TRACK_COUNT = 40
PEDESTRIAN_RADIUS_M = 0.45  # Includes a stride.
MAX_APPARENT_STANDING_SPEED_MPS = 0.9  # A person standing nearby can appear this fast as the view sweeps over them.
MAX_PAUSE_S = 1.5  # A person who stops or turns around for less than this is still walking.
GATE_SIGMAS = 2.0  # The association gate grows by this many standard deviations of the track's position.
WALKING_SIGMAS = 1.5  # A walking speed must exceed this many standard deviations of the velocity.
MIN_VELOCITY_OBSERVATIONS = 3  # A track with fewer has no usable velocity.
# A track is uncertain while its velocity has a larger standard deviation and it has fewer observations than these.
UNCERTAIN_VELOCITY_STD_MPS = 0.45
CERTAIN_OBSERVATION_COUNT = 5
MAX_SPURIOUS_HIT_COUNT = 2  # This many hits may be sensor noise.
MIN_TRAFFIC_OBSERVATIONS = 6
MIN_VERIFICATION_RANGE_M = 0.6  # Nearer than this, the camera cannot show that a person is absent.


class TrackerConfig(Config):
    """Noise, association and lifetime of pedestrian tracks."""

    process_noise_std_mps: float = Field(
        default=0.22, ge=0.05, le=2.0, description="Standard deviation of the change of velocity in 1 s, in m/s"
    )
    initial_velocity_std_mps: float = Field(
        default=0.9, ge=0.5, le=3.0, description="Standard deviation of a new track's velocity, in m/s"
    )
    min_gate_m: float = Field(
        default=0.35, ge=0.1, le=0.6, description="Association distance for a track whose position is exact, in m"
    )
    max_gate_m: float = Field(
        default=0.75, ge=0.6, le=2.0, description="Largest association distance for a track with a velocity, in m"
    )
    initial_gate_m: float = Field(
        default=1.2, ge=0.6, le=3.0, description="Largest association distance for a track without a velocity, in m"
    )
    maneuver_threshold_sigmas: float = Field(
        default=2.5, ge=1.0, le=10.0, description="Innovation that resets a track's certainty, in standard deviations"
    )
    min_walking_speed_mps: float = Field(
        default=0.3, ge=0.1, le=0.5, description="Speed above which a track is walking, in m/s"
    )
    max_walking_speed_mps: float = Field(
        default=2.5, ge=2.0, le=6.0, description="Speed above which a track is an association error, in m/s"
    )
    track_timeout_s: float = Field(
        default=3.0, ge=2.1, le=10.0, description="Lifetime of an unobserved track that is certain or walking, in s"
    )
    tentative_timeout_s: float = Field(
        default=2.2, ge=2.1, le=10.0, description="Lifetime of an unobserved tentative track, in s"
    )
    spurious_timeout_s: float = Field(
        default=0.8, ge=0.3, le=10.0, description="Lifetime of an unobserved track of one or two hits, in s"
    )
    max_miss_count: int = Field(
        default=3, ge=2, le=20, description="Number of depth frames that must show a track to be absent"
    )
    traffic_speed_mps: float = Field(
        default=0.6, ge=0.3, le=1.0, description="Speed above which a track counts as pedestrian traffic, in m/s"
    )
    traffic_timeout_s: float = Field(
        default=45.0, ge=10.0, le=3600.0, description="Time for which traffic is expected after it was observed, in s"
    )
    startup_duration_s: float = Field(
        default=2.5, ge=2.1, le=60.0, description="Time after the first reading for which traffic is assumed, in s"
    )
    extended_startup_duration_s: float = Field(
        default=8.0, ge=2.1, le=60.0, description="Replaces startup_duration_s while any track exists, in s"
    )


class Track(Record):
    """The state of one Kalman filter. Both axes share one covariance matrix."""

    x: float
    y: float
    vx: float
    vy: float
    position_variance: float
    covariance: float  # Of position and velocity.
    velocity_variance: float
    last_observation_time_s: float
    last_dynamic_time_s: float  # Of the last association with a dynamic cluster.
    last_walking_time_s: float  # Of the last observation with a significant walking speed.
    walking_speed_mps: float  # At that observation.
    observation_count: int
    hit_count: int
    miss_count: int


class PedestrianTracker(Record):
    """The current tracks, and the times that tell whether pedestrian traffic is likely."""

    has_started: bool
    time_s: float  # To which the tracks have been predicted.
    track_count: int
    tracks: RecordArray[Track] = array_field(Track, MAX_TRACK_COUNT)
    start_time_s: float
    last_traffic_time_s: float  # When a track last exceeded `TrackerConfig.traffic_speed_mps`.

    def get_tracks(self) -> RecordArray[Track]:
        """Return a view of the current tracks."""
        return self.tracks[: self.track_count]

    def has_walking_track_near(self, position_odom: Array, radius_m: float, since_time_s: float) -> bool:
        """Return whether a track within `radius_m` of `position_odom` (2,) has walked after `since_time_s`."""
        tracks = self.get_tracks()
        is_near = np.hypot(tracks["x"] - position_odom[0], tracks["y"] - position_odom[1]) < radius_m
        return bool((is_near & (tracks["last_walking_time_s"] > since_time_s)).any())


@kernel
def is_walking(track: Track) -> bool:
    """Return whether the track walked within `MAX_PAUSE_S` of its last observation."""
    return track.last_observation_time_s - track.last_walking_time_s < MAX_PAUSE_S


@kernel
def is_uncertain(track: Track) -> bool:
    """Return whether the track's velocity is too uncertain to tell walking from standing."""
    is_new = track.observation_count < CERTAIN_OBSERVATION_COUNT
    return track.velocity_variance > UNCERTAIN_VELOCITY_STD_MPS**2 and is_new


@kernel
def is_tentative(track: Track) -> bool:
    """Return whether the track has too many hits to be noise, but may be moving in any direction."""
    return is_uncertain(track) and track.hit_count > MAX_SPURIOUS_HIT_COUNT


@kernel
def has_track_near(tracker: PedestrianTracker, x: float, y: float, radius_m: float) -> bool:
    """Return whether any track is within `radius_m` of (x, y)."""
    for index in range(tracker.track_count):
        if compute_norm(tracker.tracks[index].x - x, tracker.tracks[index].y - y) < radius_m:
            return True
    return False


@kernel
def has_recent_pedestrians(tracker: PedestrianTracker, time_s: float, config: TrackerConfig) -> bool:
    """Return whether pedestrian traffic was observed within `config.traffic_timeout_s`."""
    return time_s - tracker.last_traffic_time_s < config.traffic_timeout_s


@kernel
def is_starting_up(tracker: PedestrianTracker, time_s: float, config: TrackerConfig) -> bool:
    """Return whether the tracker has run too briefly to rule out pedestrian traffic."""
    duration_s = config.extended_startup_duration_s if tracker.track_count > 0 else config.startup_duration_s
    return time_s - tracker.start_time_s < duration_s


@kernel
def update_tracks(tracker: PedestrianTracker, buffer: ClusterBuffer, time_s: float, config: TrackerConfig) -> None:
    """Predict the tracks to `time_s`, correct them with the buffer's clusters, and start tracks for the rest."""
    _predict_tracks(tracker, time_s, config)
    while True:
        track_index, cluster_index = _find_nearest_pair(tracker, buffer, config)
        if track_index < 0:
            break
        _assign_cluster(tracker, tracker.tracks[track_index], buffer.clusters[cluster_index], config)
    for index in range(buffer.cluster_count):
        cluster = buffer.clusters[index]
        if cluster.is_dynamic and not cluster.is_associated:
            _start_track(tracker, cluster, config)


@kernel
def prune_absent_tracks(
    tracker: PedestrianTracker, depth_scan: DepthScan, camera_pose: Pose, config: TrackerConfig
) -> None:
    """Remove the tracks whose position the camera repeatedly observes to be free."""
    cos = math.cos(camera_pose.yaw)
    sin = math.sin(camera_pose.yaw)
    for index in range(tracker.track_count - 1, -1, -1):
        track = tracker.tracks[index]
        forward_m, left_m = rotate_vector(track.x - camera_pose.x, track.y - camera_pose.y, cos, -sin)
        is_in_range = MIN_VERIFICATION_RANGE_M < forward_m < depth_scan.far_range_m
        if not is_in_range or abs(left_m) + PERSON_WIDTH_M / 2 > forward_m * depth_scan.half_fov_tan:
            continue
        clearing_range_m = math.inf
        first_column, end_column = compute_column_span(depth_scan, forward_m, left_m, PEDESTRIAN_RADIUS_M)
        for column in range(first_column, end_column):
            clearing_range_m = min(clearing_range_m, depth_scan.clearing_range_m[column])
        if clearing_range_m > forward_m + PEDESTRIAN_RADIUS_M:
            track.miss_count += 1
        if track.miss_count >= config.max_miss_count:
            _remove_track(tracker, index)


@kernel
def compute_column_span(depth_scan: DepthScan, forward_m: float, left_m: float, half_width_m: float) -> tuple[int, int]:
    """Return the first and the exclusive last column that an object covers. Its position is in the scan's frame."""
    first = compute_column_coordinate(depth_scan, forward_m, left_m - half_width_m)
    last = compute_column_coordinate(depth_scan, forward_m, left_m + half_width_m)
    return int(clamp(first, 0.0, COLUMN_COUNT)), int(clamp(last + 1.0, 0.0, COLUMN_COUNT))


@kernel
def _predict_tracks(tracker: PedestrianTracker, time_s: float, config: TrackerConfig) -> None:
    """Run the Kalman prediction, and remove the tracks that have timed out."""
    step_s = max(time_s - tracker.time_s, 1e-6)
    tracker.time_s += step_s
    if not tracker.has_started:
        tracker.has_started = True
        tracker.start_time_s = time_s
        tracker.last_traffic_time_s = -math.inf
    for index in range(tracker.track_count - 1, -1, -1):
        track = tracker.tracks[index]
        track.x += track.vx * step_s
        track.y += track.vy * step_s
        track.position_variance += step_s * (2.0 * track.covariance + step_s * track.velocity_variance)
        track.covariance += step_s * track.velocity_variance
        track.velocity_variance += step_s * config.process_noise_std_mps**2
        if tracker.time_s - track.last_observation_time_s > _get_timeout_s(track, config):
            _remove_track(tracker, index)


@kernel
def _get_timeout_s(track: Track, config: TrackerConfig) -> float:
    if is_walking(track) or not is_uncertain(track):
        return config.track_timeout_s
    return config.tentative_timeout_s if is_tentative(track) else config.spurious_timeout_s


@kernel
def _remove_track(tracker: PedestrianTracker, index: int) -> None:
    """Move the last track to `index`. A loop that removes tracks must therefore run backward."""
    tracker.track_count -= 1
    tracker.tracks[index] = tracker.tracks[tracker.track_count]


@kernel
def _find_nearest_pair(tracker: PedestrianTracker, buffer: ClusterBuffer, config: TrackerConfig) -> tuple[int, int]:
    """Return the indices of the nearest unassociated track and cluster within the gate, or (-1, -1).

    A static cluster may be a wall, so only a walking track is associated with one, and only briefly.
    """
    min_distance_m = math.inf
    nearest_pair = (-1, -1)
    for track_index in range(tracker.track_count):
        track = tracker.tracks[track_index]
        if not track.last_observation_time_s < tracker.time_s:
            continue
        has_velocity = track.observation_count >= MIN_VELOCITY_OBSERVATIONS
        max_gate_m = config.max_gate_m if has_velocity else config.initial_gate_m
        dynamic_gate_m = min(config.min_gate_m + GATE_SIGMAS * math.sqrt(track.position_variance), max_gate_m)
        accepts_static = is_walking(track) and tracker.time_s - track.last_dynamic_time_s < MAX_PAUSE_S
        static_gate_m = config.min_gate_m if accepts_static else 0.0
        for cluster_index in range(buffer.cluster_count):
            cluster = buffer.clusters[cluster_index]
            distance_m = compute_norm(track.x - cluster.x, track.y - cluster.y)
            gate_m = dynamic_gate_m if cluster.is_dynamic else static_gate_m
            if not cluster.is_associated and distance_m < min(min_distance_m, gate_m):
                min_distance_m = distance_m
                nearest_pair = (track_index, cluster_index)
    return nearest_pair


@kernel
def _assign_cluster(tracker: PedestrianTracker, track: Track, cluster: Cluster, config: TrackerConfig) -> None:
    """Correct a track with a cluster, and record whether it walks and counts as traffic."""
    cluster.is_associated = True
    _correct_track(track, cluster, config)
    track.hit_count += cluster.hit_count
    track.observation_count += 1
    track.miss_count = 0
    track.last_observation_time_s = tracker.time_s
    if cluster.is_dynamic:
        track.last_dynamic_time_s = tracker.time_s
    speed_mps = compute_norm(track.vx, track.vy)
    min_speed_mps = max(config.min_walking_speed_mps, WALKING_SIGMAS * math.sqrt(track.velocity_variance))
    has_velocity = track.observation_count >= MIN_VELOCITY_OBSERVATIONS
    if has_velocity and min_speed_mps < speed_mps < config.max_walking_speed_mps:
        track.last_walking_time_s = tracker.time_s
        track.walking_speed_mps = speed_mps
        if speed_mps > config.traffic_speed_mps and track.observation_count >= MIN_TRAFFIC_OBSERVATIONS:
            tracker.last_traffic_time_s = tracker.time_s


@kernel
def _correct_track(track: Track, cluster: Cluster, config: TrackerConfig) -> None:
    """Run the Kalman correction. A large innovation means a maneuver or another person, and inflates the variances."""
    dx = cluster.x - track.x
    dy = cluster.y - track.y
    squared_innovation = compute_norm(dx, dy) ** 2
    measurement_variance = cluster.position_std_m**2
    squared_threshold = config.maneuver_threshold_sigmas**2 * (track.position_variance + measurement_variance)
    if squared_innovation > squared_threshold and track.observation_count >= MIN_VELOCITY_OBSERVATIONS:
        track.position_variance += squared_innovation
        track.velocity_variance += (config.initial_velocity_std_mps / 2) ** 2
        track.observation_count = MIN_VELOCITY_OBSERVATIONS - 1
    innovation_variance = track.position_variance + measurement_variance
    position_gain = track.position_variance / innovation_variance
    velocity_gain = track.covariance / innovation_variance
    track.x += position_gain * dx
    track.y += position_gain * dy
    track.vx += velocity_gain * dx
    track.vy += velocity_gain * dy
    track.velocity_variance -= velocity_gain * track.covariance
    track.position_variance *= 1.0 - position_gain
    track.covariance *= 1.0 - position_gain


@kernel
def _start_track(tracker: PedestrianTracker, cluster: Cluster, config: TrackerConfig) -> None:
    """Start a track at a cluster, unless that is the other leg of a tracked person."""
    if tracker.track_count >= MAX_TRACK_COUNT or has_track_near(tracker, cluster.x, cluster.y, PEDESTRIAN_RADIUS_M):
        return
    track = tracker.tracks[tracker.track_count]
    tracker.track_count += 1
    track.x = cluster.x
    track.y = cluster.y
    track.vx = 0.0
    track.vy = 0.0
    track.position_variance = cluster.position_std_m**2
    track.covariance = 0.0
    track.velocity_variance = config.initial_velocity_std_mps**2
    track.last_observation_time_s = tracker.time_s
    track.last_dynamic_time_s = tracker.time_s
    track.last_walking_time_s = -math.inf
    track.walking_speed_mps = 0.0
    track.observation_count = 1
    track.hit_count = cluster.hit_count
    track.miss_count = 0
