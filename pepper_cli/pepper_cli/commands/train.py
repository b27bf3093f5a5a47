"""`pepper-nav train`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer
from pepper_model.errors import InputError
from rich.console import Console

from pepper_cli.options import MAX_SEED, handle_input_errors
from pepper_cli.tables import create_comparison_table

PolicyChoice = Literal["drive", "reach", "wander", "paper-reach", "hands"]


def run_training(
    policy: Annotated[PolicyChoice, typer.Argument(help="The policy to train, or hands for the hand detector.")],
    settings_path: Annotated[
        Path | None, typer.Option("--settings", help="A YAML file of training parameters. The options override it.")
    ] = None,
    output_directory: Annotated[
        Path | None,
        typer.Option(
            "--out", help="The output directory. Training resumes from a checkpoint in it.", show_default="runs/POLICY"
        ),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="The number of environment steps or, for hands, of crops.", show_default="per policy"),
    ] = None,
    worlds: Annotated[
        int | None, typer.Option(min=2, max=65536, help="The number of parallel environments.", show_default="256")
    ] = None,
    experiment: Annotated[
        int | None, typer.Option(min=1, max=3, help="For wander: the paper's experiment number.", show_default="3")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=MAX_SEED, help="The random seed.", show_default="0")] = None,
    device: Annotated[
        Literal["cpu", "cuda"] | None, typer.Option(help="The device on which to train.", show_default="cpu")
    ] = None,
    label_paths: Annotated[
        list[Path] | None, typer.Option("--labels", help="For hands: a COCO JSON or Open Images CSV file. Repeatable.")
    ] = None,
    image_directory: Annotated[
        Path | None,
        typer.Option("--images", help="For hands: the directory of the photos.", show_default="that of the labels"),
    ] = None,
) -> None:
    """Train a policy or the hand detector, and export it to ONNX. Requires the train extra."""
    output_directory = output_directory or Path("runs", policy)
    with handle_input_errors():
        if policy != "hands":
            if label_paths:
                raise InputError(f"--labels: applies only to hands, not to {policy}; omit it")
            options = {"steps": steps, "worlds": worlds, "experiment": experiment, "seed": seed, "device": device}
            overrides: dict[str, object] = {key: value for key, value in options.items() if value is not None}
            _train_policy(policy, settings_path, overrides, output_directory)
            return
        if not label_paths:
            raise InputError("--labels: hands needs at least one label file")
        if settings_path or experiment:
            raise InputError("--settings, --experiment: apply only to the policies, not to hands; omit them")
        if device == "cuda":
            raise InputError("--device: is cuda, but the hand detector trains on the CPU only")
        with _require_train_extra():
            from pepper_training.detector.train import train_detector
        typer.echo(f"Wrote {train_detector(label_paths, image_directory, output_directory, steps, seed or 0)}")


def _train_policy(
    policy: str, settings_path: Path | None, overrides: dict[str, object], output_directory: Path
) -> None:
    """Train a policy and, in the main process, print its comparison with the default model."""
    with _require_train_extra():
        from pepper_training.baseline_comparison import compare_with_default_model
        from pepper_training.config import load_training_config
        from pepper_training.train import train_policy

    config = load_training_config(policy, settings_path, overrides)
    model_path = train_policy(config, output_directory)
    if model_path is None:
        return
    typer.echo(f"Wrote {model_path}")
    summaries = compare_with_default_model(config, model_path)
    if summaries:
        Console().print(create_comparison_table(summaries))


@contextmanager
def _require_train_extra() -> Iterator[None]:
    """Convert the failed import of a training dependency into an `InputError`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}; in the clone, run: pip install '.[train]'") from error
