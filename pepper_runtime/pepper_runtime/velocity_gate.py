"""The velocity multiplexer: selects whose command, if anyone's, reaches the driver, and limits its speed."""

import math
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot.base import MAX_FORWARD_SPEED_MPS, MAX_SPEED_NEAR_PEOPLE_MPS, limit_twist

from pepper_runtime.status import InhibitReason, InhibitStatus, Status
from pepper_runtime.timed_value import TimedValue

COMMAND_TIMEOUT_S = 0.18  # The gate runs at least every 0.12 s, so it stops the base within 0.3 s.
GESTURE_TIMEOUT_S = 2 * COMMAND_TIMEOUT_S  # After this, the gate retracts the arm of a navigator that is silent.
TELEOP_PRIORITY_S = 1.0  # No other source takes over between two key presses.
LINK_TIMEOUT_S = 1.5
TELEOP_MIN_SPEED_MPS = 0.1


class VelocitySource(StrEnum):
    """The origin of a velocity command. The values are those of `GateState.source`."""

    TELEOP = auto()
    NAVIGATOR = auto()
    CONTROLLER = auto()


@dataclass(frozen=True)
class Supervision:
    """What the navigator or the local map node tells the gate in each step.

    Attributes:
        velocity: The navigator's command. None leaves the base to an external controller, such as Nav2's.
        safe_speed_mps: The speed limit for any source.
        fault: The text of a fault that forbids autonomous motion.
        arm: The name of the arm that is in a gesture.
    """

    velocity: Twist | None = None
    safe_speed_mps: float = 0.0
    fault: str | None = None
    arm: str | None = None


class GateDecision(NamedTuple):
    """The gate's output.

    Attributes:
        velocity: The command for the driver.
        source: Whose command it is, or None if none was passed.
        hold_reason: Why no command may pass.
        inhibit: Why the navigator must not drive. It is set only for conditions that the navigator cannot observe.
    """

    velocity: Twist = ZERO_TWIST
    source: VelocitySource | None = None
    hold_reason: InhibitStatus | None = None
    inhibit: InhibitStatus | None = None


class VelocityGate:
    """The gate's inputs, which its node updates, and the selection among them.

    Attributes:
        stop_cause: What latched a stop, such as "a bumper". It stays set until the operator resets the gate.
        arm_extended: Whether the driver's joint states show an arm outside the footprint. It is also their heartbeat.
        link_fault: The fault that robot_link reports, or None while it reports a working dead-man.
        supervision: The navigator's last message.
        controller: The last command of an external controller.
        teleop: The last command of the operator.
    """

    def __init__(self, requires_link: bool, driver_timeout_s: float) -> None:
        """Create a gate that holds the base until its inputs arrive.

        Args:
            requires_link: Whether robot_link must confirm the dead-man on the robot.
            driver_timeout_s: The time without a valid joint state after which the base is held.
        """
        self.stop_cause: str | None = None
        self.arm_extended = TimedValue(True)
        self.link_fault: TimedValue[str | None] = TimedValue(None)
        self.supervision = TimedValue(Supervision())
        self.controller = TimedValue(ZERO_TWIST)
        self.teleop = TimedValue(ZERO_TWIST)
        self._requires_link = requires_link
        self._driver_timeout_s = driver_timeout_s

    def select_velocity(self, now_s: float) -> GateDecision:
        """Apply the priorities: safety stops, an extended arm, teleoperation, the navigator, an external controller."""
        safety_stop = self._find_safety_stop(now_s)
        if safety_stop:
            return GateDecision(hold_reason=safety_stop, inhibit=safety_stop)
        is_teleoperated = self.teleop.is_fresh(TELEOP_PRIORITY_S, now_s)
        inhibit = Status(InhibitReason.TELEOPERATION) if is_teleoperated else None
        if self.arm_extended.value or self.get_gesture_arm(now_s):
            return GateDecision(hold_reason=Status(InhibitReason.ARM_EXTENDED), inhibit=inhibit)
        if is_teleoperated:
            velocity = _get_fresh_command(self.teleop, now_s)
            decision = _limit_command(velocity, VelocitySource.TELEOP, self._compute_teleop_limit_mps(now_s))
            return decision._replace(inhibit=inhibit)
        supervision_fault = self._find_supervision_fault(now_s)
        if supervision_fault:
            return GateDecision(hold_reason=supervision_fault)
        supervision = self.supervision.value
        if supervision.velocity is not None:
            return _limit_command(supervision.velocity, VelocitySource.NAVIGATOR, supervision.safe_speed_mps)
        velocity = _get_fresh_command(self.controller, now_s)
        return _limit_command(velocity, VelocitySource.CONTROLLER, supervision.safe_speed_mps)

    def is_driver_alive(self, now_s: float) -> bool:
        """Return whether a valid joint state has arrived within the driver's timeout."""
        return self.arm_extended.is_fresh(self._driver_timeout_s, now_s)

    def is_controller_active(self, now_s: float) -> bool:
        """Return whether an external controller is commanding a nonzero velocity."""
        return _get_fresh_command(self.controller, now_s) not in (None, ZERO_TWIST)

    def get_gesture_arm(self, now_s: float) -> str | None:
        """Return the name of the arm that the navigator has reported in a gesture within `GESTURE_TIMEOUT_S`."""
        return self.supervision.value.arm if self.supervision.is_fresh(GESTURE_TIMEOUT_S, now_s) else None

    def _find_safety_stop(self, now_s: float) -> InhibitStatus | None:
        """Return the condition that blocks every source, including teleoperation."""
        if self.stop_cause:
            return Status(InhibitReason.LATCHED_STOP, self.stop_cause)
        if not self.is_driver_alive(now_s):
            return Status(InhibitReason.DRIVER_TIMEOUT)
        if not self._requires_link:
            return None
        if not self.link_fault.is_fresh(LINK_TIMEOUT_S, now_s):
            return Status(InhibitReason.LINK_TIMEOUT)
        return Status(InhibitReason.LINK_FAULT, self.link_fault.value) if self.link_fault.value else None

    def _find_supervision_fault(self, now_s: float) -> InhibitStatus | None:
        if not self.supervision.is_fresh(COMMAND_TIMEOUT_S, now_s):
            return Status(InhibitReason.NAVIGATOR_TIMEOUT)
        fault = self.supervision.value.fault
        return Status(InhibitReason.NAVIGATOR_FAULT, fault) if fault else None

    def _compute_teleop_limit_mps(self, now_s: float) -> float:
        """The limit is never zero: the operator can see, and must be able to drive the robot out of any situation."""
        if self._find_supervision_fault(now_s):
            return MAX_SPEED_NEAR_PEOPLE_MPS
        return max(TELEOP_MIN_SPEED_MPS, self.supervision.value.safe_speed_mps)


def _get_fresh_command(command: TimedValue[Twist], now_s: float) -> Twist | None:
    return command.value if command.is_fresh(COMMAND_TIMEOUT_S, now_s) else None


def _limit_command(velocity: Twist | None, source: VelocitySource, max_speed_mps: float) -> GateDecision:
    """Pass `velocity` within the base's limits and `max_speed_mps`. A limit of zero still allows rotation."""
    if velocity is None:
        return GateDecision()
    if not all(map(math.isfinite, (*velocity, max_speed_mps))):
        return GateDecision(hold_reason=Status(InhibitReason.NON_FINITE_COMMAND, source.value))
    if max_speed_mps <= 0.0:
        velocity = Twist(0.0, 0.0, velocity.wz)
    return GateDecision(limit_twist(velocity, min(max_speed_mps, MAX_FORWARD_SPEED_MPS)), source)
