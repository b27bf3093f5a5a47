"""The texts of the speed limit reasons, as they appear in diagnostics, recordings and replay reports."""

from pepper_policies.safety.speed_limits import LimitReason

from pepper_runtime.status import InhibitReason, Status

_LIMIT_REASON_TEXTS = {
    LimitReason.OPERATOR_LIMIT: "a limit was set on speed_limit",
    LimitReason.SLOW_DEPTH: "depth is slow, so the robot is too",
    LimitReason.INVALID_DEPTH: "most of the depth image is blank, as in sunlight, so the robot is slow",
    LimitReason.UNCALIBRATED_DEPTH: "the depth camera is not calibrated yet: it must see the floor while the head nods",
    LimitReason.STARTUP_CALIBRATION: "the depth camera is being calibrated after startup",
    LimitReason.PEDESTRIANS: "people may be walking near",
    LimitReason.OBSTACLE_AHEAD: "something lies straight ahead",
    LimitReason.POSSIBLE_PERSON: "something tall and unmapped is near, and may be a person",
    LimitReason.GOAL_APPROACH: "the goal or a blocker is near",
    LimitReason.BASE_SHIELD: "the shield keeps room to brake",
    LimitReason.ARM_EXTENDED: Status(InhibitReason.ARM_EXTENDED).text,
}


def format_limit_reason(reason: LimitReason | None) -> str:
    """Return the text of `reason`, or an empty string for None."""
    return "" if reason is None else _LIMIT_REASON_TEXTS[reason]
