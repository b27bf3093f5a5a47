import pytest
from pepper_training.envs.reach_baseline import compute_baseline_reward

FORWARD = (1.0, 0.0, 0.0)
LEFT = (0.0, 1.0, 0.0)


def test_compute_baseline_reward_zero_errors_gives_one():
    assert compute_baseline_reward(FORWARD, FORWARD, LEFT, LEFT) == 1.0


def test_compute_baseline_reward_matches_equations_1_to_3():
    reward = compute_baseline_reward((0.3, 0.4, 1.0), (0.0, 0.0, 1.0), FORWARD, LEFT)
    assert reward == pytest.approx(0.45490 + 0.06078, abs=1e-5)  # 0.75 exp(-0.5) + 0.25 exp(-sqrt(2))
