"""Decides when the gate publishes a velocity, and when the base must be halted although the gate is idle.

The driver has no watchdog, and keeps the last velocity from any publisher. NAOqi, however, stiffens the hip for as long
as it receives velocities, even zeros. The gate therefore stops publishing once the base is at rest, and resumes for any
event that could find the base moving.
"""

import math
from collections.abc import Callable

from pepper_model.geometry.se2 import ZERO_TWIST, Twist

from pepper_runtime.status import InhibitReason, InhibitStatus
from pepper_runtime.timed_value import TimedValue

REPEAT_PERIOD_S = 0.07  # minimum interval between two equal messages
ZERO_REPEAT_DURATION_S = 1.0
BRAKING_DURATION_S = 3.0  # for this long after the gate's last command, motion is attributed to that command
MIN_MOVING_SPEED_MPS = 0.03  # above the noise of odometry
MIN_MOVING_ANGULAR_SPEED_RADPS = 0.05


class VelocityOutput:
    """Publishes the gate's velocity when it changes, repeats it while it is nonzero, and repeats zero for a while."""

    def __init__(self, publish: Callable[[Twist], None], read_measured_velocity: Callable[[], Twist | None]) -> None:
        """Create an output that has published nothing.

        Args:
            publish: Sends a velocity to the driver.
            read_measured_velocity: Returns the newest velocity from odometry, or None if none has arrived since the
                last call. It is called only while the output is idle.
        """
        self._publish = publish
        self._read_measured_velocity = read_measured_velocity
        self._last_velocity = ZERO_TWIST
        self._last_hold_reason: InhibitStatus | None = None
        self._last_publication = TimedValue(None)
        self._zero_repeat_start_s = -math.inf
        self._last_motion_command = TimedValue(None)
        self._last_halt = TimedValue(None)
        self._last_uncommanded_motion = TimedValue(None)

    def start_zero_repeat(self, now_s: float) -> None:
        """Make `update` publish for the next `ZERO_REPEAT_DURATION_S`, even if the velocity is zero."""
        self._zero_repeat_start_s = now_s

    def halt(self, now_s: float) -> None:
        """Publish zero immediately, whatever was published last, and set `is_halting`."""
        self._publish_velocity(ZERO_TWIST, now_s)
        self.start_zero_repeat(now_s)
        self._last_halt.update(None, now_s)

    def update(self, velocity: Twist, hold_reason: InhibitStatus | None, now_s: float) -> None:
        """Publish `velocity` if that is due.

        Args:
            velocity: The velocity that the gate has selected.
            hold_reason: Why the gate holds the base, if it does.
            now_s: The current time.
        """
        if velocity != ZERO_TWIST or self._last_velocity != ZERO_TWIST:
            self._last_motion_command.update(None, now_s)
            self.start_zero_repeat(now_s)
        elif self._is_new_stop(hold_reason):
            self.start_zero_repeat(now_s)
        elif self._is_idle(now_s) and self._is_base_moving():
            self._stop_moving_base(now_s)
        self._last_hold_reason = hold_reason
        is_repeat_due = not self._is_idle(now_s) and not self._last_publication.is_fresh(REPEAT_PERIOD_S, now_s)
        if is_repeat_due or velocity != self._last_velocity:
            self._publish_velocity(velocity, now_s)

    def is_halting(self, now_s: float) -> bool:
        """Return whether robot_link is to stop NAOqi through its own session, in case the driver does not."""
        return self._last_velocity == ZERO_TWIST and self._last_halt.is_fresh(ZERO_REPEAT_DURATION_S, now_s)

    def has_uncommanded_motion(self, now_s: float) -> bool:
        """Return whether motion that the gate did not command was halted within `ZERO_REPEAT_DURATION_S`."""
        return self._last_uncommanded_motion.is_fresh(ZERO_REPEAT_DURATION_S, now_s)

    def _is_idle(self, now_s: float) -> bool:
        return now_s - self._zero_repeat_start_s >= ZERO_REPEAT_DURATION_S

    def _is_new_stop(self, hold_reason: InhibitStatus | None) -> bool:
        """An extended arm does not count, because a gesture leans the hip, which zeros would stiffen."""
        if hold_reason is None or hold_reason.code is InhibitReason.ARM_EXTENDED:
            return False
        return hold_reason != self._last_hold_reason

    def _is_base_moving(self) -> bool:
        measured = self._read_measured_velocity()
        if measured is None:
            return False
        speed_mps = math.hypot(measured.vx, measured.vy)
        return speed_mps > MIN_MOVING_SPEED_MPS or abs(measured.wz) > MIN_MOVING_ANGULAR_SPEED_RADPS

    def _stop_moving_base(self, now_s: float) -> None:
        if self._last_motion_command.is_fresh(BRAKING_DURATION_S, now_s):
            self.start_zero_repeat(now_s)
        else:
            self.halt(now_s)
            self._last_uncommanded_motion.update(None, now_s)

    def _publish_velocity(self, velocity: Twist, now_s: float) -> None:
        self._last_velocity = velocity
        self._last_publication.update(None, now_s)
        self._publish(velocity)
