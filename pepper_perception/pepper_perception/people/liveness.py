"""Detection of postural sway, which distinguishes a standing person from a mannequin."""

import math

import numpy as np
from pepper_model.jit.record import Array

from pepper_perception.people.person_segmentation import PersonEstimate
from pepper_perception.people.point_cloud import PointCloudFrame

HIP_HEIGHTS_M = (0.6, 1.0)
MIN_HIP_POINTS = 100
AVERAGED_FRAME_COUNT = 4
MIN_SWAY_M = 0.007
WEIGHT_TAPER_WIDTH_M = 0.2
VIEWPOINT_TOLERANCE = 0.012  # In m for the camera's position, and in rad for its axes.


class SwayDetector:
    """Measures the horizontal displacement of the centroid of a person's hips.

    It compares only images from one viewpoint, so a calibration error cannot appear as motion.

    Attributes:
        has_detected_sway: True once a displacement above `MIN_SWAY_M` has been measured.
    """

    def __init__(self) -> None:
        self.has_detected_sway = False
        self._reference_cloud: PointCloudFrame | None = None
        self._centroids_odom: list[Array] = []

    def add_observation(self, person: PersonEstimate, cloud: PointCloudFrame) -> None:
        """Measure the hips of `person` in `cloud`. A change of the viewpoint restarts the measurement."""
        if self._has_viewpoint_changed(cloud):
            self._reference_cloud = cloud
            self._centroids_odom = []
        hip_points_xy = cloud.select_cylinder(person.axis_odom, person.radius_m, *HIP_HEIGHTS_M)[:, :2]
        if len(hip_points_xy) >= MIN_HIP_POINTS:
            # The weights fall to zero at the boundary, where noise moves the points of a door frame in and out.
            boundary_distances_m = person.radius_m - np.hypot(*(hip_points_xy - person.axis_odom).T)
            weights = np.minimum(boundary_distances_m, WEIGHT_TAPER_WIDTH_M) ** 2
            self._centroids_odom.append(np.average(hip_points_xy, axis=0, weights=weights))
        if len(self._centroids_odom) >= 2 * AVERAGED_FRAME_COUNT:
            initial_odom = np.mean(self._centroids_odom[:AVERAGED_FRAME_COUNT], axis=0)
            latest_odom = np.mean(self._centroids_odom[-AVERAGED_FRAME_COUNT:], axis=0)
            if math.dist(initial_odom, latest_odom) > MIN_SWAY_M:
                self.has_detected_sway = True

    def _has_viewpoint_changed(self, cloud: PointCloudFrame) -> bool:
        if self._reference_cloud is None:
            return True
        return max(map(math.dist, self._reference_cloud.camera_frame, cloud.camera_frame)) > VIEWPOINT_TOLERANCE
