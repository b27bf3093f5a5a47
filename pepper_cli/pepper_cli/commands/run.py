"""`pepper-nav demo` and `pepper-nav run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from pepper_model.errors import InputError
from rich.console import Console

from pepper_cli.options import (
    SCENARIO_HELP,
    CameraChoice,
    CameraOption,
    ConfigOption,
    DriveModelOption,
    ReachModelOption,
    ResultDirectoryOption,
    SeedOption,
    UnfreezeConfigOption,
    handle_input_errors,
)

if TYPE_CHECKING:
    from pepper_runtime.options import StackOptions
    from pepper_sim.scenarios.scene import Scene

GOAL_NOT_REACHED_EXIT_STATUS = 1


def run_demo(output_directory: ResultDirectoryOption = Path("out/demo"), seed: SeedOption = 0) -> None:
    """Run the built-in doorway scenario and write its report."""
    from pepper_runtime.options import StackOptions
    from pepper_sim.scenarios.scene import DEMO_SCENARIO_PATH, Scene

    with handle_input_errors():
        scene = Scene.from_file(DEMO_SCENARIO_PATH)
        _run_scene(scene, seed, StackOptions(), output_directory, with_report=True, camera="stock")


def run_scenario(
    scenario: Annotated[Path | None, typer.Argument(help=SCENARIO_HELP)] = None,
    map_path: Annotated[Path | None, typer.Option("--map", help="A map_server file, instead of a scenario.")] = None,
    start: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="X Y YAW", help="With --map: the start pose in the map frame, in m and rad."),
    ] = None,
    goal: Annotated[
        tuple[float, float] | None, typer.Option(metavar="X Y", help="With --map: the goal in the map frame, in m.")
    ] = None,
    output_directory: ResultDirectoryOption = Path("out/run"),
    seed: SeedOption = 0,
    with_report: Annotated[bool, typer.Option("--report/--no-report", help="Write report.html.")] = True,
    controller: Annotated[
        Literal["drive", "path"], typer.Option(help="The learned drive policy, or pure pursuit of the path.")
    ] = "drive",
    drive_model: DriveModelOption = None,
    reach_model: ReachModelOption = None,
    camera: CameraOption = "stock",
    config_path: ConfigOption = None,
    unfreeze_path: UnfreezeConfigOption = None,
) -> None:
    """Run one episode in the simulator. Exits with 1 if the robot does not reach its goal."""
    from pepper_runtime.config import load_stack_config
    from pepper_runtime.options import StackOptions
    from pepper_sim.scenarios.scene import Scene

    with handle_input_errors():
        if scenario and not (map_path or start or goal):
            scene = Scene.from_file(scenario)
        elif map_path and start and goal and not scenario:
            scene = Scene.from_map(map_path, start, goal)
        else:
            raise InputError("give either a scenario file, or all of --map, --start and --goal")
        options = StackOptions(
            config=load_stack_config(config_path, unfreeze_path),
            use_drive_policy=controller == "drive",
            drive_model=drive_model,
            reach_model=reach_model,
        )
        _run_scene(scene, seed, options, output_directory, with_report, camera)


def _run_scene(
    scene: "Scene", seed: int, options: "StackOptions", output_directory: Path, with_report: bool, camera: CameraChoice
) -> None:
    """Run an episode, write its files and print its summary. Exit unless the robot arrived."""
    from pepper_sim.episodes.result import EpisodeOutcome
    from pepper_sim.reporting.result_writer import REPORT_FILE_NAME, run_and_write_results

    with Console(stderr=True).status("Simulating (the first run also compiles the kernels)"):
        result = run_and_write_results(scene, seed, options, output_directory, with_report, camera)
    typer.echo(f"{result.outcome} after {result.time_s:.1f} s and {result.path_m:.1f} m; {result.describe_contacts()}")
    typer.echo(f"Wrote {output_directory / REPORT_FILE_NAME if with_report else output_directory}")
    if result.outcome != EpisodeOutcome.ARRIVED:
        raise typer.Exit(GOAL_NOT_REACHED_EXIT_STATUS)
