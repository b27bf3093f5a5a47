"""Searches for scenarios in which the robot falls, collides, touches wrongly or moves endlessly."""

import secrets
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from pepper_cli.options import MAX_SEED, ConditionsOption, handle_input_errors
from pepper_evaluation.falsification.search import DEFAULT_SHRINK_TIMEOUT_S, Falsifier
from pepper_evaluation.types import BenchmarkConfig
from pepper_model.io.atomic_write import check_writable
from pepper_policies.safety.command_filter import PassThroughShield
from pepper_runtime.kernel_warmup import warm_up_kernels
from pepper_runtime.options import StackOptions

FINDING_EXIT_STATUS = 1


def run_search(
    minutes: Annotated[float, typer.Option(min=0.01, help="The time budget.")] = 10.0,
    seed: Annotated[
        int | None, typer.Option(min=0, max=MAX_SEED, help="The seed of the search.", show_default="random")
    ] = None,
    conditions: ConditionsOption = "nominal",
    max_findings: Annotated[int, typer.Option(min=1, help="Stop after this many findings.")] = 10,
    shrink_seconds: Annotated[
        float, typer.Option(min=0.0, help="The timeout for shrinking one finding.")
    ] = DEFAULT_SHRINK_TIMEOUT_S,
    use_shield: Annotated[
        bool, typer.Option("--shield/--no-shield", help="Removing the base shield checks the search itself.")
    ] = True,
    output_directory: Annotated[Path, typer.Option("--out", help="The directory for scenario files.")] = Path(
        "out/falsify"
    ),
) -> None:
    """Write one shrunk scenario file for each finding. Exits with 1 if there is any."""
    seed = secrets.randbelow(MAX_SEED) if seed is None else seed
    options = StackOptions(shield=None if use_shield else PassThroughShield())
    falsifier = Falsifier(BenchmarkConfig(options, link=conditions), shrink_seconds)
    finding_count = 0
    with handle_input_errors():
        check_writable(output_directory)
        warm_up_kernels(options)
        typer.echo(f"Searching for {minutes:g} minutes with --seed {seed}")
        for finding in islice(falsifier.search_scenarios(seed, 60.0 * minutes), max_findings):
            finding_count += 1
            path = finding.write_scenario(output_directory, conditions)
            typer.echo(f"{path} --seed {finding.seed}: {finding.violation.description}")
    typer.echo(f"Findings: {finding_count} in {falsifier.episode_count} episodes")
    if finding_count:
        raise typer.Exit(FINDING_EXIT_STATUS)


if __name__ == "__main__":
    typer.run(run_search)
