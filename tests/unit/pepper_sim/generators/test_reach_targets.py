import numpy as np
import pytest
from pepper_model.robot.joints import LEFT_ARM, RIGHT_ARM
from pepper_sim.generators.reach_targets import sample_baseline_target, sample_reachable_target


@pytest.mark.parametrize("arm", [RIGHT_ARM, LEFT_ARM])
def test_sample_reachable_target_is_in_front_at_hand_height(arm):
    rng = np.random.default_rng(0)
    x, _, z = np.transpose([sample_reachable_target(arm, rng) for _ in range(50)])
    assert x.min() > 0.1
    assert z.min() > 0.55
    assert z.max() < 1.2


def test_sample_baseline_target_left_arm_mirrors_the_right():
    right_target = sample_baseline_target(RIGHT_ARM, np.random.default_rng(0))
    left_target = sample_baseline_target(LEFT_ARM, np.random.default_rng(0))
    assert left_target == pytest.approx(right_target * (1, -1, 1))
