"""Gives every consumer of a set of readings the same calibrated depth image, without the robot's own arms."""

import math
from dataclasses import replace

import numpy as np
from pepper_model.robot.joints import HEAD_PITCH, JOINT_UPPER_LIMITS_RAD
from pepper_perception.depth.calibration.calibrator import (
    CalibrationState,
    CameraErrorEstimate,
    DepthCalibrationConfig,
    DepthCalibrator,
)
from pepper_perception.depth.calibration.image_delay import MAX_IMAGE_DELAY_S
from pepper_perception.depth.calibration.motion_history import MotionSample
from pepper_perception.depth.self_filter import compute_arm_mask
from pepper_perception.readings import SensorReadings
from pepper_policies.controllers.gaze import HeadTarget
from pepper_policies.safety.speed_limits import LimitReason, SpeedLimit

from pepper_runtime.monitors.sensor_health import has_finite_state
from pepper_runtime.status import Fault, FaultStatus, Status

# Obstacles that were mapped with an estimate that differs by more than this are misplaced, or are floor.
MAX_MAP_TILT_CHANGE_RAD = 0.015
MAX_MAP_DELAY_CHANGE_S = 0.02
STARTUP_DURATION_S = 3.0  # Phantom patches that are found later are left to ordinary clearing.
# A healthy camera is calibrated after less driving than this, even at two frames a second. A parked robot does not nod.
CALIBRATION_WARNING_DELAY_S = 15.0
MIN_DRIVING_SPEED_MPS = 0.02

# The head's motion at startup normally suffices for the calibration. If it has not, as with infrequent frames, the head
# nods continuously, between the driving pitch and the lowest one.
NOD_START_S = 1.5
NOD_CENTER_RAD = 0.45
NOD_AMPLITUDE_RAD = 0.18
NOD_PERIOD_S = 0.9

_MAX_PITCH_RAD = float(JOINT_UPPER_LIMITS_RAD[HEAD_PITCH])


class DepthCorrector:
    """Runs the depth camera's calibration on a stream of readings.

    Attributes:
        calibrator: The estimate and its state.
    """

    def __init__(self, config: DepthCalibrationConfig) -> None:
        self.calibrator = DepthCalibrator(config)
        self._config = config
        self._map_estimate = CameraErrorEstimate()
        self._first_image_time_s = math.inf
        self._cropped_angle_rad = 0.0
        self._last_image_time_s = math.inf
        self._driving_duration_s = 0.0

    @property
    def is_calibrated(self) -> bool:
        """Whether the camera's errors are known and can be corrected."""
        return self.calibrator.state is CalibrationState.CONVERGED

    def correct_readings(self, readings: SensorReadings) -> SensorReadings:
        """Return `readings` with a corrected `depth_mm` and `depth_camera`. Pass all readings, with an image or not."""
        if not has_finite_state(readings):
            return readings
        stamp_s = readings.time_s if readings.stamp_s is None else readings.stamp_s
        sample = MotionSample(stamp_s, readings.odom_pose, readings.joint_positions)
        if readings.depth_mm is None:
            self.calibrator.history.add_sample(sample)
            return readings
        self._first_image_time_s = min(self._first_image_time_s, readings.time_s)
        if math.hypot(readings.twist.vx, readings.twist.vy) > MIN_DRIVING_SPEED_MPS:
            self._driving_duration_s += max(readings.time_s - self._last_image_time_s, 0.0)
        self._last_image_time_s = readings.time_s
        image = self.calibrator.correct_image(readings.depth_mm, readings.depth_camera, sample)
        self._cropped_angle_rad = (readings.depth_camera.height - image.camera.height) / image.camera.fy
        arm_mask = compute_arm_mask(image.camera, image.exposure.joint_positions)
        depth_mm = image.depth_mm if arm_mask is None else np.where(arm_mask, 0, image.depth_mm)
        return replace(
            readings, depth_mm=depth_mm, depth_camera=image.stamped_camera, is_self_filtered=arm_mask is not None
        )

    def pop_map_invalidation(self) -> bool:
        """Return True once for each change of the estimate after which the caller must discard its local map."""
        old = self._map_estimate
        new = self.calibrator.estimate
        is_starting = self._last_image_time_s - self._first_image_time_s < STARTUP_DURATION_S
        is_invalid = (
            math.hypot(new.pitch_rad - old.pitch_rad, new.roll_rad - old.roll_rad) > MAX_MAP_TILT_CHANGE_RAD
            or abs(new.delay_s - old.delay_s) > MAX_MAP_DELAY_CHANGE_S
            or (is_starting and new.cropped_row_count > 0 and old.cropped_row_count == 0)
        )
        if is_invalid:
            self._map_estimate = new
        elif self.is_calibrated:  # A gradual refinement must not add up to a change.
            self._map_estimate = new._replace(cropped_row_count=old.cropped_row_count)
        return is_invalid

    def limit_speed(self, limit: SpeedLimit) -> SpeedLimit:
        """Return `limit`, or a lower one while there are depth images that are not calibrated."""
        has_image = math.isfinite(self._first_image_time_s)
        if self.is_calibrated or not has_image or limit.speed_mps <= self._config.uncalibrated_speed_mps:
            return limit
        reason = limit.reason if limit.is_sensor_degraded else LimitReason.STARTUP_CALIBRATION
        if self._driving_duration_s > CALIBRATION_WARNING_DELAY_S:
            reason = LimitReason.UNCALIBRATED_DEPTH
        return SpeedLimit(self._config.uncalibrated_speed_mps, reason)

    def adjust_sweep(self, head_targets: list[HeadTarget], time_s: float) -> list[HeadTarget]:
        """Return the targets of a driving head, with the pitches at which the real camera shows the intended view.

        If rows are cropped, the head nods by their angle to cover the same heights. If the calibration is overdue, it
        nods regardless of `head_targets`.
        """
        nod_phase = math.sin(math.tau * time_s / NOD_PERIOD_S)
        if not self.is_calibrated and time_s - self._first_image_time_s >= NOD_START_S:
            yaw_rad = head_targets[-1].yaw_rad if head_targets else 0.0
            return [HeadTarget(yaw_rad, NOD_CENTER_RAD + NOD_AMPLITUDE_RAD * nod_phase)]
        offset_rad = self.calibrator.estimate.pitch_rad + (self._cropped_angle_rad if nod_phase > 0.0 else 0.0)
        return [HeadTarget(yaw_rad, min(pitch_rad, _MAX_PITCH_RAD) - offset_rad) for yaw_rad, pitch_rad in head_targets]

    def find_fault(self) -> FaultStatus | None:
        """Return a fault that names the camera's error if that is beyond correction."""
        estimate = self.calibrator.estimate
        match self.calibrator.state:
            case CalibrationState.EXCESSIVE_NOISE:
                detail = "its noise would hide a step of 5 cm"
            case CalibrationState.EXCESSIVE_DELAY:
                detail = f"its image delay is not within 0 to {MAX_IMAGE_DELAY_S:g} s; set image_delay_s"
            case CalibrationState.EXCESSIVE_TILT:
                pitch_deg = math.degrees(estimate.pitch_rad)
                roll_deg = math.degrees(estimate.roll_rad)
                detail = f"its pitch is off by {pitch_deg:.1f} degrees and its roll by {roll_deg:.1f}"
            case CalibrationState.EXCESSIVE_WARP:
                detail = f"its depth is warped by {estimate.warp_m:.2f} m at 2 m"
            case _:
                return None
        return Status(Fault.CAMERA_CALIBRATION, detail)
