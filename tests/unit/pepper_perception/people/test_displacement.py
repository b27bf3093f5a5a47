import pytest
from pepper_perception.people.displacement import DisplacementDetector
from support.point_clouds import PERSON_POSITION, capture_cloud, create_people_simulator
from support.scenes import create_gaze_positions


def capture_person(lateral_offset_m):
    x, y = PERSON_POSITION
    return capture_cloud(create_people_simulator([{"pose": (x, y + lateral_offset_m, 0)}]), create_gaze_positions())


@pytest.mark.parametrize(("offset_m", "expected"), [(0.04, False), (0.3, True)])
def test_displacement_detector_distinguishes_a_step_from_sway(offset_m, expected):
    detector = DisplacementDetector(capture_person(0.0), PERSON_POSITION, 0.4)
    for _ in range(2):
        detector.add_observation(capture_person(offset_m))
    assert detector.has_detected_displacement == expected


def test_displacement_detector_invalid_depth_is_no_displacement():
    cloud = capture_person(0.0)
    detector = DisplacementDetector(cloud, PERSON_POSITION, 0.4)
    cloud.depth_mm[:] = 0
    for _ in range(2):
        detector.add_observation(cloud)
    assert not detector.has_detected_displacement
