"""The `hands` suite: a detector on labeled photos, on crops that mimic the robot's view, and on photos of nobody."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pepper_model.errors import InputError
from pepper_model.jit.record import Array
from pepper_perception.detection.annotations import AnnotatedImage, load_json, parse_coco, read_image
from pepper_perception.detection.detector import Detector
from pepper_perception.detection.metrics import is_hit
from pepper_perception.detection.types import LIMB_TYPES, Detection

from pepper_evaluation.summary import compute_wilson_interval

CROP_SIZE_PX = (640, 480)
MIN_MATCH_IOU = 0.5


def evaluate_detector(detector: Detector, data_directory: Path) -> dict[str, Any]:
    """Return the rates with their counts and 95% Wilson intervals, and the average precision of the hand boxes.

    Raises:
        InputError: `data_directory` has no test annotations.
    """
    annotation_path = data_directory / "hands" / "test" / "annotations.json"
    if not annotation_path.is_file():
        raise InputError(f"--data: there is no {annotation_path}; name the directory of the external data")
    labels = load_json(annotation_path)
    photos = parse_coco(labels, annotation_path.parent)
    samples: dict[str, list[bool]] = {}
    for crop in labels["crops"]:
        for name, sample in _evaluate_crop(detector, photos[crop["image_id"]], crop):
            samples.setdefault(name, []).append(sample)
    samples["fires_on_legs"] = [
        bool(detector.detect(crop_photo(photos[crop["image_id"]], crop["rect"]))) for crop in labels["no_arm_crops"]
    ]
    samples["fires_on_empty"] = [
        bool(detector.detect(read_image(photo.path))) for photo in photos.values() if _is_empty(photo)
    ]
    frames = [
        (detector.detect(read_image(photo.path)), photo.boxes["hand"]) for photo in photos.values() if photo.boxes
    ]
    return {
        **{name: sum(values) / len(values) for name, values in samples.items()},
        "counts": {name: len(values) for name, values in samples.items()},
        "intervals": {name: compute_wilson_interval(sum(values), len(values)) for name, values in samples.items()},
        "ap50": compute_average_precision(frames),
    }


def crop_photo(photo: AnnotatedImage, rectangle: list[int]) -> Array:
    """Return the RGB pixels inside `rectangle` (x, y, width, height), resized to `CROP_SIZE_PX`."""
    x, y, width, height = rectangle
    return cv2.resize(read_image(photo.path)[y : y + height, x : x + width], CROP_SIZE_PX)


def compute_average_precision(frames: list[tuple[list[Detection], list[Array]]]) -> float:
    """Return the area under the interpolated precision-recall curve of hands, as in PASCAL VOC 2010.

    Args:
        frames: For each image, its detections with the best first, and its true boxes as (x, y, width, height).
    """
    scored_matches = [match for detections, boxes in frames for match in _match_hands(detections, boxes)]
    scored_matches.sort(key=lambda match: -match[0])
    is_true_positive = np.array([is_match for _, is_match in scored_matches], bool)
    precision = np.cumsum(is_true_positive) / np.arange(1, len(is_true_positive) + 1)
    interpolated_precision = np.maximum.accumulate(precision[::-1])[::-1]
    return float(interpolated_precision[is_true_positive].sum() / sum(len(boxes) for _, boxes in frames))


def _is_empty(photo: AnnotatedImage) -> bool:
    return not (photo.person_keypoints or photo.ignore_boxes or photo.boxes)


def _evaluate_crop(detector: Detector, photo: AnnotatedImage, crop: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    """Yield, for each limb type, whether its best detection is a hit and whether it is a false positive."""
    detections = detector.detect(crop_photo(photo, crop["rect"]))
    rectangle = np.array(crop["rect"])
    for limb_type in LIMB_TYPES:
        best = next((detection for detection in detections if detection.limb_type == limb_type), None)
        has_hit = False
        if best is not None:
            point_photo = rectangle[:2] + rectangle[2:] * (best.u, best.v) / CROP_SIZE_PX
            has_hit = is_hit(limb_type, point_photo, photo.arms, crop["forearm_px"])
        yield f"{limb_type}_hits", has_hit
        yield f"{limb_type}_wrong", best is not None and not has_hit


def _match_hands(detections: list[Detection], boxes: list[Array]) -> Iterator[tuple[float, bool]]:
    """Yield the score of each hand detection and whether it matches a box. Each box is matched at most once."""
    unmatched_boxes = list(boxes)
    for detection in detections:
        if detection.limb_type != "hand":
            continue
        ious = [_compute_iou(np.array(detection.box), box) for box in unmatched_boxes]
        is_match = max(ious, default=0.0) >= MIN_MATCH_IOU
        if is_match:
            unmatched_boxes.pop(int(np.argmax(ious)))
        yield detection.score, is_match


def _compute_iou(first_box: Array, second_box: Array) -> float:
    """Return the intersection over union of two (x, y, width, height) boxes."""
    upper_corner = np.minimum(first_box[:2] + first_box[2:], second_box[:2] + second_box[2:])
    lower_corner = np.maximum(first_box[:2], second_box[:2])
    intersection = np.maximum(upper_corner - lower_corner, 0.0).prod()
    return float(intersection / (first_box[2:].prod() + second_box[2:].prod() - intersection))
