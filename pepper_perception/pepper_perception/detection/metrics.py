"""The criterion for a correct detection, which the benchmark and the selection of thresholds share."""

import numpy as np
from pepper_model.jit.record import Array

from pepper_perception.detection.annotations import ArmAnnotation
from pepper_perception.detection.types import LimbType

TOLERANCE_FOREARM_LENGTHS: dict[LimbType, float] = {"hand": 0.35, "arm": 0.2}  # 0.35 is about 9 cm.


def is_hit(limb_type: LimbType, point: Array, arms: list[ArmAnnotation], forearm_length_px: float) -> bool:
    """Return True if a detection is on an annotated hand or, for the type "arm", on a forearm or an upper arm.

    Args:
        limb_type: The type of the detection.
        point: Its position (u, v) in the annotated image, in pixels.
        arms: All annotated arms of the image.
        forearm_length_px: The length to which the tolerance is proportional.
    """
    if limb_type == "hand":
        segments = [(arm.hand, arm.hand) for arm in arms]
    else:
        segments = [(end, arm.elbow) for arm in arms for end in (arm.shoulder, arm.wrist)]
    distances_px = [compute_segment_distance(point, start, end) for start, end in segments]
    return bool(min(distances_px, default=np.inf) <= TOLERANCE_FOREARM_LENGTHS[limb_type] * forearm_length_px)


def compute_segment_distance(points: Array, start: Array, end: Array) -> Array:
    """Return the distance, shape (...), from each of `points`, shape (..., 2), to a line segment."""
    direction = end - start
    fractions = np.clip((points - start) @ direction / max(direction @ direction, 1e-9), 0.0, 1.0)
    return np.linalg.norm(points - start - fractions[..., None] * direction, axis=-1)
