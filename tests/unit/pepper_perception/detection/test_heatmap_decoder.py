import math

import numpy as np
import pytest
from pepper_perception.detection.heatmap_decoder import (
    FOREARM_CHANNEL,
    HAND_CHANNEL,
    LOG_HEIGHT_CHANNEL,
    LOG_WIDTH_CHANNEL,
    decode_heatmaps,
)


def decode_scores(hand_score, forearm_score):
    """Decode maps with one hand cell and an adjacent forearm region. A cell is 10 pixels wide."""
    maps = np.zeros((4, 24, 32), np.float32)
    maps[HAND_CHANNEL, 12, 10] = hand_score
    maps[FOREARM_CHANNEL, 5:11, 10] = forearm_score
    maps[LOG_WIDTH_CHANNEL] = math.log(4)
    maps[LOG_HEIGHT_CHANNEL] = math.log(2)
    return list(decode_heatmaps(maps, {"hand": 0.5, "arm": 0.8}, 320, 240))


def test_decode_heatmaps_hand_peak_is_converted_to_image_pixels():
    (hand,) = decode_scores(0.9, 0.0)
    assert (hand.u, hand.v) == pytest.approx((105, 125))
    assert hand.box == pytest.approx((85, 115, 40, 20))


@pytest.mark.parametrize(
    ("hand_score", "forearm_score", "expected_types"),
    [(0.4, 0.9, ["arm"]), (0.4, 0.5, []), (0.9, 0.5, ["hand", "arm"]), (0.9, 0.3, ["hand"])],
)
def test_decode_heatmaps_forearm_beside_hand_needs_half_of_threshold(hand_score, forearm_score, expected_types):
    assert [detection.limb_type for detection in decode_scores(hand_score, forearm_score)] == expected_types
