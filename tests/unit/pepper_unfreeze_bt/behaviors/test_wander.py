from unittest.mock import create_autospec

import numpy as np
from pepper_perception.laser.beams import LaserBeams
from pepper_policies.learned.wander import WanderPolicy
from pepper_unfreeze_bt.status import BehaviorState
from pepper_unfreeze_bt.trees import build_wander_tree
from support.behavior_trees import TreeHarness


def create_wander_tree():
    harness = TreeHarness()
    policy = create_autospec(WanderPolicy, instance=True)
    policy.compute_action.return_value = np.array((0.4, 0.0, 0.0))
    return harness, build_wander_tree(harness, policy, LaserBeams.create()), policy


def test_wander_steps_the_policy_every_fourth_tick_and_holds_its_velocity():
    harness, tree, policy = create_wander_tree()
    for step in range(8):
        harness.run_tick(tree, 0.1 * step)
    assert policy.compute_action.call_count == 2
    assert harness.request.velocity == (0.2, 0.0, 0.0)


def test_wander_after_a_missed_policy_step_resets_the_policy():
    harness, tree, policy = create_wander_tree()
    for time_s in (0.0, 0.4, 1.3):
        harness.run_tick(tree, time_s)
    assert policy.reset_state.call_count == 2


def test_wander_without_new_cells_explores_and_then_wanders_again():
    harness, tree, _ = create_wander_tree()
    states = []
    for time_s, x in ((0.0, 0.0), (12.1, 0.3), (20.0, 3.3), (20.1, 3.3)):
        harness.run_tick(tree, time_s, pose=(x, 0.0, 0.0))
        states.append(tree.tip().state)
    assert states == [BehaviorState.WANDER, BehaviorState.EXPLORE, BehaviorState.EXPLORE, BehaviorState.WANDER]


def test_wander_stall_backs_up():
    harness, tree, _ = create_wander_tree()
    for step in range(82):
        harness.run_tick(tree, 0.1 * step)
    assert tree.tip().state is BehaviorState.BACK_OFF
