import numpy as np
import pytest
from pepper_model.geometry.se3 import X_AXIS, Y_AXIS, Z_AXIS, Frame
from pepper_model.robot.sensors import DEPTH_CAMERA
from pepper_perception.people.liveness import AVERAGED_FRAME_COUNT, MIN_HIP_POINTS, SwayDetector
from pepper_perception.people.person_segmentation import PersonEstimate
from pepper_perception.people.point_cloud import PointCloudFrame
from pepper_perception.people.touch_eligibility import TouchEligibilityConfig


def detect_sway(displacement_m, camera_displacement_m=0.0, point_count=MIN_HIP_POINTS):
    """Observe the hips of a person before and after a displacement, and return the detector's result."""
    person = PersonEstimate(np.array((1.0, 0.0)), 1.75, True, TouchEligibilityConfig())
    hip_points = np.linspace((0.9, -0.1, 0.8), (0.9, 0.1, 0.8), point_count)
    detector = SwayDetector()
    for hip_y, camera_y in ((0.0, 0.0), (displacement_m, camera_displacement_m)):
        camera_frame = Frame((0.0, camera_y, 1.1), X_AXIS, Y_AXIS, Z_AXIS)
        points = np.add(hip_points, (0.0, hip_y, 0.0))
        for _ in range(AVERAGED_FRAME_COUNT):
            detector.add_observation(person, PointCloudFrame(0.0, DEPTH_CAMERA, camera_frame, None, points, ()))
    return detector.has_detected_sway


@pytest.mark.parametrize(("displacement_m", "expected"), [(0.0, False), (0.006, False), (0.008, True)])
def test_sway_detector_requires_displacement_above_7_mm(displacement_m, expected):
    assert detect_sway(displacement_m) == expected


def test_sway_detector_displacement_between_viewpoints_is_ignored():
    assert not detect_sway(0.02, camera_displacement_m=0.02)


def test_sway_detector_too_few_points_are_ignored():
    assert not detect_sway(0.02, point_count=MIN_HIP_POINTS - 1)
