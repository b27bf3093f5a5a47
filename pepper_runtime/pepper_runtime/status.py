"""Status codes of the navigation stack and the velocity gate, and their texts for diagnostics and reports.

Logic compares the codes. The texts are part of the ROS interface and of recordings, and the manual quotes them.
"""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Generic, TypeVar


class Fault(Enum):
    """A failure that the navigator detects itself, and that stops the base."""

    NON_FINITE_READING = auto()
    ODOMETRY_JUMP = auto()
    STALE_SCAN = auto()
    STALE_DEPTH = auto()
    DRIVER_TIMEOUT = auto()
    INPUT_TOPIC = auto()  # The detail names the topic and why it is unusable.
    POLICY_FAILURE = auto()  # The detail names the model file and the failure.
    NAVIGATOR_SHUTDOWN = auto()


class InhibitReason(Enum):
    """A condition outside the navigation stack that forbids it to move the base."""

    LATCHED_STOP = auto()  # The detail names the trigger, such as a bumper.
    DRIVER_TIMEOUT = auto()
    LINK_TIMEOUT = auto()
    LINK_FAULT = auto()  # The detail is the fault that robot_link reports.
    TELEOPERATION = auto()
    ARM_EXTENDED = auto()
    NAVIGATOR_TIMEOUT = auto()
    NAVIGATOR_FAULT = auto()  # The detail is the fault that the navigator reports.
    NON_FINITE_COMMAND = auto()  # The detail names the source of the command.
    GATE_TIMEOUT = auto()
    GATE_INACTIVE = auto()
    GATE_SHUTDOWN = auto()
    GESTURE_INTERRUPTED = auto()
    TRANSFORM_UNAVAILABLE = auto()  # The detail names the two frames.


class StackWarning(Enum):
    """A degraded condition that is reported in the diagnostics."""

    DEGRADED_DEPTH = auto()  # The detail is the reason for the speed limit.
    BASE_NOT_MOVING = auto()
    ARM_NOT_FOLLOWING = auto()
    HEAD_NOT_FOLLOWING = auto()
    TOUCH_REJECTED = auto()  # The detail is the reason why the blocker is not touched.
    NO_DETECTOR = auto()


_DETAIL = "{detail}"

# The text of a code that is not listed is its detail.
_TEXT_TEMPLATES: dict[Enum, str] = {
    Fault.NON_FINITE_READING: "a reading is not a number",
    Fault.ODOMETRY_JUMP: "odometry or time jumped, so the local map was dropped",
    Fault.STALE_SCAN: "the laser scan is missing or frozen",
    Fault.STALE_DEPTH: "depth is missing",
    Fault.DRIVER_TIMEOUT: "the driver is silent",
    Fault.NAVIGATOR_SHUTDOWN: "the navigator has shut down",
    InhibitReason.LATCHED_STOP: "stopped by {detail}; call gate/reset",
    InhibitReason.DRIVER_TIMEOUT: "the driver is silent: nothing sound comes on joint_states",
    InhibitReason.LINK_TIMEOUT: "nothing vouches for the robot's dead-man: robot_link is silent",
    InhibitReason.TELEOPERATION: "teleoperation has the base",
    InhibitReason.ARM_EXTENDED: "an arm is out",
    InhibitReason.NAVIGATOR_TIMEOUT: "the navigator is silent",
    InhibitReason.NON_FINITE_COMMAND: "the command from the {detail} is not a number",
    InhibitReason.GATE_TIMEOUT: "the gate is silent",
    InhibitReason.GATE_INACTIVE: "the gate is not active",
    InhibitReason.GATE_SHUTDOWN: "the gate has shut down",
    InhibitReason.GESTURE_INTERRUPTED: "a gesture was interrupted",
    StackWarning.BASE_NOT_MOVING: (
        "the base does not move as commanded: NAOqi's own protection, an open charging flap or a robot at rest"
    ),
    StackWarning.ARM_NOT_FOLLOWING: (
        "the arm does not follow: its motors are off or hot, or NAOqi's arm protection is slowing it"
    ),
    StackWarning.HEAD_NOT_FOLLOWING: (
        "the head does not follow: Autonomous Life or basic awareness is on, or its motors are off"
    ),
    StackWarning.NO_DETECTOR: "touching is on, but nothing publishes detections, so the robot only waits and asks",
}

Code = TypeVar("Code", bound=Enum, covariant=True)


@dataclass(frozen=True)
class Status(Generic[Code]):
    """A status code, with the variable part of its text."""

    code: Code
    detail: str = ""

    @property
    def text(self) -> str:
        """The text for diagnostics, recordings and reports."""
        return _TEXT_TEMPLATES.get(self.code, _DETAIL).replace(_DETAIL, self.detail)


FaultStatus = Status[Fault]
InhibitStatus = Status[InhibitReason]
WarningStatus = Status[StackWarning]


def format_status(status: Status[Enum] | None) -> str:
    """Return the text of `status`, or an empty string for None."""
    return "" if status is None else status.text


def describe_invalid_output(model_path: Path) -> str:
    """Return the detail of `Fault.POLICY_FAILURE` for a model that has produced a non-finite action."""
    return f"{model_path}: the policy's output is not a number"


def parse_inhibit_status(text: str) -> InhibitStatus | None:
    """Convert the `veto` field of a `GateState` message back to a status whose text equals `text`.

    Returns:
        None for an empty string. A text that matches no template is a link fault, which the gate forwards unchanged.
    """
    if not text:
        return None
    for reason in InhibitReason:
        if reason not in _TEXT_TEMPLATES:
            continue
        prefix, _, suffix = _TEXT_TEMPLATES[reason].partition(_DETAIL)
        candidate = Status(reason, text.removeprefix(prefix).removesuffix(suffix))
        if candidate.text == text:
            return candidate
    return Status(InhibitReason.LINK_FAULT, text)
