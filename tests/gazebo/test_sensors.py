"""Comparison of Gazebo's sensors with those of the built-in simulator on the same scene."""

import math

import numpy as np
import pytest
from pepper_model.geometry.se3 import transform_to_local
from pepper_model.robot.sensors import (
    BEAM_SCAN_INDICES,
    LASER_MAX_RANGE_M,
    SONAR_MAX_RANGE_M,
    compute_camera_frame,
    get_detection_camera,
    project_point,
)
from pepper_perception.detection.detector import Detector
from pepper_sim.gazebo.bridge_config import DEPTH_TOPIC
from pepper_sim.physics.primitives import BodyPart
from pepper_sim.scenarios.scene import DEMO_SCENARIO_PATH, Scene
from pepper_sim.simulator import Simulator
from support.gazebo_server import decode_image, get_stamp_s
from support.scenes import NOISE_FREE_PARAMETERS, TABLE, create_gaze_positions, create_room_scene, hold_command

COLOR_TOPIC = "camera/front/image_raw"
CRATE = {"type": "box", "pose": (3.2, 4.2, 0.4), "size": (0.5, 0.7), "height": 0.5}
POLE = {"type": "cylinder", "position": (2.2, 1.8), "radius": 0.2, "height": 1.6}
FURNITURE_SCENE = create_room_scene(start=(1.8, 3, 0.2), obstacles=[TABLE, CRATE, POLE])
HAZARD_SCENE = create_room_scene(
    obstacles=[
        TABLE | {"pose": (4, 4.2, 0.2), "surface": "black"},
        {"type": "drop", "pose": (4.3, 2.3, 0.4), "size": (1.2, 1), "depth": 0.4},
        {"type": "box", "pose": (3, 3, 0), "size": (0.02, 3), "height": 2, "surface": "glass"},
        POLE | {"position": (2, 2.3), "radius": 0.3},
        {"type": "sunlight", "pose": (6, 3, 0), "size": (1, 1), "blank": 1},
    ]
)
MAP_SCENE = Scene(
    Scene.from_file(DEMO_SCENARIO_PATH).scenario.model_copy(update={"people": ()}),
    base_directory=DEMO_SCENARIO_PATH.parent,
)


def read_both_backends(server, joint_positions):
    """Return the built-in simulator's readings and Gazebo's depth image, in mm, for one posture."""
    server.move_joints(joint_positions)
    builtin_simulator = Simulator(server.simulator.scene, 0, NOISE_FREE_PARAMETERS, server.simulator.camera)
    hold_command(builtin_simulator, joint_positions)
    message = server.wait_for_message(DEPTH_TOPIC)
    depth_mm = server.simulator.convert_depth_image(get_stamp_s(message), decode_image(message))
    return builtin_simulator.read_sensors(), depth_mm


def project_hands(simulator, person_index):
    """Return the true pixels of a person's hands in the detection camera."""
    camera = get_detection_camera(simulator.camera)
    camera_frame = compute_camera_frame(camera, simulator.robot.joint_positions)
    solids = simulator.solids
    hands = solids[(solids["owner_index"] == person_index) & (solids["body_part"] == BodyPart.HAND)]
    centers_map = np.column_stack([hands["x"], hands["y"], (hands["top"] + hands["bottom"]) / 2])
    centers_base = simulator.pose.to_local(centers_map)
    return [project_point(camera, transform_to_local(camera_frame, tuple(center))) for center in centers_base]


@pytest.mark.parametrize(
    ("scene", "camera_name"),
    [(FURNITURE_SCENE, "stock"), (FURNITURE_SCENE, "d435"), (MAP_SCENE, "stock"), (HAZARD_SCENE, "stock")],
    ids=["furniture", "d435", "map", "hazards"],
)
def test_gazebo_sensors_same_scene_match_builtin_simulator(start_gazebo, scene, camera_name):
    server = start_gazebo(scene, camera_name)
    for yaw, pitch in ((0.0, 0.3), (0.5, 0.55), (-0.4, -0.2)):
        expected, depth_mm = read_both_backends(server, create_gaze_positions(yaw, pitch))
        assert np.mean((depth_mm > 0) == (expected.depth_mm > 0)) > 0.97
        is_valid_in_both = (depth_mm > 0) & (expected.depth_mm > 0)
        relative_errors = np.abs(depth_mm[is_valid_in_both] / expected.depth_mm[is_valid_in_both] - 1)
        assert len(relative_errors) > 0.4 * depth_mm.size
        assert np.percentile(relative_errors, 50) < 0.003
        assert np.percentile(relative_errors, 95) < 0.01
    scan_ranges_m = server.simulator.scan_ranges_m
    beam_ranges_m = np.minimum(scan_ranges_m[BEAM_SCAN_INDICES], LASER_MAX_RANGE_M)
    expected_beam_ranges_m = np.minimum(expected.scan_ranges_m[BEAM_SCAN_INDICES], LASER_MAX_RANGE_M)
    assert np.sum(expected_beam_ranges_m < LASER_MAX_RANGE_M) > 10
    assert np.sum(np.abs(beam_ranges_m - expected_beam_ranges_m) > 0.02) <= 2  # A beam may graze an edge.
    assert np.array_equal(scan_ranges_m < 0, expected.scan_ranges_m < 0)
    assert server.simulator.sonar_ranges_m == pytest.approx(expected.sonar_ranges_m, abs=0.03)
    assert min(expected.sonar_ranges_m) < SONAR_MAX_RANGE_M


@pytest.mark.parametrize("camera_name", ["stock", "d435_rgbd"])
def test_detector_rendered_people_at_any_yaw_finds_a_hand_of_each(start_gazebo, camera_name):
    bearings_rad = np.linspace(-1.6, 1.6, 5)
    people = [
        {"pose": (4 + math.cos(bearing_rad), 3 + math.sin(bearing_rad), bearing_rad + 0.9 * index - 3.9)}
        for index, bearing_rad in enumerate(bearings_rad)
    ]
    server = start_gazebo(create_room_scene(start=(4, 3, 0), people=people), camera_name)
    detector = Detector()
    server.subscribe(COLOR_TOPIC)
    for person_index, bearing_rad in enumerate(bearings_rad):
        server.move_joints(create_gaze_positions(bearing_rad, 0.35))
        rgb = decode_image(server.wait_for_message(COLOR_TOPIC))
        hands = [detection for detection in detector.detect(rgb) if detection.limb_type == "hand"]
        assert hands, person_index
        true_pixels = project_hands(server.simulator, person_index)
        assert min(math.dist((hands[0].u, hands[0].v), pixel) for pixel in true_pixels) < 15, person_index
