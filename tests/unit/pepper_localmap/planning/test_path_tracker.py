import math

import numpy as np
import pytest
from pepper_localmap.planning.path_tracker import (
    PATH_CAPACITY,
    get_lookahead_point,
    resample_path,
    update_path_progress,
)
from pepper_model.geometry.se2 import Pose
from support.map_fixtures import create_tracked_path


def test_resample_path_uneven_points_become_even():
    path = resample_path(np.array([(0.0, 0.0), (0.03, 0.0), (1.0, 0.0)]))
    assert path[:, 0] == pytest.approx(np.linspace(0.0, 1.0, 11))


def test_set_path_long_path_is_truncated():
    assert create_tracked_path((0, 0), (100, 0)).count == PATH_CAPACITY


def test_update_path_progress_returns_remaining_distance():
    assert update_path_progress(create_tracked_path((0, 0), (4, 0)), Pose(1.0, 0.0, 0.0)) == pytest.approx(3.0)


def test_update_path_progress_looping_path_does_not_skip_ahead():
    path = create_tracked_path((0, 0), (4, 0), (4, 0.2), (0, 0.2))
    update_path_progress(path, Pose(0.5, 0.2, 0.0))
    assert path.progress_index == 5


def test_get_lookahead_point_beyond_end_returns_end_in_base_frame():
    point_base = get_lookahead_point(create_tracked_path((0, 0), (1, 0)), Pose(0.0, 0.0, math.pi / 2), 5.0)
    assert point_base == pytest.approx((0.0, -1.0))
