"""Benchmark suites, from the runner to the summary."""

import pytest
from pepper_evaluation.runner import run_suite
from pepper_evaluation.summary import summarize_episodes
from pepper_evaluation.types import BenchmarkConfig, EpisodeMetrics


def test_run_suite_one_and_two_processes_give_the_same_results():
    seeds = range(200_000, 200_006)
    sequential_episodes = list(run_suite("clutter", BenchmarkConfig(), seeds, 1))
    assert sequential_episodes == list(run_suite("clutter", BenchmarkConfig(), seeds, 2))
    assert summarize_episodes(sequential_episodes)["success"] == 1.0


@pytest.mark.parametrize(("use_inverse_kinematics", "min_success_rate"), [(False, 0.98), (True, 0.9)])
def test_reach_suite_succeeds_with_the_target_in_view(use_inverse_kinematics, min_success_rate):
    config = BenchmarkConfig(use_inverse_kinematics=use_inverse_kinematics)
    summary = summarize_episodes(list(run_suite("reach", config, range(200_000, 200_150), 1)))
    assert summary["success"] >= min_success_rate
    assert summary["in_view"] > 0.98
    assert summary["collision"] == 0


def test_summarize_episodes_counts_failures_in_rates_but_not_in_medians():
    arrivals = [EpisodeMetrics(seed, "arrived", {"time_s": seed}) for seed in range(9)]
    summary = summarize_episodes([*arrivals, EpisodeMetrics(9, "collided")])
    assert summary["success"] == 0.9
    assert summary["collision"] == 0.1
    assert summary["timeout"] == 0.0
    assert summary["intervals"]["success"] == pytest.approx([0.5958, 0.9821], abs=1e-4)
    assert summary["medians"] == {"time_s": 4}
    assert summary["failures"] == {"9": "collided"}
