"""Random numbers for kernels.

Each world has its own generator state, so results do not depend on the thread count or the batch size.
"""

import math

import numpy as np
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Record, scalar_field


class RngState(Record):
    """The state of a xorshift generator. `state` must not be 0."""

    state: np.uint64 = scalar_field("u8")


@kernel
def sample_uniform(rng_state: RngState) -> float:
    """Return a uniform sample from [0, 1), and advance `rng_state`."""
    return float(np.int64(_generate_bits(rng_state) >> np.uint64(11))) / 2.0**53


@kernel
def sample_normal(rng_state: RngState) -> float:
    """Return an approximately normal sample with mean 0 and variance 1, and advance `rng_state`.

    The sample is the sum of four 16-bit uniform samples, so its magnitude never exceeds 3.5.
    """
    bits = _generate_bits(rng_state)
    total = 0
    for _ in range(4):
        total += int(np.int64(bits & np.uint64(0xFFFF)))
        bits >>= np.uint64(16)
    return (total / 65535.0 - 2.0) * math.sqrt(3.0)


@kernel
def _generate_bits(rng_state: RngState) -> np.uint64:
    """Return the next output of Marsaglia's 64-bit xorshift generator."""
    state = rng_state.state
    state ^= state << np.uint64(13)
    state ^= state >> np.uint64(7)
    state ^= state << np.uint64(17)
    rng_state.state = state
    return state
