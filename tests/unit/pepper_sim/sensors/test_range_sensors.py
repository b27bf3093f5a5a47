import numpy as np
import pytest
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_sim.simulator import Simulator
from support.scenes import (
    DRIFT_FREE_PARAMETERS,
    TABLE,
    create_gaze_positions,
    create_posed_simulator,
    create_room_scene,
    hold_command,
)

FRONT_SCAN_INDICES = slice(28, 33)


def collect_scans_near_tables(step_count):
    scene = create_room_scene(obstacles=[TABLE, {**TABLE, "pose": (2, 1.5, 0)}])
    simulator = Simulator(scene, 0, DRIFT_FREE_PARAMETERS)
    scans = []
    for _ in range(step_count):
        scans.append(simulator.read_sensors().scan_ranges_m)
        hold_command(simulator, STAND_POSITIONS_RAD, 1)
    return scans


def test_update_laser_scan_table_ahead_passes_under_it():
    assert np.median(collect_scans_near_tables(80), axis=0)[FRONT_SCAN_INDICES].min() > 3.0


def test_update_laser_scan_polled_at_10_hz_changes_at_the_laser_rate():
    changed_scan_count = np.any(np.diff(collect_scans_near_tables(80), axis=0), axis=1).sum()
    assert changed_scan_count == pytest.approx(8.0 * 6.25, abs=2)


def test_measure_sonar_ranges_reports_the_nearest_echo_in_front_and_behind():
    column = {"type": "cylinder", "position": (6, 3), "radius": 0.3, "height": 1}
    scene = create_room_scene(start=(7.65, 3, 0), obstacles=[column])
    readings = create_posed_simulator(scene, create_gaze_positions(pitch=0)).read_sensors()
    assert readings.sonar_ranges_m == pytest.approx((0.28, 1.278), abs=0.01)


def test_range_sensors_glass_is_detected_by_the_sonar_but_not_by_the_lasers():
    pane = {"type": "box", "pose": (3.05, 3, 0), "size": (0.1, 3), "height": 2, "surface": "glass"}
    readings = create_posed_simulator(create_room_scene(obstacles=[pane]), STAND_POSITIONS_RAD).read_sensors()
    assert readings.sonar_ranges_m[0] == pytest.approx(0.93, abs=0.01)
    assert readings.scan_ranges_m[FRONT_SCAN_INDICES].min() > 3.0
