import math
from dataclasses import replace

import pytest
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST, Pose, Twist
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_perception.readings import SensorReadings
from pepper_runtime.monitors.sensor_health import (
    ALL_SENSORS,
    Sensor,
    SensorHealthConfig,
    SensorHealthMonitor,
    has_finite_state,
    is_odometry_jump,
)
from pepper_runtime.status import Fault

CONFIG = SensorHealthConfig()
READINGS = SensorReadings(0.0, IDENTITY_POSE, IDENTITY_POSE, ZERO_TWIST, STAND_POSITIONS_RAD)


def create_monitor(scan_time_s, depth_time_s, required_sensors=ALL_SENSORS, config=CONFIG):
    monitor = SensorHealthMonitor(config, required_sensors)
    monitor.record_scan(scan_time_s)
    monitor.record_depth_frame(depth_time_s, 0.0, 0.0)
    return monitor


@pytest.mark.parametrize(
    "fields",
    [
        {"odom_pose": Pose(math.nan, 0.0, 0.0)},
        {"map_pose": Pose(0.0, 0.0, math.inf)},
        {"twist": Twist(0.0, math.nan, 0.0)},
        {"joint_positions": STAND_POSITIONS_RAD * math.nan},
    ],
)
def test_has_finite_state_any_non_finite_field_returns_false(fields):
    assert has_finite_state(READINGS)
    assert not has_finite_state(replace(READINGS, **fields))


@pytest.mark.parametrize(
    ("time_s", "pose", "expected"),
    [
        (0.1, Pose(0.3, 0.0, 0.5), False),
        (0.1, Pose(0.31, 0.0, 0.0), True),
        (0.1, Pose(0.0, 0.0, 0.56), True),
        (0.1, Pose(0.0, 0.0, math.tau), False),
        (-0.1, IDENTITY_POSE, True),
        (60.0, Pose(0.79, 0.0, 0.0), False),
        (60.0, Pose(0.81, 0.0, 0.0), True),
    ],
)
def test_is_odometry_jump_true_only_beyond_possible_motion(time_s, pose, expected):
    assert is_odometry_jump(READINGS, replace(READINGS, time_s=time_s, odom_pose=pose), CONFIG) == expected


@pytest.mark.parametrize(
    ("scan_time_s", "depth_time_s", "required_sensors", "expected_fault"),
    [
        (9.0, 9.0, ALL_SENSORS, None),
        (8.9, 10.0, ALL_SENSORS, Fault.STALE_SCAN),
        (10.0, 8.9, ALL_SENSORS, Fault.STALE_DEPTH),
        (0.0, 0.0, ALL_SENSORS, Fault.STALE_SCAN),
        (0.0, 10.0, {Sensor.DEPTH}, None),
        (10.0, 0.0, {Sensor.SCAN}, None),
    ],
)
def test_find_fault_required_sensor_times_out(scan_time_s, depth_time_s, required_sensors, expected_fault):
    assert create_monitor(scan_time_s, depth_time_s, required_sensors).find_fault(10.0) is expected_fault


def test_find_fault_configured_timeout_applies():
    monitor = create_monitor(0.0, 0.0, config=SensorHealthConfig(sensor_timeout_s=0.3))
    assert monitor.find_fault(0.4) is Fault.STALE_SCAN


def test_find_fault_after_jump_holds_and_then_needs_new_data():
    monitor = create_monitor(10.0, 10.0)
    monitor.record_jump(10.0)
    assert monitor.find_fault(10.4) is Fault.ODOMETRY_JUMP
    assert monitor.find_fault(10.5) is Fault.STALE_SCAN


def test_get_depth_quality_averages_intervals_including_long_ones():
    monitor = create_monitor(0.0, 100.0)
    assert monitor.get_depth_quality().frame_interval_s == 0.0
    monitor.record_depth_frame(104.0, 0.0, 0.0)
    assert monitor.get_depth_quality().frame_interval_s == 2.0


@pytest.mark.parametrize(("time_s", "expected_fractions"), [(1.4, (0.0, 0.0)), (1.5, (0.9, 0.8))])
def test_get_depth_quality_invalid_depth_counts_after_whole_window(time_s, expected_fractions):
    monitor = create_monitor(0.0, 0.0)
    monitor.record_depth_frame(time_s, 0.9, 0.8)
    quality = monitor.get_depth_quality()
    assert (quality.degraded_fraction, quality.invalid_fraction) == expected_fractions
