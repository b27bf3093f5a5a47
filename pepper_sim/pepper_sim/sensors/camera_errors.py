"""The systematic errors of a miscalibrated depth camera: tilt, depth warp, phantom patches and image delay."""

import math
from collections import deque

import numpy as np
from pepper_model.geometry.se2 import wrap_angle
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.sensors import Camera
from pepper_perception.depth.resampling import METERS_PER_MILLIMETER

from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.primitives import Solids
from pepper_sim.physics.robot import RobotState
from pepper_sim.sensors.analytic_depth import compute_depth_noise_std

WARP_REFERENCE_DEPTH_M = 2.0  # The warp is a disparity error, so it grows with the square of depth.
WARP_RIPPLE_WEIGHT = 0.2  # Of a wave across the image, relative to each polynomial term.
PHANTOM_DEPTH_RANGE_M = (1.35, 1.65)
PHANTOM_SIZE_RANGE = (0.08, 0.16)  # As a fraction of the image's width and of its height.


class CameraErrors:
    """The errors of one episode. They have their own random stream, so all other noise is the same without them.

    Attributes:
        image_delay_s: How much older a depth frame is than its stamp.
    """

    def __init__(self, robot: RobotState, camera: Camera, parameters: SimulationParameters) -> None:
        """Draw the errors within the bounds of `parameters`, and store the tilt in `robot`."""
        self._rng = np.random.default_rng(int(robot.rng_state.state))
        tilt_errors_rad = self._rng.uniform(-1.0, 1.0, 2) * parameters.max_camera_tilt_rad
        if parameters.max_camera_tilt_rad > 0.0:
            robot.camera_pitch_error_rad, robot.camera_roll_error_rad = tilt_errors_rad
        self.image_delay_s = self._rng.uniform(parameters.min_image_delay_s, parameters.max_image_delay_s)
        has_warp = parameters.max_depth_warp_m > 0.0
        self._warp_per_m = self._sample_warp(camera, parameters.max_depth_warp_m) if has_warp else None
        self._phantom_patches = self._sample_phantom_patches(camera) if parameters.has_phantom_patches else []
        self._robot = robot

    def distort_image(self, depth_mm: Array) -> Array:
        """Return `depth_mm` with the warp and the phantom patches. A nearer surface hides a patch."""
        if self._warp_per_m is not None:
            scales = 1.0 + self._warp_per_m * (depth_mm * METERS_PER_MILLIMETER)
            depth_mm = np.rint(depth_mm * scales).astype(np.uint16)
        for pixels, depth_m in self._phantom_patches:
            patch_mm = depth_mm[pixels]
            phantom_m = self._rng.normal(depth_m, compute_depth_noise_std(self._robot, depth_m), patch_mm.shape)
            phantom_mm = phantom_m / METERS_PER_MILLIMETER
            patch_mm[:] = np.where(patch_mm > 0, np.minimum(patch_mm, phantom_mm), phantom_mm)
        return depth_mm

    def _sample_warp(self, camera: Camera, max_warp_m: float) -> Array:
        """Return each pixel's depth error divided by the square of its depth: an offset, a tilt, a bowl and a wave."""
        x, y = np.meshgrid(np.linspace(-1.0, 1.0, camera.width), np.linspace(-1.0, 1.0, camera.height))
        phase_x, phase_y = self._rng.uniform(0.0, math.tau, 2)
        ripple = WARP_RIPPLE_WEIGHT * np.sin(math.pi * x + phase_x) * np.sin(math.pi * y + phase_y)
        shape = np.tensordot(self._rng.uniform(-1.0, 1.0, 5), [np.ones_like(x), x, y, x * x + y * y, ripple], 1)
        return shape / np.abs(shape).max() * self._rng.uniform(0.0, max_warp_m) / WARP_REFERENCE_DEPTH_M**2

    def _sample_phantom_patches(self, camera: Camera) -> list[tuple[tuple[slice, slice], float]]:
        """Return the pixels and the depth, in m, of a patch in each upper corner."""
        patches = []
        for is_left in (True, False):
            height, width = (self._rng.uniform(*PHANTOM_SIZE_RANGE, 2) * (camera.height, camera.width)).astype(int)
            columns = slice(0, width) if is_left else slice(-width, None)
            patches.append(((slice(0, height), columns), self._rng.uniform(*PHANTOM_DEPTH_RANGE_M)))
        return patches


class ExposureHistory:
    """The true states of the last control periods, from which a delayed image is rendered."""

    def __init__(self, image_delay_s: float) -> None:
        self._delay_periods = image_delay_s / PERIOD_S
        self._states: deque[tuple[RobotState, Solids]] = deque(maxlen=math.ceil(self._delay_periods))

    def record_state(self, robot: RobotState, solids: Solids) -> None:
        """Store a copy of the state at the start of a control period."""
        if self._delay_periods > 0.0:
            self._states.append((robot.copy(), solids.copy()))

    def interpolate_state(self, robot: RobotState, solids: Solids) -> tuple[RobotState, Solids]:
        """Return the robot and the solids at the exposure of the current image. The random state is the current one."""
        if not self._states:
            return robot, solids
        older_robot, older_solids = self._states[0]
        newer_robot, newer_solids = self._states[1] if len(self._states) > 1 else (robot, solids)
        fraction = max(len(self._states) - self._delay_periods, 0.0)
        exposed_robot = robot.copy()
        exposed_robot.joint_positions = _blend(older_robot.joint_positions, newer_robot.joint_positions, fraction)
        pose_change = np.subtract(newer_robot.pose.item(), older_robot.pose.item())
        pose_change[2] = wrap_angle(pose_change[2])
        exposed_robot["pose"] = tuple(older_robot.pose.item() + fraction * pose_change)
        exposed_solids = older_solids.copy()
        for axis in ("x", "y"):
            exposed_solids[axis] = _blend(older_solids[axis], newer_solids[axis], fraction)
        return exposed_robot, exposed_solids


def _blend(older: Array, newer: Array, fraction: float) -> Array:
    return older + fraction * (newer - older)
