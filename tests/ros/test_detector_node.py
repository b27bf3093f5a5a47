"""The detector node, with the real backbone on a photograph."""

import os

import cv2
import numpy as np
import pytest
from faults import drop_message
from harness import create_doorway_scenario
from pepper_model.errors import InputError
from pepper_model.robot.sensors import D435_COLOR_CAMERA
from pepper_perception.detection.annotations import read_image
from pepper_perception.detection.backbone import MODEL_DIRECTORY_VARIABLE, install_backbone
from pepper_sim.nodes.sensor_messages import create_camera_info_message, create_image_message

from pepper_interfaces.msg import Detections

IMAGE_TOPIC = "camera/front/image_raw"
VGA_CAMERA = D435_COLOR_CAMERA._replace(width=640, height=480, fx=270.0, fy=560.0, cx=319.5, cy=239.5)


def test_detector_without_backbone_exits_and_names_remedy(create_harness, tmp_path):
    harness = create_harness()
    process = harness.spawn_node("detector", env=os.environ | {MODEL_DIRECTORY_VARIABLE: str(tmp_path)})
    harness.wait_until(lambda: process.poll() is not None, 60)
    assert "run `pepper-nav backbone`" in harness.read_log("detector")


@pytest.mark.parametrize(("is_d435", "expected_pixel"), [(False, (114, 83)), (True, (82, 79))])
def test_detector_subscribes_only_on_request_and_publishes_hands(
    create_harness, data, tmp_path, monkeypatch, is_d435, expected_pixel
):
    monkeypatch.setenv(MODEL_DIRECTORY_VARIABLE, str(tmp_path))
    try:
        install_backbone()
    except InputError as error:
        pytest.skip(str(error))
    photo = read_image(data / "hands" / "train" / "000000581317.jpg")
    pixels = cv2.resize(photo[100:340, 320:640], (VGA_CAMERA.width, VGA_CAMERA.height))
    harness = create_harness(create_doorway_scenario(yields_to="nothing"))
    harness.driver.faults = {
        "detections": drop_message,
        IMAGE_TOPIC: lambda image: create_image_message(image.header, pixels),
        "camera/front/camera_info": lambda info: create_camera_info_message(info.header, VGA_CAMERA),
    }
    messages = harness.collect_messages(Detections, "detections")
    harness.spawn_node("detector", d435=is_d435)
    harness.start_stack()
    assert harness.node.count_subscribers(IMAGE_TOPIC) == 0

    harness.send_unfreeze_goal()
    harness.wait_until(lambda: any(message.detections for message in messages), 60)
    assert harness.states[-1] in ("wait", "look")
    hands = [(entry.u, entry.v) for message in messages for entry in message.detections if entry.kind == "hand"]
    assert np.linalg.norm(np.subtract(hands, expected_pixel), axis=1).min() < 25, "pixels of the 320x240 image"
    harness.wait_until(lambda: harness.node.count_subscribers(IMAGE_TOPIC) == 0, 120)
