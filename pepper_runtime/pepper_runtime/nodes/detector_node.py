"""The hand detector's node. It subscribes to the camera only on request, so that the driver otherwise sends none."""

from pathlib import Path
from typing import Any

import numpy as np
from pepper_model.errors import InputError
from pepper_model.robot.sensors import COLOR_CAMERA, D435_COLOR_CAMERA, Camera, compute_pixel_ray, project_point
from pepper_perception.detection.detector import Detector
from pydantic import Field
from rclpy.subscription import Subscription
from sensor_msgs.msg import Image
from std_msgs.msg import Bool

from pepper_interfaces.msg import Detection, Detections
from pepper_runtime.inputs.message_conversion import parse_camera_info, parse_color_image
from pepper_runtime.nodes.common.executor import freeze_gc, run_node
from pepper_runtime.nodes.common.lifecycle_node import ERROR, OK, PepperNode
from pepper_runtime.nodes.common.parameters import NodeParameters
from pepper_runtime.nodes.common.polling import read_messages
from pepper_runtime.nodes.common.qos import LATCHED_QOS
from pepper_runtime.nodes.common.topic_names import DETECTION_REQUEST_TOPIC, DETECTIONS_TOPIC
from pepper_runtime.nodes.common.topics import COLOR, COLOR_INFO

IMAGE_TIMEOUT_S = 2.0

Pixel = tuple[float, float]


class DetectorParameters(NodeParameters):
    """The detector's ROS parameters."""

    model: str = Field(
        default="", description="An ONNX file that replaces the default detector: a trained head, or a YOLO model"
    )
    d435: bool = Field(default=False, description="The images come from a D435, with their camera_info")


class DetectorNode(PepperNode[DetectorParameters]):
    """Publishes `detections` for each color image while `detections/wanted` is true."""

    NAME = "detector"
    PARAMETERS = DetectorParameters

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._detection_publisher = self.create_publisher(Detections, DETECTIONS_TOPIC, 1)
        self._image_subscription: Subscription | None = None
        self._last_image_time_s = 0.0
        self._image_error: str | None = None  # continues a sentence that starts with the topic's name

    def prepare(self) -> None:
        """Load the model and run it once."""
        self._detector = Detector(Path(self.config.model) if self.config.model else None)
        self._detector.detect(np.zeros((COLOR_CAMERA.height, COLOR_CAMERA.width, 3), np.uint8))
        freeze_gc()

    def start(self) -> None:
        """Wait for the navigator's request."""
        self._info_subscription = self.subscribe_polled(*COLOR_INFO) if self.config.d435 else None
        self._calibrated_camera: Camera | None = None
        self.subscribe(Bool, DETECTION_REQUEST_TOPIC, LATCHED_QOS, lambda request: self._set_enabled(request.data))

    def stop(self) -> None:
        """Unsubscribe from the camera."""
        self._set_enabled(False)

    def check_health(self) -> None:
        """Report missing or invalid images. While idle, publish an empty list to show that a detector is running."""
        if self._image_subscription is None:
            self._detection_publisher.publish(Detections())
        elif self.get_time_s() - self._last_image_time_s > IMAGE_TIMEOUT_S:
            self._image_error = "is silent"
        if self._image_error is None:
            self.report_status(OK, "ready")
        else:
            self.report_status(ERROR, f"{self.resolve_topic_name(COLOR.name)} {self._image_error}")

    def _set_enabled(self, is_enabled: bool) -> None:
        if is_enabled and self._image_subscription is None:
            self._image_subscription = self.create_subscription(
                COLOR.message_type, COLOR.name, self._handle_image, COLOR.qos
            )
            self._last_image_time_s = self.get_time_s()
        elif not is_enabled and self._image_subscription is not None:
            self.destroy_subscription(self._image_subscription)
            self._image_subscription = None

    def _handle_image(self, image: Image) -> None:
        self._last_image_time_s = self.get_time_s()
        try:
            detections = self._detector.detect(parse_color_image(image))
            pixels = self._normalize_pixels(image, [(detection.u, detection.v) for detection in detections])
        except InputError as error:
            self._image_error = str(error)
            return
        self._image_error = None
        entries = [
            Detection(kind=detection.limb_type, u=u, v=v) for detection, (u, v) in zip(detections, pixels, strict=True)
        ]
        self._detection_publisher.publish(Detections(header=image.header, detections=entries))

    def _normalize_pixels(self, image: Image, pixels: list[Pixel]) -> list[Pixel]:
        """Convert pixels of `image` to those of the 320x240 camera that `Detection.msg` specifies."""
        if self._info_subscription is None:
            return [(u * COLOR_CAMERA.width / image.width, v * COLOR_CAMERA.height / image.height) for u, v in pixels]
        # Scaling is not enough for a D435, whose field of view depends on its resolution.
        for info in read_messages(self._info_subscription):
            self._calibrated_camera = parse_camera_info(info, D435_COLOR_CAMERA)
        camera = self._calibrated_camera
        if camera is None or (camera.width, camera.height) != (image.width, image.height):
            raise InputError(f"is {image.width}x{image.height}, and has no camera_info of that size")
        return [project_point(D435_COLOR_CAMERA, compute_pixel_ray(camera, u, v)) for u, v in pixels]


def main() -> None:
    """Run the `detector` executable."""
    run_node(DetectorNode)
