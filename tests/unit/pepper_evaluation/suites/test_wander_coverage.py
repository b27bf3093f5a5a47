import math

import numpy as np
import pytest
from pepper_evaluation.suites.wander import compute_covered_area_m2


def test_compute_covered_area_repeated_circle_counts_once():
    angles_rad = np.linspace(0.0, 20 * math.tau, 500)
    positions = 0.6 * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
    assert compute_covered_area_m2(positions) == pytest.approx(math.tau * 0.6 * 0.56, rel=0.1)


def test_compute_covered_area_straight_line_is_a_capsule():
    positions = np.array([(0.0, 0.0), (10.0, 0.0)])
    assert compute_covered_area_m2(positions) == pytest.approx(5.6 + math.pi * 0.28**2, rel=0.1)
