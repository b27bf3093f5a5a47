"""Detection that a person has moved from where they stood."""

from pepper_model.jit.record import Array

from pepper_perception.people.point_cloud import PointCloudFrame
from pepper_perception.people.visibility import compute_visibility
from pepper_perception.people.voxel_grid import voxel_downsample

BODY_HEIGHTS_M = (0.2, 1.5)
SAMPLE_SPACING_M = 0.06
# Postural sway and moving hands vacate fewer samples, and a smaller fraction of those in view.
MIN_VACATED_SAMPLE_COUNT = 10
MIN_VACATED_FRACTION = 0.2
MIN_VACATED_FRAME_COUNT = 2


class DisplacementDetector:
    """Samples a body's surface in one point cloud, and checks whether later images see through those samples.

    Attributes:
        has_detected_displacement: True once `MIN_VACATED_FRAME_COUNT` consecutive images have seen through them.
    """

    def __init__(self, cloud: PointCloudFrame, axis_odom: Array, radius_m: float) -> None:
        """Sample the points of `cloud` within `radius_m` of the vertical axis at `axis_odom`, shape (2,)."""
        self.has_detected_displacement = False
        body_odom = cloud.select_cylinder(axis_odom, radius_m, *BODY_HEIGHTS_M)
        self._samples_odom = voxel_downsample(body_odom, SAMPLE_SPACING_M)
        self._vacated_frame_count = 0

    def add_observation(self, cloud: PointCloudFrame) -> None:
        """Compare the samples with one image. Invalid depth is no evidence."""
        visibility = compute_visibility(cloud, self._samples_odom)
        min_count = max(MIN_VACATED_SAMPLE_COUNT, MIN_VACATED_FRACTION * visibility.is_in_view.sum())
        self._vacated_frame_count = self._vacated_frame_count + 1 if visibility.is_free.sum() >= min_count else 0
        if self._vacated_frame_count >= MIN_VACATED_FRAME_COUNT:
            self.has_detected_displacement = True
