"""The output of one control step."""

from dataclasses import dataclass

from pepper_model.geometry.se2 import Twist
from pepper_model.jit.record import Array
from pepper_policies.safety.speed_limits import LimitReason
from pepper_unfreeze_bt.status import BehaviorState, TaskOutcome

from pepper_runtime.limit_reasons import format_limit_reason
from pepper_runtime.status import FaultStatus, InhibitStatus, WarningStatus


@dataclass(frozen=True)
class Command:
    """What the robot is to do during the next control period, and why.

    Attributes:
        velocity: The base velocity after all limits and the shield, in the base frame.
        joint_positions: The positions to reach at the end of the period, in rad. Shape (JOINT_COUNT,).
        state: The running behavior.
        speech: A phrase to start saying.
        needs_detections: Whether the hand detector should run.
        outcome: How the task ended, or None while it is running.
        safe_speed_mps: The speed limit that applies to any controller, including Nav2's and teleoperation.
        fault: The failure that stops the base.
        inhibit: The external condition that stops the base. It is None if there is a fault.
        warning: A degraded condition to report.
        joint_trajectory: During a gesture, the joint positions at the end of each 50 Hz cycle of the period.
        limit_reason: The rule that reduced the speed, if any did.
    """

    velocity: Twist
    joint_positions: Array
    state: BehaviorState = BehaviorState.IDLE
    speech: str | None = None
    needs_detections: bool = False
    outcome: TaskOutcome | None = None
    safe_speed_mps: float = 0.0
    fault: FaultStatus | None = None
    inhibit: InhibitStatus | None = None
    warning: WarningStatus | None = None
    joint_trajectory: Array | None = None
    limit_reason: LimitReason | None = None

    @property
    def is_shield_active(self) -> bool:
        """Whether the base shield changed the velocity."""
        return self.limit_reason is LimitReason.BASE_SHIELD

    @property
    def hold_status(self) -> FaultStatus | InhibitStatus | None:
        """The fault or the external condition that stops the base."""
        return self.fault or self.inhibit

    @property
    def slowdown_text(self) -> str:
        """Why the base is stopped or slowed, for recordings and reports. It is empty if nothing limits the base."""
        status = self.hold_status
        return status.text if status else format_limit_reason(self.limit_reason)
