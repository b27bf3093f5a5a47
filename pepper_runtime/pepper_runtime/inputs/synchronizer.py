"""Combines the driver's messages by their stamps into `SensorReadings`, for the nodes and for replay."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from pepper_model.errors import InputError
from pepper_model.geometry.se2 import Pose, Twist, integrate_twist
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.sensors import Camera
from pepper_perception.depth.resampling import upsample_depth
from pepper_perception.laser.lidar_adapter import convert_to_driver_scan, resample_lidar_scan
from pepper_perception.readings import SensorReadings

from pepper_runtime.inputs.joint_history import JointHistory
from pepper_runtime.inputs.message_conversion import (
    Message,
    is_driver_scan,
    normalize_frame_id,
    parse_camera_info,
    parse_depth_image,
    parse_lidar_rays,
    parse_odometry,
    parse_ranges,
    to_seconds,
)
from pepper_runtime.monitors.sensor_health import DEFAULT_SENSOR_TIMEOUT_S
from pepper_runtime.status import Fault, FaultStatus, Status
from pepper_runtime.timed_value import TimedValue

BODY_TIMEOUT_S = 0.5  # For joint states and odometry.
SONAR_TIMEOUT_S = 0.25
MAX_JOINT_EXTRAPOLATION_S = 0.03  # With a wrong head pose, walls appear to move and are tracked as pedestrians.
MAX_STAMP_SKEW_S = 0.5  # Between a scan or a depth frame and the odometry that gives its pose.
MIN_LIDAR_INTERVAL_S = 0.07  # The local map ages its points by scan count, so a fast lidar is decimated.

InputSource = Literal["scan", "depth", "info", "odom", "joints"]
BODY_SOURCES: tuple[InputSource, ...] = ("joints", "odom")


class _OdometrySample(NamedTuple):
    stamp_s: float
    pose: Pose
    velocity: Twist


class SensorSynchronizer:
    """Pairs each scan and depth frame with the odometry and the joint positions at its stamp.

    Every `now_s` is the reception time on the caller's clock. Stamps are on the driver's clock.

    Attributes:
        pending_images: Depth images that wait for a joint state that is recent enough.
        rejections: For each source whose last message was invalid, the reason.
        on_rejection: Called with the topic and the reason for every invalid message.
        odom_frame: The frame of the last odometry message.
        stamp_s: The stamp of the last readings.
    """

    def __init__(
        self,
        topics: Mapping[InputSource, str],
        camera: Camera,
        image_delay_s: float,
        lookup_lidar_pose: Callable[[str], Array],
        decode_joints: Callable[[Message], Message] = lambda message: message,
        sensor_timeout_s: float = DEFAULT_SENSOR_TIMEOUT_S,
    ) -> None:
        """Create a synchronizer that has received nothing.

        Args:
            topics: The topic name of each source. A source that is omitted never times out.
            camera: The depth camera's mount and range. `CameraInfo` supplies the intrinsics.
            image_delay_s: How much older a depth frame is than its stamp.
            lookup_lidar_pose: Returns the (4, 4) pose of a lidar's frame in the base frame.
            decode_joints: Deserializes a joint state. It is called only for those that are used.
            sensor_timeout_s: The age at which `find_input_fault` reports the scan or depth topic.
        """
        self.pending_images: deque[Message] = deque(maxlen=round(MAX_STAMP_SKEW_S / PERIOD_S))
        self.rejections: dict[InputSource, str] = {}
        self.on_rejection: Callable[[str, str], None] = lambda topic, reason: None
        self.odom_frame = "odom"
        self.stamp_s = 0.0
        self._topics = topics
        self._mounted_camera = camera
        self._image_delay_s = image_delay_s
        self._lookup_lidar_pose = lookup_lidar_pose
        self._sensor_timeout_s = sensor_timeout_s
        self._joint_history = JointHistory(decode_joints)
        self._odometry: _OdometrySample | None = None
        self._calibrated_camera: Camera | None = None
        self._last_scan_bytes = b""
        self._last_scan_stamp_s = -math.inf
        self._sonar_ranges_m = TimedValue(math.inf), TimedValue(math.inf)
        self._reception_times_s: dict[InputSource, float] = {}

    def add_joint_states(self, stamped_messages: Sequence[tuple[float, Message]], now_s: float) -> None:
        """Store one or more (stamp in s, `JointState`) pairs, oldest first."""
        with self._record_reception("joints", now_s):
            self._joint_history.add_messages(stamped_messages)

    def add_odometry(self, odometry: Message, now_s: float) -> None:
        """Store an `Odometry` message. It is dropped until a joint state has arrived, which its conversion needs."""
        if self._joint_history.latest_stamp_s is None:
            return
        with self._record_reception("odom", now_s):
            stamp_s = to_seconds(odometry.header.stamp)
            self.odom_frame = odometry.header.frame_id
            pose, velocity = parse_odometry(odometry, self._joint_history.interpolate_positions(stamp_s))
            self._odometry = _OdometrySample(stamp_s, pose, velocity)

    def add_camera_info(self, info: Message, now_s: float) -> None:
        """Store the depth camera's `CameraInfo`. An invalid one also discards the previous calibration."""
        self._calibrated_camera = None
        with self._record_reception("info", now_s):
            self._calibrated_camera = parse_camera_info(info, self._mounted_camera)

    def add_sonar_range(self, sonar_index: int, message: Message, now_s: float) -> None:
        """Store a `Range` message of the front (0) or the back (1) sonar."""
        self._sonar_ranges_m[sonar_index].update(message.range, now_s)

    def get_sonar_ranges(self, now_s: float) -> tuple[float, ...]:
        """Return the front and back ranges in m. A sonar that has timed out reads infinity, and is not a fault."""
        return tuple(
            range_m.value if range_m.is_fresh(SONAR_TIMEOUT_S, now_s) else math.inf for range_m in self._sonar_ranges_m
        )

    def should_process_scan(self, scan: Message, min_interval_s: float = 0.0) -> bool:
        """Return False for a scan that follows the last processed one too soon, or that is the first repeat of one.

        The driver polls faster than the lasers measure, so repeats are normal. Call this once for every scan.
        """
        scan_bytes = scan.ranges.tobytes()
        is_repeat = bool(scan_bytes) and scan_bytes == self._last_scan_bytes
        if not is_driver_scan(scan):
            min_interval_s = max(min_interval_s, MIN_LIDAR_INTERVAL_S)
        is_too_soon = 0.0 < to_seconds(scan.header.stamp) - self._last_scan_stamp_s < min_interval_s
        if is_repeat or is_too_soon:
            self._last_scan_bytes = b""
            return False
        self._last_scan_bytes = scan_bytes
        return True

    def process_scan(self, scan: Message, now_s: float) -> SensorReadings | None:
        """Return readings with a `LaserScan` of the driver or of a lidar, or None if they cannot be created."""
        with self._record_reception("scan", now_s):
            stamp_s = to_seconds(scan.header.stamp)
            self._last_scan_stamp_s = stamp_s
            if is_driver_scan(scan):
                return self.create_readings(now_s, stamp_s, scan_ranges_m=parse_ranges(scan))
            ranges_m, angles_rad = parse_lidar_rays(scan)
            lidar_pose = self._lookup_lidar_pose(normalize_frame_id(scan.header.frame_id))
            lidar_ranges_m = resample_lidar_scan(ranges_m, angles_rad, lidar_pose)
            readings = self.create_readings(
                now_s, stamp_s, scan_ranges_m=convert_to_driver_scan(lidar_ranges_m), lidar_ranges_m=lidar_ranges_m
            )
            self._check_stamp_skew(readings)
            return readings
        return None

    def process_depth(self, images: Iterable[Message], now_s: float) -> SensorReadings | None:
        """Queue new depth images, and return readings with the newest one for which the head pose is known.

        An image that is ahead of the joint states stays in `pending_images`. Call this again when more have arrived.
        """
        self.pending_images.extend(images)
        image = self._get_next_image()
        if image is None:
            return None
        with self._record_reception("depth", now_s):
            if self._calibrated_camera:
                depth_mm = parse_depth_image(image, self._calibrated_camera)
                depth_mm, camera = upsample_depth(depth_mm, self._calibrated_camera)
                stamp_s = to_seconds(image.header.stamp) - self._image_delay_s
                if self._joint_history.latest_stamp_s is not None:
                    uncertainty_rad = self._joint_history.compute_pitch_uncertainty(stamp_s)
                    camera = camera._replace(pitch_uncertainty_rad=uncertainty_rad)
                readings = self.create_readings(now_s, stamp_s, depth_mm=depth_mm, depth_camera=camera)
                self._check_stamp_skew(readings)
                return readings
        return None

    def create_readings(
        self, now_s: float, stamp_s: float | None = None, **sensor_fields: Any
    ) -> SensorReadings | None:
        """Return the odometry and the joint positions at a stamp, or None while either has timed out.

        Args:
            now_s: The time of the readings.
            stamp_s: The default is the newer of the last odometry's and the last joint state's stamps.
            sensor_fields: Further fields of `SensorReadings`.
        """
        odometry = self._odometry
        joint_stamp_s = self._joint_history.latest_stamp_s
        if odometry is None or joint_stamp_s is None or self._find_timeout(BODY_SOURCES, BODY_TIMEOUT_S, now_s):
            return None
        self.stamp_s = max(odometry.stamp_s, joint_stamp_s) if stamp_s is None else stamp_s
        extrapolation_s = min(max(self.stamp_s - odometry.stamp_s, -MAX_STAMP_SKEW_S), MAX_STAMP_SKEW_S)
        pose_odom = integrate_twist(odometry.pose, odometry.velocity, extrapolation_s)
        joint_positions = self._joint_history.interpolate_positions(self.stamp_s)
        return SensorReadings(
            now_s, pose_odom, pose_odom, odometry.velocity, joint_positions, stamp_s=self.stamp_s, **sensor_fields
        )

    def find_input_fault(self, now_s: float) -> FaultStatus | None:
        """Return a fault that names the first topic without a recent valid message, or None if there is none."""
        body_fault = self._find_timeout(BODY_SOURCES, BODY_TIMEOUT_S, now_s)
        if body_fault:
            return body_fault
        if self._calibrated_camera is None and "depth" in self._reception_times_s:
            return self._find_timeout(("info",), self._sensor_timeout_s, now_s)
        return self._find_timeout(("scan", "depth"), self._sensor_timeout_s, now_s)

    def reject(self, source: InputSource, reason: str) -> None:
        """Record that the last message of `source` was invalid. `reason` continues the name of its topic."""
        self.rejections[source] = reason
        self.on_rejection(self._topics.get(source, source), reason)

    @contextmanager
    def _record_reception(self, source: InputSource, now_s: float) -> Iterator[None]:
        """Record a valid message of `source`, or a rejection if the block raises `InputError`."""
        try:
            yield
        except InputError as error:
            self.reject(source, str(error))
        else:
            self._reception_times_s[source] = now_s
            self.rejections.pop(source, None)

    def _get_next_image(self) -> Message | None:
        """Remove the images that need not wait for a joint state, and return the newest of them."""
        joint_stamp_s = self._joint_history.latest_stamp_s
        covered_until_s = -math.inf if joint_stamp_s is None else joint_stamp_s + self._image_delay_s
        image = None
        while self.pending_images:
            lead_s = to_seconds(self.pending_images[0].header.stamp) - covered_until_s
            if MAX_JOINT_EXTRAPOLATION_S < lead_s < MAX_STAMP_SKEW_S:
                break
            image = self.pending_images.popleft()
        return image

    def _check_stamp_skew(self, readings: SensorReadings | None) -> None:
        """Raise `InputError` if the readings that were just created are too far in time from the odometry."""
        if readings is None or self._odometry is None:
            return
        if abs(self.stamp_s - self._odometry.stamp_s) > MAX_STAMP_SKEW_S + self._image_delay_s:
            raise InputError("is out of step with odom: it is late, or comes from a computer with another clock")

    def _find_timeout(self, sources: tuple[InputSource, ...], timeout_s: float, now_s: float) -> FaultStatus | None:
        for source in sources:
            age_s = now_s - self._reception_times_s.get(source, -math.inf)
            if source in self._topics and not 0.0 <= age_s <= timeout_s:
                return Status(Fault.INPUT_TOPIC, f"{self._topics[source]} {self.rejections.get(source, 'is silent')}")
        return None
