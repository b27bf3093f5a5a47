"""Turns a behavior's velocity request into the base command: speed limits first, then the shield."""

import math

from pepper_localmap.mapping.egocentric_view import EgocentricView
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot.base import MAX_FORWARD_SPEED_MPS
from pepper_perception.readings import SensorReadings
from pepper_policies.safety.command_filter import CommandFilter
from pepper_policies.safety.speed_limits import LimitReason, SpeedLimit, select_lowest_limit
from pepper_unfreeze_bt.blackboard import MotionRequest

LIMIT_REPORTING_MARGIN_MPS = 0.02  # A limit is reported once the requested speed comes this close to it.


class BaseController:
    """Owns the base command.

    Attributes:
        command: The current velocity command, in the base frame.
        operator_limit_mps: The limit that was set on the `speed_limit` topic.
    """

    def __init__(self, command_filter: CommandFilter, view: EgocentricView) -> None:
        """Create a stopped controller. `view` is the world model's record, which is updated in place."""
        self.command = ZERO_TWIST
        self.operator_limit_mps = MAX_FORWARD_SPEED_MPS
        self._command_filter = command_filter
        self._view = view
        self._previous_command = ZERO_TWIST

    def update_command(
        self, request: MotionRequest, readings: SensorReadings, safe_limit: SpeedLimit, is_arm_extended: bool
    ) -> LimitReason | None:
        """Set `command` for the next period. The base brakes to a stop while an arm is extended.

        Returns:
            The rule that reduced the speed, if any did.
        """
        limit = select_lowest_limit(
            safe_limit,
            SpeedLimit(self.operator_limit_mps, LimitReason.OPERATOR_LIMIT),
            SpeedLimit(request.max_speed_mps, LimitReason.GOAL_APPROACH),
        )
        velocity = ZERO_TWIST if is_arm_extended else request.velocity
        result = self._command_filter.filter_request(
            self._view, velocity, self.command, readings.twist, limit.speed_mps, request.is_forward_only
        )
        self._previous_command = self.command
        self.command = result.command
        if result.is_overridden:
            return LimitReason.BASE_SHIELD
        if is_arm_extended:
            return LimitReason.ARM_EXTENDED
        desired = readings.twist if readings.is_externally_driven else result.requested
        is_limited = math.hypot(desired.vx, desired.vy) > limit.speed_mps - LIMIT_REPORTING_MARGIN_MPS
        return limit.reason if is_limited else None

    def recheck_command(self, measured: Twist) -> None:
        """Apply the shield to `command` again, after the view has changed between two steps."""
        if self.command != ZERO_TWIST:
            self.command = self._command_filter.recheck_command(
                self._view, self.command, self._previous_command, measured
            )

    def set_command_filter(self, command_filter: CommandFilter) -> None:
        """Use `command_filter` from the next command on."""
        self._command_filter = command_filter

    def stop(self) -> None:
        """Set `command` to zero, without the acceleration limit."""
        self.command = ZERO_TWIST
