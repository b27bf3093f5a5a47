import numpy as np
import pytest
from pepper_unfreeze_bt.behaviors.inspect_blocker import (
    IdentifyPerson,
    RemoveDepartedPerson,
    ResetFreezeAfterDeparture,
    StartInspection,
    WaitAndInspect,
    WaitForDeparture,
    has_enough_detections,
)
from pepper_unfreeze_bt.blockers.inspection import InspectionConfig
from py_trees.common import Status
from support.behavior_trees import TreeHarness, add_confirmed_points, create_column, create_person


@pytest.fixture
def harness():
    harness = TreeHarness()
    harness.record_freezes()
    harness.interaction.start_inspection(np.array((1.0, 0.0)))
    return harness


def create_identify_person(harness):
    return IdentifyPerson(
        harness.tick, harness.inspector, harness.local_map, harness.freezes, harness.interaction, InspectionConfig()
    )


@pytest.mark.parametrize(
    ("detection_count", "frame_count", "is_timed_out", "expected"),
    [(6, 50, False, True), (5, 5, False, False), (4, 8, True, True), (4, 9, True, False), (2, 2, True, False)],
)
def test_has_enough_detections_accepts_half_the_frames_at_timeout(detection_count, frame_count, is_timed_out, expected):
    assert has_enough_detections(detection_count, frame_count, is_timed_out, InspectionConfig()) == expected


def test_start_inspection_in_a_queue_inspects_the_neighbor(harness):
    harness.freezes.set_queue_neighbor(np.array((0.4, 0.2)))
    harness.run_tick(StartInspection(harness.tick, harness.path, harness.freezes, harness.interaction))
    assert harness.interaction.inspection.position_odom.tolist() == [0.4, 0.2]
    harness.planner.cost_overrides.prefer_blocker.assert_called_once()


@pytest.mark.parametrize(
    ("leaf_class", "expected"), [(WaitAndInspect, Status.SUCCESS), (WaitForDeparture, Status.FAILURE)]
)
def test_waiting_leaf_runs_for_its_duration(harness, leaf_class, expected):
    leaf = leaf_class(harness.tick, harness.inspector, 2.0)
    assert [harness.run_tick(leaf, time_s) for time_s in (5.0, 6.9, 7.0)] == [Status.RUNNING, Status.RUNNING, expected]


@pytest.mark.parametrize(("height_m", "expected"), [(1.2, Status.SUCCESS), (0.3, Status.FAILURE)])
def test_identify_person_without_detector_accepts_anything_tall(harness, height_m, expected):
    add_confirmed_points(harness.local_map, [(1.0, 0.0, height_m)])
    assert harness.run_tick(create_identify_person(harness), reading_fields={"detections": None}) == expected


def test_identify_person_with_selected_person_succeeds(harness):
    harness.interaction.inspection.select_person(create_person(1.0, 0.0))
    assert harness.run_tick(create_identify_person(harness)) == Status.SUCCESS
    assert harness.freezes.current.is_person


def test_identify_person_with_detections_refocuses_on_them(harness):
    harness.interaction.inspection.detection_positions_odom = [np.array((1.0, 0.3))] * 6
    assert harness.run_tick(create_identify_person(harness)) == Status.SUCCESS
    assert harness.interaction.inspection.position_odom.tolist() == [1.0, 0.3]


@pytest.mark.parametrize(("height_m", "immovable_count"), [(1.3, 1), (2.14, 0)])
def test_identify_person_at_timeout_fails_and_records_any_blocker_but_a_wall(harness, height_m, immovable_count):
    harness.interaction.inspection.points_odom = create_column(1.0, 0.0, height_m)
    leaf = create_identify_person(harness)
    assert [harness.run_tick(leaf, time_s) for time_s in (0.0, 5.0)] == [Status.RUNNING, Status.FAILURE]
    assert harness.freezes.current.failed_inspection_count == 1
    assert len(harness.interaction.immovable_positions_odom) == immovable_count


@pytest.mark.parametrize("has_left", [False, True])
def test_remove_departed_person_clears_points_and_replans_only_after_departure(harness, has_left):
    add_confirmed_points(harness.local_map, [(1.0, 0.0, 1.2), (3.0, 0.0, 1.2)])
    harness.interaction.inspection.select_person(create_person(1.0, 0.0))
    if has_left:
        harness.simulate_departure()
    harness.run_tick(RemoveDepartedPerson(harness.tick, harness.local_map, harness.path, harness.interaction))
    assert harness.local_map.get_confirmed_points()[:, 0].tolist() == ([3.0] if has_left else [1.0, 3.0])
    assert harness.planner.plan_path.called == has_left


@pytest.mark.parametrize(("has_left", "expected_count"), [(False, 1), (True, 0)])
def test_reset_freeze_allows_new_requests_only_after_departure(harness, has_left, expected_count):
    harness.freezes.record_request()
    if has_left:
        harness.simulate_departure()
    harness.run_tick(ResetFreezeAfterDeparture(harness.tick, harness.freezes, harness.interaction))
    assert harness.freezes.current.request_count == expected_count
