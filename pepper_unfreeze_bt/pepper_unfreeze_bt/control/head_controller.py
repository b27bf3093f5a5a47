"""Converts points of interest to the head targets of a `MotionRequest`."""

import math
from collections.abc import Iterable

from pepper_model.jit.record import Array
from pepper_policies.controllers.gaze import (
    GazeConfig,
    HeadTarget,
    compute_aim_target,
    compute_sweep_target,
    step_head,
)

from pepper_unfreeze_bt.blackboard import CurrentTick

HEAD_LATENCY_S = 0.2  # the base turns for this long before the head has moved

# The scan of a blocker covers them from knee to shoulder. Its two frequencies differ, so that it covers an area.
SCAN_YAW_AMPLITUDE_RAD = 0.25
SCAN_YAW_FREQUENCY_RADPS = 4.0
SCAN_MEAN_PITCH_RAD = 0.25
SCAN_PITCH_AMPLITUDE_RAD = 0.2
SCAN_PITCH_FREQUENCY_RADPS = 2.7


class HeadController:
    """Adds head targets to the request of the current tick. It never changes the commanded joint positions itself."""

    def __init__(self, tick: CurrentTick, config: GazeConfig) -> None:
        self._tick = tick
        self._config_record = config.to_record()

    def set_target(self, yaw_rad: float, pitch_rad: float) -> None:
        """Request these angles of the head joints."""
        self._tick.request.head_targets.append(HeadTarget(yaw_rad, pitch_rad))

    def sweep_along(self, lookahead_base: tuple[float, float]) -> None:
        """Sweep the camera over the floor between the robot and a point in the base frame."""
        tick_input = self._tick.input
        target = compute_sweep_target(
            tick_input.view, lookahead_base, tick_input.readings.twist, tick_input.time_s, self._config_record
        )
        self._tick.request.head_targets.append(target)

    def sweep_toward(self, point_odom: Array) -> None:
        """Sweep the camera over the floor between the robot and a point in the odometry frame."""
        forward_m, left_m = self._tick.input.odom_pose.to_local(point_odom[:2])
        self.sweep_along((forward_m, left_m))

    def scan_blocker(self, position_odom: Array) -> None:
        """Scan a position, of shape (2,), so that the local map soon clears a person who leaves it."""
        tick_input = self._tick.input
        center_yaw_rad = self._compensate_base_rotation(tick_input.compute_bearing_rad(position_odom))
        yaw_offset_rad = SCAN_YAW_AMPLITUDE_RAD * math.sin(SCAN_YAW_FREQUENCY_RADPS * tick_input.time_s)
        pitch_offset_rad = SCAN_PITCH_AMPLITUDE_RAD * math.sin(SCAN_PITCH_FREQUENCY_RADPS * tick_input.time_s)
        self.set_target(center_yaw_rad + yaw_offset_rad, SCAN_MEAN_PITCH_RAD + pitch_offset_rad)

    def track_point(self, point_odom: Array) -> None:
        """Center a point, of shape (3,), in the color image."""
        forward_m, left_m, height_m = self._tick.input.odom_pose.to_local(point_odom)
        target = compute_aim_target(self.predict_joint_positions(), (forward_m, left_m, height_m))
        self.set_target(self._compensate_base_rotation(target.yaw_rad), target.pitch_rad)

    def predict_joint_positions(self) -> Array:
        """Return a copy of the commanded joint positions to which this tick's head targets so far are applied."""
        joint_positions = self._tick.input.joint_positions.copy()
        self.apply_targets(self._tick.request.head_targets, joint_positions)
        return joint_positions

    def apply_targets(self, targets: Iterable[HeadTarget], joint_positions: Array) -> None:
        """Move the head joints in `joint_positions`, in place, by one control period toward each target in turn."""
        for target in targets:
            step_head(joint_positions, target, self._config_record)

    def _compensate_base_rotation(self, yaw_rad: float) -> float:
        return yaw_rad - HEAD_LATENCY_S * self._tick.input.previous_command.wz
