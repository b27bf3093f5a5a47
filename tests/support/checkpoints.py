"""Helpers for tests that inspect training checkpoints."""

import torch


def load_checkpoint(directory):
    return torch.load(directory / "checkpoint.pt", weights_only=True)


def assert_equal_weights(actual, expected):
    torch.testing.assert_close(dict(actual), dict(expected), rtol=0, atol=0)
