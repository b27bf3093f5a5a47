import math
from dataclasses import replace

import numpy as np
import pytest
from pepper_model.geometry.se2 import Twist
from pepper_model.robot.sensors import compute_camera_frame
from pepper_perception.depth.calibration.calibrator import CalibrationState, DepthCalibrationConfig, DepthCalibrator
from pepper_perception.depth.calibration.motion_history import MotionSample
from pepper_perception.people.point_cloud import create_point_cloud
from pepper_runtime.command import Command
from pepper_sim.physics.parameters import LINK_PRESETS, SimulationParameters
from pepper_sim.simulator import Simulator
from support.depth_images import process_depth_image
from support.scenes import TABLE, create_gaze_positions, create_room_scene

MISCALIBRATED = LINK_PRESETS["miscalibrated"]
NOMINAL = SimulationParameters()
POLE_POSITION = np.array((3.5, 3.0))
POLE = {"type": "cylinder", "position": tuple(POLE_POSITION), "radius": 0.04, "height": 1.0}


def sweep_head(simulator, calibrator=None, step_count=30, nod_rad=0.18, sweep_rad=0.6):
    """Sweep and nod the head while the base turns. Return the calibrator, and each step's readings and image."""
    calibrator = calibrator or DepthCalibrator(DepthCalibrationConfig())
    frames = []
    for _ in range(step_count):
        readings = simulator.read_sensors()
        sample = MotionSample(readings.time_s, readings.odom_pose, readings.joint_positions)
        image = calibrator.correct_image(readings.depth_mm, readings.depth_camera, sample)
        frames.append((readings, image, simulator.pose))
        time_s = simulator.time_s
        gaze = create_gaze_positions(sweep_rad * math.sin(3 * time_s), 0.42 + nod_rad * math.sin(7 * time_s))
        simulator.apply_command(Command(Twist(0.0, 0.0, 0.3 * math.cos(2 * time_s)), gaze))
    return calibrator, frames


def create_hall_simulator(parameters, seed=0):
    return Simulator(create_room_scene(start=(6, 6, 0), size=(12, 12)), seed, parameters)


@pytest.mark.parametrize("seed", range(100_000, 100_004))
def test_calibrator_miscalibrated_camera_estimates_every_error(seed):
    simulator = Simulator(create_room_scene(obstacles=[TABLE]), seed, MISCALIBRATED)
    calibrator, _ = sweep_head(simulator)
    assert calibrator.state is CalibrationState.CONVERGED
    assert calibrator.estimate.pitch_rad == pytest.approx(simulator.robot.camera_pitch_error_rad, abs=0.015)
    assert calibrator.estimate.roll_rad == pytest.approx(simulator.robot.camera_roll_error_rad, abs=0.02)
    assert calibrator.estimate.delay_s == pytest.approx(simulator.camera_errors.image_delay_s, abs=0.008)
    assert 9 <= calibrator.estimate.cropped_row_count <= 24


@pytest.mark.parametrize("seed", range(100_000, 100_003))
def test_calibrator_miscalibrated_camera_shows_empty_floor_as_level(seed):
    _, frames = sweep_head(create_hall_simulator(MISCALIBRATED, seed))
    for readings, image, _ in frames[20:]:
        depth_scan, _ = process_depth_image(image.depth_mm, readings.joint_positions, image.stamped_camera)
        assert not depth_scan.is_hit.any()
        assert not depth_scan.has_low_obstacle.any()
        assert np.median(depth_scan.level_range_m) > 2.0


def test_calibrator_delayed_image_of_sweeping_head_keeps_pole_in_position():
    _, frames = sweep_head(Simulator(create_room_scene(obstacles=[POLE]), 100_000, MISCALIBRATED), step_count=40)
    errors_m = []
    for readings, image, pose in frames[20:]:
        camera = image.stamped_camera
        cloud = create_point_cloud(0.0, image.depth_mm, camera, readings.joint_positions, pose, (), POLE_POSITION)
        points = cloud.select_cylinder(POLE_POSITION, 0.7, 0.2, 1.2)
        if len(points):
            errors_m.append(math.dist(points[:, :2].mean(axis=0), POLE_POSITION))
    assert len(errors_m) > 5
    assert max(errors_m) < 0.07


def test_calibrator_nominal_camera_leaves_image_unchanged():
    calibrator, frames = sweep_head(Simulator(create_room_scene(obstacles=[TABLE]), 0, NOMINAL))
    readings, image, _ = frames[-1]
    assert calibrator.estimate.delay_s == 0.0
    assert np.array_equal(image.depth_mm, readings.depth_mm)
    expected_frame = compute_camera_frame(image.camera, readings.joint_positions)
    assert np.allclose(compute_camera_frame(image.stamped_camera, readings.joint_positions), expected_frame)


@pytest.mark.parametrize("wall_range_m", [0.8, 1.5, 3.0])
def test_calibrator_wall_across_a_narrow_sweep_is_not_a_phantom(wall_range_m):
    simulator = Simulator(create_room_scene(start=(8 - wall_range_m, 3, 0)), 0, NOMINAL)
    _, frames = sweep_head(simulator, step_count=60, sweep_rad=0.3)
    assert all(image.camera.height == simulator.camera.height for _, image, _ in frames)


def test_calibrator_wall_instead_of_floor_does_not_converge():
    calibrator, _ = sweep_head(Simulator(create_room_scene(start=(7.6, 3, 0)), 0, NOMINAL), nod_rad=0.0, step_count=6)
    assert calibrator.state is CalibrationState.CONVERGING
    assert calibrator.estimate.pitch_rad == 0.0


@pytest.mark.parametrize("depth_m", [0.05, 0.12])
@pytest.mark.parametrize("edge_range_m", [0.5, 1.2])
def test_calibrator_long_view_of_lower_floor_leaves_estimate_unchanged(depth_m, edge_range_m):
    step = {"type": "drop", "pose": (9, 6, 0), "size": (6, 12), "depth": depth_m}
    simulator = Simulator(create_room_scene(start=(1, 6, 0), size=(12, 12), obstacles=[step]), 0, NOMINAL)
    calibrator, _ = sweep_head(simulator)
    simulator.robot.pose.x = 6.0 - edge_range_m
    sweep_head(simulator, calibrator, 300)
    assert calibrator.state is CalibrationState.CONVERGED
    assert calibrator.estimate.warp_m == 0.0
    assert calibrator.estimate.pitch_rad == pytest.approx(simulator.robot.camera_pitch_error_rad, abs=0.003)


@pytest.mark.parametrize("depth_m", [0.05, 0.12])
@pytest.mark.parametrize("edge_range_m", [0.5, 1.1])
def test_calibrator_start_before_step_does_not_take_it_for_warp(depth_m, edge_range_m):
    step = {"type": "drop", "pose": (9, 6, 0), "size": (6, 12), "depth": depth_m}
    scene = create_room_scene(start=(6 - edge_range_m, 6, 0), goal=(1, 6), size=(12, 12), obstacles=[step])
    calibrator, _ = sweep_head(Simulator(scene, 0, NOMINAL), step_count=60)
    assert calibrator.estimate.warp_m < 0.03


def test_calibrator_displaced_camera_is_calibrated_again():
    simulator = create_hall_simulator(NOMINAL)
    calibrator, _ = sweep_head(simulator)
    simulator.robot.camera_pitch_error_rad = 0.07
    sweep_head(simulator, calibrator, 40)
    assert calibrator.state is CalibrationState.CONVERGED
    assert calibrator.estimate.pitch_rad == pytest.approx(0.07, abs=0.005)


@pytest.mark.parametrize(
    ("parameters", "pitch_error_rad", "expected_state"),
    [
        (NOMINAL, 0.2, CalibrationState.EXCESSIVE_TILT),
        (replace(NOMINAL, min_image_delay_s=0.45, max_image_delay_s=0.45), 0.0, CalibrationState.EXCESSIVE_DELAY),
        (replace(NOMINAL, has_stereo_depth=True, sensor_noise_scale=3.0), 0.0, CalibrationState.EXCESSIVE_NOISE),
    ],
    ids=["tilt", "delay", "noise"],
)
def test_calibrator_error_beyond_correction_is_named(parameters, pitch_error_rad, expected_state):
    simulator = create_hall_simulator(parameters)
    simulator.robot.camera_pitch_error_rad = pitch_error_rad
    calibrator, _ = sweep_head(simulator, step_count=40)
    assert calibrator.state is expected_state
