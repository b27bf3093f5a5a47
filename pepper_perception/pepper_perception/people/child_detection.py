"""Finds everything near a person that may be a child.

A child can be of any height and mostly hidden, so no shape is searched for. Instead, each observed point must be
explained: by an adult, by something that reaches adult height, by a surface wider than a child, or by the map.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pepper_model.jit.record import Array
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pepper_perception.people.person_segmentation import (
    HEAD_DIAGONAL_BOUNDS_M,
    MAX_PERSON_HEIGHT_M,
    OVERHEAD_HEIGHT_M,
    PersonEstimate,
    segment_persons,
)
from pepper_perception.people.point_cloud import PointCloudFrame
from pepper_perception.people.stance_classification import BODY_HALF_WIDTH_FRACTION
from pepper_perception.people.touch_eligibility import NEIGHBOR_MARGIN_M, TouchEligibilityConfig
from pepper_perception.people.visibility import compute_visibility
from pepper_perception.people.voxel_grid import VOXEL_SIZE_M, voxel_downsample

MIN_EVIDENCE_HEIGHT_M = 0.2  # Excludes shoes and the floor's noise.
SAMPLE_SPACING_M = 0.05
CLUSTER_GAP_M = 0.12
MIN_CLUSTER_SAMPLE_COUNT = 4  # Fewer samples may be noise.
MIN_SHORT_FRACTION = 0.7
KNEE_HEIGHT_M = 0.55
POSITION_ERROR_M = 0.05  # Of the distance between a person's axis and a sample.
REMEMBERED_POSITION_ERROR_M = 0.12  # The additional error of a point that was observed while the base moved.
IMAGE_BORDER_FRACTION = 0.06  # A head in the border may be cut off.

# An adult's legs are narrower than the span of their arms, which leaves a toddler next to them unexplained.
MAX_LEG_HEIGHT_FRACTION = 0.35
LEG_RADIUS_FRACTION = 0.1
LEG_RADIUS_MARGIN_M = 0.08

HEAD_DEPTH_MARGIN_M = 0.04  # A surface that is farther behind the space above a point does not occlude that space.
COLUMN_RADIUS_M = 0.1  # The horizontal distance at which something of adult height explains a point.
# A point continues a wall if the line from it through the nearest column meets more columns at these distances.
WALL_PROBE_OFFSETS_M = np.array((0.12, 0.24, 0.36))
WALL_PROBE_TOLERANCE_M = 0.05
MAX_WALL_EXTENSION_M = 0.7

# Furniture has a level top that is longer than the span of a child's arms.
TOP_THICKNESS_M = 0.07
MIN_FURNITURE_LENGTH_M = 0.75

# An adult who has stepped aside behind a door frame may show only one arm, from the hand up to the shoulder.
MAX_STEP_ASIDE_M = 1.6
MIN_SHOULDER_HEIGHT_FRACTION = 0.78
SAME_HEIGHT_TOLERANCE_M = 0.06


class SurveyFrame:
    """A point cloud from a stationary camera, and what is derived from it when first needed."""

    def __init__(self, cloud: PointCloudFrame, config: TouchEligibilityConfig) -> None:
        self.cloud = cloud
        self._config = config

    @cached_property
    def samples_odom(self) -> Array:
        """The downsampled points that are high enough to count as evidence. Shape (n, 3)."""
        points_odom = self.cloud.points_odom
        return voxel_downsample(points_odom[points_odom[:, 2] > MIN_EVIDENCE_HEIGHT_M], SAMPLE_SPACING_M)

    @cached_property
    def adults(self) -> list[PersonEstimate]:
        """The people of adult height whose heads this frame shows."""
        points_odom = self.cloud.points_odom
        head_points_odom = points_odom[points_odom[:, 2] > self._config.min_adult_height_m - NEIGHBOR_MARGIN_M]
        persons = segment_persons(voxel_downsample(head_points_odom, VOXEL_SIZE_M), self.cloud, self._config)
        return [person for person in persons if not person.is_below_adult_height]


class ChildEvidence(NamedTuple):
    """The unexplained points near a person, each of shape (n, 3), by what is known of the space above them.

    Attributes:
        short_odom: Nothing of adult height is above them.
        occluded_odom: The space above them was in view, but they may be part of an adult who is mostly hidden.
        unviewed_odom: The space above them has not been in view.
    """

    short_odom: Array
    occluded_odom: Array
    unviewed_odom: Array


def find_child_evidence(
    person: PersonEstimate,
    frames: Sequence[SurveyFrame],
    min_view_time_s: float,
    remembered_odom: Array,
    is_mapped: Callable[[Array], Array],
) -> ChildEvidence:
    """Return the points within `min_child_distance_m` of `person` that may belong to a child.

    Args:
        person: The adult who would be touched.
        frames: The views of their surroundings, oldest first.
        min_view_time_s: Older frames still supply points, but no longer show that the space above a point is empty.
        remembered_odom: Unmapped obstacle points from earlier images, which may be hidden now. Shape (n, 3).
        is_mapped: Maps points (n, 3) to a mask (n,) of those at a wall of the static map.
    """
    config = person.config
    adults = [person, *(adult for frame in frames for adult in frame.adults)]
    samples_odom = _merge_samples(frames)
    is_low = samples_odom[:, 2] < config.min_adult_height_m
    columns_xy = _get_column_positions(samples_odom[~is_low], adults)
    samples_odom = samples_odom[is_low & ~_mask_adults(samples_odom, adults, 0.0)]
    remembered_odom = remembered_odom[remembered_odom[:, 2] > MIN_EVIDENCE_HEIGHT_M]
    remembered_odom = remembered_odom[~_mask_adults(remembered_odom, adults, REMEMBERED_POSITION_ERROR_M)]
    points_odom = np.vstack([samples_odom, remembered_odom])
    errors_m = np.repeat((0.0, REMEMBERED_POSITION_ERROR_M), (len(samples_odom), len(remembered_odom)))
    distances_m = np.hypot(*(points_odom[:, :2] - person.axis_odom).T)

    recent_clouds = [frame.cloud for frame in frames if frame.cloud.time_s >= min_view_time_s]
    is_viewed, is_short = _check_space_above(points_odom, recent_clouds, config)
    column_distances_m, _ = KDTree(columns_xy).query(points_odom[:, :2], distance_upper_bound=NEIGHBOR_MARGIN_M)
    is_column = column_distances_m < COLUMN_RADIUS_M + errors_m
    is_column[~is_short] |= _mask_collinear_with_wall(points_odom[~is_short, :2], columns_xy)
    is_column[~is_short] |= _mask_connected_to_wall(points_odom[~is_short, :2], columns_xy) & (
        errors_m[~is_short] > 0.0
    )
    is_relevant = distances_m < config.min_child_distance_m + NEIGHBOR_MARGIN_M
    is_evidence = is_relevant & ~is_column & (is_short | ~is_mapped(points_odom))
    is_evidence[is_evidence] = ~_mask_furniture(points_odom[is_evidence])
    is_near = distances_m < config.min_child_distance_m + POSITION_ERROR_M
    return _classify_clusters(*(array[is_evidence] for array in (points_odom, is_near, is_viewed, is_short)))


def is_explained_by_departed_adult(
    occluded_odom: Array, departed: PersonEstimate, frames: Sequence[SurveyFrame]
) -> bool:
    """Return whether all of `occluded_odom`, shape (n > 0, 3), can be the visible part of `departed`.

    One adult explains one cluster, and none if `frames` show an adult of the same height elsewhere within their range.
    """
    is_visible_elsewhere = any(
        abs(adult.height_m - departed.height_m) < SAME_HEIGHT_TOLERANCE_M
        and math.dist(adult.axis_odom, departed.axis_odom) < MAX_STEP_ASIDE_M
        for frame in frames
        for adult in frame.adults
    )
    positions_odom = occluded_odom[:, :2]
    return bool(
        not is_visible_elsewhere
        and _label_clusters(positions_odom).max() == 0
        and np.hypot(*np.ptp(positions_odom, axis=0)) < 2 * departed.radius_m
        and math.dist(positions_odom.mean(axis=0), departed.axis_odom) < MAX_STEP_ASIDE_M
        and occluded_odom[:, 2].max() > MIN_SHOULDER_HEIGHT_FRACTION * departed.height_m
    )


def _classify_clusters(points_odom: Array, is_near: Array, is_viewed: Array, is_short: Array) -> ChildEvidence:
    """Discard noise and distant points, and classify the rest.

    The arm or the shoulder of a hidden adult has nothing above it either. A cluster is therefore short only if most of
    it is, and if it reaches down to the legs.
    """
    labels = _label_clusters(points_odom[:, :2])
    sample_counts = np.bincount(labels)[labels]
    is_evidence = is_near & (sample_counts >= MIN_CLUSTER_SAMPLE_COUNT)
    is_short = np.bincount(labels, is_short)[labels] > MIN_SHORT_FRACTION * sample_counts
    is_short &= np.isin(labels, labels[points_odom[:, 2] < KNEE_HEIGHT_M])
    return ChildEvidence(
        short_odom=points_odom[is_evidence & is_short],
        occluded_odom=points_odom[is_evidence & is_viewed & ~is_short],
        unviewed_odom=points_odom[is_evidence & ~is_viewed & ~is_short],
    )


def _get_column_positions(high_samples_odom: Array, adults: Sequence[PersonEstimate]) -> Array:
    """Return the positions (n, 2) of the samples of adult height that are neither on `adults` nor overhead."""
    is_column = high_samples_odom[:, 2] < OVERHEAD_HEIGHT_M
    for adult in adults:
        is_beside = (
            np.hypot(*(high_samples_odom[:, :2] - adult.axis_odom).T) > BODY_HALF_WIDTH_FRACTION * adult.height_m
        )
        is_column &= is_beside | (high_samples_odom[:, 2] > adult.height_m + SAMPLE_SPACING_M)
    return high_samples_odom[is_column, :2]


def _mask_collinear_with_wall(points_xy: Array, columns_xy: Array) -> Array:
    """Return which points lie on the extension of a row of columns, where the wall's upper part may be hidden."""
    if not len(columns_xy):
        return np.zeros(len(points_xy), bool)
    columns = KDTree(columns_xy)
    distances_m, indices = columns.query(points_xy)
    directions = (columns_xy[indices] - points_xy) / np.maximum(distances_m, SAMPLE_SPACING_M)[:, None]
    probe_distances_m, _ = columns.query(columns_xy[indices] + WALL_PROBE_OFFSETS_M[:, None, None] * directions)
    return (probe_distances_m < WALL_PROBE_TOLERANCE_M).all(axis=0) & (distances_m < MAX_WALL_EXTENSION_M)


def _mask_connected_to_wall(points_xy: Array, columns_xy: Array) -> Array:
    """Return which points are connected to a row of columns that is longer than a head is wide.

    A child next to a wall is connected to it too, so this suits only points that are too inaccurate for a finer test.
    """
    labels = _label_clusters(np.vstack([points_xy, columns_xy]))
    point_labels, column_labels = np.split(labels, [len(points_xy)])
    wall_labels = [
        label
        for label in np.unique(column_labels)
        if np.hypot(*np.ptp(columns_xy[column_labels == label], axis=0)) > HEAD_DIAGONAL_BOUNDS_M[1]
    ]
    return np.isin(point_labels, wall_labels)


def _mask_adults(points_odom: Array, adults: Sequence[PersonEstimate], margin_m: float) -> Array:
    """Return which of `points_odom`, shape (n, 3), are within `margin_m` of the body of any of `adults`."""
    is_adult = np.zeros(len(points_odom), bool)
    for adult in adults:
        is_at_legs = points_odom[:, 2] < MAX_LEG_HEIGHT_FRACTION * adult.height_m
        radii_m = np.where(is_at_legs, LEG_RADIUS_FRACTION * adult.height_m + LEG_RADIUS_MARGIN_M, adult.radius_m)
        is_adult |= np.hypot(*(points_odom[:, :2] - adult.axis_odom).T) < radii_m + margin_m
    return is_adult


def _merge_samples(frames: Sequence[SurveyFrame]) -> Array:
    """Return the samples of all frames, without those that a later frame has seen through."""
    samples_odom = np.empty((0, 3))
    for frame in frames:
        is_free = compute_visibility(frame.cloud, samples_odom).is_free
        samples_odom = np.vstack([frame.samples_odom, samples_odom[~is_free]])
    return voxel_downsample(samples_odom, SAMPLE_SPACING_M)


def _check_space_above(
    points_odom: Array, clouds: Sequence[PointCloudFrame], config: TouchEligibilityConfig
) -> tuple[Array, Array]:
    """Return for each point whether an adult's head above it would have been in view, and whether also unoccluded."""
    lowest_head_odom = np.column_stack([points_odom[:, :2], np.full(len(points_odom), config.min_adult_height_m)])
    highest_head_odom = np.column_stack([points_odom[:, :2], np.full(len(points_odom), MAX_PERSON_HEIGHT_M)])
    is_viewed = np.zeros(len(points_odom), bool)
    is_empty = np.zeros(len(points_odom), bool)
    for cloud in clouds:
        lowest = compute_visibility(cloud, lowest_head_odom, IMAGE_BORDER_FRACTION, HEAD_DEPTH_MARGIN_M)
        is_in_view = lowest.is_in_view & compute_visibility(cloud, highest_head_odom, IMAGE_BORDER_FRACTION).is_in_view
        is_viewed |= is_in_view
        is_empty |= is_in_view & ~lowest.is_occluded
    return is_viewed, is_empty


def _mask_furniture(points_odom: Array) -> Array:
    """Return which points are on or under a long, level top. A child next to such a top is not under it."""
    is_furniture = np.zeros(len(points_odom), bool)
    labels = _label_clusters(points_odom[:, :2])
    for label in np.unique(labels):
        cluster_odom = points_odom[labels == label]
        top_xy = cluster_odom[cluster_odom[:, 2] > cluster_odom[:, 2].max() - TOP_THICKNESS_M, :2]
        top_labels = _label_clusters(top_xy)
        top_xy = top_xy[top_labels == np.bincount(top_labels).argmax()]
        if np.hypot(*np.ptp(top_xy, axis=0)) > MIN_FURNITURE_LENGTH_M:
            is_furniture[labels == label] = KDTree(top_xy).query(cluster_odom[:, :2])[0] < COLUMN_RADIUS_M
    return is_furniture


def _label_clusters(points_xy: Array) -> Array:
    """Return a label for each point, which is the same for points that are connected by gaps under `CLUSTER_GAP_M`."""
    cells, cell_indices = np.unique(np.rint(points_xy / SAMPLE_SPACING_M), axis=0, return_inverse=True)
    pairs = KDTree(cells).query_pairs(CLUSTER_GAP_M / SAMPLE_SPACING_M, output_type="ndarray")
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(cells), len(cells)))
    _, labels = connected_components(graph, directed=False)
    return labels[cell_indices.ravel()]
