"""The wander paper's reward. The expected values are computed directly from its equations."""

import pytest
from pepper_model.geometry.se2 import Twist
from pepper_sim.episodes.wander_task import compute_reward, compute_turn_magnitude


@pytest.mark.parametrize(
    ("wz", "previous_wz", "expected"), [(0.2, 0.1, 0.2), (0.1, -0.2, 0.3), (-0.4, 0.4, 0.5), (0.0, 0.25, 0.25)]
)
def test_compute_turn_magnitude_matches_equation_2(wz, previous_wz, expected):
    assert compute_turn_magnitude(wz, previous_wz) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("command", "previous_wz", "nearest_obstacle_m", "expected"),
    [
        ((0.5, 0.0, 0.0), 0.0, 2.0, 1.0),
        ((0.25, 0.3, 0.25), 0.25, 0.6, 0.35355),  # cos(pi / 4) / 2
        ((0.5, 0.0, 1 / 6), -1 / 6, 1.0, 0.5),  # cos(pi / 3)
        ((-0.2, 0.0, 0.5), 0.0, 1.0, -0.4),
        ((0.5, 0.0, 0.0), 0.0, 0.4, -0.9),  # 1.5 (0.4 - 1)
    ],
)
def test_compute_reward_matches_equations_1_and_3(command, previous_wz, nearest_obstacle_m, expected):
    assert compute_reward(Twist(*command), previous_wz, nearest_obstacle_m) == pytest.approx(expected, abs=1e-5)
