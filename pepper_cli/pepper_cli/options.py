"""Options and error handling that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer
from pepper_model.errors import BAD_INPUT_EXIT_STATUS, InputError

MAX_SEED = 2**32 - 1
SCENARIO_HELP = "A scenario file, or the name of a built-in scenario: doorway, paper-room or party."

# Repeats `pepper_model.robot.sensors.CameraName`, because importing that module would slow down `--help`.
CameraChoice = Literal["stock", "d435", "d435_rgbd"]

CameraOption = Annotated[CameraChoice, typer.Option(help="The depth camera model.")]
SeedOption = Annotated[int, typer.Option(min=0, max=MAX_SEED, help="The random seed. Equal seeds give equal output.")]
ResultDirectoryOption = Annotated[
    Path, typer.Option("--out", help="The output directory for result.json, trace.csv and report.html.")
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", help="A YAML file of navigation parameters, with one section per component."),
]
UnfreezeConfigOption = Annotated[
    Path | None,
    typer.Option("--ladder", help="A YAML file of unfreezing parameters. It overrides that section of --config."),
]
DriveModelOption = Annotated[Path | None, typer.Option(help="An ONNX file that replaces the default drive policy.")]
ReachModelOption = Annotated[Path | None, typer.Option(help="An ONNX file that replaces the default reach policy.")]
DetectorModelOption = Annotated[
    Path | None, typer.Option("--detector", help="An ONNX file that replaces the default hand detector.")
]


def print_error(error: InputError) -> None:
    """Print an input error to standard error, without a traceback."""
    typer.echo(f"error: {error}", err=True)


@contextmanager
def handle_input_errors() -> Iterator[None]:
    """Convert an `InputError` into its message and the exit status `BAD_INPUT_EXIT_STATUS`."""
    try:
        yield
    except InputError as error:
        print_error(error)
        raise typer.Exit(BAD_INPUT_EXIT_STATUS) from error
