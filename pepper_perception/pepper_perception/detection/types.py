"""The output type of hand and forearm detectors."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pepper_model.jit.record import Array

LimbType = Literal["hand", "arm"]
LIMB_TYPES: tuple[LimbType, ...] = ("hand", "arm")


@dataclass(frozen=True)
class Detection:
    """A hand or a forearm in a color image.

    Attributes:
        limb_type: "hand", or "arm" for a forearm.
        u: Pixel column of a point on the limb.
        v: Pixel row of that point.
        score: Confidence, from 0 to 1.
        box: Left, top, width and height of the bounding box, in pixels.
    """

    limb_type: LimbType
    u: float
    v: float
    score: float = 1.0
    box: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)


def create_clipped_detection(
    limb_type: LimbType, score: float, point: Array, top_left: Array, bottom_right: Array, image_size: Array
) -> Detection:
    """Create a detection whose point and box corners, each (u, v) in pixels, are clipped to (width, height)."""
    (u, v), (left, top), (right, bottom) = np.clip([point, top_left, bottom_right], 0, image_size).tolist()
    return Detection(limb_type, u, v, float(score), (left, top, right - left, bottom - top))
