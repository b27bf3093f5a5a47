"""Looks around the selected person until everything near them is classified, and decides whether a child may be there.

The local map holds what the sensors showed on the way here, so the head turns only toward what it cannot explain.
"""

import math
from collections import deque
from functools import partial
from typing import NamedTuple

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.planning.global_planner import GlobalPlanner
from pepper_localmap.static_map import StaticMap
from pepper_model.jit.record import Array
from pepper_model.robot.joints import HEAD_PITCH, HEAD_YAW, JOINT_LOWER_LIMITS_RAD, JOINT_UPPER_LIMITS_RAD
from pepper_perception.people.child_detection import (
    IMAGE_BORDER_FRACTION,
    MIN_EVIDENCE_HEIGHT_M,
    REMEMBERED_POSITION_ERROR_M,
    ChildEvidence,
    SurveyFrame,
    find_child_evidence,
    is_explained_by_departed_adult,
)
from pepper_perception.people.person_segmentation import PersonEstimate
from pepper_perception.people.point_cloud import PointCloudFrame
from pepper_perception.people.touch_eligibility import TouchEligibilityConfig
from pepper_perception.people.visibility import compute_visibility
from pepper_perception.people.voxel_grid import GRID_HEIGHT_M
from pepper_policies.controllers.gaze import HeadTarget
from scipy.spatial import KDTree

from pepper_unfreeze_bt.blackboard import TickInput
from pepper_unfreeze_bt.geometry import compute_planar_distances
from pepper_unfreeze_bt.status import TouchRefusal

MAX_FRAME_COUNT = 24
MAX_FRAME_AGE_S = 60.0
SAME_VIEW_TOLERANCE = 0.05  # in m for the camera's position, and in rad for its axes

MAX_VIEW_COUNT = 8
VIEW_TIMEOUT_S = 2.5
VIEW_TOLERANCE_RAD = 0.06
VIEW_SPAN_RAD = 0.7  # of the bearings that one view classifies; narrower than any camera's field of view
TODDLER_TRUNK_HEIGHT_M = 0.4
MAPPED_WALL_TOLERANCE_M = 0.1  # less than the planner's, within which a toddler could stand

# The rays along which unobserved floor is searched for. They end where the head cannot turn any farther.
RAY_BEARINGS_RAD = np.linspace(-2.4, 2.4, 33)
RAY_RANGES_M = np.arange(0.55, 3.0, 0.1)
RAY_RADIUS_M = 0.15
MIN_UNOBSERVED_SAMPLE_COUNT = 4


class SurveyView(NamedTuple):
    """A direction in which the head is held until the camera is stationary."""

    target: HeadTarget
    is_upward: bool
    start_time_s: float


class ChildSurvey:
    """Owns the stationary views of a blocker's surroundings. They outlive an inspection, since a child may hide."""

    def __init__(self, config: TouchEligibilityConfig) -> None:
        self._config = config
        self._frames: deque[SurveyFrame] = deque(maxlen=MAX_FRAME_COUNT)
        self._person: PersonEstimate | None = None
        self._views: list[SurveyView] = []
        self._is_complete = False
        self._min_view_time_s = -math.inf
        self._approved_person: PersonEstimate | None = None
        self._departed_adult: PersonEstimate | None = None
        self._departure_time_s = -math.inf

    def handle_person_departure(self, time_s: float) -> None:
        """Discard all frames. If no child was near the person who has left, expect to see part of that person."""
        self._frames.clear()
        self._person = None
        if self._approved_person is not None:
            self._departed_adult, self._approved_person = self._approved_person, None
            self._departure_time_s = time_s

    def add_frame(self, cloud: PointCloudFrame) -> None:
        """Store a frame of the stationary camera. It replaces the previous frame if that shows the same view."""
        frames = self._frames
        while frames and not 0.0 <= cloud.time_s - frames[0].cloud.time_s < MAX_FRAME_AGE_S:
            frames.popleft()
        if frames and max(map(math.dist, frames[-1].cloud.camera_frame, cloud.camera_frame)) < SAME_VIEW_TOLERANCE:
            frames.pop()
        frames.append(SurveyFrame(cloud, self._config))

    def is_complete_for(self, person: PersonEstimate) -> bool:
        """Return whether no further view is needed for this estimate of a person."""
        return person is self._person and self._is_complete

    def update_view(
        self, person: PersonEstimate, tick_input: TickInput, local_map: LocalMap, planner: GlobalPlanner
    ) -> HeadTarget | None:
        """Return where the head must point, or None once the survey of `person` is complete."""
        if not self._frames:
            return None
        if person is not self._person:
            self._person = person
            self._views = []
            self._is_complete = False
            self._min_view_time_s = self._frames[-1].cloud.time_s
        if self._is_complete:
            return None
        if self._views and not self._is_view_finished(self._views[-1], tick_input):
            return self._views[-1].target
        view = self._plan_view(person, tick_input, local_map, planner) if len(self._views) < MAX_VIEW_COUNT else None
        if view is None:
            self._is_complete = True
            return None
        self._views.append(view)
        return view.target

    def find_refusal(self, person: PersonEstimate, local_map: LocalMap, planner: GlobalPlanner) -> TouchRefusal | None:
        """Return why `person` must not be touched, or None if everything near them is explained."""
        evidence = self._find_evidence(person, local_map, planner)
        self._approved_person = None
        # Another viewpoint may show that the hidden and the short parts are one adult.
        if len(evidence.unviewed_odom) or not self._is_explained(evidence.occluded_odom):
            return TouchRefusal.NEIGHBOR_HIDDEN
        if len(evidence.short_odom):
            return TouchRefusal.CHILD_NEARBY
        self._approved_person = person
        return None

    def _is_explained(self, occluded_odom: Array) -> bool:
        """Return whether `occluded_odom` (n, 3) is empty, or belongs to the adult who has just stepped aside."""
        if not len(occluded_odom):
            return True
        return (
            self._departed_adult is not None
            and 0.0 <= self._frames[-1].cloud.time_s - self._departure_time_s < MAX_FRAME_AGE_S
            and is_explained_by_departed_adult(occluded_odom, self._departed_adult, self._frames)
        )

    def _find_evidence(self, person: PersonEstimate, local_map: LocalMap, planner: GlobalPlanner) -> ChildEvidence:
        is_mapped = partial(_mask_mapped, planner.static_map)
        remembered_odom = planner.get_unmapped_points(local_map)
        return find_child_evidence(person, self._frames, self._min_view_time_s, remembered_odom, is_mapped)

    def _is_view_finished(self, view: SurveyView, tick_input: TickInput) -> bool:
        head_error_rad = math.dist(tick_input.readings.joint_positions[[HEAD_YAW, HEAD_PITCH]], view.target)
        has_frame = head_error_rad < VIEW_TOLERANCE_RAD and self._frames[-1].cloud.time_s == tick_input.time_s
        return has_frame or tick_input.time_s - view.start_time_s > VIEW_TIMEOUT_S

    def _plan_view(
        self, person: PersonEstimate, tick_input: TickInput, local_map: LocalMap, planner: GlobalPlanner
    ) -> SurveyView | None:
        """Look down where the camera has not looked, and then up at whatever is of unknown height."""
        unobserved_odom = self._find_unobserved_positions(person, tick_input, local_map, planner)
        return self._select_view(unobserved_odom, tick_input, is_upward=False) or self._select_view(
            self._find_evidence(person, local_map, planner).unviewed_odom, tick_input, is_upward=True
        )

    def _find_unobserved_positions(
        self, person: PersonEstimate, tick_input: TickInput, local_map: LocalMap, planner: GlobalPlanner
    ) -> Array:
        """Return the positions (n, 3) in line of sight that are unobserved, or where the local map is inconclusive."""
        directions = np.column_stack([np.cos(RAY_BEARINGS_RAD), np.sin(RAY_BEARINGS_RAD)])
        rays_odom = tick_input.odom_pose.to_parent((directions[:, None] * RAY_RANGES_M[:, None]).reshape(-1, 2))
        obstacles_odom = planner.get_unmapped_points(local_map)
        is_obstacle = KDTree(obstacles_odom[:, :2]).query(rays_odom)[0] < RAY_RADIUS_M
        is_obstacle |= _mask_mapped(planner.static_map, rays_odom)
        is_hidden = np.logical_or.accumulate(is_obstacle.reshape(len(directions), -1), axis=1).ravel()
        unobserved_odom = rays_odom[~is_hidden & ~local_map.observed_grid.is_observed(rays_odom)]
        if len(unobserved_odom) < MIN_UNOBSERVED_SAMPLE_COUNT:
            unobserved_odom = unobserved_odom[:0]
        positions_odom = np.vstack([unobserved_odom, _find_inconclusive_positions(local_map, planner)])
        distances_m = compute_planar_distances(positions_odom, person.axis_odom)
        positions_odom = positions_odom[
            (distances_m > person.radius_m) & (distances_m < self._config.min_child_distance_m)
        ]
        trunks_odom = np.column_stack([positions_odom, np.full(len(positions_odom), TODDLER_TRUNK_HEIGHT_M)])
        for frame in self._frames:
            trunks_odom = trunks_odom[~compute_visibility(frame.cloud, trunks_odom, IMAGE_BORDER_FRACTION).is_in_view]
        return trunks_odom

    def _select_view(self, points_odom: Array, tick_input: TickInput, is_upward: bool) -> SurveyView | None:
        """Return a view of the leftmost of `points_odom` (n, 3) that no such view has been aimed at, if any."""
        points_base = tick_input.odom_pose.to_local(points_odom)
        bearings_rad = np.arctan2(points_base[:, 1], points_base[:, 0])
        yaws_rad = np.clip(bearings_rad, JOINT_LOWER_LIMITS_RAD[HEAD_YAW], JOINT_UPPER_LIMITS_RAD[HEAD_YAW])
        is_pending = np.ones(len(points_odom), bool)
        for view in self._views:
            if view.is_upward == is_upward:
                is_pending &= np.abs(yaws_rad - view.target.yaw_rad) > VIEW_SPAN_RAD / 2
        if not is_pending.any():
            return None
        is_in_view = is_pending & (yaws_rad > yaws_rad[is_pending].max() - VIEW_SPAN_RAD)
        cloud = self._frames[-1].cloud
        camera_odom = cloud.camera_position_odom
        range_m = np.hypot(*points_base[is_in_view, :2].T).min() - REMEMBERED_POSITION_ERROR_M
        if is_upward:
            pitch_rad = math.atan2(camera_odom[2] - GRID_HEIGHT_M, range_m) + math.atan(
                cloud.camera.cy / cloud.camera.fy
            )
        else:
            lower_fov_rad = math.atan((cloud.camera.height - cloud.camera.cy) / cloud.camera.fy)
            pitch_rad = math.atan2(camera_odom[2] - MIN_EVIDENCE_HEIGHT_M, range_m) - lower_fov_rad
        pitch_rad = float(np.clip(pitch_rad, JOINT_LOWER_LIMITS_RAD[HEAD_PITCH], JOINT_UPPER_LIMITS_RAD[HEAD_PITCH]))
        yaw_rad = float(yaws_rad[is_in_view].min() + yaws_rad[is_in_view].max()) / 2
        return SurveyView(HeadTarget(yaw_rad, pitch_rad), is_upward, tick_input.time_s)


def _find_inconclusive_positions(local_map: LocalMap, planner: GlobalPlanner) -> Array:
    """Return the obstacles (n, 2) that do not count as evidence: those only a laser has hit, or very near a wall."""
    points_odom = local_map.get_confirmed_points()
    positions_odom = points_odom[~_mask_mapped(planner.static_map, points_odom), :2]
    unmapped_odom = planner.get_unmapped_points(local_map)
    evidence = KDTree(unmapped_odom[unmapped_odom[:, 2] > MIN_EVIDENCE_HEIGHT_M, :2])
    return positions_odom[evidence.query(positions_odom)[0] > 2 * REMEMBERED_POSITION_ERROR_M]


def _mask_mapped(static_map: StaticMap, points_odom: Array) -> Array:
    """Return which of `points_odom`, shape (n, 2 or 3), belong to a mapped wall."""
    return (
        static_map.wall_distance.get_values(static_map.alignment.to_map(points_odom[:, :2])) < MAPPED_WALL_TOLERANCE_M
    )
