import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pepper_training.envs.wander import sample_points


@given(st.integers(1, 40), st.integers(1, 40))
def test_sample_points_keeps_as_many_distinct_points_as_fit(point_count, sample_size):
    sample = sample_points(np.arange(2 * point_count).reshape(-1, 2), sample_size, np.random.default_rng(0))
    assert len(sample) == sample_size
    assert len(np.unique(sample, axis=0)) == min(point_count, sample_size)
