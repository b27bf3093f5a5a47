import math

import numpy as np
import pytest
from pepper_model.geometry.se2 import Pose
from pepper_model.robot.sensors import DRIVER_SCAN_SIZE
from pepper_perception.depth.depth_scan import DepthScan
from pepper_perception.laser.beams import LaserBeams, update_beams
from pepper_perception.laser.scan_merger import MERGED_SCAN_SIZE, merge_depth_scan, write_laser_beams

FORWARD_INDEX = MERGED_SCAN_SIZE // 2


def create_merged_scan(laser_range_m):
    beams = LaserBeams.create()
    update_beams(np.full(DRIVER_SCAN_SIZE, laser_range_m), beams)
    ranges_m = np.zeros(MERGED_SCAN_SIZE)
    write_laser_beams(beams, ranges_m)
    return ranges_m


@pytest.mark.parametrize(("laser_range_m", "expected_m"), [(2.0, 2.0), (5.0, math.inf), (-1.0, math.nan)])
def test_write_laser_beams_encodes_hit_no_return_and_unobserved(laser_range_m, expected_m):
    ranges_m = create_merged_scan(laser_range_m)
    assert ranges_m[FORWARD_INDEX] == pytest.approx(expected_m, nan_ok=True)
    assert math.isnan(ranges_m[0])


@pytest.mark.parametrize(
    ("forward_m", "is_cliff", "expected_m"),
    [(1.0, False, 0.9), (3.0, False, 2.0), (1.0, True, 2.0)],
    ids=["nearer obstacle", "farther obstacle", "cliff"],
)
def test_merge_depth_scan_only_nearer_obstacle_replaces_laser_range(forward_m, is_cliff, expected_m):
    depth_scan = DepthScan.create()
    depth_scan.is_hit[24] = True
    depth_scan.is_cliff[24] = is_cliff
    depth_scan.hit_forward_m[24] = forward_m
    ranges_m = create_merged_scan(2.0)
    merge_depth_scan(depth_scan, Pose(-0.1, 0.0, 0.0), ranges_m)
    assert ranges_m[FORWARD_INDEX] == pytest.approx(expected_m)
