import numpy as np
import pytest
from pepper_evaluation.suites.hand_detection import compute_average_precision
from pepper_perception.detection.types import Detection


def test_average_precision_hit_miss_hit_matches_closed_form():
    true_box = np.array((0, 0, 10, 10))
    matching_box = (0, 0, 10, 9)
    disjoint_box = (20, 20, 10, 10)
    frames = [
        ([Detection("hand", 0, 0, score, box)], [true_box])
        for score, box in ((0.9, matching_box), (0.8, disjoint_box), (0.7, matching_box))
    ]
    assert compute_average_precision(frames) == pytest.approx((1 + 2 / 3) / 3)
