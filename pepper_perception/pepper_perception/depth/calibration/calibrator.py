"""Estimates all systematic errors of the depth camera while the robot runs, and corrects each image for them.

An uncorrected pitch error of two degrees makes distant floor appear as a cliff or a wall, and one of three degrees
measures a child as an adult. An uncorrected delay of 0.1 s turns the image of a sweeping head by 14 degrees.
"""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from pepper_model.config import Config
from pepper_model.geometry.se2 import Pose
from pepper_model.jit.record import Array
from pepper_model.robot.joints import HEAD_PITCH, HEAD_YAW
from pepper_model.robot.sensors import Camera, compute_camera_frame
from pydantic import Field

from pepper_perception.depth.calibration.depth_warp import compute_max_warp, compute_warp_image, remove_warp
from pepper_perception.depth.calibration.image_delay import CANDIDATE_DELAYS_S, ImageDelayEstimator
from pepper_perception.depth.calibration.motion_history import MotionHistory, MotionSample, compute_head_motion
from pepper_perception.depth.calibration.phantom_patches import PhantomDetector, detect_phantom_rows
from pepper_perception.depth.calibration.tilt_and_warp import TiltAndWarpEstimator
from pepper_perception.depth.floor_plane import FitTolerance, FloorFit, fit_floor_plane
from pepper_perception.depth.floor_profile import MAX_LEVEL_THRESHOLD_M, THRESHOLD_SIGMAS

# Before convergence, an image may show another head pitch than its stamp implies, and so another camera height.
SEARCH_TOLERANCE = FitTolerance(tilt_rad=0.7, height_m=0.1, residual_per_m=0.008)
TRACKING_TOLERANCE = FitTolerance(tilt_rad=0.2, height_m=0.025, residual_per_m=0.004)
# The warp could absorb a step. The floor below one is too low, and a plane across one misses many horizontal patches.
MAX_FLOOR_OFFSET_M = 0.04
MIN_INLIER_FRACTION = 0.85
MIN_TRACKING_INLIER_COUNT = 48
TRACKING_INTERVAL_S = 0.45  # After convergence, only this often is a frame used for estimation.
MAX_USABLE_PITCH_STD_RAD = 0.02
STILL_HEAD_TRAVEL_RAD = 0.05  # While the head moves less, an unknown delay has no effect.
# This many consecutive frames that contradict the estimate mean that the camera has been displaced.
MAX_CONTRADICTING_FRAME_COUNT = 4
CONTRADICTION_RAD = 0.03
NEAREST_FLOOR_DEPTH_M = 1.3  # With the head fully lowered.
NOISE_SMOOTHING_GAIN = 0.3
WARP_REFERENCE_DEPTH_M = 2.0


class DepthCalibrationConfig(Config):
    """The limits of the depth camera's online calibration."""

    uncalibrated_speed_mps: float = Field(
        default=0.1, ge=0.0, le=0.1, description="Speed limit until the depth camera's errors are known, in m/s"
    )
    max_tilt_error_rad: float = Field(
        default=0.105,
        ge=0.02,
        le=0.15,
        description="Pitch or roll error of the depth camera that stops the base, in rad",
    )
    max_warp_m: float = Field(
        default=0.08, ge=0.03, le=0.1, description="Systematic depth error at 2 m that stops the base, in m"
    )


class CalibrationState(Enum):
    """Whether corrected images can be trusted. The members after `CONVERGED` are errors beyond correction."""

    CONVERGING = auto()
    CONVERGED = auto()
    EXCESSIVE_NOISE = auto()
    EXCESSIVE_DELAY = auto()
    EXCESSIVE_TILT = auto()
    EXCESSIVE_WARP = auto()


class CameraErrorEstimate(NamedTuple):
    """The current estimate.

    Attributes:
        pitch_rad: As `Camera.pitch_error_rad`.
        roll_rad: As `Camera.roll_error_rad`.
        warp_m: The largest systematic depth error at `WARP_REFERENCE_DEPTH_M`.
        delay_s: How much older an image is than its stamp.
        cropped_row_count: The number of rows at the top of the image that contain phantom patches.
    """

    pitch_rad: float = 0.0
    roll_rad: float = 0.0
    warp_m: float = 0.0
    delay_s: float = 0.0
    cropped_row_count: int = 0


class CorrectedImage(NamedTuple):
    """A depth image without warp and phantom patches.

    Attributes:
        depth_mm: The image.
        camera: Its model, with the tilt errors. With the joint positions at the exposure, it gives the camera's frame.
        exposure: The base pose and the joint positions at the exposure.
        stamped_camera: That model with `head_motion`, for use with the base pose and the joints at the image's stamp.
    """

    depth_mm: Array
    camera: Camera
    exposure: MotionSample
    stamped_camera: Camera


class DepthCalibrator:
    """The estimators of one depth camera.

    Attributes:
        history: The caller adds the robot's state to it at 10 Hz or more.
        estimate: The errors as of the last image.
        state: Whether they are known and can be corrected.
    """

    def __init__(self, config: DepthCalibrationConfig) -> None:
        self.history = MotionHistory()
        self.estimate = CameraErrorEstimate()
        self.state = CalibrationState.CONVERGING
        self._config = config
        self._fit = FloorFit.create()
        self._phantom_detector = PhantomDetector.create()
        self._patch_noise_per_m = 0.0
        self._update_stamp_s = -math.inf
        self._delay = ImageDelayEstimator()
        self._tilt_and_warp = TiltAndWarpEstimator()
        self._warp_image_per_mm: Array | None = None
        self._contradicting_frame_count = 0
        self._has_converged = False

    def correct_image(self, depth_mm: Array, camera: Camera, sample: MotionSample) -> CorrectedImage:
        """Update the estimate from an image of the nominal `camera`, and correct it. `sample` is at its stamp."""
        self.history.add_sample(sample)
        if not (self._is_converged and 0.0 <= sample.stamp_s - self._update_stamp_s < TRACKING_INTERVAL_S):
            self._update_stamp_s = sample.stamp_s
            self._update_estimators(self._remove_warp(depth_mm, camera), camera, sample.stamp_s)
            self.state = self._classify_state()
        exposure = self.history.interpolate_sample(sample.stamp_s - self._delay.delay_s)
        yaw_rad = exposure.odom_pose.yaw + exposure.joint_positions[HEAD_YAW]
        row_count = detect_phantom_rows(self._phantom_detector, depth_mm, yaw_rad, exposure.joint_positions[HEAD_PITCH])
        self.estimate = self.estimate._replace(cropped_row_count=row_count)
        corrected_camera = camera._replace(
            height=camera.height - row_count,
            cy=camera.cy - row_count,
            pitch_error_rad=self.estimate.pitch_rad,
            roll_error_rad=self.estimate.roll_rad,
        )
        base_motion = Pose(*map(float, sample.odom_pose.to_local_pose(exposure.odom_pose)))
        head_motion = compute_head_motion(sample.joint_positions, exposure.joint_positions, base_motion)
        stamped_camera = corrected_camera._replace(head_motion=head_motion)
        return CorrectedImage(
            self._remove_warp(depth_mm, camera)[row_count:], corrected_camera, exposure, stamped_camera
        )

    @property
    def _is_converged(self) -> bool:
        return self._tilt_and_warp.is_converged and self._delay.is_converged

    def _remove_warp(self, depth_mm: Array, camera: Camera) -> Array:
        if self.estimate.warp_m == 0.0:
            return depth_mm
        if self._warp_image_per_mm is None or self._warp_image_per_mm.shape != depth_mm.shape:
            self._warp_image_per_mm = compute_warp_image(camera, self._tilt_and_warp.warp_per_m)
        return remove_warp(depth_mm, self._warp_image_per_mm)

    def _update_estimators(self, depth_mm: Array, camera: Camera, stamp_s: float) -> None:
        """Fit the floor to an image without the estimated warp, and pass it to the estimators."""
        nominal_pitches_rad = self.history.interpolate_head_pitches(stamp_s - CANDIDATE_DELAYS_S)
        joint_positions = self.history.interpolate_sample(stamp_s - self._delay.delay_s).joint_positions
        tilted_camera = camera._replace(pitch_error_rad=self.estimate.pitch_rad, roll_error_rad=self.estimate.roll_rad)
        self._has_converged = self._has_converged or self._is_converged
        tolerance = TRACKING_TOLERANCE if self._has_converged else SEARCH_TOLERANCE
        fit_floor_plane(self._fit, depth_mm, camera, compute_camera_frame(tilted_camera, joint_positions), tolerance)
        self._patch_noise_per_m += NOISE_SMOOTHING_GAIN * (self._fit.patch_noise_per_m - self._patch_noise_per_m)
        if not self._fit.is_valid:
            return
        measured_tilt_rad = _compute_tilt(-self._fit.plane)
        self._delay.update(measured_tilt_rad[0], nominal_pitches_rad)
        pitch_std_rad = self._delay.compute_pitch_std(nominal_pitches_rad)
        if pitch_std_rad < MAX_USABLE_PITCH_STD_RAD:
            joint_positions = self.history.interpolate_sample(stamp_s - self._delay.delay_s).joint_positions
            self._update_tilt_and_warp(camera, joint_positions, measured_tilt_rad, pitch_std_rad)
        pitch_rad, roll_rad = self._tilt_and_warp.tilt_errors_rad.tolist()
        warp_m = compute_max_warp(self._tilt_and_warp.warp_per_m) * WARP_REFERENCE_DEPTH_M**2
        self.estimate = CameraErrorEstimate(pitch_rad, roll_rad, warp_m, self._delay.delay_s)

    def _is_floor_of_robot(self, camera_height_m: float) -> bool:
        """Return whether the fitted plane is the only floor in the image, and at the level of the robot's wheels."""
        fit = self._fit
        min_count = max(
            MIN_INLIER_FRACTION * fit.candidate_count, MIN_TRACKING_INLIER_COUNT if self._has_converged else 0
        )
        offset_m = 1.0 / math.hypot(*fit.plane) - camera_height_m
        return abs(offset_m) < MAX_FLOOR_OFFSET_M and int(fit.patches["is_inlier"].sum()) >= min_count

    def _update_tilt_and_warp(
        self, camera: Camera, joint_positions: Array, measured_tilt_rad: Array, pitch_std_rad: float
    ) -> None:
        nominal_frame = compute_camera_frame(camera, joint_positions)
        if not self._is_floor_of_robot(nominal_frame.origin[2]):
            return
        errors_rad = measured_tilt_rad - _compute_tilt(np.array(nominal_frame[1:])[:, 2])
        deviation_rad = np.abs(errors_rad - self._tilt_and_warp.tilt_errors_rad).max()
        if self._tilt_and_warp.is_converged and deviation_rad > CONTRADICTION_RAD + 2.0 * pitch_std_rad:
            self._contradicting_frame_count += 1
            if self._contradicting_frame_count >= MAX_CONTRADICTING_FRAME_COUNT:
                self._tilt_and_warp.reset_tilt()
            return
        self._contradicting_frame_count = 0
        tilted_camera = camera._replace(pitch_error_rad=float(errors_rad[0]), roll_error_rad=float(errors_rad[1]))
        tilted_frame = compute_camera_frame(tilted_camera, joint_positions)
        self._tilt_and_warp.update(self._fit, tilted_camera, tilted_frame, pitch_std_rad)
        self._warp_image_per_mm = None

    def _classify_state(self) -> CalibrationState:
        if THRESHOLD_SIGMAS * self._patch_noise_per_m * NEAREST_FLOOR_DEPTH_M > MAX_LEVEL_THRESHOLD_M:
            return CalibrationState.EXCESSIVE_NOISE
        if self._delay.is_out_of_range:
            return CalibrationState.EXCESSIVE_DELAY
        if not self._tilt_and_warp.is_converged:
            return CalibrationState.CONVERGING
        if max(abs(self.estimate.pitch_rad), abs(self.estimate.roll_rad)) > self._config.max_tilt_error_rad:
            return CalibrationState.EXCESSIVE_TILT
        if self.estimate.warp_m > self._config.max_warp_m:
            return CalibrationState.EXCESSIVE_WARP
        is_delay_harmless = self._delay.is_converged or self.history.compute_head_travel_rad() < STILL_HEAD_TRAVEL_RAD
        return CalibrationState.CONVERGED if is_delay_harmless else CalibrationState.CONVERGING


def _compute_tilt(up_camera: Array) -> Array:
    """Return the camera's downward pitch and its roll, in rad, from the floor's upward normal in the camera frame."""
    forward, left, up = up_camera.tolist()
    return np.array((math.atan2(-forward, math.hypot(left, up)), math.atan2(left, up)))
