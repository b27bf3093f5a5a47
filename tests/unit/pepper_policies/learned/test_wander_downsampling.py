import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pepper_policies.learned.wander import POINT_CELL_SIZE_M, downsample_points


@given(arrays(float, (30, 2), elements=st.floats(-6.5, 6.5)))
def test_downsample_points_keeps_the_nearest_point_and_one_per_cell(points):
    downsampled = downsample_points(points)
    assert np.hypot(*downsampled.T).min() == np.hypot(*points.T).min()
    assert np.abs(points[:, None] - downsampled).max(axis=2).min(axis=1).max() <= POINT_CELL_SIZE_M + 1e-9
