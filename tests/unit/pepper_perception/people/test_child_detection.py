from types import SimpleNamespace

import numpy as np
import pytest
from pepper_perception.people.child_detection import SurveyFrame, find_child_evidence, is_explained_by_departed_adult
from pepper_perception.people.person_segmentation import PersonEstimate
from pepper_perception.people.touch_eligibility import TouchEligibilityConfig
from support.point_clouds import DEFAULT_ELIGIBILITY, PERSON_POSITION, capture_cloud, create_people_simulator
from support.scenes import create_gaze_positions

ADULT = {"pose": (*PERSON_POSITION, 0), "height": 1.75}
NO_POINTS = np.empty((0, 3))


def create_neighbor(forward_m, left_m, height_m):
    return {"pose": (*(PERSON_POSITION + np.array((forward_m, left_m))), 0), "height": height_m}


def find_evidence(people=(), obstacles=(), config=DEFAULT_ELIGIBILITY, pitches_rad=(0.4, -0.35)):
    """View the adult's front and left side at each of `pitches_rad`. Nothing is on the map."""
    simulator = create_people_simulator([ADULT, *people], obstacles)
    frames = [
        SurveyFrame(capture_cloud(simulator, create_gaze_positions(yaw_rad, pitch_rad), step_count=6), config)
        for yaw_rad in (0.0, 0.7)
        for pitch_rad in pitches_rad
    ]
    person = PersonEstimate(PERSON_POSITION, ADULT["height"], True, config)
    return find_child_evidence(person, frames, 0.0, NO_POINTS, lambda points: np.zeros(len(points), bool))


@pytest.mark.parametrize(
    ("forward_m", "left_m", "height_m"), [(0.0, 0.35, 0.6), (0.0, 1.48, 0.8), (0.6, 1.1, 1.54), (0.0, 0.55, 1.3)]
)
def test_find_child_evidence_visible_child_is_short(forward_m, left_m, height_m):
    assert len(find_evidence([create_neighbor(forward_m, left_m, height_m)]).short_odom)


def test_find_child_evidence_child_mostly_behind_the_adult_is_occluded():
    assert len(find_evidence([create_neighbor(0.6, 0.1, 1.0)]).occluded_odom)


def test_find_child_evidence_adult_viewed_only_from_below_is_unviewed():
    assert len(find_evidence([create_neighbor(0.0, 0.9, 1.8)], pitches_rad=(0.4,)).unviewed_odom)


@pytest.mark.parametrize(
    ("people", "obstacles"),
    [
        ([], []),
        ([create_neighbor(0.0, 0.9, 1.62)], []),
        ([create_neighbor(0.0, 1.8, 1.0)], []),
        ([], [{"type": "box", "pose": (3.1, 4.2, 0), "size": (0.1, 1.4), "height": 2.5}]),
        ([], [{"type": "table", "pose": (3.5, 4.1, 0), "size": (0.7, 1.0)}]),
    ],
    ids=["nothing", "adult", "distant child", "wall", "table"],
)
def test_find_child_evidence_without_a_child_nearby_is_empty(people, obstacles):
    assert sum(map(len, find_evidence(people, obstacles))) == 0


def test_find_child_evidence_toddler_at_a_higher_counter_is_short():
    counter = {"type": "box", "pose": (3.55, 4.1, 0), "size": (0.5, 1.0), "height": 0.95}
    assert len(find_evidence([create_neighbor(0.05, 1.0, 0.8)], [counter]).short_odom)


def test_min_child_distance_raised_includes_a_more_distant_child():
    config = TouchEligibilityConfig(min_child_distance_m=1.8)
    assert len(find_evidence([create_neighbor(0.0, 1.8, 1.0)], config=config).short_odom)


def create_arm(left_m, top_m):
    heights_m = np.linspace(0.3, top_m, 12)
    return np.column_stack([np.tile(PERSON_POSITION + np.array((0.5, left_m)), (len(heights_m), 1)), heights_m])


@pytest.mark.parametrize(
    ("occluded_odom", "visible_heights_m", "expected"),
    [
        (create_arm(0.9, 1.45), [], True),
        (create_arm(0.9, 1.45), [1.9], True),
        (create_arm(0.9, 1.45), [1.76], False),
        (create_arm(0.9, 1.2), [], False),
        (create_arm(1.9, 1.45), [], False),
        (np.vstack([create_arm(0.9, 1.45), create_arm(0.6, 0.8)]), [], False),
    ],
    ids=["arm", "another adult", "visible elsewhere", "too short", "too far", "two clusters"],
)
def test_is_explained_by_departed_adult_accepts_only_one_nearby_arm(occluded_odom, visible_heights_m, expected):
    departed = PersonEstimate(PERSON_POSITION, 1.75, True, DEFAULT_ELIGIBILITY)
    adults = [
        PersonEstimate(PERSON_POSITION + 0.5, height_m, True, DEFAULT_ELIGIBILITY) for height_m in visible_heights_m
    ]
    assert is_explained_by_departed_adult(occluded_odom, departed, [SimpleNamespace(adults=adults)]) == expected
