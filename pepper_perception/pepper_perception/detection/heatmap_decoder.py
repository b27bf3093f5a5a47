"""The built-in detector: a trained head that predicts heatmaps from the features of the frozen backbone."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from pepper_model.errors import InputError
from pepper_model.io.onnx_loader import InferenceSession, validate_metadata
from pepper_model.jit.record import Array

from pepper_perception.detection.backbone import BACKBONE_NAME, Backbone
from pepper_perception.detection.types import LIMB_TYPES, Detection, LimbType, create_clipped_detection

HEAD_METADATA = {"format_version": "1", "policy": "hands", "backbone": BACKBONE_NAME}
EXPORT_REMEDY = "export one with `pepper-nav train hands`"

# The output channels of the head. The last two are the natural logarithm of a hand's size in heatmap cells.
HAND_CHANNEL, FOREARM_CHANNEL, LOG_WIDTH_CHANNEL, LOG_HEIGHT_CHANNEL = range(4)

PEAK_WINDOW_CELLS = 7
CENTROID_RADIUS_CELLS = 2


class HeatmapModel:
    """Runs the backbone and a heatmap head."""

    def __init__(self, session: InferenceSession, path: Path) -> None:
        """Validate the metadata of the head `session`, which was loaded from `path`, and load the backbone."""
        metadata = validate_metadata(session, path, HEAD_METADATA, EXPORT_REMEDY)
        try:
            self._thresholds = {limb_type: float(metadata[f"{limb_type}_threshold"]) for limb_type in LIMB_TYPES}
        except (KeyError, ValueError) as error:
            raise InputError(
                f"{path}: hand_threshold, arm_threshold: must be numbers in its metadata; {EXPORT_REMEDY}"
            ) from error
        self._session = session
        self._backbone = Backbone()

    def iter_detections(self, rgb: Array) -> Iterator[Detection]:
        """Yield the detections in an 8-bit image of shape (height, width, 3), in its pixel coordinates."""
        maps = self._session.run(None, {"features": self._backbone.extract_features(rgb)})[0][0]
        return decode_heatmaps(maps, self._thresholds, rgb.shape[1], rgb.shape[0])


def decode_heatmaps(maps: Array, thresholds: dict[LimbType, float], width: int, height: int) -> Iterator[Detection]:
    """Yield a hand for each peak of the hand channel, then a forearm for each connected region of the forearm channel.

    Legs resemble forearms, so the forearm threshold is high. A region that adjoins a hand needs only half of it.

    Args:
        maps: The output of the head. Shape (4, rows, columns).
        thresholds: The minimum score of each limb type.
        width: Width of the image, in pixels.
        height: Height of the image, in pixels.
    """
    image_size = np.array((width, height))
    cell_size_px = np.array((width / maps.shape[2], height / maps.shape[1]))

    hand_map = maps[HAND_CHANNEL]
    is_local_maximum = hand_map == cv2.dilate(hand_map, np.ones((PEAK_WINDOW_CELLS, PEAK_WINDOW_CELLS)))
    near_hand_mask = np.zeros(maps.shape[1:], np.uint8)
    for row, column in np.argwhere((hand_map >= thresholds["hand"]) & is_local_maximum):
        point = _compute_peak_centroid(hand_map, row, column) * cell_size_px
        half_size_px = np.exp(maps[[LOG_WIDTH_CHANNEL, LOG_HEIGHT_CHANNEL], row, column]) * cell_size_px / 2
        cv2.circle(near_hand_mask, (column, row), round(2 * (half_size_px / cell_size_px).max()), (1,), cv2.FILLED)
        score = hand_map[row, column]
        yield create_clipped_detection("hand", score, point, point - half_size_px, point + half_size_px, image_size)

    forearm_map = maps[FOREARM_CHANNEL]
    label_count, labels = cv2.connectedComponents((forearm_map >= thresholds["arm"] / 2).view(np.uint8))
    for label in range(1, label_count):
        cells = np.argwhere(labels == label)
        row, column = cells[np.argmax(forearm_map[tuple(cells.T)])]
        score = forearm_map[row, column]
        if score >= thresholds["arm"] or near_hand_mask[tuple(cells.T)].any():
            point = _compute_peak_centroid(forearm_map, row, column) * cell_size_px
            # The box is the region plus half a cell on each side.
            top_left = (cells.min(axis=0)[::-1] - 0.5) * cell_size_px
            bottom_right = (cells.max(axis=0)[::-1] + 1.5) * cell_size_px
            yield create_clipped_detection("arm", score, point, top_left, bottom_right, image_size)


def _compute_peak_centroid(heatmap: Array, row: int, column: int) -> Array:
    """Return the centroid (u, v), in cells, of the squared heatmap around a peak."""
    top = max(row - CENTROID_RADIUS_CELLS, 0)
    left = max(column - CENTROID_RADIUS_CELLS, 0)
    window = heatmap[top : row + CENTROID_RADIUS_CELLS + 1, left : column + CENTROID_RADIUS_CELLS + 1]
    moments = cv2.moments(window**2)
    return np.array((left + moments["m10"] / moments["m00"], top + moments["m01"] / moments["m00"])) + 0.5
