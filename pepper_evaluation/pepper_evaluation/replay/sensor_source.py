"""Converts a recording's sensor messages to `SensorReadings`, and substitutes the sensors that it lacks."""

from dataclasses import replace
from types import SimpleNamespace
from typing import get_args

from pepper_model.errors import InputError
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST, Pose
from pepper_model.jit.record import Array
from pepper_model.robot.joints import JOINT_NAMES
from pepper_model.robot.sensors import DEPTH_CAMERAS, Camera
from pepper_perception.depth.resampling import check_image_size
from pepper_perception.readings import SensorReadings
from pepper_runtime.inputs.message_conversion import Message, normalize_frame_id, to_seconds
from pepper_runtime.inputs.synchronizer import InputSource, SensorSynchronizer
from pepper_runtime.recording.message_factory import create_camera_info, create_odometry

from pepper_evaluation.replay.bag_reader import BagReader, TopicInfo, decode_message
from pepper_evaluation.replay.config import ReplayConfig
from pepper_evaluation.replay.extrinsics import UPRIGHT_POSITIONS_RAD, SensorExtrinsics
from pepper_evaluation.replay.image_decoding import decode_image
from pepper_evaluation.replay.odometry_source import (
    MIN_ODOMETRY_RATE_HZ,
    OdometrySource,
    read_odometry_topic,
    read_odometry_transforms,
)

SONAR_ROLES = ("front_sonar", "back_sonar")
UPRIGHT_JOINT_STATE = SimpleNamespace(name=JOINT_NAMES, position=UPRIGHT_POSITIONS_RAD)
TIME_TOLERANCE_S = 1e-6  # Covers the rounding of epoch times when the start time is subtracted and added again.

NO_ODOMETRY_WARNING = "There is no odometry, so the robot is taken to stand still."
SLOW_ODOMETRY_WARNING = "Odometry is too slow for a robot to drive on, so poses are filled in between its messages."
NO_CALIBRATION_WARNING = "Depth has no camera_info, so it is taken to have the field of view of --camera {camera}."


class SensorSource:
    """Feeds a `SensorSynchronizer` from a recording, on the replay's clock.

    Attributes:
        synchronizer: Reports every rejected message to the bag.
        roles: The roles whose messages `process_message` takes, in the order for messages of the same time.
        now_s: The replay's time, counted from `start_time_s`.
    """

    def __init__(self, bag: BagReader, topics: dict[str, TopicInfo], config: ReplayConfig, start_time_s: float) -> None:
        """Add a warning to `bag` for each substituted sensor.

        Raises:
            InputError: The size of the first depth frame is out of range.
        """
        self.now_s = 0.0
        self._topics = topics
        self._start_time_s = start_time_s
        self._camera = DEPTH_CAMERAS[config.camera or "stock"]
        tf_topics = [topics[role] for role in ("tf", "tf_static") if role in topics]
        self._extrinsics = SensorExtrinsics(tf_topics, config, bag.add_warning)
        self._needs_camera_pose = "depth" in topics and (config.camera_pose is not None or "joints" not in topics)
        self._odometry = self._create_odometry_source(bag)
        self._last_stamp_s = 0.0
        self._camera_frame = ""
        self._is_waiting_for_joints = "joints" in topics  # The synchronizer drops odometry until joints have arrived.
        self.roles = ["joints", "info", *SONAR_ROLES, "scan", "depth"]
        if self._needs_camera_pose:
            self.roles.insert(0, "tf")
        topic_names: dict[InputSource, str] = {"odom": "odometry"}
        topic_names |= {source: topics[source].name for source in get_args(InputSource) if source in topics}
        self.synchronizer = SensorSynchronizer(
            topic_names,
            self._camera,
            config.image_delay_s,
            self._extrinsics.lookup_lidar_pose,
            sensor_timeout_s=config.stack_config.sensor_health.sensor_timeout_s,
        )
        self.synchronizer.on_rejection = bag.reject
        if "depth" in topics:
            _check_first_frame_size(topics["depth"])
            if "info" not in topics:
                bag.add_warning(NO_CALIBRATION_WARNING.format(camera=config.camera))

    def advance_time(self, now_s: float) -> None:
        """Set the replay's time, and deliver the odometry that was recorded until then."""
        self.now_s = now_s
        if self._odometry is None or self._is_waiting_for_joints:
            return
        for time_s, message in self._odometry.read_until(now_s + self._start_time_s + TIME_TOLERANCE_S):
            self._add_substitute_messages(to_seconds(message.header.stamp))
            self.synchronizer.add_odometry(message, min(time_s - self._start_time_s, now_s))

    def process_message(self, role: str, message: Message) -> SensorReadings | None:
        """Deliver a message of one of `roles`, and return readings if it completes a scan or a depth frame."""
        if role == "scan":
            return self._process_scan(message)
        if role == "depth":
            return self._process_depth(message)
        if role == "joints":
            return self._process_joint_state(message)
        if role == "info":
            self.synchronizer.add_camera_info(message, self.now_s)
        elif role == "tf":
            self._extrinsics.transform_tree.add_transforms(message)
        else:
            self.synchronizer.add_sonar_range(SONAR_ROLES.index(role), message, self.now_s)
        return None

    def read_body_state(self) -> SensorReadings | None:
        """Return the current odometry and joint positions, or None if either has timed out."""
        self._add_substitute_messages(self._last_stamp_s)
        return self.synchronizer.create_readings(self.now_s)

    def attach_sonar_ranges(self, readings: SensorReadings) -> SensorReadings:
        """Return `readings` with the latest sonar ranges, if the recording has a sonar."""
        if self._topics.keys().isdisjoint(SONAR_ROLES):
            return readings
        return replace(readings, sonar_ranges_m=self.synchronizer.get_sonar_ranges(self.now_s))

    def get_future_path(self, pose_odom: Pose) -> Array:
        """Return the path that the robot took from `pose_odom` on. Without odometry it leads straight ahead."""
        return (self._odometry or OdometrySource(iter(()))).get_future_path(pose_odom)

    def _create_odometry_source(self, bag: BagReader) -> OdometrySource | None:
        if "odom" in self._topics:
            if self._topics["odom"].rate_hz < MIN_ODOMETRY_RATE_HZ:
                bag.add_warning(SLOW_ODOMETRY_WARNING)
            return OdometrySource(read_odometry_topic(bag, self._topics["odom"]))
        if "tf" in self._topics and self._extrinsics.has_odometry_transform():
            return OdometrySource(read_odometry_transforms(bag, self._topics["tf"]))
        bag.add_warning(NO_ODOMETRY_WARNING)
        return None

    def _process_scan(self, scan: Message) -> SensorReadings | None:
        if not self.synchronizer.should_process_scan(scan):
            return None
        self._add_substitute_messages(to_seconds(scan.header.stamp))
        return self.synchronizer.process_scan(scan, self.now_s)

    def _process_joint_state(self, joint_state: Message) -> SensorReadings | None:
        """Deliver a joint state, which may release odometry and a depth frame that were waiting for it."""
        self.synchronizer.add_joint_states([(to_seconds(joint_state.header.stamp), joint_state)], self.now_s)
        self._is_waiting_for_joints = False
        self.advance_time(self.now_s)
        return self._synchronize_depth([])

    def _process_depth(self, message: Message) -> SensorReadings | None:
        try:
            image = decode_image(message)
            self._camera_frame = normalize_frame_id(message.header.frame_id)
            check_image_size(image.width, image.height)
        except InputError as error:
            self.synchronizer.reject("depth", str(error))
            return None
        if "info" not in self._topics:
            info = create_camera_info(image.header, _estimate_intrinsics(self._camera, image.width, image.height))
            self.synchronizer.add_camera_info(info, self.now_s)
        self._add_substitute_messages(to_seconds(image.header.stamp))
        return self._synchronize_depth([image])

    def _synchronize_depth(self, images: list[Message]) -> SensorReadings | None:
        readings = self.synchronizer.process_depth(images, self.now_s)
        if readings and self._needs_camera_pose:
            return self._extrinsics.apply_camera_pose(readings, self._camera_frame)
        return readings

    def _add_substitute_messages(self, stamp_s: float) -> None:
        """Deliver upright joints and stationary odometry, where the recording has none."""
        self._last_stamp_s = stamp_s
        if "joints" not in self._topics:
            self.synchronizer.add_joint_states([(stamp_s, UPRIGHT_JOINT_STATE)], self.now_s)
        if self._odometry is None:
            self.synchronizer.add_odometry(create_odometry(stamp_s, IDENTITY_POSE, ZERO_TWIST), self.now_s)


def _estimate_intrinsics(camera: Camera, width: int, height: int) -> Camera:
    """Return `camera` for another image size, assuming that its modes share their vertical field of view."""
    focal_length_px = camera.fy * height / camera.height
    return camera._replace(
        width=width, height=height, fx=focal_length_px, fy=focal_length_px, cx=(width - 1) / 2, cy=(height - 1) / 2
    )


def _check_first_frame_size(topic: TopicInfo) -> None:
    """Raise `InputError` now for images of an unsupported size, and not after the whole replay."""
    image = decode_message(topic.samples[0])
    if image is None or not getattr(image, "width", 0):  # A compressed image has no width.
        return
    try:
        check_image_size(image.width, image.height)
    except InputError as error:
        raise InputError(f"{topic.name} {error}; to go on without it, use --depth none") from None
