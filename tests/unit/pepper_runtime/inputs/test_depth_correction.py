import math
from dataclasses import replace

from pepper_model.geometry.se2 import ZERO_TWIST
from pepper_perception.depth.calibration.calibrator import DepthCalibrationConfig
from pepper_policies.safety.speed_limits import LimitReason, SpeedLimit
from pepper_runtime.inputs.depth_correction import DepthCorrector
from pepper_runtime.status import Fault
from pepper_sim.physics.parameters import LINK_PRESETS
from pepper_sim.simulator import Simulator
from support.scenes import create_room_scene, create_test_stack


def run_stack(conditions, step_count, seed=100_001, pitch_error_rad=None):
    """Return the simulator, the stack, and each step's command with whether the camera was calibrated."""
    scene = create_room_scene(start=(2, 8, 0), goal=(14, 8), size=(16, 16))
    simulator = Simulator(scene, seed, LINK_PRESETS[conditions])
    if pitch_error_rad is not None:
        simulator.robot.camera_pitch_error_rad = pitch_error_rad
    stack = create_test_stack(scene)
    steps = []
    for _ in range(step_count):
        command = stack.step(simulator.read_sensors())
        simulator.apply_command(command)
        steps.append((command, stack.depth_corrector.is_calibrated))
    return simulator, stack, steps


def test_depth_corrector_miscalibrated_camera_limits_speed_until_calibrated_and_leaves_no_phantoms():
    simulator, stack, steps = run_stack("miscalibrated", 60)
    uncalibrated_speeds_mps = [command.safe_speed_mps for command, is_calibrated in steps if not is_calibrated]
    assert 0 < len(uncalibrated_speeds_mps) < 15
    assert max(uncalibrated_speeds_mps) <= 0.1
    assert simulator.pose.x > 3.0
    assert stack.world_model.local_map.depth_points.count == 0


def test_depth_corrector_infrequent_frames_converges():
    _, stack, _ = run_stack("wifi", 50, seed=100_003)
    assert stack.depth_corrector.is_calibrated


def test_depth_corrector_tilt_beyond_correction_stops_and_names_the_cause():
    simulator, _, steps = run_stack("nominal", 30, pitch_error_rad=math.radians(10.0))
    command, _ = steps[-1]
    assert command.velocity == ZERO_TWIST
    assert command.fault.code is Fault.CAMERA_CALIBRATION
    assert "its pitch is off by" in command.fault.text
    assert simulator.pose.x < 2.15  # It has only crawled.


def test_depth_corrector_parked_robot_without_floor_in_view_does_not_warn():
    scene = create_room_scene(start=(2, 8, 0), goal=(14, 8), size=(16, 16))
    simulator = Simulator(scene, 100_001, LINK_PRESETS["nominal"])
    corrector = DepthCorrector(DepthCalibrationConfig())
    readings = simulator.read_sensors()
    for time_s in (0.0, 60.0):
        corrector.correct_readings(replace(readings, time_s=time_s))
    limit = corrector.limit_speed(SpeedLimit(0.5, LimitReason.PEDESTRIANS))
    assert limit == SpeedLimit(0.1, LimitReason.STARTUP_CALIBRATION)
    assert corrector.limit_speed(SpeedLimit(0.3, LimitReason.SLOW_DEPTH)) == SpeedLimit(0.1, LimitReason.SLOW_DEPTH)
    corrector.correct_readings(replace(readings, time_s=80.0, twist=ZERO_TWIST._replace(vx=0.1)))
    assert corrector.limit_speed(SpeedLimit(0.5, LimitReason.PEDESTRIANS)).reason is LimitReason.UNCALIBRATED_DEPTH
