"""The result of one check of `pepper-nav doctor`."""

from typing import Literal, NamedTuple

# "warning": a feature is unavailable or was not checked. "fault": the robot cannot drive.
CheckLevel = Literal["ok", "warning", "fault"]


class CheckResult(NamedTuple):
    """One line of the doctor's report.

    Attributes:
        level: The severity.
        subject: What was checked, such as a topic name.
        text: What was found.
        fix: How to correct it. Empty if `level` is "ok".
    """

    level: CheckLevel
    subject: str
    text: str
    fix: str = ""
