"""What the robot does without a task."""

import math

from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.control.head_controller import HeadController
from pepper_unfreeze_bt.status import BehaviorState

FORWARD_BIAS_MPS = 0.05  # added to the measured velocity, so that the head points forward at a standstill
TURN_PREDICTION_TIME_S = 1.0


class Idle(ActionLeaf):
    """Requests no base motion. While another controller drives the base, the head sweeps along its direction."""

    def __init__(self, tick: CurrentTick, head: HeadController) -> None:
        super().__init__(tick, BehaviorState.IDLE)
        self._head = head

    def update(self) -> Status:
        """Always run."""
        readings = self.input.readings
        if readings.is_externally_driven:
            direction_rad = math.atan2(readings.twist.vy, readings.twist.vx + FORWARD_BIAS_MPS)
            bearing_rad = direction_rad + TURN_PREDICTION_TIME_S * readings.twist.wz
            self._head.sweep_along((math.cos(bearing_rad), math.sin(bearing_rad)))
        return Status.RUNNING
