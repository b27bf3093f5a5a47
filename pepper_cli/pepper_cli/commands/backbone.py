"""`pepper-nav backbone`."""

from pathlib import Path
from typing import Annotated

import typer

from pepper_cli.options import handle_input_errors


def run_backbone_install(
    source_directory: Annotated[
        Path | None,
        typer.Option(
            "--from", help="A directory that contains model.safetensors.", show_default="the Hugging Face Hub"
        ),
    ] = None,
) -> None:
    """Install the hand detector's pretrained backbone, facebook/dinov2-small."""
    from pepper_perception.detection.backbone import install_backbone

    with handle_input_errors():
        typer.echo(f"Wrote {install_backbone(source_directory)}")
