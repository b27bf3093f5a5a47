"""The identifiers of why a goal was not reached, as they appear in result files, reports and diagnostics."""

from enum import StrEnum

from pepper_unfreeze_bt.status import TaskOutcome

DIAGNOSTIC_REASON_KEY = "reason"  # Of the value in the navigator's diagnostic status.


class FailureReason(StrEnum):
    """Why a goal was not reached. The values are stored in `result.json`, and docs/commands.md lists them."""

    NO_PATH = "no_path"
    GOAL_OCCUPIED = "goal_occupied"
    BLOCKED_BY_PERSON = "blocked_by_person"
    BLOCKED_BY_OBSTACLE = "blocked_by_obstacle"
    STALLED = "stalled"
    NO_PROGRESS = "no_progress"
    BASE_UNRESPONSIVE = "base_unresponsive"
    ARM_STUCK = "arm_stuck"
    ODOMETRY_JUMP = "odometry_jump"
    POLICY_FAULT = "policy_fault"
    SENSOR_FAULT = "sensor_fault"
    INHIBITED = "inhibited"
    STOPPED = "stopped"
    INVALID_GOAL = "invalid_goal"
    TRANSFORM_UNAVAILABLE = "transform_unavailable"
    TIME_LIMIT = "time_limit"
    # Only a simulator reports the remaining reasons.
    COLLISION_WITH_OBSTACLE = "collision_with_obstacle"
    COLLISION_WITH_PERSON = "collision_with_person"
    FALL = "fall"
    GOAL_MISSED = "goal_missed"
    NAV2_ABORTED = "nav2_aborted"

    @property
    def description(self) -> str:
        """The explanation for the terminal and for reports."""
        return _DESCRIPTIONS[self]


_DESCRIPTIONS = {
    FailureReason.NO_PATH: "no path leads from the robot's position to the goal",
    FailureReason.GOAL_OCCUPIED: "a person or an obstacle occupies the goal",
    FailureReason.BLOCKED_BY_PERSON: "a person blocks the path and has not moved",
    FailureReason.BLOCKED_BY_OBSTACLE: "an obstacle or a cliff blocks the path",
    FailureReason.STALLED: "the robot cannot follow a path that appears to be open",
    FailureReason.NO_PROGRESS: "the robot has not come nearer to the goal",
    FailureReason.BASE_UNRESPONSIVE: TaskOutcome.BASE_UNRESPONSIVE.value,
    FailureReason.ARM_STUCK: TaskOutcome.ARM_STUCK.value,
    FailureReason.ODOMETRY_JUMP: TaskOutcome.ODOMETRY_JUMP.value,
    FailureReason.POLICY_FAULT: TaskOutcome.POLICY_FAULT.value,
    FailureReason.SENSOR_FAULT: "a sensor fault holds the base",
    FailureReason.INHIBITED: "the gate or teleoperation holds the base",
    FailureReason.STOPPED: "a person or another controller stopped the goal",
    FailureReason.INVALID_GOAL: "the request is invalid",
    FailureReason.TRANSFORM_UNAVAILABLE: "the transform of the path's frame is unavailable",
    FailureReason.TIME_LIMIT: "the time limit expired",
    FailureReason.COLLISION_WITH_OBSTACLE: "the base hit a wall or an obstacle",
    FailureReason.COLLISION_WITH_PERSON: "the base moved into a person",
    FailureReason.FALL: "the base drove over a cliff",
    FailureReason.GOAL_MISSED: "the robot stopped outside the goal tolerance, at its estimate of the goal",
    FailureReason.NAV2_ABORTED: "Nav2 aborted the goal, and the navigator reported no failure",
}

_REASONS_BY_OUTCOME = {
    TaskOutcome.GAVE_UP: FailureReason.STALLED,
    TaskOutcome.NO_PROGRESS: FailureReason.NO_PROGRESS,
    TaskOutcome.NO_PATH: FailureReason.NO_PATH,
    TaskOutcome.GOAL_OCCUPIED: FailureReason.GOAL_OCCUPIED,
    TaskOutcome.NOT_A_PERSON: FailureReason.BLOCKED_BY_OBSTACLE,
    TaskOutcome.BLOCKED: FailureReason.BLOCKED_BY_PERSON,
    TaskOutcome.BASE_UNRESPONSIVE: FailureReason.BASE_UNRESPONSIVE,
    TaskOutcome.ARM_STUCK: FailureReason.ARM_STUCK,
    TaskOutcome.ODOMETRY_JUMP: FailureReason.ODOMETRY_JUMP,
    TaskOutcome.POLICY_FAULT: FailureReason.POLICY_FAULT,
}


def get_failure_reason(outcome: TaskOutcome) -> FailureReason | None:
    """Return the reason for the outcome of a task, or None if the robot has arrived or its path is open."""
    return _REASONS_BY_OUTCOME.get(outcome)
