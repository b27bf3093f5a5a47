import numpy as np
import pytest
from pepper_model.geometry.se3 import Frame
from pepper_model.robot.sensors import DEPTH_CAMERA
from pepper_perception.people.point_cloud import PointCloudFrame
from pepper_unfreeze_bt.blockers.inspection import BlockerInspection, InspectionConfig
from support.behavior_trees import create_column, create_limb, create_person

LEVEL_CAMERA = Frame((0.0, 0.0, 1.1), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
NO_POINTS = np.empty((0, 3))


def create_cloud(time_s=0.0, points_odom=NO_POINTS, depth_mm=3000):
    depth_image = np.full((DEPTH_CAMERA.height, DEPTH_CAMERA.width), depth_mm, np.uint16)
    return PointCloudFrame(time_s, DEPTH_CAMERA, LEVEL_CAMERA, depth_image, points_odom, ())


def create_inspection(x=2.5):
    return BlockerInspection(np.array((x, 0.0)), InspectionConfig())


def add_frames(inspection, count, points_odom=NO_POINTS, period_s=0.1, pitch_error_rad=0.0):
    for index in range(count):
        head_pitch_rad = inspection.compute_head_pitch_rad() + pitch_error_rad
        inspection.add_frame(create_cloud(index * period_s, points_odom), head_pitch_rad)


def create_complete_inspection(points_odom=NO_POINTS):
    inspection = create_inspection()
    inspection.request_face_view()
    add_frames(inspection, 6, points_odom)
    return inspection


def test_inspection_after_feet_and_face_is_complete():
    assert create_complete_inspection().is_complete()


def test_inspection_without_face_request_stays_incomplete():
    inspection = create_inspection()
    add_frames(inspection, 10)
    assert not inspection.is_complete()


def test_inspection_frames_at_another_pitch_do_not_count():
    inspection = create_inspection()
    inspection.request_face_view()
    add_frames(inspection, 10, pitch_error_rad=0.1)
    assert not inspection.is_complete()


@pytest.mark.parametrize(("offset_m", "expected"), [(0.3, True), (0.5, False)])
def test_refocus_restarts_only_after_a_large_offset(offset_m, expected):
    inspection = create_complete_inspection()
    inspection.refocus(np.array((2.5, offset_m)))
    assert inspection.is_complete() == expected
    assert inspection.position_odom[1] == offset_m


@pytest.mark.parametrize(("frame_count", "period_s", "expected"), [(5, 0.2, True), (5, 0.3, False), (1, 0.1, False)])
def test_is_frame_rate_sufficient_requires_more_than_4_hz(frame_count, period_s, expected):
    inspection = create_inspection()
    add_frames(inspection, frame_count, period_s=period_s)
    assert inspection.is_frame_rate_sufficient() == expected


@pytest.mark.parametrize(
    ("clouds", "expected"),
    [
        ([create_cloud()], False),
        ([create_cloud(), create_cloud()], True),
        ([create_cloud(), create_cloud(points_odom=create_column(2.5, 0.0, 1.7)), create_cloud()], False),
        ([create_cloud(depth_mm=0), create_cloud(depth_mm=0)], False),
    ],
)
def test_has_person_left_requires_two_consecutive_valid_empty_frames(clouds, expected):
    inspection = create_inspection()
    inspection.select_person(create_person(2.5, 0.0))
    for cloud in clouds:
        inspection.update_presence(cloud)
    assert inspection.has_person_left() == expected


def test_has_person_left_outside_the_image_is_false():
    inspection = create_inspection()
    inspection.select_person(create_person(0.5, 2.0))
    for _ in range(3):
        inspection.update_presence(create_cloud())
    assert not inspection.has_person_left()


@pytest.mark.parametrize(
    ("height_m", "persons", "expected"), [(1.3, [], True), (2.1, [], False), (1.75, [create_person(2.5, 0.0)], False)]
)
def test_is_object_at_excludes_walls_and_adults(height_m, persons, expected):
    inspection = create_complete_inspection(create_column(2.5, 0.0, height_m))
    inspection.persons = persons
    assert inspection.is_object_at(np.array((2.5, 0.0))) == expected


def test_mask_selected_person_excludes_walls_luggage_and_distant_points():
    inspection = create_inspection()
    inspection.select_person(create_person(2.5, 0.0))
    inspection.points_odom = create_column(2.5, 0.3, 2.1)
    chest = (2.4, 0.0, 1.2)
    wall = (2.5, 0.3, 1.2)
    luggage = (2.5, -0.35, 0.3)
    distant_point = (3.5, 0.0, 1.2)
    mask = inspection.mask_selected_person(np.array([chest, wall, luggage, distant_point]))
    assert mask.tolist() == [True, False, False, False]


def create_inspection_with_limbs(limbs, has_detected_sway):
    inspection = create_inspection()
    inspection.persons = [create_person(2.5, 0.0)]
    inspection.select_person(inspection.persons[0])
    inspection.limbs = limbs
    inspection._sway_detector.has_detected_sway = has_detected_sway
    return inspection


def test_get_touchable_limbs_returns_current_limbs_of_the_person_hands_first():
    forearm = create_limb(2.5, 0.25, 0.95, "arm")
    hand = create_limb(2.5, -0.25)
    stale_hand = create_limb(2.5, 0.25, time_s=-0.1)
    foreign_hand = create_limb(2.5, 0.7)
    inspection = create_inspection_with_limbs([forearm, stale_hand, foreign_hand, hand], has_detected_sway=True)
    assert list(map(id, inspection.get_touchable_limbs(0.0))) == [id(hand), id(forearm)]


def test_get_touchable_limbs_without_sway_is_empty():
    assert (
        create_inspection_with_limbs([create_limb(2.5, -0.25)], has_detected_sway=False).get_touchable_limbs(0.0) == []
    )
