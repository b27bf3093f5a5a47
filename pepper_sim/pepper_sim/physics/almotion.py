"""A model of NAOqi's ALMotion, as the driver exposes it, and of the dead-man script that runs beside it."""

import math
from collections.abc import Sequence

import numpy as np
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.jit.record import Array
from pepper_model.robot.joints import (
    ARM_RETURN_SPEED_FRACTION,
    BODY_JOINT_INDICES,
    JOINT_COUNT,
    JOINT_LOWER_LIMITS_RAD,
    JOINT_MAX_SPEEDS_RADPS,
    JOINT_NAMES,
    JOINT_UPPER_LIMITS_RAD,
    MOTION_TICK_S,
    STAND_POSITIONS_RAD,
)

DEAD_MAN_TIMEOUT_S = 0.3


class AlMotion:
    """The velocity and joint setpoints that ALMotion sends to the motors.

    ALMotion has no watchdog: a velocity stays in effect until another arrives or the dead-man times out.

    Attributes:
        velocity: The base velocity setpoint.
        joint_positions: The joint setpoints in rad. Shape (JOINT_COUNT,).
    """

    def __init__(self, has_dead_man: bool) -> None:
        self.velocity = ZERO_TWIST
        self.joint_positions = STAND_POSITIONS_RAD.copy()
        self._joint_targets = STAND_POSITIONS_RAD.copy()
        self._speed_fractions = np.zeros(JOINT_COUNT)
        self._has_dead_man = has_dead_man
        self._heartbeat_time_s = math.inf
        self._is_arm_extended = False

    @property
    def joint_speed_limits_radps(self) -> Array:
        """The most recently requested speed of each joint."""
        return self._speed_fractions * JOINT_MAX_SPEEDS_RADPS

    def set_velocity(self, twist: Twist) -> None:
        """Set the base velocity. A non-finite `twist` is ignored."""
        if all(map(math.isfinite, twist)):
            self.velocity = twist

    def set_angles(
        self,
        names: Sequence[str],
        angles_rad: Sequence[float],
        speed_fraction: float,
        reference_positions: Array | None,
    ) -> None:
        """Set joint targets. As on the robot, an invalid request or an unknown joint is silently ignored.

        Args:
            names: The joints to move.
            angles_rad: One target for each name.
            speed_fraction: The speed as a fraction of each joint's maximum, in (0, 1].
            reference_positions: If given, `angles_rad` are relative to these positions. Shape (JOINT_COUNT,).
        """
        if len(names) != len(angles_rad) or not 0.0 < speed_fraction <= 1.0 or not all(map(math.isfinite, angles_rad)):
            return
        for name, angle_rad in zip(names, angles_rad, strict=True):
            if name in JOINT_NAMES:
                joint = JOINT_NAMES.index(name)
                reference_rad = 0.0 if reference_positions is None else reference_positions[joint]
                self._joint_targets[joint] = angle_rad + reference_rad
                self._speed_fractions[joint] = speed_fraction

    def record_heartbeat(self, now_s: float, extended_arm: str | None) -> None:
        """Restart the dead-man's timeout. `extended_arm` names the arm that is in a gesture, or is empty or None."""
        if self._has_dead_man:
            self._heartbeat_time_s = now_s
            self._is_arm_extended = bool(extended_arm)

    def step(self, now_s: float) -> None:
        """Run one 50 Hz cycle. After a heartbeat timeout, the base stops and an extended arm retracts slowly."""
        if now_s - self._heartbeat_time_s >= DEAD_MAN_TIMEOUT_S - 1e-6:
            self.velocity = ZERO_TWIST
            if self._is_arm_extended:
                self._joint_targets[BODY_JOINT_INDICES] = STAND_POSITIONS_RAD[BODY_JOINT_INDICES]
                self._speed_fractions[BODY_JOINT_INDICES] = ARM_RETURN_SPEED_FRACTION
        max_steps_rad = self.joint_speed_limits_radps * MOTION_TICK_S
        targets_rad = np.clip(self._joint_targets, JOINT_LOWER_LIMITS_RAD, JOINT_UPPER_LIMITS_RAD)
        self.joint_positions += np.clip(targets_rad - self.joint_positions, -max_steps_rad, max_steps_rad)
