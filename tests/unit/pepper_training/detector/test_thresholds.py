import numpy as np
import pytest
from pepper_training.detector.thresholds import select_threshold


@pytest.mark.parametrize(
    ("positive_scores", "positive_hits", "negative_scores", "expected"),
    [
        pytest.param([], [], [0.0], 0.5, id="no_positive_crops"),
        pytest.param([0.8], [True], [], 0.5, id="no_negative_crops"),
        pytest.param([0.8, 0.3], [True, True], [0.0], 0.2, id="all_hits"),
        pytest.param([0.8, 0.405], [True, False], [0.0], 0.41, id="wrong_detection"),
        pytest.param([0.8, 0.3], [True, True], [0.605], 0.61, id="false_positive"),
        pytest.param([0.8], [True], [0.99], 0.89, id="none_admissible"),
    ],
)
def test_select_threshold_maximizes_the_admissible_gain(positive_scores, positive_hits, negative_scores, expected):
    threshold = select_threshold(np.array(positive_scores), np.array(positive_hits), np.array(negative_scores))
    assert threshold == pytest.approx(expected)
