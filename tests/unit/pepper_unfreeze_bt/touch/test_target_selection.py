from unittest.mock import Mock

import numpy as np
import pytest
from pepper_model.robot.joints import RIGHT_ARM
from pepper_unfreeze_bt.touch.base_placement import BasePlacement
from pepper_unfreeze_bt.touch.target_selection import TargetSelector
from support.behavior_trees import TreeHarness, create_limb, create_person, create_tick_input


def evaluate_hand_and_forearm(hand_cost, forearm_cost, time_s=2.0):
    """Return the candidates and the best of them, `time_s` after the inspection. A cost of None is no placement."""
    harness = TreeHarness()
    inspection = harness.interaction.inspection
    inspection.persons = [create_person(1.0, 0.0)]
    inspection.select_person(inspection.persons[0])
    inspection.completion_time_s = 0.0
    inspection.get_touchable_limbs = lambda _: [create_limb(1.0, 0.25), create_limb(1.0, 0.25, 1.0, "arm")]
    strategy = Mock()
    strategy.plan_placement.side_effect = [
        None if cost is None else BasePlacement(np.zeros(2), 0.0, RIGHT_ARM, cost) for cost in (hand_cost, forearm_cost)
    ]
    config = harness.config
    selector = TargetSelector(harness.local_map, strategy, "either", config.touch_gesture, config.base_placement)
    candidates = selector.evaluate_limbs(create_tick_input(time_s), inspection, harness.planner)
    return candidates, selector.select_best_candidate(candidates)


@pytest.mark.parametrize(
    ("hand_cost", "forearm_cost", "expected"),
    [(0.5, 0.0, "hand"), (0.8, 0.3, "hand"), (1.0, 0.3, "arm"), (None, 0.3, "arm")],
)
def test_target_selector_prefers_a_hand_unless_it_costs_much_more(hand_cost, forearm_cost, expected):
    _, best = evaluate_hand_and_forearm(hand_cost, forearm_cost)
    assert best.limb.limb_type == expected


def test_target_selector_low_cost_hand_skips_the_forearm():
    candidates, _ = evaluate_hand_and_forearm(0.5, 0.0)
    assert len(candidates) == 1


def test_target_selector_just_after_inspection_ignores_forearms():
    _, best = evaluate_hand_and_forearm(None, 0.3, time_s=1.4)
    assert best is None


def test_target_selector_lowers_the_touch_height_without_changing_the_track():
    _, best = evaluate_hand_and_forearm(None, 0.3)
    assert best.touch_height_m == pytest.approx(0.91)
    assert best.limb.center_odom[2] == 1.0
