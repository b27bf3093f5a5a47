"""Detections that arrive after the head or the base has moved."""

from typing import NamedTuple

import numpy as np
import pytest
from faults import drop_message
from harness import create_overrides
from pepper_model.geometry.se3 import transform_to_local
from pepper_model.robot.sensors import COLOR_CAMERA, compute_camera_frame, project_point
from pepper_runtime.monitors.sensor_health import SensorHealthConfig
from pepper_runtime.nodes.adapters.detection_client import DetectionClient
from pepper_runtime.nodes.adapters.sensor_subscriber import SensorParameters, SensorSubscriber
from pepper_runtime.nodes.common.lifecycle_node import PepperNode
from pepper_runtime.nodes.common.stamps import to_time_message

from pepper_interfaces.msg import Detection, Detections

HAND_POSITION_BASE = (0.9, 0.15, 1.0)


class Frame(NamedTuple):
    stamp_s: float
    joint_positions: np.ndarray
    detections: tuple | None


class ClientNode(PepperNode):
    """Reads the detections with each depth frame, as the navigator does."""

    NAME = "client"
    PARAMETERS = SensorParameters

    def start(self):
        self.frames = []
        self._sensors = SensorSubscriber(self, SensorHealthConfig(), lambda _: None, self._record_frame)
        self._client = DetectionClient(self, self._sensors)
        self._client.request_detections(True)

    def _record_frame(self, readings):
        self.frames.append(
            Frame(self._sensors.stamp_s, readings.joint_positions, self._client.read_detections(readings))
        )


@pytest.fixture
def harness(create_harness):
    """A harness without nodes, whose simulator publishes no detections."""
    harness = create_harness()
    harness.driver.faults["detections"] = drop_message
    return harness


@pytest.fixture
def frames(harness):
    node = ClientNode(parameter_overrides=create_overrides(use_sim_time=True))
    harness.executor.add_node(node)
    harness.wait_until(lambda: node.is_active and len(node.frames) > 5)
    return node.frames


def project_hand(joint_positions):
    camera_frame = compute_camera_frame(COLOR_CAMERA, joint_positions)
    return project_point(COLOR_CAMERA, transform_to_local(camera_frame, HAND_POSITION_BASE))


def publish_hand(harness, frames, stamp_s, pixel):
    """Publish one detection, and return the frames that then had detections."""
    message = Detections(detections=[Detection(kind="hand", u=pixel[0], v=pixel[1])])
    message.header.stamp = to_time_message(stamp_s)
    frames.clear()
    harness.get_publisher(Detections, "detections").publish(message)
    harness.run_for(0.5)
    return [frame for frame in frames if frame.detections]


def test_detection_client_head_turned_since_stamp_reprojects_pixel(harness, frames):
    exposure = frames[-1]
    original_pixel = project_hand(exposure.joint_positions)
    harness.driver.motion.set_angles(["HeadYaw"], [0.3], 0.3, None)
    harness.run_for(0.6)
    (frame,) = publish_hand(harness, frames, exposure.stamp_s, original_pixel)
    expected_pixel = project_hand(frame.joint_positions)
    assert abs(expected_pixel[0] - original_pixel[0]) > 60
    assert (frame.detections[0].u, frame.detections[0].v) == pytest.approx(expected_pixel, abs=3.0)


def test_detection_client_stamp_outside_history_drops_detection(harness, frames):
    assert not publish_hand(harness, frames, frames[-1].stamp_s - 30.0, (100.0, 100.0))


def test_detection_client_base_moved_since_stamp_drops_detection(harness, frames):
    stamp_s = frames[-1].stamp_s
    harness.driver.reset_odometry(0.5)
    harness.run_for(0.3)
    assert not publish_hand(harness, frames, stamp_s, (100.0, 100.0))


def test_detection_client_without_stamp_keeps_pixel(harness, frames):
    (frame,) = publish_hand(harness, frames, 0.0, (100.0, 90.0))
    assert (frame.detections[0].u, frame.detections[0].v) == (100.0, 90.0)
