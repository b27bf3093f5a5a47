"""The navigator's client of the hand detector: requests detections, and aligns them with the next depth frame."""

from typing import Any

from pepper_model.robot.sensors import get_detection_camera
from pepper_perception.detection.types import Detection
from pepper_perception.readings import SensorReadings
from rclpy.serialization import deserialize_message
from std_msgs.msg import Bool

from pepper_interfaces.msg import Detections
from pepper_runtime.inputs.detection_reprojection import reproject_detections
from pepper_runtime.inputs.message_conversion import to_seconds
from pepper_runtime.inputs.state_history import RobotConfiguration
from pepper_runtime.nodes.adapters.sensor_subscriber import SensorSubscriber
from pepper_runtime.nodes.common.lifecycle_node import PepperNode
from pepper_runtime.nodes.common.polling import read_messages
from pepper_runtime.nodes.common.qos import LATCHED_QOS, create_best_effort_qos
from pepper_runtime.nodes.common.topic_names import DETECTION_REQUEST_TOPIC, DETECTIONS_TOPIC
from pepper_runtime.timed_value import TimedValue

DETECTOR_TIMEOUT_S = 3.0
MAX_DEPTH_WAIT_S = 0.6  # detections that no depth frame follows within this time are dropped
WARNING_PERIOD_S = 10.0


class DetectionClient:
    """Switches the detector on and off, and returns the detections of each color image once."""

    def __init__(self, node: PepperNode[Any], sensors: SensorSubscriber) -> None:
        self._node = node
        self._sensors = sensors
        self._subscription = node.subscribe_polled(Detections, DETECTIONS_TOPIC, create_best_effort_qos(1), raw=True)
        self._request_publisher = node.create_scoped_publisher(Bool, DETECTION_REQUEST_TOPIC, LATCHED_QOS)
        self._latest_message: TimedValue[bytes | None] = TimedValue(None)  # serialized; None once it has been used
        self._is_requested = False
        self._request_publisher.publish(Bool(data=False))

    def request_detections(self, is_requested: bool) -> None:
        """Tell the detector whether to process camera images."""
        if is_requested != self._is_requested:
            self._is_requested = is_requested
            self._request_publisher.publish(Bool(data=is_requested))

    def is_detector_alive(self, now_s: float) -> bool:
        """Return whether any detections, even an empty list, arrived within `DETECTOR_TIMEOUT_S`."""
        return self._latest_message.is_fresh(DETECTOR_TIMEOUT_S, now_s)

    def read_detections(self, readings: SensorReadings) -> tuple[Detection, ...] | None:
        """Return the unused detections, as pixels of the camera's pose in `readings`.

        Returns:
            None if no detector is running. Otherwise the detections, of which there are none unless they are requested
            and `readings` has a depth frame.
        """
        for data in read_messages(self._subscription):
            self._latest_message.update(data, readings.time_s)
        if not self.is_detector_alive(readings.time_s):
            return None
        data = self._latest_message.value
        is_fresh = self._latest_message.is_fresh(MAX_DEPTH_WAIT_S, readings.time_s)
        if data is None or not is_fresh or not self._is_requested or readings.depth_mm is None:
            return ()
        self._latest_message.value = None
        return self._align_detections(deserialize_message(data, Detections), readings)

    def _align_detections(self, message: Detections, readings: SensorReadings) -> tuple[Detection, ...]:
        """Compensate the motion since the image was taken. A message without a stamp is taken to be current."""
        detections = tuple(Detection(entry.kind, entry.u, entry.v) for entry in message.detections)
        stamp_s = to_seconds(message.header.stamp)
        if not detections or stamp_s == 0.0:
            return detections
        source = self._sensors.history.find_configuration(stamp_s - self._node.config.image_delay_s)
        if source is None:
            self._node.get_logger().warning(
                f"detections stamped {stamp_s:.2f} s are dropped: joint_states is at {self._sensors.stamp_s:.2f} s",
                throttle_duration_sec=WARNING_PERIOD_S,
            )
            return ()
        target = RobotConfiguration(readings.odom_pose, readings.joint_positions)
        return reproject_detections(detections, get_detection_camera(readings.depth_camera), source, target)
