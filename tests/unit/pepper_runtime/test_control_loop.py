from dataclasses import replace

import pytest
from pepper_localmap.static_map import StaticMap
from pepper_model.robot.sensors import DEPTH_CAMERA
from pepper_runtime.control_loop import ControlLoop, step_stack
from pepper_runtime.inputs.synchronizer import SensorSynchronizer
from pepper_runtime.kernel_warmup import create_synthetic_readings
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.status import Fault, Status

DEPTH_READINGS = create_synthetic_readings()
SCAN_READINGS = replace(DEPTH_READINGS, depth_mm=None)


@pytest.fixture
def refiltered_readings():
    return []


@pytest.fixture
def control_loop(refiltered_readings):
    """A loop whose step returns its readings."""
    return ControlLoop(lambda: SCAN_READINGS, lambda readings: readings, refiltered_readings.append)


def test_handle_readings_due_depth_frame_runs_step(control_loop, refiltered_readings):
    assert control_loop.handle_readings(DEPTH_READINGS) is DEPTH_READINGS
    assert not refiltered_readings


def test_handle_readings_early_depth_frame_is_refiltered(control_loop, refiltered_readings):
    control_loop.handle_readings(DEPTH_READINGS)
    assert control_loop.handle_readings(replace(DEPTH_READINGS, time_s=0.03)) is None
    assert len(refiltered_readings) == 1


def test_handle_readings_scan_never_runs_step(control_loop, refiltered_readings):
    assert control_loop.handle_readings(SCAN_READINGS) is None
    assert len(refiltered_readings) == 1


def test_handle_timer_steps_only_after_wait_time(control_loop):
    assert control_loop.handle_timer(0.0) is None
    assert control_loop.handle_timer(control_loop.get_wait_time_s(0.0)) is SCAN_READINGS


@pytest.mark.parametrize(
    ("topics", "readings", "expected_fault"),
    [
        ({}, None, Status(Fault.DRIVER_TIMEOUT)),
        ({"odom": "/odom"}, None, Status(Fault.INPUT_TOPIC, "/odom is silent")),
        ({}, SCAN_READINGS, Status(Fault.STALE_DEPTH)),
        ({"depth": "/depth"}, SCAN_READINGS, Status(Fault.INPUT_TOPIC, "/depth is silent")),
        ({"depth": "/depth"}, DEPTH_READINGS, None),
    ],
)
def test_step_stack_missing_input_names_its_topic(topics, readings, expected_fault):
    synchronizer = SensorSynchronizer(topics, DEPTH_CAMERA, 0.0, lookup_lidar_pose=None)
    assert step_stack(NavigationStack(StaticMap()), synchronizer, readings, 0.0).fault == expected_fault
