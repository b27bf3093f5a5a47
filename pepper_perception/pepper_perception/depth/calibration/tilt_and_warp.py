"""Joint estimation of the depth camera's pitch error, roll error and warp from the floor, by an information filter.

In a single image, a tilt and a linear warp look alike. They differ between images with different head pitches, because
the warp is fixed in the image. Until the head has nodded, the priors attribute such an error mostly to the tilt.
"""

import math

import numpy as np
from pepper_model.geometry.se3 import Frame
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import Camera

from pepper_perception.depth.calibration.depth_warp import WARP_TERM_COUNT, compute_max_warp, compute_warp_terms
from pepper_perception.depth.floor_plane import FloorFit

TILT_PRIOR_STD_RAD = 0.06
WARP_PRIOR_STD_PER_M = 0.004  # Of each term, which is 1.6 cm at 2 m.
# A warp below this, or below this multiple of the patch noise, is within the estimator's own error, and counts as 0.
NEGLIGIBLE_WARP_PER_M = 0.003
NEGLIGIBLE_WARP_NOISE_RATIO = 2.5
CONVERGED_STD_RAD = 0.01
MIN_CONVERGED_FRAME_COUNT = 2
FORGETTING_FACTOR = 0.99  # Per frame.

# Errors of a single frame, which the filter marginalizes.
FRAME_TILT_STD_RAD = 0.003
FRAME_HEIGHT_STD_M = 0.002
MIN_PATCH_STD_PER_M = 0.002  # Covers warp that the polynomial cannot represent.

# The state is pitch, roll and the warp's coefficients. A frame adds its own pitch, roll and height errors.
_TILT = slice(0, 2)
_WARP = slice(2, 2 + WARP_TERM_COUNT)
_STATE = slice(0, _WARP.stop)
_FRAME_ERRORS = slice(_STATE.stop, None)
_PRIOR_INFORMATION = np.diag(np.repeat((TILT_PRIOR_STD_RAD, WARP_PRIOR_STD_PER_M), (2, WARP_TERM_COUNT)) ** -2.0)


class TiltAndWarpEstimator:
    """Accumulates the floor patches of many images.

    Attributes:
        tilt_errors_rad: The pitch and roll errors, as in `Camera`.
        warp_per_m: The coefficients of `compute_warp_terms`. They are all 0 if the warp is negligible.
        is_converged: Whether both tilt errors have been determined.
    """

    def __init__(self) -> None:
        self.tilt_errors_rad = np.zeros(2)
        self.warp_per_m = np.zeros(WARP_TERM_COUNT)
        self.is_converged = False
        self._frame_count = 0
        self._information = np.zeros_like(_PRIOR_INFORMATION)
        self._information_vector = np.zeros(_STATE.stop)

    def update(self, fit: FloorFit, camera: Camera, camera_frame: Frame, pitch_std_rad: float) -> None:
        """Add the floor of one image, from which `warp_per_m` has been removed.

        Args:
            fit: A valid fit.
            camera: The camera, with the tilt errors that this image alone suggests. The model is linearized there.
            camera_frame: The frame of that camera at the exposure, in the base frame.
            pitch_std_rad: The uncertainty of the head's pitch at the exposure.
        """
        jacobian, residuals_per_m = self._linearize(fit, camera, camera_frame)
        weight = max(fit.residual_per_m, MIN_PATCH_STD_PER_M) ** -2.0
        information = weight * jacobian.T @ jacobian
        information_vector = weight * jacobian.T @ residuals_per_m
        frame_stds = np.array((math.hypot(FRAME_TILT_STD_RAD, pitch_std_rad), FRAME_TILT_STD_RAD, FRAME_HEIGHT_STD_M))
        frame_information = information[_FRAME_ERRORS, _FRAME_ERRORS] + np.diag(frame_stds**-2.0)
        gain = information[_STATE, _FRAME_ERRORS] @ np.linalg.inv(frame_information)  # For the Schur complement.
        self._information *= FORGETTING_FACTOR
        self._information += information[_STATE, _STATE] - gain @ information[_FRAME_ERRORS, _STATE]
        self._information_vector *= FORGETTING_FACTOR
        self._information_vector += information_vector[_STATE] - gain @ information_vector[_FRAME_ERRORS]
        self._frame_count += 1
        self._solve_state(max(NEGLIGIBLE_WARP_PER_M, NEGLIGIBLE_WARP_NOISE_RATIO * fit.patch_noise_per_m))

    def reset_tilt(self) -> None:
        """Discard what is known about the tilt, and keep the warp, which a displacement of the camera leaves."""
        information = self._information
        gain = information[:, _TILT] @ np.linalg.inv(information[_TILT, _TILT])
        self._information_vector -= gain @ self._information_vector[_TILT]
        self._information = information - gain @ information[_TILT]
        self._frame_count = 0
        self.is_converged = False

    def _linearize(self, fit: FloorFit, camera: Camera, camera_frame: Frame) -> tuple[Array, Array]:
        """Return the Jacobian of the inliers' inverse depths, and their residuals from a state of zeros."""
        patches = fit.patches
        is_inlier = patches["is_inlier"]
        left_tans = patches["left_tan"][is_inlier]
        up_tans = patches["up_tan"][is_inlier]
        height_m = camera_frame.origin[2]
        forward_z, left_z, up_z = (axis[2] / height_m for axis in camera_frame[1:])
        floor_per_m = -(forward_z + left_z * left_tans + up_z * up_tans)
        tilt_jacobian = np.array((up_z - forward_z * up_tans, left_z * up_tans - up_z * left_tans)).T
        warp_terms = compute_warp_terms(camera, left_tans, up_tans)
        residuals_per_m = patches["inverse_depth_per_m"][is_inlier] + warp_terms @ self.warp_per_m - floor_per_m
        residuals_per_m += tilt_jacobian @ (camera.pitch_error_rad, camera.roll_error_rad)
        return np.column_stack((tilt_jacobian, warp_terms, tilt_jacobian, -floor_per_m / height_m)), residuals_per_m

    def _solve_state(self, negligible_warp_per_m: float) -> None:
        information = self._information + _PRIOR_INFORMATION
        covariance = np.linalg.inv(information)
        state = covariance @ self._information_vector
        if compute_max_warp(state[_WARP]) < negligible_warp_per_m:
            state[_WARP] = 0.0
            state[_TILT] = np.linalg.solve(information[_TILT, _TILT], self._information_vector[_TILT])
        self.tilt_errors_rad = state[_TILT]
        self.warp_per_m = state[_WARP]
        is_precise = covariance.diagonal()[_TILT].max() < CONVERGED_STD_RAD**2
        self.is_converged = bool(is_precise) and self._frame_count >= MIN_CONVERGED_FRAME_COUNT
