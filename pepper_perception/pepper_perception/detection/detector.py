"""Detection of hands and forearms in a color image, with the built-in heatmap model or a user's YOLO model."""

from collections.abc import Iterable
from pathlib import Path

from pepper_model.io.onnx_loader import load_onnx_model
from pepper_model.jit.record import Array

from pepper_perception.detection.heatmap_decoder import EXPORT_REMEDY, HeatmapModel
from pepper_perception.detection.types import Detection
from pepper_perception.detection.yolo_decoder import YoloModel

DEFAULT_MODEL_PATH = Path(__file__).parent.parent / "weights" / "hands.onnx"

# The reach paper's limits on the size of a box, as fractions of the image size.
MIN_BOX_FRACTION = 0.1
MAX_BOX_FRACTION = 0.8


class Detector:
    """A hand and forearm detector."""

    def __init__(self, path: Path | None = None) -> None:
        """Load an ONNX model, by default the built-in one. A model with no `format_version` metadata is a YOLO model.

        Raises:
            InputError: If the model is invalid, or if it needs the backbone and that is not installed.
        """
        path = path or DEFAULT_MODEL_PATH
        session = load_onnx_model(path, EXPORT_REMEDY)
        is_heatmap_head = "format_version" in session.get_modelmeta().custom_metadata_map
        self._model = HeatmapModel(session, path) if is_heatmap_head else YoloModel(session, path)

    def detect(self, rgb: Array) -> list[Detection]:
        """Return the detections in an 8-bit image of shape (height, width, 3), in order of decreasing score."""
        return filter_by_box_size(self._model.iter_detections(rgb), rgb.shape[1], rgb.shape[0])


def filter_by_box_size(detections: Iterable[Detection], width: int, height: int) -> list[Detection]:
    """Discard each box that is too small or too large in both dimensions, and sort the rest by decreasing score."""
    accepted = []
    for detection in detections:
        size_fractions = (detection.box[2] / width, detection.box[3] / height)
        if max(size_fractions) >= MIN_BOX_FRACTION and min(size_fractions) <= MAX_BOX_FRACTION:
            accepted.append(detection)
    return sorted(accepted, key=lambda detection: -detection.score)
