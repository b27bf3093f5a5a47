import numpy as np
import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_unfreeze_bt.behaviors.follow_external_path import FollowPhase, get_next_phase
from pepper_unfreeze_bt.reference_path import FollowPathGoal, ReferencePath
from pepper_unfreeze_bt.status import TaskOutcome
from pepper_unfreeze_bt.trees import build_follow_path_tree
from support.behavior_trees import TreeHarness


def create_follow_tree():
    harness = TreeHarness()
    goal = FollowPathGoal(ReferencePath(np.array([(0.0, 0.0), (3.0, 0.0)]), 0.0), 0.08, 0.1)
    return harness, build_follow_path_tree(harness, goal), goal


@pytest.mark.parametrize(
    ("phase", "distance_m", "remaining_m", "expected"),
    [
        (FollowPhase.TRACKING, 0.35, 0.35, FollowPhase.TRACKING),
        (FollowPhase.TRACKING, 0.25, 0.25, FollowPhase.FINAL_APPROACH),
        (FollowPhase.TRACKING, 0.25, 2.0, FollowPhase.TRACKING),
        (FollowPhase.FINAL_APPROACH, 0.55, 0.25, FollowPhase.FINAL_APPROACH),
        (FollowPhase.FINAL_APPROACH, 0.65, 0.25, FollowPhase.TRACKING),
    ],
)
def test_get_next_phase_has_hysteresis_and_ignores_a_passing_path(phase, distance_m, remaining_m, expected):
    assert get_next_phase(phase, distance_m, remaining_m) is expected


def test_follow_far_from_the_path_reports_no_path():
    harness, tree, _ = create_follow_tree()
    harness.run_tick(tree, pose=(0.0, 2.1, 0.0))
    assert harness.task.outcome is TaskOutcome.NO_PATH


def test_follow_final_approach_turns_to_the_heading_slowly():
    harness, tree, _ = create_follow_tree()
    harness.run_tick(tree, pose=(2.8, 0.0, 0.5))
    assert harness.request.velocity.wz < 0.0
    assert harness.request.max_speed_mps == 0.15


@pytest.mark.parametrize(("twist", "expected"), [(ZERO_TWIST, TaskOutcome.ARRIVED), (Twist(0.05, 0.0, 0.0), None)])
def test_follow_at_goal_arrives_only_at_standstill(twist, expected):
    harness, tree, _ = create_follow_tree()
    harness.run_tick(tree, pose=(2.95, 0.0, 0.0), twist=twist)
    assert harness.task.outcome is expected


@pytest.mark.parametrize("x", [0.0, 2.8], ids=["tracking", "final approach"])
def test_follow_stall_gives_up_even_if_the_path_is_replaced(x):
    harness, tree, goal = create_follow_tree()
    for step in range(82):
        goal.path = ReferencePath(goal.path.points, 0.0)
        harness.run_tick(tree, 0.1 * step, pose=(x, 0.0, 0.0))
    assert harness.task.outcome is TaskOutcome.GAVE_UP
