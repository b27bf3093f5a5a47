"""The tables that `bench` and `train` print. A summary has the keys that `bench --json` prints."""

from collections.abc import Sequence
from typing import Any

from rich.table import Table

# Summary keys that only some suites have.
FRACTION_KEYS = ("success_with_a_way", "fell", "walked_into", "too_near_feet", "in_view", "arm_raised", "got_through")
MEAN_KEYS = ("R", "V", "covered_m2", "steps", "final_error_m")

Summary = dict[str, Any]


def create_suite_tables(summary: Summary) -> list[Table]:
    """Return the table of a suite's metrics and, if its episodes are grouped, a table with one row per group."""
    table = Table("measure", "value", "95% interval", title=_format_title(summary))
    for rate, interval in summary["intervals"].items():
        table.add_row(rate, f"{summary[rate]:.1%}", _format_interval(interval))
    for key in FRACTION_KEYS:
        if key in summary:
            table.add_row(key.replace("_", " "), f"{summary[key]:.1%}")
    for key in MEAN_KEYS:
        if key in summary:
            table.add_row(f"mean {key}", f"{summary[key]:.3g}")
    for key, median in summary["medians"].items():
        table.add_row(f"median {key}", f"{median:.3g}")
    for key, value in summary.get("touches", {}).items():
        table.add_row(f"touches: {key}", f"{value:g}")
    return [table, _create_group_table(summary)] if summary["groups"] else [table]


def create_comparison_table(summaries_by_model: dict[str, Summary]) -> Table:
    """Return a table with one column for each model's summary of the same episodes."""
    summaries = list(summaries_by_model.values())
    table = Table("measure", *summaries_by_model, title=_format_title(summaries[0]))
    for rate in summaries[0]["intervals"]:
        table.add_row(rate, *(_format_rate_with_interval(summary, rate) for summary in summaries))
    for key in MEAN_KEYS:
        if key in summaries[0]:
            table.add_row(f"mean {key}", *(f"{summary[key]:.3g}" for summary in summaries))
    for key in dict.fromkeys(key for summary in summaries for key in summary["medians"]):
        table.add_row(f"median {key}", *(_format_median(summary, key) for summary in summaries))
    return table


def create_detector_table(scores: Summary) -> Table:
    """Return the table of the hand detector's rates."""
    title = f"hands; AP50 on frames with boxes {scores['ap50']:.2f}"
    table = Table("measure", "value", "95% interval", "samples", title=title)
    for rate, interval in scores["intervals"].items():
        sample_count = str(scores["counts"][rate])
        table.add_row(rate.replace("_", " "), f"{scores[rate]:.1%}", _format_interval(interval), sample_count)
    return table


def _create_group_table(summary: Summary) -> Table:
    duration_keys = [key for key in summary["medians"] if key.endswith("_s")]
    table = Table("group", "episodes", "success", "collision", *(f"median {key}" for key in duration_keys))
    for name, group in summary["groups"].items():
        medians = [_format_median(group, key) for key in duration_keys]
        table.add_row(name, str(group["episodes"]), f"{group['success']:.1%}", f"{group['collision']:.1%}", *medians)
    return table


def _format_title(summary: Summary) -> str:
    return f"{summary['suite']}, {summary['episodes']} episodes"


def _format_interval(interval: Sequence[float]) -> str:
    lower, upper = interval
    return f"{lower:.1%} to {upper:.1%}"


def _format_rate_with_interval(summary: Summary, rate: str) -> str:
    lower, upper = summary["intervals"][rate]
    return f"{summary[rate]:.0%} [{lower:.0%}, {upper:.0%}]"


def _format_median(summary: Summary, key: str) -> str:
    """Return an empty cell if no episode succeeded, because medians are taken over the successes."""
    return f"{summary['medians'][key]:.3g}" if summary["medians"] else ""
