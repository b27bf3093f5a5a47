import math

import cv2
import numpy as np
import pytest
from pepper_model.geometry.se3 import X_AXIS, Y_AXIS, Z_AXIS, Frame, apply_pitch
from pepper_model.robot.sensors import Camera
from pepper_perception.detection.types import Detection
from pepper_perception.people.limb_tracker import LimbTrack, update_limb_tracks
from pepper_perception.people.person_segmentation import PersonEstimate, segment_persons
from pepper_perception.people.point_cloud import create_point_cloud_from_frames
from pepper_perception.people.voxel_grid import VoxelGrid
from pepper_sim.physics.primitives import BodyPart
from support.point_clouds import (
    DEFAULT_ELIGIBILITY,
    PERSON_POSITION,
    capture_cloud,
    create_people_simulator,
    get_hand_position,
    scan_persons,
)
from support.scenes import create_gaze_positions


def create_person(height_m=1.75, y=0.0, is_standing=True):
    return PersonEstimate(np.array((0.0, y)), height_m, is_standing, DEFAULT_ELIGIBILITY)


def create_limb(limb_type, y, height_m):
    return LimbTrack(limb_type, np.array((0.0, y, height_m)), 0.0)


@pytest.mark.parametrize("camera_name", ["stock", "d435", "d435_rgbd"])
@pytest.mark.parametrize("yaw", [0.0, 0.8, 1.57, 3.14])
@pytest.mark.parametrize("height_m", [1.39, 1.5, 2.0])
def test_segment_persons_standing_person_is_measured_and_owns_cylindrical_hand(height_m, yaw, camera_name):
    people = [{"pose": (*PERSON_POSITION, yaw), "height": height_m}]
    simulator = create_people_simulator(people, camera_name=camera_name)
    is_hand = simulator.solids["body_part"] == BodyPart.HAND
    simulator.solids["radius"][is_hand] = 0.022 * height_m
    simulator.solids["half_x"][is_hand] = 0.0
    simulator.solids["half_y"][is_hand] = 0.0
    persons = scan_persons(simulator)
    assert persons[0].height_m == pytest.approx(height_m, abs=0.035)
    assert persons[0].is_standing_adult == (height_m >= 1.5)

    tracks = []
    cloud = capture_cloud(simulator, create_gaze_positions(pitch=0.4), get_hand_position(simulator))
    update_limb_tracks(tracks, cloud, persons[0].axis_odom)
    assert math.dist(tracks[0].center_odom[:2], get_hand_position(simulator)[:2]) < 0.015
    assert persons[0].is_owner_of(tracks[0], persons)


def test_segment_persons_person_under_lintel_is_found():
    lintel = {"type": "box", "pose": (*PERSON_POSITION, 0), "size": (0.2, 2), "bottom": 2.0, "height": 2.5}
    (person,) = scan_persons(create_people_simulator([{"pose": (*PERSON_POSITION, 0), "height": 1.75}], [lintel]))
    assert person.height_m == pytest.approx(1.75, abs=0.035)


@pytest.mark.parametrize(
    "obstacles",
    [
        [],
        [{"type": "cylinder", "position": tuple(PERSON_POSITION), "radius": 0.1, "height": 2.5}],
        [{"type": "box", "pose": (*PERSON_POSITION, 0), "size": (0.4, 1.0), "height": 1.7}],
    ],
    ids=["nothing", "pillar", "cabinet"],
)
def test_segment_persons_object_without_head_is_not_a_person(obstacles):
    assert scan_persons(create_people_simulator(obstacles=obstacles)) == []


@pytest.mark.parametrize("center", [(2.2, 0.85), (2.0, -0.85)])
def test_segment_persons_real_image_measures_nearest_person_and_finds_limb(data, center):
    """The depth is registered to the color image. The detections are those of the default detector on crops of it."""
    depth_mm = cv2.imread(str(data / "depth" / "pcl_five_people_depth.png"), cv2.IMREAD_UNCHANGED)
    camera = Camera((0, 0, 0), 640, 480, 525.0, 525.0, 319.5, 239.5, 0.4, 8.0)
    kinect = (camera, apply_pitch(Frame((0.0, 0.0, 1.283), X_AXIS, Y_AXIS, Z_AXIS), 0.08))
    detections = [
        Detection("hand", 146, 309),
        Detection("arm", 140, 260),
        Detection("hand", 474, 329),
        Detection("arm", 487, 275),
    ]
    cloud = create_point_cloud_from_frames(0.0, depth_mm, kinect, kinect, detections, np.array(center))
    grid = VoxelGrid(np.array(center))
    grid.add_points(cloud.points_odom)
    persons = segment_persons(grid.get_occupied_centers(), cloud, DEFAULT_ELIGIBILITY)
    nearest = min(persons, key=lambda person: math.dist(person.axis_odom, center))
    assert 1.75 < nearest.height_m < 1.85
    assert sum(person.is_standing_adult for person in persons) >= 2

    tracks = []
    update_limb_tracks(tracks, cloud, nearest.axis_odom)
    assert any(nearest.is_owner_of(track, persons) for track in tracks)


def test_is_owner_of_hand_on_the_side_of_a_child_is_false():
    people = [{"pose": (3.1, 2.8, 0), "height": 1.3}, {"pose": (3.1, 3.3, 0), "height": 1.55}]
    persons = scan_persons(create_people_simulator(people))
    adult, _ = persons
    assert adult.is_owner_of(LimbTrack("hand", np.array((3.1, 3.52, 0.67)), 0.0), persons)
    assert not adult.is_owner_of(LimbTrack("hand", np.array((3.1, 3.08, 0.67)), 0.0), persons)


@pytest.mark.parametrize(
    ("limb_type", "y", "height_m", "expected"),
    [
        ("hand", 0.25, 0.78, True),
        ("hand", 0.25, 0.6, False),
        ("hand", 0.25, 0.95, False),
        ("hand", 0.15, 0.78, False),
        ("hand", 0.4, 0.78, False),
        ("arm", 0.25, 0.95, True),
        ("arm", 0.25, 0.78, False),
    ],
)
def test_is_owner_of_requires_the_position_of_a_hanging_limb(limb_type, y, height_m, expected):
    person = create_person()
    assert person.is_owner_of(create_limb(limb_type, y, height_m), [person]) == expected


@pytest.mark.parametrize(("neighbor_y", "expected"), [(0.45, False), (0.55, True)])
def test_is_owner_of_requires_other_adults_to_be_farther_from_limb(neighbor_y, expected):
    person = create_person()
    assert person.is_owner_of(create_limb("hand", 0.25, 0.78), [person, create_person(y=neighbor_y)]) == expected


@pytest.mark.parametrize(
    ("height_m", "is_standing", "expected"), [(1.43, True, True), (1.429, True, False), (1.8, False, False)]
)
def test_is_standing_adult_requires_height_and_stance(height_m, is_standing, expected):
    assert create_person(height_m, is_standing=is_standing).is_standing_adult == expected


@pytest.mark.parametrize(
    ("limb_type", "limb_height_m", "person_height_m", "expected_m"),
    [
        ("hand", 0.98, 2.0, 0.98),
        ("arm", 1.2, 2.0, 1.11),
        ("arm", 1.05, 2.0, 1.02),
        ("arm", 0.88, 1.5, 0.85),
        ("arm", 0.8, 1.5, 0.8),
    ],
)
def test_touch_height_is_lowered_only_for_a_high_forearm(limb_type, limb_height_m, person_height_m, expected_m):
    limb = create_limb(limb_type, 0.25, limb_height_m)
    assert create_person(person_height_m).compute_touch_height(limb) == pytest.approx(expected_m)
