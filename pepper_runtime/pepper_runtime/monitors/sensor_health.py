"""Detects invalid readings, odometry jumps, sensor timeouts, and slow or mostly invalid depth."""

import math
from collections import deque
from enum import StrEnum, auto
from typing import NamedTuple

from pepper_model.config import Config
from pepper_model.geometry.se2 import wrap_angle
from pepper_perception.readings import SensorReadings
from pepper_policies.safety.speed_limits import DepthQuality
from pydantic import Field

from pepper_runtime.status import Fault

DEFAULT_SENSOR_TIMEOUT_S = 1.0
# NAOqi's own maximum speeds. Teleoperation outside the gate can reach them, so they bound plausible odometry.
NAOQI_MAX_SPEED_MPS = 0.55
NAOQI_MAX_ANGULAR_SPEED_RADPS = 2.0


class Sensor(StrEnum):
    """A sensor whose timeout stops the base. The values are replay's names for their topics."""

    SCAN = auto()
    DEPTH = auto()


ALL_SENSORS = frozenset(Sensor)


class SensorHealthConfig(Config):
    """Thresholds for stopping the base on missing or implausible sensor data."""

    sensor_timeout_s: float = Field(
        default=DEFAULT_SENSOR_TIMEOUT_S,
        ge=0.2,
        le=DEFAULT_SENSOR_TIMEOUT_S,
        description="Time without a new scan or depth frame after which the base stops, in s",
    )
    invalid_depth_window_s: float = Field(
        default=1.5,
        gt=0.0,
        le=1.5,
        description="How long depth must stay invalid to limit the speed; a near wall blanks it for less, in s",
    )
    jump_distance_m: float = Field(
        default=0.25, ge=0.05, le=0.5, description="Odometry step beyond the possible travel that is a jump, in m"
    )
    jump_angle_rad: float = Field(
        default=0.35, ge=0.05, le=0.7, description="Odometry turn beyond the possible rotation that is a jump, in rad"
    )
    jump_hold_s: float = Field(
        default=0.5, ge=0.5, le=10.0, description="How long the base stops after a jump while the map refills, in s"
    )


class _InvalidDepthSample(NamedTuple):
    time_s: float
    degraded_fraction: float
    invalid_fraction: float


def has_finite_state(readings: SensorReadings) -> bool:
    """Return whether the poses, the velocity and the joint positions are all finite."""
    values = [*readings.odom_pose, *readings.map_pose, *readings.twist, *readings.joint_positions.tolist()]
    return all(map(math.isfinite, values))


def is_odometry_jump(previous: SensorReadings, current: SensorReadings, config: SensorHealthConfig) -> bool:
    """Return whether time ran backwards, or odometry moved further than the base can.

    After a gap in the readings the allowance is that of `sensor_timeout_s`, however long the gap was.
    """
    elapsed_s = min(current.time_s - previous.time_s, config.sensor_timeout_s)
    translation_m = math.dist(previous.odom_pose[:2], current.odom_pose[:2])
    rotation_rad = abs(wrap_angle(current.odom_pose.yaw - previous.odom_pose.yaw))
    return (
        elapsed_s < 0.0
        or translation_m > config.jump_distance_m + NAOQI_MAX_SPEED_MPS * elapsed_s
        or rotation_rad > config.jump_angle_rad + NAOQI_MAX_ANGULAR_SPEED_RADPS * elapsed_s
    )


class SensorHealthMonitor:
    """Tracks when each sensor last delivered new data, and the rate and validity of depth.

    Attributes:
        depth_interval_s: The exponential moving average of the time between depth frames.
    """

    def __init__(self, config: SensorHealthConfig, required_sensors: frozenset[Sensor] = ALL_SENSORS) -> None:
        self._config = config
        self._required_sensors = required_sensors
        self._jump_time_s = -math.inf
        self.reset_history()

    def reset_history(self) -> None:
        """Discard the times and the quality of all earlier scans and depth frames."""
        self.depth_interval_s = 0.0
        self._scan_time_s = -math.inf
        self._depth_time_s = -math.inf
        self._invalid_depth_samples: deque[_InvalidDepthSample] = deque()

    def record_jump(self, time_s: float) -> None:
        """Start the hold after an odometry jump. Earlier scans and depth frames no longer count."""
        self.reset_history()
        self._jump_time_s = time_s

    def record_scan(self, time_s: float) -> None:
        """Record a scan that differs from the previous one."""
        self._scan_time_s = time_s

    def record_depth_frame(self, time_s: float, degraded_fraction: float, invalid_fraction: float) -> None:
        """Record a depth frame, with the fractions of its columns that are partly and entirely invalid."""
        interval_s = time_s - self._depth_time_s if math.isfinite(self._depth_time_s) else 0.0
        self.depth_interval_s = (self.depth_interval_s + interval_s) / 2
        self._depth_time_s = time_s
        samples = self._invalid_depth_samples
        while samples and samples[0].time_s <= time_s - self._config.invalid_depth_window_s:
            samples.popleft()
        samples.append(_InvalidDepthSample(time_s, degraded_fraction, invalid_fraction))

    def get_depth_quality(self) -> DepthQuality:
        """Return the frame interval, and the smallest invalid fractions within `invalid_depth_window_s`.

        The minimum ignores a wall inside the camera's blind zone, which blanks the image until the head has swept past.
        """
        samples = self._invalid_depth_samples
        return DepthQuality(
            frame_interval_s=self.depth_interval_s,
            degraded_fraction=min((sample.degraded_fraction for sample in samples), default=0.0),
            invalid_fraction=min((sample.invalid_fraction for sample in samples), default=0.0),
        )

    def find_fault(self, time_s: float) -> Fault | None:
        """Return the fault of a recent jump or of a required sensor's timeout, in that order, or None."""
        if 0.0 <= time_s - self._jump_time_s < self._config.jump_hold_s:
            return Fault.ODOMETRY_JUMP
        if Sensor.SCAN in self._required_sensors and time_s - self._scan_time_s > self._config.sensor_timeout_s:
            return Fault.STALE_SCAN
        if Sensor.DEPTH in self._required_sensors and time_s - self._depth_time_s > self._config.sensor_timeout_s:
            return Fault.STALE_DEPTH
        return None
