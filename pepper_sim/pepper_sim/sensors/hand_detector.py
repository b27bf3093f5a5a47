"""Simulated hand and arm detections. No color image is rendered, and no detector runs.

The rates are those measured for the default detector on close crops of real photographs. Errors are correlated in
time, because a detector that fails on a view keeps failing until the view changes.
"""

import math
from typing import NamedTuple

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.geometry.se3 import Vector, apply_pitch, transform_to_local
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import D435_COLOR_CAMERA, Camera, compute_camera_frame, project_point
from pepper_perception.detection.types import Detection

from pepper_sim.physics.primitives import BodyPart, Solids
from pepper_sim.physics.robot import RobotState
from pepper_sim.sensors.ray_casting import RayBundle, intersect_rays, set_ray

HIT_PROBABILITY = 0.902
OUTLIER_PROBABILITY = 0.024
FALSE_POSITIVE_PROBABILITY = 0.036
HIT_ERROR_STD_M = 0.015  # On each axis.
OUTLIER_ERROR_RANGE_M = (0.09, 0.35)
MIN_ERROR_DURATION_S = 1.0
MEAN_EXTRA_ERROR_DURATION_S = 0.7  # Exponentially distributed.
MAX_DETECTION_RANGE_M = 2.0


class _LimbError(NamedTuple):
    """The detector's error for one limb."""

    expiry_time_s: float
    offset_m: Array | None  # In the base frame. None is a missed detection.


class SimulatedHandDetector:
    """Projects the visible hands and forearms into a camera's image, with misses, outliers and false positives."""

    def __init__(self, rng: np.random.Generator, camera: Camera) -> None:
        self._rng = rng
        self._camera = camera
        self._ray = RayBundle.create()
        self._limb_errors: dict[int, _LimbError] = {}  # By solid index.
        self._false_positive: Detection | None = None
        self._false_positive_expiry_time_s = -math.inf

    def detect(self, robot: RobotState, solids: Solids, time_s: float) -> tuple[Detection, ...]:
        """Return the detections at `time_s`, in pixels of the camera."""
        base_pose = Pose(*robot.pose.item())
        camera_frame = compute_camera_frame(self._camera, robot.joint_positions)
        if self._camera == D435_COLOR_CAMERA:  # It shares the depth camera's housing, and so its mounting error.
            camera_frame = apply_pitch(camera_frame, robot.camera_pitch_error_rad)
        camera_position_map = tuple(base_pose.to_parent(np.array(camera_frame.origin)))
        apparent_parts = np.maximum(solids["body_part"], solids["mistaken_for"])
        is_in_range = np.hypot(solids["x"] - base_pose.x, solids["y"] - base_pose.y) < MAX_DETECTION_RANGE_M

        false_positive = self._update_false_positive(time_s)
        detections = [] if false_positive is None else [false_positive]
        for index in np.flatnonzero((apparent_parts != BodyPart.OTHER) & is_in_range).tolist():
            limb = solids[index]
            center_map = (limb.x, limb.y, (limb.bottom + limb.top) / 2)
            offset_m = np.zeros(3) if limb.mistaken_for else self._update_limb_error(index, time_s)
            if offset_m is None or _is_occluded(self._ray, solids, index, camera_position_map, center_map):
                continue
            x, y, z = base_pose.to_local(np.array(center_map)) + offset_m
            point_camera = transform_to_local(camera_frame, (x, y, z))
            u, v = project_point(self._camera, point_camera)
            if point_camera[0] > 0 and 0 <= u < self._camera.width and 0 <= v < self._camera.height:
                detections.append(Detection("hand" if apparent_parts[index] == BodyPart.HAND else "arm", u, v))
        return tuple(detections)

    def _update_limb_error(self, solid_index: int, time_s: float) -> Array | None:
        """Return a limb's position error, or None for a miss. An expired error is sampled again."""
        error = self._limb_errors.get(solid_index)
        if error is None or time_s >= error.expiry_time_s:
            offset_m = self._sample_offset()
            error = _LimbError(self._sample_expiry_time(time_s), offset_m)
            self._limb_errors[solid_index] = error
        return error.offset_m

    def _update_false_positive(self, time_s: float) -> Detection | None:
        """Return the current false positive, if there is one. An expired one is sampled again."""
        if time_s >= self._false_positive_expiry_time_s:
            u, v = self._rng.uniform(0, (self._camera.width, self._camera.height))
            has_false_positive = self._rng.random() < FALSE_POSITIVE_PROBABILITY
            self._false_positive = Detection("hand", u, v) if has_false_positive else None
            self._false_positive_expiry_time_s = self._sample_expiry_time(time_s)
        return self._false_positive

    def _sample_offset(self) -> Array | None:
        """Return the position error of an outlier or a hit, or None for a miss."""
        outcome_sample = self._rng.random()
        normal_sample = self._rng.normal(size=3)
        outlier_distance_m = self._rng.uniform(*OUTLIER_ERROR_RANGE_M)
        if outcome_sample < OUTLIER_PROBABILITY:
            return normal_sample / np.linalg.norm(normal_sample) * outlier_distance_m
        if outcome_sample < OUTLIER_PROBABILITY + HIT_PROBABILITY:
            return normal_sample * HIT_ERROR_STD_M
        return None

    def _sample_expiry_time(self, time_s: float) -> float:
        return time_s + MIN_ERROR_DURATION_S + self._rng.exponential(MEAN_EXTRA_ERROR_DURATION_S)


@kernel
def _is_occluded(ray: RayBundle, solids: Solids, limb_index: int, camera_map: Vector, center_map: Vector) -> bool:
    """Return whether a solid is between the camera and a limb's center. The limb's own arm does not count."""
    limb = solids[limb_index]
    rise_m = center_map[2] - camera_map[2]
    set_ray(ray, 0, camera_map[0], camera_map[1], (center_map[0] - camera_map[0], center_map[1] - camera_map[1]))
    for index in range(len(solids)):
        solid = solids[index]
        is_limb_of_owner = solid.owner_index == limb.owner_index and solid.body_part != BodyPart.OTHER
        is_same_arm = is_limb_of_owner and solid.left * limb.left > 0.0
        are_both_false_limbs = solid.mistaken_for != BodyPart.OTHER and limb.mistaken_for != BodyPart.OTHER
        if index == limb_index or is_same_arm or are_both_false_limbs:
            continue
        intersect_rays(ray, solid)
        if ray.t_enter[0] < 1.0:
            enter_height_m = camera_map[2] + ray.t_enter[0] * rise_m
            exit_height_m = camera_map[2] + min(ray.t_exit[0], 1.0) * rise_m
            if min(enter_height_m, exit_height_m) < solid.top and max(enter_height_m, exit_height_m) > solid.bottom:
                return True
    return False
