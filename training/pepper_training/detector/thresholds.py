"""Selection of the detector's score thresholds on validation crops."""

import numpy as np
from pepper_model.jit.record import Array
from pepper_perception.detection.backbone import INPUT_HEIGHT, INPUT_WIDTH
from pepper_perception.detection.detector import filter_by_box_size
from pepper_perception.detection.heatmap_decoder import decode_heatmaps
from pepper_perception.detection.metrics import is_hit
from pepper_perception.detection.types import LIMB_TYPES, LimbType

from pepper_training.detector.augmentation import Crop

CANDIDATE_THRESHOLDS = np.arange(0.2, 0.9, 0.01)
DEFAULT_THRESHOLD = 0.5
MAX_FALSE_POSITIVE_RATE = 0.02  # On crops without an arm.
# Relative to the gain of a hit. The robot acts on a wrong detection, whereas a miss only delays it by a frame.
WRONG_DETECTION_COST = 2.0


def evaluate_top_detections(outputs: list[Array], crops: list[Crop], limb_type: LimbType) -> tuple[Array, Array]:
    """Return, for each crop, the score of the top detection of `limb_type` (0 if none), and whether it is a hit.

    Args:
        outputs: The exported head's maps for each crop.
        crops: The crops. One without an `arm` has no hit.
        limb_type: The class to evaluate.
    """
    thresholds = dict.fromkeys(LIMB_TYPES, np.inf) | {limb_type: CANDIDATE_THRESHOLDS[0]}
    scores = np.zeros(len(crops))
    hits = np.zeros(len(crops), bool)
    for index, (maps, crop) in enumerate(zip(outputs, crops, strict=True)):
        candidates = decode_heatmaps(maps, thresholds, INPUT_WIDTH, INPUT_HEIGHT)
        detections = filter_by_box_size(candidates, INPUT_WIDTH, INPUT_HEIGHT)
        top_detection = next((detection for detection in detections if detection.limb_type == limb_type), None)
        if top_detection is None:
            continue
        scores[index] = top_detection.score
        if crop.arm is not None:
            point_photo = crop.to_photo(np.array((top_detection.u, top_detection.v)))
            hits[index] = is_hit(limb_type, point_photo, crop.photo.arms, crop.arm.forearm_length_px)
    return scores, hits


def select_threshold(positive_scores: Array, positive_hits: Array, negative_scores: Array) -> float:
    """Return the threshold with the highest gain among those within `MAX_FALSE_POSITIVE_RATE`.

    The gain is the number of hits minus `WRONG_DETECTION_COST` per wrong detection, on the positive crops. The result
    is the highest candidate if none is within the rate, and `DEFAULT_THRESHOLD` if either set of crops is empty.
    """
    if len(positive_scores) == 0 or len(negative_scores) == 0:
        return DEFAULT_THRESHOLD
    thresholds = CANDIDATE_THRESHOLDS[:, None]
    is_admissible = (negative_scores >= thresholds).mean(axis=1) <= MAX_FALSE_POSITIVE_RATE
    if not is_admissible.any():
        return float(CANDIDATE_THRESHOLDS[-1])
    gains = (positive_scores >= thresholds) @ np.where(positive_hits, 1.0, -WRONG_DETECTION_COST)
    return float(CANDIDATE_THRESHOLDS[np.argmax(np.where(is_admissible, gains, -np.inf))])
