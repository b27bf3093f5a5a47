"""Runs a replay, and writes its `result.json`, `trace.csv` and `report.html`."""

import codecs
import csv
import json
import math
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from pepper_model.errors import InputError
from pepper_model.geometry.se2 import Twist
from pepper_model.io.atomic_write import replace_files
from pepper_model.robot.base import BASE_RADIUS_M, PERIOD_S
from pepper_runtime.command import Command
from pepper_sim.reporting.animation import Animation
from pepper_sim.reporting.result_writer import REPORT_FILE_NAME

from pepper_evaluation.replay.bag_reader import BagReader
from pepper_evaluation.replay.player import Player
from pepper_evaluation.replay.report import create_frame, render_report

FORMAT_VERSION = 1
FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")  # A spreadsheet evaluates a cell that starts with one of these.
MAX_LISTED_REJECTIONS = 10


def write_replay_results(
    player: Player, output_directory: Path, on_step: Callable[[], None] = lambda: None
) -> dict[str, Any]:
    """Play the whole recording, replace the three files in `output_directory`, and return the content of result.json.

    Raises:
        InputError: No scan or depth frame was usable. Earlier results are then left as they are.
    """
    animation = Animation()
    replayed_step_counts: Counter[str] = Counter()
    recorded_step_counts: Counter[str] = Counter()
    with tempfile.TemporaryFile(dir=output_directory) as trace_file:
        writer = csv.writer(codecs.getwriter("utf-8")(trace_file, "replace"), lineterminator="\n")
        for command in player.play():
            row = _create_trace_row(player, command)
            if animation.step_count == 0:
                writer.writerow(row.keys())
            writer.writerow(map(_format_cell, row.values()))
            animation.record_step(partial(create_frame, player, row))
            replayed_step_counts[row["slowed_by"]] += 1
            recorded_step_counts[row["recorded_slowed_by"]] += 1
            on_step()
        if not player.has_sensor_data:
            problems = " ".join(_describe_problems(player.bag)) or "Odometry or joints had timed out for all of them."
            raise InputError(f"{player.bag.path}: no scan or depth frame could be used. {problems}")
        summary = _create_summary(player, animation.step_count, replayed_step_counts, recorded_step_counts)
        report = render_report(player, summary, animation)
        trace_file.seek(0)
        replace_files(
            output_directory,
            {"trace.csv": trace_file, "result.json": json.dumps(summary, indent=2) + "\n", REPORT_FILE_NAME: report},
        )
    return summary


def _create_trace_row(player: Player, command: Command) -> dict[str, Any]:
    readings = player.stack.readings
    view = player.stack.world_model.egocentric_view
    recorded = player.recorded
    limb_types = [detection.limb_type for detection in recorded.get_detections(player.now_s)]
    return {
        "t": player.now_s,
        **readings.odom_pose._asdict(),
        "state": command.state.value,
        **readings.twist._asdict(),
        "clearance": max(view.get_nearest_obstacle_range_m() - BASE_RADIUS_M, 0.0),
        **{f"command_{axis}": speed for axis, speed in command.velocity._asdict().items()},
        "safe_speed": command.safe_speed_mps,
        "slowed_by": command.slowdown_text,
        "walkers": int(view.pedestrian_count),
        "hands": limb_types.count("hand"),
        "arms": limb_types.count("arm"),
        **{f"recorded_{axis}": getattr(recorded.command, axis, None) for axis in Twist._fields},
        "recorded_state": recorded.state,
        "recorded_slowed_by": recorded.slowdown_text,
    }


def _format_cell(value: object) -> object:
    """Round a float, and escape text from a recording that a spreadsheet would evaluate."""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_PREFIXES) else value
    return f"{value:z.4f}" if isinstance(value, float) and math.isfinite(value) else value


def _create_summary(
    player: Player, step_count: int, replayed_step_counts: Counter[str], recorded_step_counts: Counter[str]
) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "time_s": round(player.duration_s, 2),
        "steps": step_count,
        "truncated": bool(player.bag.damaged_files),
        "topics": {
            role: {"name": topic.name, "messages": topic.message_count} for role, topic in player.topics.items()
        },
        "warnings": [*_describe_problems(player.bag), *player.bag.warnings],
        "events": [{"time_s": round(time_s, 2), "text": text} for time_s, text in player.recorded.events],
        "detections": player.recorded.detection_counts,
        "slowed_by_s": _convert_to_durations(replayed_step_counts),
        "recorded_slowed_by_s": _convert_to_durations(recorded_step_counts),
    }


def _convert_to_durations(step_counts: Counter[str]) -> dict[str, float]:
    """Return the time in s for each slowdown text, the longest first."""
    return {text: round(count * PERIOD_S, 1) for text, count in step_counts.most_common() if text}


def _describe_problems(bag: BagReader) -> list[str]:
    damage = [f"{name} is truncated or damaged; what comes before that is replayed." for name in bag.damaged_files]
    rejections = [
        f"{topic} {reason} ({count} refused)."
        for (topic, reason), count in bag.rejections.most_common(MAX_LISTED_REJECTIONS)
    ]
    return [*damage, *rejections]
