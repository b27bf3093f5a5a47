"""Support for a user's YOLO model of hands and arms, exported to ONNX."""

import ast
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from pepper_model.errors import InputError
from pepper_model.io.onnx_loader import InferenceSession
from pepper_model.jit.record import Array

from pepper_perception.detection.types import LIMB_TYPES, Detection, LimbType, create_clipped_detection

MIN_SCORE = 0.5
NMS_IOU_THRESHOLD = 0.45
DEFAULT_INPUT_SIZE = 416  # In pixels, for a model with dynamic input dimensions.
LETTERBOX_GRAY_LEVEL = 114
_VALIDATION_IMAGE_SHAPE = (240, 320, 3)


class YoloModel:
    """Runs a YOLO model and decodes its output.

    The class names come from the metadata entry `names`, as Ultralytics writes it. Without that entry, class 0 is a
    hand and class 1 is an arm.
    """

    def __init__(self, session: InferenceSession, path: Path) -> None:
        """Validate `session`, which was loaded from `path`, by running it on a black image."""
        self._session = session
        try:
            names = ast.literal_eval(session.get_modelmeta().custom_metadata_map.get("names", "[]"))
            self._class_names: list[str] = list(names.values()) if isinstance(names, dict) else names
            list(self.iter_detections(np.zeros(_VALIDATION_IMAGE_SHAPE, np.uint8)))
        except Exception as error:  # The exceptions of onnxruntime have no common base class.
            raise InputError(
                f"{path}: neither a pepper-nav hand detector nor a YOLO model of hands and arms ({error})"
            ) from error

    def iter_detections(self, rgb: Array) -> Iterator[Detection]:
        """Yield the detections in an 8-bit image of shape (height, width, 3), in its pixel coordinates."""
        (model_input,) = self._session.get_inputs()
        height, width = (size if isinstance(size, int) else DEFAULT_INPUT_SIZE for size in model_input.shape[2:])
        letterboxed, scale, padding_px = _resize_with_letterbox(rgb, width, height)
        (predictions,) = self._session.run(None, {model_input.name: letterboxed.transpose(2, 0, 1)[None] / 255})[0]
        boxes, scores = _split_predictions(predictions)
        centers = (boxes[:, :2] - padding_px) / scale
        half_sizes = boxes[:, 2:] / scale / 2
        image_size = np.array(rgb.shape[1::-1])
        for class_index, limb_type in self._find_limb_classes(scores.shape[1]):
            candidates = np.flatnonzero(scores[:, class_index] >= MIN_SCORE)
            rectangles = np.hstack([centers - half_sizes, 2 * half_sizes])[candidates].tolist()
            selected = cv2.dnn.NMSBoxes(rectangles, scores[candidates, class_index].tolist(), 0.0, NMS_IOU_THRESHOLD)
            for index in candidates[list(selected)]:
                center = centers[index]
                top_left = center - half_sizes[index]
                bottom_right = center + half_sizes[index]
                score = scores[index, class_index]
                yield create_clipped_detection(limb_type, score, center, top_left, bottom_right, image_size)

    def _find_limb_classes(self, class_count: int) -> list[tuple[int, LimbType]]:
        """Return the index and the limb type of each class whose name contains the word "hand" or "arm"."""
        names = self._class_names or LIMB_TYPES[:class_count]
        limb_classes = [
            (class_index, limb_type)
            for class_index, name in enumerate(names)
            for limb_type in LIMB_TYPES
            if limb_type in name.lower().replace("_", " ").split()
        ]
        if len(names) != class_count or not limb_classes:
            raise InputError(f"its {class_count} classes must be named, and one must be a hand or an arm")
        return limb_classes


def _resize_with_letterbox(rgb: Array, width: int, height: int) -> tuple[Array, float, Array]:
    """Fit an image into a gray one of the given size. Return it, the scale factor and the (left, top) padding."""
    image_size = np.array(rgb.shape[1::-1])
    scale = min(width / image_size[0], height / image_size[1])
    resized_size = np.maximum(np.rint(image_size * scale).astype(int), 1)
    resized = cv2.resize(rgb, resized_size.tolist(), interpolation=cv2.INTER_AREA)
    padding_px = (np.array((width, height)) - resized_size) // 2
    left, top = padding_px
    letterboxed = np.full((height, width, 3), LETTERBOX_GRAY_LEVEL, np.float32)
    letterboxed[top : top + resized.shape[0], left : left + resized.shape[1]] = resized
    return letterboxed, scale, padding_px


def _split_predictions(predictions: Array) -> tuple[Array, Array]:
    """Return the boxes (center u, center v, width, height), shape (n, 4), and the scores, shape (n, classes)."""
    if predictions.shape[0] < predictions.shape[1]:
        # From YOLOv8 on, each box is a column and has no objectness score.
        return predictions.T[:, :4], predictions.T[:, 4:]
    return predictions[:, :4], predictions[:, 5:] * predictions[:, 4:5]
