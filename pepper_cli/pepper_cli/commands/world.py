"""`pepper-nav world`."""

from pathlib import Path
from typing import Annotated

import typer

from pepper_cli.options import SCENARIO_HELP, CameraOption, SeedOption, handle_input_errors


def export_world(
    scenario: Annotated[Path, typer.Argument(help=SCENARIO_HELP)],
    output_directory: Annotated[
        Path, typer.Option("--out", help="The output directory for world.sdf, its meshes and bridge.yaml.")
    ] = Path("out/world"),
    seed: SeedOption = 0,
    camera: CameraOption = "stock",
) -> None:
    """Export a scenario as a Gazebo world. gazebo.launch.py does this automatically."""
    from pepper_model.robot.sensors import DEPTH_CAMERAS
    from pepper_sim.gazebo.simulator import GazeboSimulator
    from pepper_sim.gazebo.world_export import WORLD_FILE_NAME, write_world
    from pepper_sim.scenarios.scene import Scene

    with handle_input_errors():
        write_world(GazeboSimulator(Scene.from_file(scenario), seed, DEPTH_CAMERAS[camera]), output_directory)
    typer.echo(f"Wrote {output_directory / WORLD_FILE_NAME}")
