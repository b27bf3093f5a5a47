"""Prints a table of the runs in a directory, on the seeds that all of them contain, and saves `peers.png` there.

python compare.py DIRECTORY
"""

import statistics
import sys
from pathlib import Path
from typing import TypeAlias

from episode_log import read_episodes
from matplotlib.figure import Figure
from pepper_evaluation.summary import summarize_episodes
from pepper_evaluation.types import EpisodeMetrics
from pepper_sim.episodes.result import EpisodeOutcome
from run import DEFAULT_SUITES

DRIVE_POLICY = "drive"
CONTROLLER_COLORS = {DRIVE_POLICY: "tab:blue", "mppi": "tab:orange", "dwb": "tab:green"}
TIME_TICKS_S = (10, 30, 100, 300)
TABLE_HEADER = (
    "| suite | controller | failures | collisions | walked into | time | where both arrive, ours against it |"
)

SuiteResults: TypeAlias = dict[str, list[EpisodeMetrics]]  # By controller, sorted by seed.


def read_suite_results(directory: Path, suite: str) -> SuiteResults:
    """Return the episodes of `suite` whose seed every controller has run."""
    episodes_by_controller = {}
    for controller in CONTROLLER_COLORS:
        episodes = read_episodes(directory / f"{controller}.jsonl")
        episodes_by_controller[controller] = {metrics.seed: metrics for name, metrics in episodes if name == suite}
    common_seeds = sorted(set.intersection(*map(set, episodes_by_controller.values())))
    return {
        controller: [episodes_by_seed[seed] for seed in common_seeds]
        for controller, episodes_by_seed in episodes_by_controller.items()
    }


def format_paired_times(drive_episodes: list[EpisodeMetrics], peer_episodes: list[EpisodeMetrics]) -> str:
    """Compare the median times on the seeds where both arrive. A controller that fails long routes would seem fast."""
    pairs = [
        (drive, peer)
        for drive, peer in zip(drive_episodes, peer_episodes, strict=True)
        if drive.outcome == peer.outcome == EpisodeOutcome.ARRIVED
    ]
    if not pairs:
        return ""
    drive_time_s = statistics.median(drive.success_metrics["time_s"] for drive, _ in pairs)
    peer_time_s = statistics.median(peer.success_metrics["time_s"] for _, peer in pairs)
    return f"{drive_time_s:.1f} against {peer_time_s:.1f} s, of {len(pairs)}"


def format_summary_cells(episodes: list[EpisodeMetrics]) -> list[str]:
    """Return the failures with their 95% interval, the collisions, the episodes walked into, and the median time."""
    summary = summarize_episodes(episodes)
    episode_count = len(episodes)
    min_success_rate, max_success_rate = summary["intervals"]["success"]
    failure_count = round((1 - summary["success"]) * episode_count)
    failure_interval = f"[{100 * (1 - max_success_rate):.0f}, {100 * (1 - min_success_rate):.0f}%]"
    return [
        f"{failure_count} of {episode_count} {failure_interval}",
        str(round(summary["collision"] * episode_count)),
        str(round(summary["walked_into"] * episode_count)),
        f"{summary['medians']['time_s']:.1f} s" if summary["medians"] else "",
    ]


def print_suite_rows(suite: str, results: SuiteResults) -> None:
    """Print one row of the table for each controller."""
    for controller, episodes in results.items():
        is_drive_policy = controller == DRIVE_POLICY
        suite_cell = f"`{suite}`" if is_drive_policy else ""
        paired_cell = "" if is_drive_policy else format_paired_times(results[DRIVE_POLICY], episodes)
        print("|", " | ".join([suite_cell, controller, *format_summary_cells(episodes), paired_cell]), "|")


def plot_success_curves(results_by_suite: dict[str, SuiteResults], output_path: Path) -> None:
    """Save a plot of the percentage of episodes that have succeeded against time, with one panel per suite."""
    min_time_s = TIME_TICKS_S[0]
    max_time_s = TIME_TICKS_S[-1]
    figure = Figure(figsize=(10, 5.4), layout="constrained")
    for axes, (suite, results) in zip(figure.subplots(2, 3, sharey=True).flat, results_by_suite.items(), strict=False):
        for controller, episodes in results.items():
            times_s = sorted(
                episode.success_metrics["time_s"] for episode in episodes if episode.outcome == EpisodeOutcome.ARRIVED
            )
            success_counts = [*range(len(times_s) + 1), len(times_s)]
            percentages = [100 * count / len(episodes) for count in success_counts]
            color = CONTROLLER_COLORS[controller]
            axes.step([min_time_s, *times_s, max_time_s], percentages, where="post", color=color, label=controller)
        axes.set(title=suite, xscale="log", xlim=(min_time_s, max_time_s), ylim=(0, 102))
        axes.set_xticks(TIME_TICKS_S, [str(tick) for tick in TIME_TICKS_S])
        axes.grid(alpha=0.3)
    figure.axes[0].legend(loc="lower right")
    figure.supxlabel("time, s")
    figure.supylabel("episodes that have succeeded, %")
    figure.savefig(output_path, dpi=90)


def main() -> None:
    """Print the Markdown table and save the plot."""
    directory = Path(sys.argv[1])
    results_by_suite = {}
    for suite in DEFAULT_SUITES:
        results = read_suite_results(directory, suite)
        if results[DRIVE_POLICY]:
            results_by_suite[suite] = results
    print(TABLE_HEADER)
    print("|---|---|---|---|---|---|---|")
    for suite, results in results_by_suite.items():
        print_suite_rows(suite, results)
    plot_success_curves(results_by_suite, directory / "peers.png")


if __name__ == "__main__":
    main()
