import math
from dataclasses import replace

import numpy as np
import pytest
from pepper_sim.physics.parameters import LINK_PRESETS
from pepper_sim.simulator import Simulator
from support.scenes import (
    DRIFT_FREE_PARAMETERS,
    NOISE_FREE_PARAMETERS,
    TABLE,
    create_gaze_positions,
    create_posed_simulator,
    create_room_scene,
    hold_command,
)


def test_camera_errors_miscalibrated_stay_within_their_bounds():
    scene = create_room_scene()
    for seed in range(10):
        simulator = Simulator(scene, seed, LINK_PRESETS["miscalibrated"])
        assert abs(simulator.robot.camera_pitch_error_rad) <= math.radians(4.0)
        assert 0.0 < abs(simulator.robot.camera_roll_error_rad) <= math.radians(4.0)
        assert 0.05 <= simulator.camera_errors.image_delay_s <= 0.2
        depth_mm = simulator.camera_errors.distort_image(np.full((120, 160), 2000, np.uint16)).astype(int)
        assert np.abs(depth_mm[20:] - 2000).max() <= 50
        assert depth_mm[0, [0, -1]] == pytest.approx(1500, abs=170)


@pytest.mark.parametrize(("delay_s", "has_changed"), [(0.0, True), (0.2, False)])
def test_exposure_history_head_turn_appears_only_after_the_delay(delay_s, has_changed):
    parameters = replace(NOISE_FREE_PARAMETERS, min_image_delay_s=delay_s, max_image_delay_s=delay_s)
    simulator = create_posed_simulator(create_room_scene(obstacles=[TABLE]), create_gaze_positions(), parameters)
    before_mm = simulator.render_depth_image().astype(int)
    hold_command(simulator, create_gaze_positions(yaw=1.0), 3)  # The head moves in the last two periods.
    assert (np.mean(np.abs(simulator.render_depth_image() - before_mm) > 20) > 0.05) == has_changed


def test_stereo_depth_is_missing_on_walls_and_noisy_on_the_floor():
    parameters = replace(DRIFT_FREE_PARAMETERS, has_stereo_depth=True)
    simulator = create_posed_simulator(create_room_scene(), create_gaze_positions(), parameters)
    depth_mm = simulator.render_depth_image()
    assert depth_mm.shape == (90, 160)
    assert not depth_mm[15:25].any()
    row_mm = min(depth_mm[50:], key=lambda row: abs(np.median(row) - 2000))
    assert row_mm[row_mm > 0].std() == pytest.approx(50, abs=12)
