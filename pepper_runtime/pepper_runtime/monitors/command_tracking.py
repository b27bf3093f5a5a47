"""Detects commands that the robot does not execute. NAOqi can reject a command, and the driver never reports it."""

import math
from collections import deque
from collections.abc import Iterable

from pepper_model.config import Config
from pepper_model.geometry.se2 import IDENTITY_POSE, Pose, Twist, wrap_angle
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M, PERIOD_S
from pepper_model.robot.joints import BODY_JOINT_INDICES, HEAD_PITCH, HEAD_YAW
from pydantic import Field

from pepper_runtime.status import StackWarning


class CommandTrackingConfig(Config):
    """Thresholds for deciding that the base or a joint does not follow its commands."""

    min_base_travel_m: float = Field(
        default=0.03, ge=0.01, le=0.1, description="Measured travel of the base's rim that counts as motion, in m"
    )
    max_unexecuted_travel_m: float = Field(
        default=0.5, ge=0.3, le=2.0, description="Commanded travel without motion after which the goal fails, in m"
    )
    max_joint_error_rad: float = Field(
        default=0.3, ge=0.05, le=0.6, description="A joint lags if it is this far from every recent command, in rad"
    )
    command_history_steps: int = Field(
        default=7, ge=1, le=20, description="Commands that count as recent; must span the link's delay, in steps"
    )
    max_lagging_steps: int = Field(
        default=12, ge=1, le=30, description="Net number of lagging steps after which a joint is reported, in steps"
    )


class BaseTrackingMonitor:
    """Compares commanded with measured travel. It uses odometry's pose, since the velocity may echo the command."""

    def __init__(self, config: CommandTrackingConfig) -> None:
        self._config = config
        self._baseline_odom = IDENTITY_POSE
        self._commanded_travel_m = 0.0

    def update(self, command: Twist, pose_odom: Pose) -> None:
        """Add one period of `command` to the commanded travel, which restarts whenever the base has moved."""
        translation_m = math.dist(self._baseline_odom[:2], pose_odom[:2])
        rotation_rad = abs(wrap_angle(pose_odom.yaw - self._baseline_odom.yaw))
        if translation_m + BASE_RADIUS_M * rotation_rad > self._config.min_base_travel_m:
            self._baseline_odom = pose_odom
            self._commanded_travel_m = 0.0
        rim_speed_mps = math.hypot(command.vx, command.vy) + BASE_RADIUS_M * abs(command.wz)
        self._commanded_travel_m += rim_speed_mps * PERIOD_S

    def is_base_unresponsive(self) -> bool:
        """Return whether more than `max_unexecuted_travel_m` has been commanded since the base last moved."""
        return self._commanded_travel_m > self._config.max_unexecuted_travel_m


class JointTrackingMonitor:
    """Counts the steps in which joints are far from all recent commands, minus the steps in which they are near one."""

    def __init__(self, config: CommandTrackingConfig) -> None:
        self._config = config
        self._arm_lag_count = 0
        self._head_lag_count = 0
        self._recent_commands: deque[list[float]] = deque(maxlen=config.command_history_steps)

    def update(self, commanded_positions: Array, measured_positions: Array, is_gesture_active: bool) -> None:
        """Compare one step's joint positions, in rad. The arms and the hip are checked only during a gesture."""
        self._recent_commands.append(commanded_positions.tolist())
        is_arm_lagging = is_gesture_active and self._is_any_lagging(BODY_JOINT_INDICES, measured_positions)
        is_head_lagging = self._is_any_lagging((HEAD_YAW, HEAD_PITCH), measured_positions)
        self._arm_lag_count = self._advance_lag_count(self._arm_lag_count, is_arm_lagging)
        self._head_lag_count = self._advance_lag_count(self._head_lag_count, is_head_lagging)

    def get_warning(self) -> StackWarning | None:
        """Return which joints do not follow their commands. The arm takes precedence over the head."""
        if self._arm_lag_count >= self._config.max_lagging_steps:
            return StackWarning.ARM_NOT_FOLLOWING
        if self._head_lag_count >= self._config.max_lagging_steps:
            return StackWarning.HEAD_NOT_FOLLOWING
        return None

    def _is_any_lagging(self, joints: Iterable[int], measured_positions: Array) -> bool:
        """Return whether any of `joints` is far from all of its recent commands."""
        positions_rad = measured_positions.tolist()
        max_error_rad = self._config.max_joint_error_rad
        return any(
            all(abs(command[joint] - positions_rad[joint]) > max_error_rad for command in self._recent_commands)
            for joint in joints
        )

    def _advance_lag_count(self, count: int, is_lagging: bool) -> int:
        """Count up or down. The cap of twice the threshold bounds how long a warning outlasts its cause."""
        if is_lagging:
            return min(count + 1, 2 * self._config.max_lagging_steps)
        return max(count - 1, 0)
