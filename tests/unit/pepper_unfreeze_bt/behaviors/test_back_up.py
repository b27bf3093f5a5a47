import numpy as np
import pytest
from pepper_unfreeze_bt.behaviors.back_up import BackUp, BackUpConfig, BackUpPhase, get_next_phase, is_lateral_motion
from pepper_unfreeze_bt.blockers.standoff_pose import select_retreat_position
from py_trees.common import Status
from support.behavior_trees import TreeHarness


def create_back_up(blocker_x):
    harness = TreeHarness()
    harness.record_freezes(position=(blocker_x, 0.0))
    leaf = BackUp(
        "BackUp",
        harness.tick,
        harness.pose_controller,
        harness.head,
        harness.inspector,
        harness.local_map,
        harness.freezes,
        select_retreat_position,
        1.0,
        harness.config.back_up,
    )
    return harness, leaf


@pytest.mark.parametrize(
    ("phase", "distance_m", "elapsed_s", "expected"),
    [
        (BackUpPhase.FACING_TARGET, 0.5, 1.0, BackUpPhase.FACING_TARGET),
        (BackUpPhase.FACING_TARGET, 0.1, 1.0, BackUpPhase.FACING_BLOCKER),
        (BackUpPhase.FACING_TARGET, 0.5, 14.0, BackUpPhase.FACING_BLOCKER),
        (BackUpPhase.FACING_BLOCKER, 0.5, 1.0, BackUpPhase.FACING_BLOCKER),
    ],
)
def test_get_next_phase_turns_back_near_target_or_at_timeout(phase, distance_m, elapsed_s, expected):
    assert get_next_phase(phase, distance_m, elapsed_s, BackUpConfig()) is expected


@pytest.mark.parametrize(
    ("target_base", "blocker_base", "expected"),
    [
        ((0.0, 0.5), (1.0, 0.0), True),
        ((0.0, 0.1), (1.0, 0.0), False),
        ((-0.4, 0.5), (1.0, 0.0), False),
        ((0.0, 0.5), (0.0, -1.0), False),
    ],
)
def test_is_lateral_motion_requires_a_target_to_the_side(target_base, blocker_base, expected):
    assert is_lateral_motion(np.array(target_base), np.array(blocker_base)) == expected


def test_back_up_already_near_target_succeeds_at_once():
    harness, leaf = create_back_up(blocker_x=0.9)
    assert harness.run_tick(leaf) == Status.SUCCESS


def test_back_up_on_observed_floor_reverses_until_at_target():
    harness, leaf = create_back_up(blocker_x=0.5)
    assert harness.run_tick(leaf) == Status.RUNNING
    assert harness.request.velocity == pytest.approx((-0.9, 0.0, 0.0))
    assert harness.run_tick(leaf, 3.0, pose=(-0.5, 0.0, 0.0)) == Status.SUCCESS


def test_back_up_without_progress_succeeds_at_timeout():
    harness, leaf = create_back_up(blocker_x=0.5)
    assert [harness.run_tick(leaf, time_s) for time_s in (0.0, 7.9, 8.1)] == [
        Status.RUNNING,
        Status.RUNNING,
        Status.SUCCESS,
    ]


def test_back_up_on_unobserved_floor_turns_around_with_a_longer_timeout():
    harness, leaf = create_back_up(blocker_x=0.5)
    harness.local_map.reset()
    harness.run_tick(leaf)
    assert abs(harness.request.velocity.wz) > 1.0
    assert harness.run_tick(leaf, 21.9) == Status.RUNNING
    assert harness.run_tick(leaf, 22.1) == Status.SUCCESS
