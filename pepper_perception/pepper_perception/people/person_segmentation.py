"""Segmentation of persons from depth alone.

No single image shows both head and feet, so the input is the union of several point clouds. A "height fraction" is a
length divided by the height of the person.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from pepper_model.jit.record import Array
from scipy.spatial import KDTree

from pepper_perception.detection.types import LimbType
from pepper_perception.people.limb_tracker import LimbTrack
from pepper_perception.people.point_cloud import PointCloudFrame
from pepper_perception.people.stance_classification import BODY_HALF_WIDTH_FRACTION, is_person_standing
from pepper_perception.people.touch_eligibility import MIN_ADULT_HEIGHT_M, TouchEligibilityConfig
from pepper_perception.people.voxel_grid import VOXEL_SIZE_M

MIN_PERSON_HEIGHT_M = 0.75
MAX_PERSON_HEIGHT_M = 2.06
BODY_RADIUS_MARGIN_M = 0.1  # For postural sway and moving hands.

# A point above this height is removed unless there are points near both offsets below it.
OVERHEAD_HEIGHT_M = 1.9
SUPPORT_OFFSETS_M = (0.1, 0.23)
SUPPORT_RADIUS_M = 0.06
SUPPORT_SEARCH_DEPTH_M = 0.35  # Exceeds the largest offset plus the radius.

# A head is a local maximum of the height map, together with the connected cells that are nearly as high.
PEAK_WINDOW_CELLS = 7
HEAD_SLICE_DEPTH_M = 0.12
HEAD_DIAGONAL_BOUNDS_M = (0.08, 0.38)  # Of the horizontal bounding box.
HEAD_SURFACE_TO_AXIS_M = 0.06
HEAD_CLEARANCES_M = (0.05, 0.4)  # For an adult, the point at one of these heights above the head must be in view.
SHOULDER_HEIGHT_FRACTIONS = (0.76, 0.87)
SHOULDER_RADIUS_INSET_M = 0.05

# The position of a hanging limb on its owner.
LIMB_HEIGHT_FRACTIONS: dict[LimbType, tuple[float, float]] = {"hand": (0.385, 0.5), "arm": (0.49, 0.61)}
LIMB_OFFSET_FRACTIONS = (0.105, 0.205)

# The limits on lowering the touch point of a forearm.
MAX_FOREARM_TOUCH_OFFSET_M = 0.09
MIN_FOREARM_TOUCH_HEIGHT_FRACTION = 0.51
MIN_FOREARM_TOUCH_HEIGHT_M = 0.85


@dataclass(frozen=True)
class PersonEstimate:
    """An object with a head. `pepper_perception.people.liveness` distinguishes a person from a mannequin.

    Attributes:
        axis_odom: Position of the vertical body axis, in m. Shape (2,).
        height_m: Height of the top of the head.
        is_standing: False for a seated person, and if the legs were not observed.
        config: The thresholds by which the person is classified.
    """

    axis_odom: Array
    height_m: float
    is_standing: bool
    config: TouchEligibilityConfig

    @property
    def is_below_adult_height(self) -> bool:
        """True for a child, and for a seated adult whose head is as low."""
        return self.height_m < self.config.min_adult_height_m

    @property
    def is_standing_adult(self) -> bool:
        """True if height and stance permit a touch."""
        return self.is_standing and not self.is_below_adult_height

    @property
    def radius_m(self) -> float:
        """The radius of a vertical cylinder that contains the person."""
        return BODY_HALF_WIDTH_FRACTION * self.height_m + BODY_RADIUS_MARGIN_M

    def compute_touch_height(self, limb: LimbTrack) -> float:
        """Return the height, in m, at which to touch `limb`.

        A high forearm is touched near its lower end, where the robot's arm reaches farther and the camera sees better.
        """
        limb_height_m = limb.center_odom[2]
        if limb.limb_type != "arm":
            return float(limb_height_m)
        lowest_height_m = max(
            limb_height_m - MAX_FOREARM_TOUCH_OFFSET_M,
            MIN_FOREARM_TOUCH_HEIGHT_FRACTION * self.height_m,
            MIN_FOREARM_TOUCH_HEIGHT_M,
        )
        return float(min(limb_height_m, lowest_height_m))

    def is_owner_of(self, limb: LimbTrack, persons: list["PersonEstimate"]) -> bool:
        """Return True if `limb` is where this person's would hang, and cannot belong to any other of `persons`.

        Every other adult must be farther from the limb than this person, and every child farther than
        `min_child_distance_m`.
        """
        limb_xy = limb.center_odom[:2]
        offset_m = math.dist(limb_xy, self.axis_odom)
        min_height_fraction, max_height_fraction = LIMB_HEIGHT_FRACTIONS[limb.limb_type]
        if not min_height_fraction < limb.center_odom[2] / self.height_m < max_height_fraction:
            return False
        if not LIMB_OFFSET_FRACTIONS[0] < offset_m / self.height_m < LIMB_OFFSET_FRACTIONS[1]:
            return False
        for person in persons:
            min_distance_m = self.config.min_child_distance_m if person.is_below_adult_height else offset_m
            if person is not self and not math.dist(limb_xy, person.axis_odom) > min_distance_m:
                return False
        return True


def segment_persons(
    points_odom: Array, upward_cloud: PointCloudFrame, config: TouchEligibilityConfig
) -> list[PersonEstimate]:
    """Find the persons in a set of points.

    Args:
        points_odom: The voxel centers of several point clouds that cover feet and heads. Shape (n, 3).
        upward_cloud: The one of those clouds whose camera pointed highest. An object that extends beyond the top of
            its image is not a person, because it cannot be distinguished from a door frame.
        config: The thresholds that the estimates use for classification. The segmentation does not depend on them.

    Returns:
        The persons, in order of decreasing height.
    """
    points_odom = _remove_overhead_points(points_odom)
    camera_xy = upward_cloud.camera_position_odom[:2]
    persons: list[PersonEstimate] = []
    for head_xy, height_m in _iter_head_candidates(points_odom):
        if height_m > MIN_ADULT_HEIGHT_M and not _is_top_in_view(head_xy, height_m, upward_cloud):
            continue
        if any(_is_shoulder_of(person, head_xy, height_m) for person in persons):
            continue
        view_direction = (head_xy - camera_xy) / math.dist(head_xy, camera_xy)
        axis_odom = head_xy + HEAD_SURFACE_TO_AXIS_M * view_direction
        is_standing = is_person_standing(points_odom, axis_odom, view_direction, height_m)
        persons.append(PersonEstimate(axis_odom, height_m, is_standing, config))
    return persons


def _remove_overhead_points(points_odom: Array) -> Array:
    """Remove high points that have nothing directly below them, such as the lintel of a door."""
    overhead_indices = np.flatnonzero(points_odom[:, 2] > OVERHEAD_HEIGHT_M)
    supports = KDTree(points_odom[points_odom[:, 2] > OVERHEAD_HEIGHT_M - SUPPORT_SEARCH_DEPTH_M])
    query_offsets_m = np.array([[(0, 0, offset_m)] for offset_m in SUPPORT_OFFSETS_M])
    distances_m, _ = supports.query(
        points_odom[overhead_indices] - query_offsets_m, distance_upper_bound=SUPPORT_RADIUS_M
    )
    is_unsupported = (distances_m == math.inf).any(axis=0)
    return np.delete(points_odom, overhead_indices[is_unsupported], axis=0)


def _iter_head_candidates(points_odom: Array) -> Iterator[tuple[Array, float]]:
    """Yield the horizontal centroid and the height of each head-sized peak of the height map, the highest first."""
    if not len(points_odom):
        return
    origin_xy = points_odom[:, :2].min(axis=0)
    cells = np.rint((points_odom[:, :2] - origin_xy) / VOXEL_SIZE_M).astype(int)
    height_map = np.zeros(cells.max(axis=0) + 1, np.float32)
    np.maximum.at(height_map, tuple(cells.T), points_odom[:, 2])
    dilated_map = cv2.dilate(height_map, np.ones((2, 2)), anchor=(1, 1))  # Closes the gaps between depth pixels.
    is_local_maximum = height_map == cv2.dilate(height_map, np.ones((PEAK_WINDOW_CELLS, PEAK_WINDOW_CELLS)))
    peaks = np.argwhere(is_local_maximum & (height_map > MIN_PERSON_HEIGHT_M) & (height_map < MAX_PERSON_HEIGHT_M))
    is_visited = np.zeros(height_map.shape, bool)
    for row, column in peaks[np.argsort(-height_map[tuple(peaks.T)], kind="stable")]:
        if is_visited[row, column]:
            continue
        height_m = float(height_map[row, column])
        slice_bottom_m = height_m - HEAD_SLICE_DEPTH_M
        _, labels = cv2.connectedComponents((dilated_map > slice_bottom_m).view(np.uint8))
        is_in_head = (labels == labels[row, column]) & (height_map > slice_bottom_m)
        is_visited |= is_in_head
        head_cells_xy = origin_xy + np.argwhere(is_in_head) * VOXEL_SIZE_M
        diagonal_m = np.hypot(*np.ptp(head_cells_xy, axis=0))
        is_part_of_taller_object = height_map[is_in_head].max() > height_m
        if not is_part_of_taller_object and HEAD_DIAGONAL_BOUNDS_M[0] < diagonal_m < HEAD_DIAGONAL_BOUNDS_M[1]:
            yield head_cells_xy.mean(axis=0), height_m


def _is_top_in_view(head_xy: Array, height_m: float, cloud: PointCloudFrame) -> bool:
    return any(cloud.is_in_view(np.append(head_xy, height_m + clearance_m)) for clearance_m in HEAD_CLEARANCES_M)


def _is_shoulder_of(person: PersonEstimate, peak_xy: Array, peak_height_m: float) -> bool:
    return (
        SHOULDER_HEIGHT_FRACTIONS[0] < peak_height_m / person.height_m < SHOULDER_HEIGHT_FRACTIONS[1]
        and math.dist(peak_xy, person.axis_odom) < person.radius_m - SHOULDER_RADIUS_INSET_M
    )
