"""Writes an episode's `result.json`, `trace.csv` and `report.html`."""

import json
from pathlib import Path

from pepper_model.io.atomic_write import check_writable, format_csv, replace_files
from pepper_model.robot.sensors import CameraName
from pepper_runtime.command import Command
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.options import StackOptions

from pepper_sim.episodes.result import EpisodeResult
from pepper_sim.episodes.runner import StepObserver, run_episode
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.reporting.trace_recorder import TraceRecorder, TraceRow
from pepper_sim.scenarios.scene import Scene
from pepper_sim.simulator import Simulator

FORMAT_VERSION = 1
DECIMAL_PLACES = 4
RESULT_FILE_NAME = "result.json"
TRACE_FILE_NAME = "trace.csv"
REPORT_FILE_NAME = "report.html"


def run_and_write_results(
    scene: Scene,
    seed: int,
    options: StackOptions,
    output_directory: Path,
    with_report: bool,
    camera_name: CameraName,
    parameters: SimulationParameters | None = None,
    *observers: StepObserver,
) -> EpisodeResult:
    """Run an episode as `run_episode` does, and write its files.

    Raises InputError, before the episode starts, if `output_directory` is not writable.
    """
    check_writable(output_directory)
    recorder = TraceRecorder(is_animated=with_report)

    def notify_observers(simulator: Simulator, stack: NavigationStack, command: Command) -> None:
        recorder(simulator, stack, command)
        for observer in observers:
            observer(simulator, stack, command)

    result = run_episode(scene, seed, options, notify_observers, parameters, camera_name)
    write_results(output_directory, scene, result, recorder)
    return result


def write_results(
    output_directory: Path, scene: Scene, result: EpisodeResult, recorder: TraceRecorder, is_gazebo: bool = False
) -> None:
    """Replace the episode files in `output_directory`.

    The report is written only if `recorder.is_animated`. Otherwise an existing report is deleted, because it describes
    another episode.
    """
    report_html = None
    if recorder.is_animated:
        # Imported here because Matplotlib takes half a second to import.
        from pepper_sim.reporting.episode_report import render_episode_report

        report_html = render_episode_report(scene, result, recorder, is_gazebo)
    files = {
        TRACE_FILE_NAME: _format_trace(recorder.rows),
        RESULT_FILE_NAME: _format_result(result, is_gazebo),
        REPORT_FILE_NAME: report_html,
    }
    replace_files(output_directory, files)


def _format_result(result: EpisodeResult, is_gazebo: bool) -> str:
    # The round trip through JSON rounds the floats at every level of nesting.
    rounded_fields = json.loads(
        json.dumps(result.to_dict()), parse_float=lambda text: round(float(text), DECIMAL_PLACES)
    )
    document = {
        "format_version": FORMAT_VERSION,
        **rounded_fields,
        "simulator": "gazebo" if is_gazebo else "built-in",
        "detections": "detector" if is_gazebo else "simulated",
    }
    return json.dumps(document, indent=2) + "\n"


def _format_trace(rows: list[TraceRow]) -> str:
    return format_csv(TraceRow._fields, ([_format_cell(value) for value in row] for row in rows))


def _format_cell(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:z.{DECIMAL_PLACES}f}"
