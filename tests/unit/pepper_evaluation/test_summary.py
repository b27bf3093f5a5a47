from pepper_evaluation.summary import summarize_episodes
from pepper_evaluation.types import EpisodeMetrics


def test_summarize_episodes_contact_free_excludes_arrivals_with_a_contact():
    episodes = [
        EpisodeMetrics(0, "arrived", episode_metrics={"walked_into": 0.0}),
        EpisodeMetrics(1, "arrived", episode_metrics={"walked_into": 1.0}),
        EpisodeMetrics(2, "blocked", episode_metrics={"walked_into": 0.0}),
        EpisodeMetrics(3, "collided", episode_metrics={"walked_into": 0.0}),
    ]
    summary = summarize_episodes(episodes)
    assert summary["success"] == 0.5
    assert summary["contact_free"] == 0.25


def test_summarize_episodes_counts_failures_by_reason_or_else_by_outcome():
    episodes = [
        EpisodeMetrics(0, "arrived"),
        EpisodeMetrics(1, "blocked", reason="no_path"),
        EpisodeMetrics(2, "blocked", reason="no_path"),
        EpisodeMetrics(3, "collided"),
    ]
    assert summarize_episodes(episodes)["failure_reasons"] == {"no_path": 2, "collided": 1}
