"""Separate random streams for evaluation and training, so that no training seed reproduces an evaluation scene."""

import numpy as np

# The first element of a generator's seed sequence.
EVALUATION_STREAM = 0
TRAINING_STREAM = 1


def create_evaluation_rng(seed: int) -> np.random.Generator:
    """Return the generator from which the benchmark episode `seed` is sampled."""
    return np.random.default_rng([EVALUATION_STREAM, seed])
