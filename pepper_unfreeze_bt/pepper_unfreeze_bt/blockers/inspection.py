"""Accumulates views of a blocker's feet, face and hands, to find who blocks the path and which limb to touch."""

import math
from collections import deque
from enum import Enum, auto

import numpy as np
from pepper_model.config import Config
from pepper_model.jit.record import Array
from pepper_model.robot.joints import HEAD_PITCH, JOINT_LOWER_LIMITS_RAD, JOINT_UPPER_LIMITS_RAD
from pepper_perception.people.limb_tracker import LimbTrack, update_limb_tracks
from pepper_perception.people.liveness import SwayDetector
from pepper_perception.people.person_segmentation import OVERHEAD_HEIGHT_M, PersonEstimate, segment_persons
from pepper_perception.people.point_cloud import MIN_SURFACE_POINTS, PointCloudFrame
from pepper_perception.people.touch_eligibility import TouchEligibilityConfig
from pepper_perception.people.voxel_grid import GRID_HEIGHT_M, VoxelGrid
from pydantic import Field
from scipy.spatial import KDTree

from pepper_unfreeze_bt.geometry import compute_planar_distances

# The dimensions of a standing person.
BODY_SPAN_M = 0.75  # from any point of the body to the hands
BODY_DEPTH_M = 0.15  # the nearest point of the body may be this much nearer than the inspected position
TRUNK_RADIUS_M = 0.22  # contains the legs and the trunk
FOOT_RADIUS_M = 0.32  # contains the shoes
HAND_HEIGHT_M = 0.85
THIGH_HEIGHT_M = 0.75
LEG_OFFSETS_M = (-0.09, 0.0, 0.09)  # from the body axis, across the view
MAX_LUGGAGE_HEIGHT_M = 0.5

DETECTION_RADIUS_M = 1.0  # around the inspected position, which may be a door frame next to the person
MAX_REFOCUS_DISTANCE_M = 0.4  # a person who is farther from the inspected position was at the edge of the image
OBJECT_RADIUS_M = 0.25  # within which the height of an object is measured
SEGMENTATION_MARGIN_M = 0.05  # between a person's points and those of anything else
MIN_PRESENCE_POINT_COUNT = 5 * MIN_SURFACE_POINTS
FRAME_TIME_HISTORY_LENGTH = 10
PITCH_TOLERANCE_RAD = 0.06
INITIAL_PITCH_RAD = float(JOINT_UPPER_LIMITS_RAD[HEAD_PITCH]) - 0.15  # nearly straight down, for the feet


class InspectionConfig(Config):
    """How long a blocker is observed, and what counts as evidence of a person."""

    frames_per_view: int = Field(default=2, ge=2, le=20, description="Depth frames taken of the feet and of the face")
    identification_timeout_s: float = Field(
        default=5.0, gt=0, le=60, description="Time to search the blocker for hands, arms or an adult's shape, in s"
    )
    face_view_delay_s: float = Field(
        default=2.0, ge=0, le=60, description="Time without detections before the head looks up at the face, in s"
    )
    required_detection_count: int = Field(
        default=6, ge=1, le=100, description="Frames with a hand or an arm that identify a person"
    )
    min_detection_count: int = Field(
        default=3, ge=1, le=100, description="The same at the timeout on a slow link, if they are half of all frames"
    )
    departure_frame_count: int = Field(
        default=2, ge=2, le=50, description="Consecutive empty frames after which the person has left"
    )
    max_frame_interval_s: float = Field(
        default=0.25, gt=0, le=0.25, description="Depth frame interval from which a hand cannot be tracked, in s"
    )


class InspectionView(Enum):
    """The part of the blocker that the camera is pointed at."""

    FEET = auto()
    FACE = auto()
    HANDS = auto()


class BlockerInspection:
    """The observations of one blocker, in the odometry frame.

    The inspection is complete once both the feet and the face have been viewed. The face is viewed only on request.

    Attributes:
        position_odom: The inspected position. Shape (2,).
        frame_count: The number of frames so far, including those before a restart.
        detection_positions_odom: For each frame with a detected hand or arm, the nearest one. Each has shape (2,).
        last_frame_time_s: The time of the last frame.
        completion_time_s: The time at which the inspection was last completed.
        limbs: The tracked hands and forearms.
        voxel_grid: The cells in which any frame has shown a point.
        points_odom: The occupied cells at completion; empty before. Shape (n, 3).
        persons: The people in `points_odom`; None until the inspection is complete.
        selected_person: The person whose moving would open the path, if there is one.
    """

    def __init__(
        self,
        position_odom: Array,
        config: InspectionConfig,
        eligibility_config: TouchEligibilityConfig | None = None,
    ) -> None:
        self.position_odom = position_odom
        self.frame_count = 0
        self.detection_positions_odom: list[Array] = []
        self.last_frame_time_s = -math.inf
        self.completion_time_s = -math.inf
        self._config = config
        self._eligibility_config = eligibility_config or TouchEligibilityConfig()
        self._frame_times_s: deque[float] = deque(maxlen=FRAME_TIME_HISTORY_LENGTH)
        self._last_cloud: PointCloudFrame | None = None
        self._face_cloud: PointCloudFrame | None = None
        self._nearest_body_range_m = math.inf
        self.restart(position_odom)

    def restart(self, position_odom: Array) -> None:
        """Discard the points, people and limbs, and start again with the feet at `position_odom`."""
        self.position_odom = position_odom
        self.limbs: list[LimbTrack] = []
        self.voxel_grid = VoxelGrid(position_odom)
        self.points_odom = np.empty((0, 3))
        self.persons: list[PersonEstimate] | None = None
        self.selected_person: PersonEstimate | None = None
        self._sway_detector = SwayDetector()
        self._pending_views = [InspectionView.FEET]
        self._is_face_view_requested = False
        self._view_frame_count = 0
        self._empty_frame_count = 0

    def refocus(self, position_odom: Array) -> None:
        """Move the inspected position, and restart if the new one was at the edge of the images."""
        if math.dist(position_odom, self.position_odom) > MAX_REFOCUS_DISTANCE_M:
            self.restart(position_odom)
        self.position_odom = position_odom

    def request_face_view(self) -> None:
        """Schedule the view of the face, unless it has been scheduled since the last restart."""
        if not self._is_face_view_requested:
            self._is_face_view_requested = True
            self._pending_views.append(InspectionView.FACE)

    def select_person(self, person: PersonEstimate) -> None:
        """Make `person` the one who is observed and may be touched."""
        self.selected_person = person
        self.position_odom = person.axis_odom

    def set_limb_height(self, limb: LimbTrack, height_m: float) -> None:
        """Track one of `limbs` at the height at which it would be touched."""
        limb.center_odom[2] = height_m

    def add_frame(self, cloud: PointCloudFrame, head_pitch_rad: float) -> None:
        """Add one depth frame. It counts toward the pending view if the measured `head_pitch_rad` is that view's."""
        self._last_cloud = cloud
        self._frame_times_s.append(cloud.time_s)
        self.frame_count += 1
        self.last_frame_time_s = cloud.time_s
        self._update_limbs(cloud)
        self.voxel_grid.add_points(cloud.points_odom)
        self.update_presence(cloud)
        if self.selected_person is not None:
            self._sway_detector.add_observation(self.selected_person, cloud)
        if self._pending_views and abs(head_pitch_rad - self.compute_head_pitch_rad()) < PITCH_TOLERANCE_RAD:
            self._view_frame_count += 1
            if self._view_frame_count >= self._config.frames_per_view:
                self._finalize_view(cloud)

    def update_presence(self, cloud: PointCloudFrame) -> None:
        """Count a frame in which the selected person's position is visibly empty. Invalid depth is no evidence."""
        if self.selected_person is None:
            return
        thighs_odom = np.append(self.selected_person.axis_odom, THIGH_HEIGHT_M)
        if not cloud.is_in_view(thighs_odom):
            return
        camera_left = np.array(cloud.camera_frame.left)
        if any(cloud.has_invalid_depth_at(thighs_odom + offset_m * camera_left) for offset_m in LEG_OFFSETS_M):
            return
        body_points_odom = cloud.select_cylinder(self.selected_person.axis_odom, TRUNK_RADIUS_M, 0.0, GRID_HEIGHT_M)
        if len(body_points_odom) >= MIN_PRESENCE_POINT_COUNT:
            self._empty_frame_count = 0
        else:
            self._empty_frame_count += 1

    def compute_head_pitch_rad(self) -> float:
        """Return the head pitch for the pending view or, if there is none, for the hands.

        The feet and the face are put at the edge of the image, so that it shows as much as possible of the rest.
        """
        cloud = self._last_cloud
        if cloud is None:
            return INITIAL_PITCH_RAD
        camera_odom = cloud.camera_position_odom
        range_m = math.dist(camera_odom[:2], self.position_odom)
        half_fov_rad = math.atan(cloud.camera.cy / cloud.camera.fy)
        view = self._pending_views[0] if self._pending_views else InspectionView.HANDS
        if view is InspectionView.FEET:
            pitch_rad = math.atan2(camera_odom[2], range_m - FOOT_RADIUS_M) - half_fov_rad
        elif view is InspectionView.FACE:
            face_range_m = min(range_m - BODY_DEPTH_M, self._nearest_body_range_m + BODY_DEPTH_M)
            pitch_rad = math.atan2(camera_odom[2] - GRID_HEIGHT_M, face_range_m) + half_fov_rad
        else:
            pitch_rad = math.atan2(camera_odom[2] - HAND_HEIGHT_M, range_m)
        return float(np.clip(pitch_rad, JOINT_LOWER_LIMITS_RAD[HEAD_PITCH], JOINT_UPPER_LIMITS_RAD[HEAD_PITCH]))

    def is_complete(self) -> bool:
        """Return whether both the feet and the face have been viewed."""
        return self.persons is not None

    def has_person_left(self) -> bool:
        """Return whether the selected person's position has been empty for `departure_frame_count` frames."""
        return self._empty_frame_count >= self._config.departure_frame_count

    def is_frame_rate_sufficient(self) -> bool:
        """Return whether depth frames arrive often enough to track a hand."""
        if len(self._frame_times_s) < 2:
            return False
        return bool(np.median(np.diff(self._frame_times_s)) < self._config.max_frame_interval_s)

    def is_object_at(self, position_odom: Array) -> bool:
        """Return whether the complete inspection shows something there that is no adult and visibly no wall."""
        heights_m = self.points_odom[compute_planar_distances(self.points_odom, position_odom) < OBJECT_RADIUS_M, 2]
        if self._face_cloud is None or not len(heights_m) or heights_m.max() > OVERHEAD_HEIGHT_M:
            return False
        is_adult = any(
            not person.is_below_adult_height and math.dist(person.axis_odom, position_odom) < person.radius_m
            for person in self.persons or ()
        )
        return not is_adult and self._face_cloud.is_in_view(np.append(position_odom, OVERHEAD_HEIGHT_M))

    def mask_selected_person(self, points_odom: Array) -> Array:
        """Return which points belong to the selected person, and not to a wall or anything else next to them.

        Args:
            points_odom: Points of the local map. Shape (n, 3).

        Returns:
            A boolean array of shape (n,).
        """
        person = self.selected_person
        assert person is not None
        is_beside_person = compute_planar_distances(self.points_odom, person.axis_odom) > person.radius_m
        is_above_person = self.points_odom[:, 2] > person.height_m + SEGMENTATION_MARGIN_M
        other_points_odom = self.points_odom[is_beside_person | is_above_person, :2]
        distances_to_others_m, _ = KDTree(other_points_odom).query(points_odom[:, :2])
        radii_m = np.where(points_odom[:, 2] > MAX_LUGGAGE_HEIGHT_M, person.radius_m, FOOT_RADIUS_M)
        is_within_person = compute_planar_distances(points_odom, person.axis_odom) < radii_m
        return (distances_to_others_m > SEGMENTATION_MARGIN_M) & is_within_person

    def get_touchable_limbs(self, time_s: float) -> list[LimbTrack]:
        """Return the selected person's confirmed limbs that were observed at `time_s`, hands first.

        There are none until the person has been seen to sway, which a mannequin does not.
        """
        person = self.selected_person
        if person is None or not self.persons or not self._sway_detector.has_detected_sway:
            return []
        return [
            limb
            for limb in sorted(self.limbs, key=lambda limb: limb.limb_type != "hand")
            if limb.is_confirmed and limb.observed_at_s == time_s and person.is_owner_of(limb, self.persons)
        ]

    def _update_limbs(self, cloud: PointCloudFrame) -> None:
        """Update the limb tracks, and record the detection that is nearest to the inspected position."""
        person_axis_odom = None if self.selected_person is None else self.selected_person.axis_odom
        surfaces_odom = [surface[:2] for surface in update_limb_tracks(self.limbs, cloud, person_axis_odom)]
        nearest_odom = min(surfaces_odom, key=lambda surface: math.dist(surface, self.position_odom), default=None)
        if nearest_odom is not None and math.dist(nearest_odom, self.position_odom) < DETECTION_RADIUS_M:
            self.detection_positions_odom.append(nearest_odom)

    def _finalize_view(self, cloud: PointCloudFrame) -> None:
        """After the feet, measure the range that the view of the face needs. After the face, segment the people."""
        self._view_frame_count = 0
        if self._pending_views.pop(0) is InspectionView.FEET:
            body_odom = cloud.select_cylinder(self.position_odom, BODY_SPAN_M, MAX_LUGGAGE_HEIGHT_M, GRID_HEIGHT_M)
            ranges_m = compute_planar_distances(body_odom, cloud.camera_position_odom)
            self._nearest_body_range_m = float(ranges_m.min(initial=math.inf))
        else:
            self.points_odom = self.voxel_grid.get_occupied_centers()
            self.persons = segment_persons(self.points_odom, cloud, self._eligibility_config)
            self.completion_time_s = cloud.time_s
            self._face_cloud = cloud
