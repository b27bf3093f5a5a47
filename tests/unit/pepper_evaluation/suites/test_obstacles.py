import pytest
from pepper_evaluation.suites.obstacles import apply_obstacle_rules
from pepper_evaluation.summary import summarize_episodes
from pepper_evaluation.types import EpisodeMetrics


@pytest.mark.parametrize(
    ("outcome", "reason", "has_route", "expected_outcome"),
    [
        ("arrived", None, True, "arrived"),
        ("blocked", "no_path", True, "blocked"),
        ("blocked", "no_path", False, "arrived"),
        ("blocked", None, False, "blocked"),
        ("timeout", "time_limit", False, "timeout"),
        ("collided", "collision_with_obstacle", False, "collided"),
    ],
)
def test_apply_obstacle_rules_success_depends_on_the_route(outcome, reason, has_route, expected_outcome):
    metrics = EpisodeMetrics(0, outcome, reason=reason)
    assert apply_obstacle_rules(metrics, has_route, has_fallen=False).outcome == expected_outcome


def test_summarize_episodes_contact_without_evidence_is_separate_and_counts_in_the_total():
    episodes = [
        apply_obstacle_rules(EpisodeMetrics(0, "arrived"), True, False),
        apply_obstacle_rules(EpisodeMetrics(1, "collided", evidence=()), True, False),
        apply_obstacle_rules(EpisodeMetrics(2, "collided", evidence=("sonar",)), True, False),
        apply_obstacle_rules(EpisodeMetrics(3, "collided", evidence=("depth",)), True, True),
    ]
    summary = summarize_episodes(episodes)
    assert summary["collision"] == 0.75
    assert summary["fell"] == 0.25
    assert summary["contact_with_evidence"] == 0.25
    assert summary["contact_without_evidence"] == 0.25
    assert summary["success_with_a_way"] == 0.25
    assert summary["success_with_a_way_if_detectable"] == pytest.approx(1 / 3)
    assert summary["failure_details"]["2"]["evidence"] == ["sonar"]
