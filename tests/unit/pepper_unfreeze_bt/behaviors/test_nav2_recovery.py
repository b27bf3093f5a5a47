import numpy as np
import pytest
from pepper_unfreeze_bt.behaviors.nav2_recovery import (
    DriveToBlocker,
    ReportClosedPath,
    ReportOpenPath,
    classify_failure,
)
from pepper_unfreeze_bt.state.freeze_history import FreezeEvent
from pepper_unfreeze_bt.status import TaskOutcome
from py_trees.common import Status
from support.behavior_trees import TreeHarness, create_plan

STALL = FreezeEvent(np.zeros(2))
OBJECT = FreezeEvent(np.zeros(2), is_blocked=True)
PERSON = FreezeEvent(np.zeros(2), is_blocked=True, is_person=True)


@pytest.mark.parametrize(
    ("freezes", "expected"),
    [
        ([STALL], TaskOutcome.NO_PATH),
        ([STALL, OBJECT], TaskOutcome.NOT_A_PERSON),
        ([PERSON, OBJECT], TaskOutcome.BLOCKED),
    ],
)
def test_classify_failure_names_the_blocker(freezes, expected):
    assert classify_failure(freezes) is expected


def test_report_closed_path_ignores_freezes_of_earlier_tasks():
    harness = TreeHarness()
    harness.record_freezes()
    harness.task.start(0.0)
    harness.run_tick(ReportClosedPath(harness.tick, harness.freezes, harness.task), 0.1)
    assert harness.task.outcome is TaskOutcome.NO_PATH


def test_report_open_path_never_blocked_ends_at_once():
    harness = TreeHarness()
    harness.set_plan(create_plan())
    harness.run_tick(ReportOpenPath(harness.tick, harness.path, harness.task))
    assert harness.task.outcome is TaskOutcome.NOT_BLOCKED


@pytest.mark.parametrize(
    ("open_duration_s", "is_arm_extended", "expected"),
    [(1.1, False, None), (1.3, False, TaskOutcome.CLEARED), (1.3, True, None)],
)
def test_report_open_path_after_blocker_waits_for_costmaps_and_arm(open_duration_s, is_arm_extended, expected):
    harness = TreeHarness()
    leaf = ReportOpenPath(harness.tick, harness.path, harness.task)
    assert harness.run_tick(leaf) == Status.FAILURE
    harness.set_plan(create_plan())
    harness.run_tick(leaf, 10.0)
    harness.run_tick(leaf, 10.0 + open_duration_s, is_arm_extended=is_arm_extended)
    assert harness.task.outcome is expected


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        (create_plan(), Status.SUCCESS),
        (create_plan(blocker=(3.0, 0.0)), Status.RUNNING),
        (create_plan(blocker=(3.0, 0.0), has_clearance=True), Status.FAILURE),
    ],
)
def test_drive_to_blocker_drives_only_toward_a_blocker_without_clearance(plan, expected):
    harness = TreeHarness()
    harness.set_plan(plan)
    assert harness.run_tick(DriveToBlocker(harness.tick, harness.create_path_driver(), harness.path)) == expected
