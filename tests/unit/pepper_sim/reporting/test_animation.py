import numpy as np
import pytest
from pepper_sim.reporting.animation import MAX_FRAME_COUNT, Animation, encode_centimeters


def test_animation_long_run_keeps_a_bounded_number_of_evenly_spaced_frames():
    animation = Animation()
    for _ in range(5000):
        animation.record_step(lambda: {"t": animation.step_count / 10})
    assert MAX_FRAME_COUNT / 2 < len(animation.frames) <= MAX_FRAME_COUNT
    assert np.diff([frame["t"] for frame in animation.frames]) == pytest.approx(animation.period_s)


def test_encode_centimeters_rounds_and_flattens():
    assert encode_centimeters(np.array([(1.004, -0.016), (0.0, 2.0)])).tolist() == [100, -2, 0, 200]
