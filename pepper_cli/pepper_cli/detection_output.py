"""The text, JSON and annotated images that `pepper-nav detect` outputs."""

import json
from pathlib import Path

import cv2
from pepper_model.errors import InputError
from pepper_model.io.atomic_write import replace_files
from pepper_model.jit.record import Array
from pepper_perception.detection.types import Detection

RGB_COLORS = {"hand": (255, 60, 60), "arm": (40, 200, 90)}
IMAGE_WIDTH_PER_LINE_PX = 320  # Lines get one pixel thicker for each multiple of this width.
# In multiples of the line thickness.
POINT_RADIUS = 2
LABEL_BASELINE_OFFSET = 10
FONT_SCALE = 0.3


def format_as_json(image_path: Path, detections: list[Detection]) -> str:
    """Return one line of JSON. Points and (x, y, width, height) boxes are in pixels."""
    entries = [
        {
            "class": detection.limb_type,
            "score": round(detection.score, 3),
            "point": [round(detection.u, 1), round(detection.v, 1)],
            "box": [round(value, 1) for value in detection.box],
        }
        for detection in detections
    ]
    return json.dumps({"file": str(image_path), "detections": entries})


def format_as_text(image_path: Path, detections: list[Detection]) -> str:
    """Return one line with the class, score and pixel position of each detection."""
    entries = [f"{_format_label(detection)} at ({detection.u:.0f}, {detection.v:.0f})" for detection in detections]
    return f"{image_path}: {', '.join(entries) or 'nothing'}"


def create_output_paths(image_paths: list[Path], output_directory: Path) -> dict[Path, Path]:
    """Return the path of each image's annotated copy. Raise `InputError` if one would overwrite an input or another."""
    output_paths = {path: output_directory / f"{path.name}.detections.jpg" for path in image_paths}
    unique_inputs = {path.resolve() for path in output_paths}
    unique_outputs = {path.resolve() for path in output_paths.values()}
    if len(unique_inputs | unique_outputs) < 2 * len(unique_inputs):
        raise InputError(
            f"--out: two images have the same name, or an output in {output_directory} would replace an input; "
            "process them separately"
        )
    return output_paths


def write_annotated_image(rgb: Array, detections: list[Detection], path: Path) -> None:
    """Write a JPEG copy of `rgb` with the box, point and label of each detection."""
    canvas = rgb.copy()
    thickness = max(round(rgb.shape[1] / IMAGE_WIDTH_PER_LINE_PX), 1)
    for detection in detections:
        color = RGB_COLORS[detection.limb_type]
        x, y, width, height = map(round, detection.box)
        cv2.rectangle(canvas, (x, y, width, height), color, thickness)
        cv2.circle(canvas, (round(detection.u), round(detection.v)), POINT_RADIUS * thickness, color, cv2.FILLED)
        label_origin = (x + thickness, y + LABEL_BASELINE_OFFSET * thickness)
        font = (cv2.FONT_HERSHEY_SIMPLEX, FONT_SCALE * thickness)
        cv2.putText(canvas, _format_label(detection), label_origin, *font, color, thickness)
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(canvas, cv2.COLOR_RGB2BGR))
    replace_files(path.parent, {path.name: jpeg.tobytes()})


def _format_label(detection: Detection) -> str:
    return f"{detection.limb_type} {detection.score:.2f}"
