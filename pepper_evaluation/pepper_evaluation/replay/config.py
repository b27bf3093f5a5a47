"""The options of a replay, and the defaults that a recording supplies for them."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from pepper_model.errors import InputError
from pepper_model.robot.base import HARDWARE_LATENCY_S
from pepper_model.robot.sensors import CameraName
from pepper_runtime.config import StackConfig
from pepper_runtime.recording.schema import FORMAT_VERSION
from pydantic import BaseModel, Field, ValidationError

from pepper_evaluation.replay.bag_reader import TopicInfo, decode_message

REALSENSE_TOPIC_PATTERN = re.compile(r"image_rect_raw|aligned_depth|realsense|/device_\d", re.IGNORECASE)


@dataclass(frozen=True)
class ReplayConfig:
    """What the user specifies about a recording and about the stack that replays it.

    Attributes:
        camera: The depth camera. None leaves it to `resolve_config`.
        camera_pose: The height in m and the downward pitch in rad of a camera that is not on Pepper's head.
        lidar_pose: The x and y in m and the yaw in rad of a lidar, in the base frame.
        image_delay_s: How much older a depth frame is than its stamp.
        drive_model: An ONNX file that replaces the default drive policy.
        detector_model: An ONNX file that replaces the default hand detector.
        latency_s: The delay from sensing to the wheels.
        stack_config: The stack's tuning parameters.
    """

    camera: CameraName | None = None
    camera_pose: tuple[float, float] | None = None
    lidar_pose: tuple[float, float, float] | None = None
    image_delay_s: float = 0.0
    drive_model: Path | None = None
    detector_model: Path | None = None
    latency_s: float = HARDWARE_LATENCY_S
    stack_config: StackConfig = field(default_factory=StackConfig)


class RecordingMetadata(BaseModel):
    """The first message of a recording that the navigator saved."""

    format_version: int = Field(le=FORMAT_VERSION)
    camera: CameraName
    latency_s: float = Field(gt=0, le=1)


def resolve_config(config: ReplayConfig, topics: dict[str, TopicInfo]) -> ReplayConfig:
    """Fill in the camera and the latency from the navigator's metadata, or else the camera from the topic's name.

    Raises:
        InputError: The metadata is invalid, or of a later format version.
    """
    message = decode_message(topics["about"].samples[0]) if "about" in topics else None
    if message:
        try:
            metadata = RecordingMetadata.model_validate_json(message.data)
        except ValidationError:
            raise InputError(f"the recording's format is not version {FORMAT_VERSION}; update pepper-nav") from None
        return replace(config, camera=config.camera or metadata.camera, latency_s=metadata.latency_s)
    is_realsense = "depth" in topics and REALSENSE_TOPIC_PATTERN.search(topics["depth"].name)
    return replace(config, camera=config.camera or ("d435" if is_realsense else "stock"))
