import numpy as np
import pytest
from pepper_model.robot.sensors import COLOR_CAMERA, D435_COLOR_CAMERA
from pepper_sim.sensors.hand_detector import SimulatedHandDetector
from support.scenes import create_gaze_positions, create_posed_simulator, create_room_scene

PERSON_AHEAD = {"pose": (3.2, 3, 0)}
FALSE_HAND = {"type": "cylinder", "position": (3.2, 3), "radius": 0.05, "height": 1.6, "mistaken_for": "hand"}


def detect_once(simulator, camera=COLOR_CAMERA):
    return SimulatedHandDetector(np.random.default_rng(0), camera).detect(simulator.robot, simulator.solids, 0.0)


def test_detect_visible_hand_misses_at_the_stated_rate_and_for_a_second_or_more():
    simulator = create_posed_simulator(create_room_scene(people=[PERSON_AHEAD]), create_gaze_positions())
    detector = SimulatedHandDetector(np.random.default_rng(0), COLOR_CAMERA)
    frames = [detector.detect(simulator.robot, simulator.solids, step / 10) for step in range(6000)]
    has_left_hand = np.array(
        [any(detection.limb_type == "hand" and detection.u < 141 for detection in frame) for frame in frames]
    )
    assert has_left_hand.mean() == pytest.approx(0.92, abs=0.05)
    transition_steps = np.flatnonzero(np.diff(has_left_hand))
    assert np.median(np.diff(transition_steps)) >= 10


def test_detect_occluded_person_returns_nothing():
    panel = {"type": "box", "pose": (2.7, 3, 0), "size": (0.1, 2), "height": 2}
    scene = create_room_scene(people=[PERSON_AHEAD], obstacles=[panel])
    assert detect_once(create_posed_simulator(scene, create_gaze_positions())) == ()


@pytest.mark.parametrize(("camera", "is_affected"), [(COLOR_CAMERA, False), (D435_COLOR_CAMERA, True)])
def test_detect_depth_camera_pitch_error_shifts_only_the_d435_color_camera(camera, is_affected):
    simulator = create_posed_simulator(create_room_scene(obstacles=[FALSE_HAND]), create_gaze_positions())
    (level_detection,) = detect_once(simulator, camera)
    simulator.robot.camera_pitch_error_rad = 0.05
    (pitched_detection,) = detect_once(simulator, camera)
    assert (abs(pitched_detection.v - level_detection.v) > 5) == is_affected
