"""Estimation of how much older depth frames are than their stamps.

The floor in an image tells the camera's pitch at the exposure. While the head nods, only one delay makes that pitch
agree with the joint positions, up to a constant mounting error.
"""

import math
from collections import deque

import numpy as np
from pepper_model.jit.record import Array

MAX_IMAGE_DELAY_S = 0.3
DELAY_STEP_S = 0.005
CANDIDATE_DELAYS_S = np.arange(0.0, MAX_IMAGE_DELAY_S + DELAY_STEP_S / 2, DELAY_STEP_S)
CONVERGED_STD_S = 0.01
NEGLIGIBLE_DELAY_S = 0.008  # A smaller estimate is within the estimator's own error, and counts as 0.

PITCH_NOISE_STD_RAD = 0.008  # Of one measurement, including the effect of uncorrected warp.
PITCH_ERROR_STD_RAD = 0.06  # The prior of the mounting error.
OUTLIER_RAD = 0.04
MIN_PITCH_MOTION_RAD = 0.05  # A frame tells the delay only if the head has pitched this far just before its stamp.
MOVING_FRAME_CAPACITY = 24
STEADY_FRAME_CAPACITY = 4  # These only tell the mounting error.
MIN_FRAMES_FOR_MISMATCH = 8
MAX_OUTLIER_FRACTION = 0.5


class ImageDelayEstimator:
    """Keeps the posterior probability of each of `CANDIDATE_DELAYS_S`.

    Attributes:
        delay_s: The estimate. It is 0 until the estimator has converged.
        is_converged: Whether the delay has been determined. It stays True.
        is_out_of_range: Whether the delay is at the end of the range, or no delay explains the frames.
    """

    def __init__(self) -> None:
        self.delay_s = 0.0
        self.is_converged = False
        self.is_out_of_range = False
        self._probabilities = np.full(len(CANDIDATE_DELAYS_S), 1.0 / len(CANDIDATE_DELAYS_S))
        self._moving_errors_rad: deque[Array] = deque(maxlen=MOVING_FRAME_CAPACITY)
        self._steady_errors_rad: deque[Array] = deque(maxlen=STEADY_FRAME_CAPACITY)

    def update(self, measured_pitch_rad: float, nominal_pitches_rad: Array) -> None:
        """Add one frame.

        Args:
            measured_pitch_rad: The camera's pitch according to the floor in the image.
            nominal_pitches_rad: Its pitch according to the joints, at each of `CANDIDATE_DELAYS_S` before the stamp.
        """
        is_moving = np.ptp(nominal_pitches_rad) > MIN_PITCH_MOTION_RAD
        frame_errors_rad = self._moving_errors_rad if is_moving else self._steady_errors_rad
        frame_errors_rad.append(measured_pitch_rad - nominal_pitches_rad)
        if not self._moving_errors_rad or (self.is_converged and not is_moving):
            return
        errors_rad = np.array([*self._moving_errors_rad, *self._steady_errors_rad])  # By [frame, candidate].
        mounting_errors_rad = np.sort(errors_rad, axis=0)[len(errors_rad) // 2]
        residuals_rad = np.minimum(np.abs(errors_rad - mounting_errors_rad), OUTLIER_RAD)
        costs = (residuals_rad**2).sum(axis=0) / PITCH_NOISE_STD_RAD**2 + (
            mounting_errors_rad / PITCH_ERROR_STD_RAD
        ) ** 2
        likelihoods = np.exp((costs.min() - costs) / 2)
        self._probabilities = likelihoods / likelihoods.sum()

        delay_s, std_s = self._compute_moments(CANDIDATE_DELAYS_S)
        is_outlier = residuals_rad[: len(self._moving_errors_rad), costs.argmin()] == OUTLIER_RAD
        is_mismatch = is_outlier.mean() > MAX_OUTLIER_FRACTION
        is_determined = std_s < CONVERGED_STD_S and len(errors_rad) > 1 and not is_mismatch
        if is_determined:
            self.is_converged = True
            self.delay_s = delay_s if delay_s > NEGLIGIBLE_DELAY_S else 0.0
        is_at_limit = self.delay_s > MAX_IMAGE_DELAY_S - DELAY_STEP_S
        self.is_out_of_range = is_at_limit or bool(is_mismatch and len(is_outlier) >= MIN_FRAMES_FOR_MISMATCH)

    def compute_pitch_std(self, nominal_pitches_rad: Array) -> float:
        """Return the error, in rad, of a frame's pitch at `delay_s` that the uncertainty of the delay causes."""
        mean_rad, std_rad = self._compute_moments(nominal_pitches_rad)
        index = round(self.delay_s / DELAY_STEP_S)
        step_rad = np.ptp(nominal_pitches_rad[max(index - 1, 0) : index + 2])
        return math.hypot(std_rad, mean_rad - nominal_pitches_rad[index], step_rad / 2)

    def _compute_moments(self, values: Array) -> tuple[float, float]:
        """Return the posterior mean and standard deviation of a quantity that has one value for each candidate."""
        mean = float(self._probabilities @ values)
        return mean, math.sqrt(self._probabilities @ (values - mean) ** 2)
