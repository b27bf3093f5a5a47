"""What the recorded robot commanded and reported, and the hands and arms in its color images."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import Twist
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import COLOR_CAMERA
from pepper_perception.detection.detector import Detector
from pepper_perception.detection.types import LIMB_TYPES, Detection
from pepper_runtime.inputs.message_conversion import Message, parse_color_image
from pepper_runtime.timed_value import TimedValue

from pepper_evaluation.replay.image_decoding import decode_image

OUTPUT_ROLES = ("commands", "state", "slowed_by", "route", "speech", "event", "detections", "colour")
MIN_COLOR_INTERVAL_S = 0.45  # The detector is slow, so about two images per second are used.
DISPLAY_DURATION_S = 1.0  # How long an image or a detection stays in the report.
MAX_EVENT_COUNT = 500


class ImageDetection(NamedTuple):
    """A hand or an arm, at a position that is given as fractions of the image's width and height."""

    limb_type: str
    u_fraction: float
    v_fraction: float


class RecordedOutputs:
    """The latest value of each of the recorded navigator's outputs.

    Attributes:
        command: The last velocity command, which the driver holds until the next.
        state: The behavior state.
        slowdown_text: Why the base was stopped or slowed.
        path_odom: The start of the plan, in m. Shape (n, 2).
        events: The time in s and the text of each event and utterance.
        detection_counts: The number of detections so far, by limb type.
    """

    def __init__(self, detector: Detector | None) -> None:
        """Start with no outputs. A `detector` runs on the color images, and the recorded detections are ignored."""
        self.command: Twist | None = None
        self.state = ""
        self.slowdown_text = ""
        self.path_odom = np.empty((0, 2))
        self.events: list[tuple[float, str]] = []
        self.detection_counts: dict[str, int] = dict.fromkeys(LIMB_TYPES, 0)
        self._detector = detector
        self._last_color_time_s = -math.inf
        self._color_image: TimedValue[Array | None] = TimedValue(None)
        self._detections: TimedValue[list[ImageDetection]] = TimedValue([])

    def should_skip(self, role: str, now_s: float) -> bool:
        """Return whether a message of `role` would be unused, so that it need not be decoded."""
        if role == "colour":
            return now_s - self._last_color_time_s < MIN_COLOR_INTERVAL_S
        return role == "detections" and self._detector is not None

    def process_message(self, role: str, message: Message, now_s: float) -> None:
        """Store a message of one of `OUTPUT_ROLES`.

        Raises:
            InputError: A command is not finite, or an image cannot be decoded.
        """
        match role:
            case "commands":
                self._store_command(message.twist if hasattr(message, "twist") else message)
            case "state":
                self.state = message.data
            case "slowed_by":
                self.slowdown_text = message.data
            case "route":
                positions = [(pose.pose.position.x, pose.pose.position.y) for pose in message.poses]
                self.path_odom = np.array(positions).reshape(-1, 2)
            case "detections":
                detections = (Detection(detection.kind, detection.u, detection.v) for detection in message.detections)
                self._store_detections(detections, COLOR_CAMERA.width, COLOR_CAMERA.height, now_s)
            case "colour":
                self._process_color_image(message, now_s)
            case "speech":
                self._add_event(f"said “{message.data}”", now_s)
            case "event":
                self._add_event(message.data, now_s)

    def get_color_image(self, now_s: float) -> Array | None:
        """Return the last RGB image, unless it is older than `DISPLAY_DURATION_S`."""
        return self._color_image.value if self._color_image.is_fresh(DISPLAY_DURATION_S, now_s) else None

    def get_detections(self, now_s: float) -> list[ImageDetection]:
        """Return the last image's detections, unless they are older than `DISPLAY_DURATION_S`."""
        return self._detections.value if self._detections.is_fresh(DISPLAY_DURATION_S, now_s) else []

    def _store_command(self, twist: Message) -> None:
        command = Twist(twist.linear.x, twist.linear.y, twist.angular.z)
        self.command = command if all(map(math.isfinite, command)) else None
        if self.command is None:
            raise InputError("is not a number")

    def _add_event(self, text: str, now_s: float) -> None:
        if len(self.events) < MAX_EVENT_COUNT:
            self.events.append((now_s, text))

    def _process_color_image(self, message: Message, now_s: float) -> None:
        self._last_color_time_s = now_s
        rgb = parse_color_image(decode_image(message))
        self._color_image.update(rgb, now_s)
        if self._detector:
            self._store_detections(self._detector.detect(rgb), rgb.shape[1], rgb.shape[0], now_s)

    def _store_detections(self, detections: Iterable[Detection], width: int, height: int, now_s: float) -> None:
        image_detections = [
            ImageDetection(detection.limb_type, round(detection.u / width, 3), round(detection.v / height, 3))
            for detection in detections
            if detection.limb_type in LIMB_TYPES and math.isfinite(detection.u + detection.v)
        ]
        self._detections.update(image_detections, now_s)
        for image_detection in image_detections:
            self.detection_counts[image_detection.limb_type] += 1
