import math

import numpy as np
import pytest
from pepper_localmap.localization.scan_matcher import ScanMatcher
from pepper_model.geometry.se2 import IDENTITY_POSE, compose_pose


def test_scan_matcher_dense_scans_remove_odometry_drift():
    fractions = np.linspace(0.0, 1.0, 200)[:, None]
    wall_segments = [((-1, 2), (6, 0)), ((-1, -2), (6, 0)), ((5, -2), (0, 4)), ((-1, -2), (0, 4))]
    wall_points = np.vstack([fractions * extent + start for start, extent in wall_segments])
    matcher = ScanMatcher()
    true_pose = IDENTITY_POSE
    odom_pose = IDENTITY_POSE
    for _ in range(30):
        corrected_pose = matcher.correct_pose(odom_pose, true_pose.to_local(wall_points))
        expected_pose = true_pose
        true_pose = compose_pose(true_pose, 0.1, 0.0, 0.0)
        odom_pose = compose_pose(odom_pose, 0.11, 0.0, 0.01)
    assert math.dist(odom_pose.xy, true_pose.xy) > 0.4
    assert corrected_pose == pytest.approx(expected_pose, abs=0.08)
