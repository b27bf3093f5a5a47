"""Aggregates the metrics of a suite's episodes into the summary that `bench --json` prints."""

import statistics
from collections import Counter
from typing import Any

from pepper_sim.episodes.result import EpisodeOutcome
from scipy.stats import binomtest

from pepper_evaluation.types import EpisodeMetrics

OUTCOMES_BY_RATE_NAME = {
    "success": EpisodeOutcome.ARRIVED,
    "collision": EpisodeOutcome.COLLIDED,
    "blocked": EpisodeOutcome.BLOCKED,
    "timeout": EpisodeOutcome.TIMEOUT,
}
OVERSHOOT_THRESHOLD_M = 0.02  # The threshold of the `past_2_cm` count.


def summarize_episodes(episodes: list[EpisodeMetrics]) -> dict[str, Any]:
    """Return the outcome rates with their 95% Wilson intervals, the means, the medians, the groups and the failures."""
    counts = {name: _count_outcome(episodes, outcome) for name, outcome in OUTCOMES_BY_RATE_NAME.items()}
    summary: dict[str, Any] = {
        "episodes": len(episodes),
        **{name: count / len(episodes) for name, count in counts.items()},
        "walked_into": 0.0,  # The value for a suite without people.
        **_compute_means(episodes),
        "intervals": {name: compute_wilson_interval(count, len(episodes)) for name, count in counts.items()},
        "medians": _compute_medians(episodes),
    }
    if episodes[0].touches is not None:
        summary["touches"] = _summarize_touches(episodes)
    summary["groups"] = _summarize_groups(episodes)
    summary["failures"] = {
        str(episode.seed): str(episode.outcome) for episode in episodes if episode.outcome != EpisodeOutcome.ARRIVED
    }
    return summary


def compute_wilson_interval(count: int, total: int) -> list[float]:
    """Return the lower and upper bounds of the 95% Wilson score interval of the rate `count / total`."""
    return [round(float(bound), 5) for bound in binomtest(count, total).proportion_ci(method="wilson")]


def _count_outcome(episodes: list[EpisodeMetrics], outcome: EpisodeOutcome) -> int:
    return sum(episode.outcome == outcome for episode in episodes)


def _compute_means(episodes: list[EpisodeMetrics]) -> dict[str, float]:
    values_by_name: dict[str, list[float]] = {}
    for episode in episodes:
        for name, value in episode.episode_metrics.items():
            values_by_name.setdefault(name, []).append(value)
    return {name: statistics.fmean(values) for name, values in values_by_name.items()}


def _compute_medians(episodes: list[EpisodeMetrics]) -> dict[str, float]:
    successes = [episode.success_metrics for episode in episodes if episode.outcome == EpisodeOutcome.ARRIVED]
    if not successes:
        return {}
    return {name: round(statistics.median(metrics[name] for metrics in successes), 4) for name in successes[0]}


def _summarize_groups(episodes: list[EpisodeMetrics]) -> dict[str, dict[str, Any]]:
    """Summarize each group, ordered by its index in `EpisodeMetrics.groups` and then by name."""
    indexed_names = sorted({indexed_name for episode in episodes for indexed_name in enumerate(episode.groups)})
    summaries = {}
    for _, name in indexed_names:
        members = [episode for episode in episodes if name in episode.groups]
        summaries[name] = {
            "episodes": len(members),
            "success": _count_outcome(members, EpisodeOutcome.ARRIVED) / len(members),
            "collision": _count_outcome(members, EpisodeOutcome.COLLIDED) / len(members),
            "medians": _compute_medians(members),
        }
    return summaries


def _summarize_touches(episodes: list[EpisodeMetrics]) -> dict[str, float]:
    touches = [touch for episode in episodes for touch in episode.touches or ()]
    part_counts = Counter(touch.part for touch in touches)
    return {
        **{part: part_counts[part] for part in ("hand", "forearm", "other")},
        "fastest_mps": round(max((touch.speed_mps for touch in touches), default=0.0), 4),
        "past_2_cm": sum(touch.overshoot_m > OVERSHOOT_THRESHOLD_M for touch in touches),
        "most_overshoot_m": round(max((touch.overshoot_m for touch in touches), default=0.0), 4),
    }
