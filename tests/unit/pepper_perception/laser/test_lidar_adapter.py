import math

import numpy as np
import pytest
from pepper_model.errors import InputError
from pepper_model.robot.sensors import BEAM_SCAN_INDICES, LASER_MAX_RANGE_M, NOT_OBSERVED
from pepper_perception.laser.lidar_adapter import compute_lidar_points, convert_to_driver_scan, resample_lidar_scan
from pepper_perception.laser.scan_merger import MERGED_SCAN_SIZE
from scipy.spatial.transform import Rotation


def resample_forward_ray(range_m, height_m=0.2, pitch_deg=0.0):
    """Resample one ray of a lidar that is mounted 0.1 m in front of the center of the base."""
    mount_transform = np.eye(4)
    mount_transform[:3, :3] = Rotation.from_euler("y", pitch_deg, degrees=True).as_matrix()
    mount_transform[:3, 3] = (0.1, 0.0, height_m)
    return resample_lidar_scan(np.array([range_m]), np.zeros(1), mount_transform)


def test_resample_lidar_scan_offset_mount_measures_from_base_center():
    points_base = compute_lidar_points(resample_forward_ray(2.0), max_range_m=5.0)
    assert points_base == pytest.approx(np.array([(2.1, 0.0)]))


def test_resample_lidar_scan_return_inside_footprint_is_unobserved():
    assert np.isnan(resample_forward_ray(0.1)).all()


def test_resample_lidar_scan_return_from_floor_is_unobserved():
    floor_range_m = 0.2 / math.sin(math.radians(5.0))
    assert np.isnan(resample_forward_ray(floor_range_m, pitch_deg=5.0)).all()


@pytest.mark.parametrize(("mount", "expected_text"), [({"pitch_deg": 11.0}, "tilted"), ({"height_m": 1.8}, "1.8 m")])
def test_resample_lidar_scan_unsuitable_mount_is_rejected(mount, expected_text):
    with pytest.raises(InputError, match=expected_text):
        resample_forward_ray(2.0, **mount)


@pytest.mark.parametrize(
    ("lidar_range_m", "expected_m"), [(2.0, 2.0), (math.inf, LASER_MAX_RANGE_M + 1.0), (math.nan, NOT_OBSERVED)]
)
def test_convert_to_driver_scan_uniform_scan_sets_every_beam(lidar_range_m, expected_m):
    scan_ranges_m = convert_to_driver_scan(np.full(MERGED_SCAN_SIZE, lidar_range_m))
    assert scan_ranges_m[BEAM_SCAN_INDICES] == pytest.approx(expected_m)
