"""`pepper-nav detect`."""

from pathlib import Path
from typing import Annotated

import typer
from pepper_model.errors import BAD_INPUT_EXIT_STATUS, InputError

from pepper_cli.options import DetectorModelOption, handle_input_errors, print_error


def run_detector(
    images: Annotated[list[Path], typer.Argument(help="The image files.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object per image.")] = False,
    output_directory: Annotated[
        Path | None, typer.Option("--out", help="Write annotated copies of the images to this directory.")
    ] = None,
    detector_model: DetectorModelOption = None,
) -> None:
    """Detect hands and arms in images, with the robot's thresholds. An unreadable image is reported and skipped."""
    from pepper_perception.detection.annotations import read_image
    from pepper_perception.detection.detector import Detector

    from pepper_cli.detection_output import create_output_paths, format_as_json, format_as_text, write_annotated_image

    format_detections = format_as_json if as_json else format_as_text
    has_unreadable_image = False
    with handle_input_errors():
        detector = Detector(detector_model)
        output_paths = create_output_paths(images, output_directory) if output_directory else {}
        for image_path in images:
            try:
                rgb = read_image(image_path)
            except InputError as error:
                print_error(error)
                has_unreadable_image = True
                continue
            detections = detector.detect(rgb)
            typer.echo(format_detections(image_path, detections))
            if output_directory:
                write_annotated_image(rgb, detections, output_paths[image_path])
    if has_unreadable_image:
        raise typer.Exit(BAD_INPUT_EXIT_STATUS)
