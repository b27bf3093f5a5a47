import pytest
from pepper_evaluation.suites.navigation import apply_hazard_rules
from pepper_evaluation.types import EpisodeMetrics


@pytest.mark.parametrize(
    ("outcome", "walked_into", "is_goal_reachable", "expected_outcome", "expected_success"),
    [
        ("arrived", 0.0, True, "arrived", 1.0),
        ("blocked", 0.0, True, "blocked", 0.0),
        ("arrived", 1.0, True, "collided", 0.0),
        ("blocked", 0.0, False, "arrived", None),
        ("collided", 0.0, False, "collided", None),
    ],
)
def test_apply_hazard_rules_scores_each_case(
    outcome, walked_into, is_goal_reachable, expected_outcome, expected_success
):
    metrics = EpisodeMetrics(0, outcome, episode_metrics={"walked_into": walked_into})
    metrics = apply_hazard_rules(metrics, is_goal_reachable, has_fallen=False)
    assert metrics.outcome == expected_outcome
    assert metrics.episode_metrics.get("success_with_a_way") == expected_success
