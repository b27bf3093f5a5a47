import math
from dataclasses import replace

import numpy as np
import pytest
from pepper_localmap.static_map import StaticMap
from pepper_model.geometry.se2 import Pose, Twist
from pepper_policies.safety.speed_limits import LimitReason, SpeedLimit
from pepper_runtime.config import StackConfig
from pepper_runtime.kernel_warmup import create_synthetic_readings
from pepper_runtime.monitors.sensor_health import Sensor
from pepper_runtime.status import Fault, StackWarning, Status
from pepper_runtime.world_model import WORLD_MODEL_SECTIONS, WorldModel, get_limit_warning
from support.scenes import create_gaze_positions

READINGS = create_synthetic_readings()


def compute_speed_limit_mps(depth_interval_s, invalid_column_count=0):
    world_model = WorldModel(StaticMap(), 0.1)
    readings = replace(
        create_synthetic_readings(),
        joint_positions=create_gaze_positions(pitch=0.3),
        is_externally_driven=False,
        sonar_ranges_m=(),
    )
    readings.depth_mm[:, :invalid_column_count] = 0
    for frame_index in range(8):
        world_model.update(replace(readings, time_s=frame_index * depth_interval_s))
    return world_model.compute_speed_limit().speed_mps


def test_compute_speed_limit_slower_depth_never_allows_more_speed():
    speeds_mps = [compute_speed_limit_mps(interval_s) for interval_s in (0.3, 0.5, 0.9, 1.1, 2.0, 10.0)]
    assert speeds_mps == sorted(speeds_mps, reverse=True)
    assert speeds_mps[-1] < 0.02


def test_compute_speed_limit_invalid_depth_keeps_limit_of_slow_depth():
    assert compute_speed_limit_mps(0.1, invalid_column_count=120) == 0.15
    assert 0.0 < compute_speed_limit_mps(0.95, invalid_column_count=120) < 0.14


def test_update_non_finite_reading_is_fault_and_not_integrated():
    world_model = WorldModel(StaticMap(), 0.1)
    assert world_model.update(replace(READINGS, twist=Twist(math.nan, 0.0, 0.0))) == Status(Fault.NON_FINITE_READING)
    assert not len(world_model.local_map.get_obstacle_points())


def test_update_odometry_jump_clears_local_map():
    world_model = WorldModel(StaticMap(), 0.1)
    world_model.update(READINGS)
    assert len(world_model.local_map.get_obstacle_points())
    jumped = replace(READINGS, time_s=0.1, odom_pose=Pose(0.5, 0.0, 0.0), scan_ranges_m=None, depth_mm=None)
    assert world_model.update(jumped) == Status(Fault.ODOMETRY_JUMP)
    assert not len(world_model.local_map.get_obstacle_points())


def test_update_repeated_scan_becomes_stale():
    world_model = WorldModel(StaticMap(), 0.1)
    faults = [world_model.update(replace(READINGS, time_s=time_s)) for time_s in (0.0, 0.9, 1.1)]
    assert faults == [None, None, Status(Fault.STALE_SCAN)]


def test_update_depth_not_required_observes_all_floor():
    world_model = WorldModel(StaticMap(), 0.1, required_sensors=frozenset({Sensor.SCAN}))
    assert world_model.update(replace(READINGS, depth_mm=None)) is None
    assert world_model.local_map.observed_grid.is_observed(np.array([(-1.5, 0.0)])).all()


def test_world_model_reads_only_listed_sections():
    config = StackConfig()
    for section in StackConfig.model_fields.keys() - WORLD_MODEL_SECTIONS:
        config = config.model_copy(update={section: None})
    world_model = WorldModel(StaticMap(), 0.1, config)
    assert world_model.update(READINGS) is None
    assert world_model.compute_speed_limit().speed_mps > 0.0


@pytest.mark.parametrize("reason", [None, *LimitReason])
def test_get_limit_warning_only_degraded_depth_warns(reason):
    warning = get_limit_warning(SpeedLimit(0.1, reason))
    if reason in (LimitReason.SLOW_DEPTH, LimitReason.INVALID_DEPTH):
        assert warning.code is StackWarning.DEGRADED_DEPTH
    else:
        assert warning is None
