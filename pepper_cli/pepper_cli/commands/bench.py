"""`pepper-nav bench`."""

import json
import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from pepper_model.errors import InputError
from rich.console import Console
from rich.progress import track

from pepper_cli.options import (
    CameraChoice,
    ConfigOption,
    DetectorModelOption,
    DriveModelOption,
    ReachModelOption,
    UnfreezeConfigOption,
    handle_input_errors,
)
from pepper_cli.tables import Summary, create_detector_table, create_suite_tables

if TYPE_CHECKING:
    from pepper_evaluation.types import BenchmarkConfig

ControllerChoice = Literal["drive", "path", "ik", "wander"]
RecoveryChoice = Literal["ladder", "none", "speech", "paper"]


class Suite(StrEnum):
    """The benchmark suites, by their names on the command line."""

    CLUTTER = "clutter"
    CROSSING = "crossing"
    BUILDINGS = "buildings"
    BARN = "barn"
    CROWD = "crowd"
    DENSE_CROWD = "dense-crowd"
    HAZARDS = "hazards"
    WANDER = "paper"
    REACH = "reach"
    REACH_BASELINE = "paper-reach"
    UNFREEZE = "unfreeze"
    NO_TOUCH = "no-touch"
    HANDS = "hands"


REACH_SUITES = (Suite.REACH, Suite.REACH_BASELINE)
POLICY_ONLY_SUITES = (*REACH_SUITES, Suite.WANDER)  # These run a policy without the navigation stack.
RECOVERY_SUITES = (Suite.UNFREEZE, Suite.NO_TOUCH)
DEFAULT_EPISODE_COUNT = 1000
EPISODE_COUNT_OVERRIDES = {Suite.WANDER: 200, Suite.BARN: 500, Suite.UNFREEZE: 2000, Suite.NO_TOUCH: 2000}


def run_benchmark(
    suite: Annotated[Suite, typer.Argument(help="The benchmark suite.")],
    controller: Annotated[
        ControllerChoice | None,
        typer.Option(
            help="The learned policy; pure pursuit (path); or, for the reach suites, inverse kinematics (ik).",
            show_default="drive; wander for paper",
        ),
    ] = None,
    recovery: Annotated[
        RecoveryChoice, typer.Option(help="For unfreeze and no-touch: the full recovery sequence, or a baseline.")
    ] = "ladder",
    camera: Annotated[
        CameraChoice | None,
        typer.Option(help="The depth camera model.", show_default="stock; all three for unfreeze and no-touch"),
    ] = None,
    config_path: ConfigOption = None,
    unfreeze_path: UnfreezeConfigOption = None,
    use_shield: Annotated[
        bool, typer.Option("--shield/--no-shield", help="Pass commands through the base shield.")
    ] = True,
    register_scans: Annotated[bool, typer.Option(help="Correct odometry by scan registration.")] = False,
    episode_count: Annotated[
        int | None,
        typer.Option(
            "--episodes",
            min=1,
            max=1_000_000,
            help="The number of episodes.",
            show_default="1000; 200 for paper; 500 for barn; 2000 for unfreeze and no-touch",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the first episode. Episode i uses seed + i.")] = 0,
    link: Annotated[
        Literal["nominal", "wifi"], typer.Option("--conditions", help="The simulated network link to the robot.")
    ] = "nominal",
    data_directory: Annotated[
        Path,
        typer.Option(
            "--data", envvar="PEPPER_NAV_DATA", help="The dataset directory, for buildings, barn, the crowds and hands."
        ),
    ] = Path("../shared/data"),
    output_directory: Annotated[
        Path | None, typer.Option("--out", help="Write a report for each failed episode to this directory.")
    ] = None,
    job_count: Annotated[
        int, typer.Option("--jobs", min=1, help="The number of processes. It does not affect the results.")
    ] = os.cpu_count() or 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    drive_model: DriveModelOption = None,
    reach_model: ReachModelOption = None,
    wander_model: Annotated[
        Path | None, typer.Option(help="An ONNX file that replaces the default wander policy.")
    ] = None,
    detector_model: DetectorModelOption = None,
) -> None:
    """Evaluate the robot on a suite of simulated episodes, or the hand detector on photos."""
    with handle_input_errors():
        if config_path and suite in (*POLICY_ONLY_SUITES, Suite.HANDS):
            raise InputError(f"--config: has no effect on {suite}, which does not run the navigation stack; omit it")
        if suite is Suite.HANDS:
            _run_detector_benchmark(data_directory, detector_model, as_json)
            return
        controller = _select_controller(suite, controller)
        if suite in POLICY_ONLY_SUITES and (camera or unfreeze_path or link != "nominal" or output_directory):
            raise InputError(f"--camera, --ladder, --conditions, --out: {suite} runs a policy alone; omit them")
        if suite in REACH_SUITES and not use_shield:
            raise InputError(f"--no-shield: {suite} moves only the arm; omit it")
        if suite not in RECOVERY_SUITES and recovery != "ladder":
            raise InputError(f"--recovery: {recovery} applies only to unfreeze and no-touch, not to {suite}; omit it")
        if suite is Suite.WANDER:
            use_shield = False

        from pepper_evaluation.types import BenchmarkConfig
        from pepper_policies.safety.command_filter import PassThroughShield
        from pepper_runtime.config import load_stack_config
        from pepper_runtime.options import StackOptions

        options = StackOptions(
            config=load_stack_config(config_path, unfreeze_path),
            use_drive_policy=controller != "path",
            shield=None if use_shield else PassThroughShield(),
            drive_model=drive_model,
            reach_model=reach_model,
            wander_model=wander_model,
            register_scans=register_scans,
        )
        config = BenchmarkConfig(
            options=options,
            recovery=recovery,
            camera=camera,
            use_inverse_kinematics=controller == "ik",
            link=link,
            data_directory=data_directory,
        )
        episode_count = episode_count or EPISODE_COUNT_OVERRIDES.get(suite, DEFAULT_EPISODE_COUNT)
        summary = {
            "suite": suite,
            "controller": controller,
            "recovery": recovery,
            "shield": use_shield,
            "conditions": link,
            "seed": seed,
            **_run_episodes(suite, config, range(seed, seed + episode_count), job_count, output_directory),
        }
    if as_json:
        typer.echo(json.dumps(summary))
    else:
        Console().print(*create_suite_tables(summary))


def _select_controller(suite: Suite, requested: ControllerChoice | None) -> ControllerChoice:
    """Return `requested`, or the suite's default if it is None. Raise `InputError` if the suite does not support it."""
    supported: tuple[ControllerChoice, ...] = ("drive", "path")
    if suite is Suite.WANDER:
        supported = ("wander",)
    elif suite in REACH_SUITES:
        supported = ("drive", "ik")
    if requested is None:
        return supported[0]
    if requested not in supported:
        raise InputError(f"--controller: is {requested}; for {suite}, choose {' or '.join(supported)}")
    return requested


def _run_episodes(
    suite: Suite, config: "BenchmarkConfig", seeds: range, job_count: int, output_directory: Path | None
) -> Summary:
    """Run one episode per seed, with a progress bar in a terminal, and return their summary."""
    from pepper_evaluation.runner import run_suite
    from pepper_evaluation.summary import summarize_episodes
    from pepper_model.io.atomic_write import check_writable

    if output_directory:
        check_writable(output_directory)
    console = Console(stderr=True)
    episodes = run_suite(suite, config, seeds, job_count, output_directory)
    episodes_with_progress = track(
        episodes, suite, len(seeds), console=console, transient=True, disable=not console.is_terminal
    )
    return summarize_episodes(list(episodes_with_progress))


def _run_detector_benchmark(data_directory: Path, detector_model: Path | None, as_json: bool) -> None:
    from pepper_evaluation.suites.hand_detection import evaluate_detector
    from pepper_perception.detection.detector import Detector

    scores = evaluate_detector(Detector(detector_model), data_directory)
    if as_json:
        typer.echo(json.dumps({"suite": Suite.HANDS, **scores}))
    else:
        Console().print(create_detector_table(scores))
