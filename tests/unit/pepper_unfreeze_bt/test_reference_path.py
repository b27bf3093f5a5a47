import math

import numpy as np
import pytest
from pepper_model.geometry.se2 import Pose
from pepper_unfreeze_bt.reference_path import ReferencePath


def test_advance_drops_the_part_behind_the_robot():
    path = ReferencePath(np.array([(0.0, 0.0), (5.0, 0.0)]), 0.0)
    assert path.advance(Pose(2.0, 0.1, 0.0))[0] == pytest.approx((2.0, 0.0))
    assert path.remaining_length_m == pytest.approx(3.0)


def test_advance_closed_loop_starts_at_its_beginning():
    path = ReferencePath(np.array([(0.0, 0.0), (3.0, 0.0), (3.0, 3.0), (0.0, 3.0), (0.0, 0.1)]), 0.0)
    path.advance(Pose(0.0, 0.1, 0.0))
    assert path.remaining_length_m > 11.0


def test_advance_transforms_to_the_odometry_frame():
    path = ReferencePath(np.array([(0.0, 0.0), (2.0, 0.0)]), 0.0)
    path.origin_odom = Pose(1.0, 1.0, math.pi / 2)
    assert path.advance(Pose(1.0, 1.0, 0.0))[-1] == pytest.approx((1.0, 3.0))
