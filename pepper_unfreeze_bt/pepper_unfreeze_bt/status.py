"""The status values that the behavior trees report."""

from enum import Enum, StrEnum


class BehaviorState(StrEnum):
    """What the robot is doing. The values appear on the state topic, in traces and in reports."""

    IDLE = "idle"
    DRIVE = "drive"
    ARRIVED = "arrived"
    WANDER = "wander"
    EXPLORE = "explore"
    GIVE_WAY = "give way"
    BACK_OFF = "back off"
    LOOK = "look"
    WAIT = "wait"
    ASK = "ask"
    FIND_HAND = "find hand"
    APPROACH = "approach"
    REACH = "reach"
    RETRACT = "retract"
    THANK = "thank"
    TRY_ELSEWHERE = "try elsewhere"
    CLEAR = "clear"
    GIVE_UP = "give up"
    NO_DATA = "no data"  # reported by the navigation stack on steps in which it does not tick the task


class TaskOutcome(Enum):
    """How a task ended. The values are the texts of action results and recordings."""

    ARRIVED = "arrived"
    CLEARED = "the way is open again"
    GAVE_UP = "the robot makes no progress"
    NO_PATH = "there is no path from here"
    NOT_BLOCKED = "nothing blocks the path"
    NOT_A_PERSON = "what blocks the path is not a person"
    BLOCKED = "the person has not moved"
    BASE_UNRESPONSIVE = "the base does not move as commanded"
    ARM_STUCK = "the arm does not move as commanded"
    ODOMETRY_JUMP = "odometry or time jumped"
    POLICY_FAULT = "a policy failed"


class TouchRefusal(Enum):
    """Why the blocker is not touched. The values are the texts of diagnostics and recordings."""

    NOT_AN_ADULT = "not touching: whoever is in the way is under 1.40 m, or does not stand"
    NO_PERSON_SELECTED = "not touching: no standing adult is plainly in the way"
    NO_TARGET = "not touching: no hand or forearm is beyond doubt and within reach"
    DEPTH_TOO_SLOW = "not touching: depth is too slow to follow a hand"
    TOUCH_LIMIT_REACHED = "not touching: they have been touched often enough"

    @property
    def is_permanent(self) -> bool:
        """Whether another viewpoint cannot change the refusal, so that no further attempt is made."""
        return self in (TouchRefusal.NOT_AN_ADULT, TouchRefusal.DEPTH_TOO_SLOW, TouchRefusal.TOUCH_LIMIT_REACHED)
