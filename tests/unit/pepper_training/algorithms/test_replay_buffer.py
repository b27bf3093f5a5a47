import numpy as np
import pytest
import torch
from pepper_training.algorithms.replay_buffer import ReplayBuffer, compute_step_weights


def open_buffer(directory, capacity=50, added_row_count=0):
    buffer = ReplayBuffer(directory, {"step": np.int64(0)}, capacity)
    buffer.open(added_row_count)
    return buffer


def test_sample_sequences_full_buffer_never_wraps_past_the_newest_row(tmp_path):
    buffer = open_buffer(tmp_path)
    for step in range(130):
        buffer.add_row({"step": step})
    steps = buffer.sample_sequences(500, 8, np.random.default_rng(0))["step"]
    assert (steps.diff(dim=0) == 1).all()
    assert steps.min() == 80
    assert steps.max() == 129


def test_open_different_capacity_is_rejected(tmp_path):
    open_buffer(tmp_path, capacity=50).flush()
    with pytest.raises(ValueError, match=r"has shape \(50,\), expected \(60,\)"):
        open_buffer(tmp_path, capacity=60, added_row_count=1)


def test_compute_step_weights_excludes_steps_from_the_episode_end_onward():
    is_last = torch.tensor([[False], [False], [True], [False]])
    assert compute_step_weights({"is_last": is_last}).flatten().tolist() == [0.5, 0.5, 0.0, 0.0]
