"""Tracking of hanging hands and forearms across point clouds."""

import math
from dataclasses import dataclass, field

import numpy as np
from pepper_model.jit.record import Array

from pepper_perception.detection.types import LimbType
from pepper_perception.people.limb_fitting import (
    CLUSTER_RADIUS_M,
    LIMB_RADIUS_M,
    SLICE_HEIGHTS_M,
    VISIBLE_SURFACE_OFFSET_M,
    fit_limb_axis,
    is_hanging_limb,
    move_toward_camera,
    select_slice,
)
from pepper_perception.people.point_cloud import MIN_SURFACE_POINTS, DetectionRay, PointCloudFrame

ASSOCIATION_GATE_M = 0.2  # From the reach paper.
CONFIRMATION_DETECTION_COUNT = 6
TRACK_TIMEOUT_S = 3.0
MAX_PREDICTION_S = 0.2
MAX_INNOVATION_M = 0.07  # The largest accepted distance between the predicted and the measured position.
MAX_VELOCITY_INTERVAL_S = 0.35  # Positions that are farther apart in time give no velocity measurement.
LIMB_RADIUS_BOUNDS_M = (0.02, 0.045)

# In the depth camera's blind zone, the bearing comes from color detections and the range is extrapolated.
BEARING_GATE_M = 0.06
BEARING_GAIN = 0.3
MAX_EXTRAPOLATION_S = 1.5
MAX_STATIONARY_SPEED_MPS = 0.06


@dataclass
class LimbTrack:
    """The state of one tracked hand or forearm.

    Attributes:
        limb_type: "hand", or "arm" for a forearm.
        center_odom: The point on the limb's axis at the touch height, in m. Shape (3,).
        observed_at_s: Time of the latest update from depth or color.
        velocity_mps: Filtered horizontal velocity in the odometry frame. Shape (3,).
        detection_heights_m: Height of each associated detection in which the limb was hanging.
        position_history_odom: The positions that were measured in depth.
        measured_at_s: Time of the latest update from depth.
        surface_offsets_m: Horizontal offsets from the axis to the surface points at that time. Shape (n, 2).
    """

    limb_type: LimbType
    center_odom: Array
    observed_at_s: float
    velocity_mps: Array = field(default_factory=lambda: np.zeros(3))
    detection_heights_m: list[float] = field(default_factory=list)
    position_history_odom: list[Array] = field(default_factory=list)
    measured_at_s: float = -math.inf
    surface_offsets_m: Array = field(default_factory=lambda: np.empty((0, 2)))

    @property
    def is_extrapolated(self) -> bool:
        """True if the latest update came from color only, so the range is the one last measured in depth."""
        return self.measured_at_s < self.observed_at_s

    @property
    def is_confirmed(self) -> bool:
        """True once `CONFIRMATION_DETECTION_COUNT` detections have been associated with the track."""
        return len(self.detection_heights_m) >= CONFIRMATION_DETECTION_COUNT

    def update_from_cloud(self, cloud: PointCloudFrame, person_axis_odom: Array | None) -> bool:
        """Measure the limb near its predicted position: in depth or, in the blind zone, in the color detections.

        Args:
            cloud: The latest point cloud.
            person_axis_odom: The body axis of the limb's owner, shape (2,), if it is known.

        Returns:
            True if the limb was observed.
        """
        prediction_s = min(cloud.time_s - self.observed_at_s, MAX_PREDICTION_S)
        predicted_odom = self.center_odom + self.velocity_mps * prediction_s
        # A limb that is partly in the blind zone or partly occluded would be measured as too distant.
        nearest_surface_odom = move_toward_camera(predicted_odom, cloud, LIMB_RADIUS_M)
        if cloud.is_in_blind_zone(nearest_surface_odom):
            return self._update_from_detections(cloud)
        measured_odom = None
        if not cloud.has_invalid_depth_at(nearest_surface_odom + np.array((0.0, 0.0, np.mean(SLICE_HEIGHTS_M)))):
            mean_surface_odom = move_toward_camera(predicted_odom, cloud, VISIBLE_SURFACE_OFFSET_M)
            measured_odom = fit_limb_axis(mean_surface_odom, cloud, person_axis_odom)
        if measured_odom is None or math.dist(measured_odom, predicted_odom) > MAX_INNOVATION_M:
            nearest_possible_odom = move_toward_camera(predicted_odom, cloud, LIMB_RADIUS_M + MAX_INNOVATION_M)
            return cloud.is_in_blind_zone(nearest_possible_odom) and self._update_from_detections(cloud)
        self.update_position(measured_odom, cloud.time_s)
        surface_points_odom = select_slice(cloud, measured_odom, CLUSTER_RADIUS_M, self.center_odom[2])
        self.surface_offsets_m = (surface_points_odom - measured_odom)[:, :2]
        return True

    def estimate_radius_toward(self, position_odom: Array) -> float:
        """Return the radius, in m, of a cylinder whose surface is as near to `position_odom` as the limb's.

        The radius depends on the direction, because a hand is flat.
        """
        if len(self.surface_offsets_m) < 2 * MIN_SURFACE_POINTS:
            return LIMB_RADIUS_M
        offset = position_odom[:2] - self.center_odom[:2]
        surface_distances_m = np.sort(np.hypot(*(self.surface_offsets_m - offset).T))
        surface_distance_m = surface_distances_m[MIN_SURFACE_POINTS]  # Skips the nearest outliers.
        return float(np.clip(np.hypot(*offset) - surface_distance_m, *LIMB_RADIUS_BOUNDS_M))

    def update_position(self, center_odom: Array, time_s: float) -> None:
        """Apply a depth measurement of the axis, shape (3,), and update the velocity. The height is not changed."""
        elapsed_s = time_s - self.observed_at_s
        measured_velocity_mps = np.zeros(3)
        if 0.0 < elapsed_s < MAX_VELOCITY_INTERVAL_S and not self.is_extrapolated:
            measured_velocity_mps = (center_odom - self.center_odom) * (1, 1, 0) / elapsed_s
        self.velocity_mps = (self.velocity_mps + measured_velocity_mps) / 2
        self.center_odom = np.append(center_odom[:2], self.center_odom[2])
        self.observed_at_s = time_s
        self.measured_at_s = time_s

    def _update_from_detections(self, cloud: PointCloudFrame) -> bool:
        """Correct the bearing of a stationary limb. A hand and its forearm have one bearing, so both types count."""
        corrections = [self._compute_offset_to_ray(ray) for ray in cloud.detection_rays]
        gated_corrections = [correction for correction in corrections if np.linalg.norm(correction) < BEARING_GATE_M]
        is_moving = np.linalg.norm(self.velocity_mps) > MAX_STATIONARY_SPEED_MPS
        is_range_expired = cloud.time_s - self.measured_at_s > MAX_EXTRAPOLATION_S
        if gated_corrections and not is_moving and not is_range_expired:
            self.center_odom = self.center_odom + BEARING_GAIN * np.append(np.mean(gated_corrections, axis=0), 0.0)
            self.velocity_mps = np.zeros(3)
            self.observed_at_s = cloud.time_s
        return self.observed_at_s == cloud.time_s

    def _compute_offset_to_ray(self, ray: DetectionRay) -> Array:
        """Return the horizontal displacement, shape (2,), that moves the limb onto `ray` at an unchanged range."""
        offset = (self.center_odom - ray.origin_odom)[:2]
        direction = ray.direction_odom[:2]
        return direction * (np.linalg.norm(offset) / np.linalg.norm(direction)) - offset


def update_limb_tracks(tracks: list[LimbTrack], cloud: PointCloudFrame, person_axis_odom: Array | None) -> list[Array]:
    """Update the existing tracks, remove the expired ones, and associate the detections of `cloud`.

    Args:
        tracks: Updated in place.
        cloud: The latest point cloud.
        person_axis_odom: The body axis of the selected person, shape (2,), if there is one.

    Returns:
        The surface point, shape (3,), of each detection that has one, whether or not a hanging limb was found there.
    """
    for track in tracks:
        track.update_from_cloud(cloud, person_axis_odom)
    tracks[:] = [track for track in tracks if cloud.time_s - track.observed_at_s < TRACK_TIMEOUT_S]
    surfaces_odom = []
    for ray in cloud.detection_rays:
        surface_odom = cloud.find_ray_intersection(ray)
        if surface_odom is None:
            continue
        surfaces_odom.append(surface_odom)
        center_odom = fit_limb_axis(surface_odom, cloud, person_axis_odom)
        if center_odom is not None and is_hanging_limb(ray.limb_type, center_odom, cloud):
            _assign_detection(tracks, ray.limb_type, center_odom, cloud.time_s)
    for track in tracks:
        if track.observed_at_s == cloud.time_s and not track.is_extrapolated:
            track.position_history_odom.append(track.center_odom.copy())
    return surfaces_odom


def _assign_detection(tracks: list[LimbTrack], limb_type: LimbType, center_odom: Array, time_s: float) -> None:
    """Add a detection to the nearest track of its type within the gate, or to a new track."""
    candidates = [
        track
        for track in tracks
        if track.limb_type == limb_type and math.dist(track.center_odom, center_odom) < ASSOCIATION_GATE_M
    ]
    if candidates:
        track = min(candidates, key=lambda candidate: math.dist(candidate.center_odom, center_odom))
    else:
        track = LimbTrack(limb_type, center_odom, time_s, measured_at_s=time_s)
        tracks.append(track)
    if track.observed_at_s < time_s:
        track.update_position(center_odom, time_s)
    track.detection_heights_m.append(center_odom[2])
    track.center_odom[2] = np.median(track.detection_heights_m)
