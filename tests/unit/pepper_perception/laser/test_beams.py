import math

import numpy as np
import pytest
from pepper_model.robot.sensors import BEAM_SCAN_INDICES, DRIVER_SCAN_SIZE
from pepper_perception.laser.beams import LaserBeams, compute_beam_point, update_beams
from support.scenes import create_gaze_positions, create_posed_simulator, create_room_scene

CENTER_BEAM = 22


def test_update_beams_simulated_scan_recovers_points_on_walls():
    simulator = create_posed_simulator(create_room_scene(start=(6.5, 1.2, -0.7)), create_gaze_positions())
    scan_ranges_m = simulator.read_sensors().scan_ranges_m
    beams = LaserBeams.create()
    assert list(np.flatnonzero(scan_ranges_m == -1)) == [*range(15, 23), *range(38, 46)]
    assert update_beams(scan_ranges_m, beams)
    hits_base = [compute_beam_point(index, beams.free_range_m[index]) for index in np.flatnonzero(beams.is_hit)]
    x, y = simulator.pose.to_parent(np.array(hits_base)).T
    assert len(hits_base) > 20
    assert np.minimum(abs(x - 8), abs(y)).max() < 1e-3
    assert np.array_equal(beams.compute_end_points()[beams.is_hit > 0], hits_base)


@pytest.mark.parametrize("range_m", [-1.0, math.nan, math.inf, -math.inf, 0.0])
def test_update_beams_unobserved_beam_is_neither_free_nor_hit(range_m):
    scan_ranges_m = np.full(DRIVER_SCAN_SIZE, 2.0)
    scan_ranges_m[BEAM_SCAN_INDICES[20]] = range_m
    beams = LaserBeams.create()
    update_beams(scan_ranges_m, beams)
    assert beams.free_range_m[20] == 0.0
    assert not beams.is_hit[20]
    assert beams.is_hit[21]


def test_update_beams_range_above_maximum_is_free_and_repetition_is_not_new():
    scan_ranges_m = np.full(DRIVER_SCAN_SIZE, 2.0)
    scan_ranges_m[BEAM_SCAN_INDICES[CENTER_BEAM]] = 5.6
    beams = LaserBeams.create()
    assert update_beams(scan_ranges_m, beams)
    assert not beams.is_hit[CENTER_BEAM]
    assert beams.free_range_m[CENTER_BEAM] == pytest.approx(3.0 - 0.0562)
    assert not update_beams(scan_ranges_m, beams)


def test_update_beams_repeated_scan_without_hits_is_new():
    scan_ranges_m = np.full(DRIVER_SCAN_SIZE, 5.6)
    beams = LaserBeams.create()
    update_beams(scan_ranges_m, beams)
    assert update_beams(scan_ranges_m, beams)
