import numpy as np
import pytest
from pepper_sim.physics.rng import RngState, sample_normal, sample_uniform


def collect_samples(sample, seed=12345, count=5000):
    rng_state = RngState.create()
    rng_state.state = seed
    return np.array([sample(rng_state) for _ in range(count)])


def test_sample_uniform_many_samples_fill_the_unit_interval():
    samples = collect_samples(sample_uniform)
    assert 0.0 <= samples.min() < 0.01
    assert 0.99 < samples.max() < 1.0
    assert samples.mean() == pytest.approx(0.5, abs=0.02)


def test_sample_normal_many_samples_are_standardized_and_bounded():
    samples = collect_samples(sample_normal)
    assert samples.mean() == pytest.approx(0.0, abs=0.05)
    assert samples.std() == pytest.approx(1.0, abs=0.05)
    assert np.abs(samples).max() <= 3.5


def test_sample_uniform_same_seed_repeats_the_sequence():
    assert np.array_equal(collect_samples(sample_uniform, count=10), collect_samples(sample_uniform, count=10))
