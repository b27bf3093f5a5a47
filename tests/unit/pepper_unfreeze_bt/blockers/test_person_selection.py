from dataclasses import replace

import numpy as np
import pytest
from pepper_unfreeze_bt.blockers.inspection import BlockerInspection, InspectionConfig
from pepper_unfreeze_bt.blockers.person_selection import (
    ELIGIBILITY_RULES,
    PATH_RULES,
    Candidate,
    RejectionReason,
    SelectionInput,
    find_queue_neighbor,
    find_rejection_reason,
    select_blocking_person,
    select_person_at,
)
from support.behavior_trees import (
    create_column,
    create_limb,
    create_mock_planner,
    create_person,
    create_plan,
    create_tick_input,
)

BLOCKER_ODOM = np.array((1.0, 0.0))
ADULT = create_person(1.0, 0.0)


def create_scene(persons, next_blocker=None, wall=None, immovable_positions=(), limbs=()):
    """Return a path along the x axis that is blocked at (1, 0). Each person is one point of the local map."""
    inspection = BlockerInspection(BLOCKER_ODOM, InspectionConfig())
    inspection.persons = persons
    inspection.limbs = list(limbs)
    if wall is not None:
        inspection.points_odom = create_column(*wall, 2.14)
    planner = create_mock_planner()
    planner.find_blocker_among.return_value = None if next_blocker is None else np.array(next_blocker)
    return SelectionInput(
        tick_input=create_tick_input(),
        inspection=inspection,
        planner=planner,
        path_odom=create_plan().path_odom,
        blocker_odom=BLOCKER_ODOM,
        freeze_position_odom=BLOCKER_ODOM,
        immovable_positions_odom=[np.array(position) for position in immovable_positions],
        obstacle_points_odom=np.array([person.axis_odom for person in persons]),
    )


def evaluate_first_person(scene):
    return find_rejection_reason(Candidate(scene.inspection.persons[0], scene), ELIGIBILITY_RULES + PATH_RULES)


def test_rules_accept_an_adult_on_the_path():
    assert evaluate_first_person(create_scene([ADULT])) is None


@pytest.mark.parametrize("person", [create_person(1, 0, height_m=1.42), create_person(1, 0, is_standing=False)])
def test_rules_reject_a_child_or_a_seated_person(person):
    assert evaluate_first_person(create_scene([person])) is RejectionReason.NOT_A_STANDING_ADULT


@pytest.mark.parametrize(
    ("distance_m", "expected"), [(0.4, None), (0.8, RejectionReason.NEAR_IMMOVABLE_BLOCKER), (1.6, None)]
)
def test_rules_reject_a_bystander_of_an_earlier_blocker(distance_m, expected):
    assert evaluate_first_person(create_scene([ADULT], immovable_positions=[(1.0, distance_m)])) is expected


def test_rules_ignore_an_earlier_blocker_that_is_a_wall():
    assert evaluate_first_person(create_scene([ADULT], wall=(1.0, 0.8), immovable_positions=[(1.0, 0.8)])) is None


@pytest.mark.parametrize(("height_m", "expected"), [(1.2, RejectionReason.NEAR_IMMOVABLE_BLOCKER), (0.8, None)])
def test_rules_reject_an_adult_next_to_a_child(height_m, expected):
    assert evaluate_first_person(create_scene([ADULT, create_person(1.0, 0.8, height_m)])) is expected


def test_rules_reject_an_adult_next_to_a_blocking_object():
    scene = create_scene([create_person(1.0, 0.6)])
    scene.inspection.is_object_at = lambda position_odom: True
    assert evaluate_first_person(scene) is RejectionReason.NEAR_IMMOVABLE_BLOCKER


def test_rules_reject_an_adult_far_from_the_blocker():
    assert evaluate_first_person(create_scene([create_person(2.0, 0.0)])) is RejectionReason.FAR_FROM_BLOCKER


@pytest.mark.parametrize(("y", "expected"), [(0.33, None), (0.35, RejectionReason.CLEAR_OF_PATH)])
def test_rules_reject_an_adult_who_does_not_narrow_the_path(y, expected):
    assert evaluate_first_person(create_scene([create_person(1.0, y)])) is expected


def test_rules_reject_a_passable_adult_if_the_path_stays_blocked():
    scene = create_scene([create_person(1.0, 0.33)], next_blocker=(3.0, 0.0))
    assert evaluate_first_person(scene) is RejectionReason.NOT_THE_BOTTLENECK


@pytest.mark.parametrize(
    ("next_blocker", "wall", "expected"),
    [
        ((1.7, 0.0), None, None),
        ((2.5, 0.5), None, None),
        ((1.3, 0.5), None, RejectionReason.IMMOVABLE_BLOCKER_REMAINS),
        ((2.5, 0.8), None, RejectionReason.IMMOVABLE_BLOCKER_REMAINS),
        ((1.7, 0.0), (1.7, 0.2), RejectionReason.IMMOVABLE_BLOCKER_REMAINS),
    ],
    ids=["occluded", "distant", "visible", "off the path", "wall"],
)
def test_rules_accept_a_second_blocker_only_if_it_cannot_be_classified(next_blocker, wall, expected):
    assert evaluate_first_person(create_scene([ADULT], next_blocker, wall)) is expected


@pytest.mark.parametrize(
    ("limbs", "expected"), [([create_limb(1.3, 0.75)], None), ([], RejectionReason.IMMOVABLE_BLOCKER_REMAINS)]
)
def test_rules_accept_a_second_adult_only_with_a_detected_limb(limbs, expected):
    scene = create_scene([ADULT, create_person(1.3, 0.5)], next_blocker=(1.3, 0.5), limbs=limbs)
    assert evaluate_first_person(scene) is expected


def test_candidate_next_blocker_is_searched_without_the_person_and_with_the_wall():
    scene = create_scene([ADULT], wall=(1.0, 0.3))
    assert Candidate(ADULT, scene).next_blocker_odom is None
    (points_odom,) = scene.planner.find_blocker_among.call_args.args
    assert np.unique(points_odom, axis=0).tolist() == [[1.0, 0.3]]


def test_select_blocking_person_prefers_the_nearest():
    persons = [create_person(1.5, 0.0), ADULT]
    assert select_blocking_person(persons, create_scene(persons)) is ADULT


def test_select_blocking_person_prefers_one_whose_moving_opens_the_path():
    persons = [ADULT, create_person(1.4, 0.0)]
    scene = create_scene(persons)
    scene.planner.find_blocker_among.side_effect = [np.array((1.4, 0.0)), None]
    assert select_blocking_person(persons, scene) is persons[1]


def test_select_blocking_person_all_rejected_returns_none():
    scene = replace(create_scene([ADULT]), blocker_odom=np.array((4.0, 0.0)))
    assert select_blocking_person([ADULT], scene) is None


def test_select_person_at_returns_the_one_who_contains_the_position():
    assert select_person_at([create_person(2.0, 0.0), ADULT], np.array((1.2, 0.0))) is ADULT


@pytest.mark.parametrize(
    ("point", "is_neighbor"),
    [
        ((1.2, 0.0, 1.2), True),
        ((1.2, 0.0, 0.3), False),
        ((1.7, 0.0, 1.2), False),
        ((0.7, 0.0, 1.2), False),
        ((2.8, 0.0, 1.2), False),
    ],
)
def test_find_queue_neighbor_requires_a_tall_point_one_step_in_front(point, is_neighbor):
    neighbor_odom = find_queue_neighbor(np.array((2.0, 0.0)), np.array([point]), create_tick_input())
    assert (neighbor_odom is not None) == is_neighbor
