"""Measures how late the joints follow their commands. The driver drops and delays messages without reporting it."""

from collections import deque

import numpy as np
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S

from pepper_unfreeze_bt.blackboard import TickInput

MAX_DELAY_STEPS = 10
ERROR_DECAY = 0.85  # per control period
MIN_ERROR_SPREAD_RAD2 = 0.01  # with less, the joints have moved too little to distinguish the delays
MAX_STEP_INTERVAL_S = 2.5 * PERIOD_S


class JointDelayEstimator:
    """Finds the age of the commands that best match the measured joint positions.

    The head's motion gives an estimate before a touch, and the arm's, which needs more messages, one during it.

    Attributes:
        delay_s: The latest estimate, in multiples of the control period. It is 0 until a joint has moved.
        peak_delay_s: The largest estimate since `start_reach`.
    """

    def __init__(self) -> None:
        self.delay_s = 0.0
        self.peak_delay_s = 0.0
        self._delay_before_reach_s = 0.0
        self._commands: deque[Array] = deque(maxlen=MAX_DELAY_STEPS)
        self._squared_errors_rad2 = np.zeros(MAX_DELAY_STEPS)
        self._time_s = -np.inf

    def start_reach(self) -> None:
        """Record the delay without the arm's messages, and restart `peak_delay_s`."""
        self._delay_before_reach_s = self.delay_s
        self.peak_delay_s = self.delay_s

    def is_link_slow(self, max_delay_s: float) -> bool:
        """Return whether the delay has exceeded `max_delay_s` or has grown, as when the driver's queue fills."""
        return self.peak_delay_s > min(max_delay_s, self._delay_before_reach_s)

    def add_sample(self, tick_input: TickInput) -> None:
        """Compare this tick's measured joint positions with the commands of the preceding ticks."""
        time_s = tick_input.time_s
        if time_s == self._time_s:
            return
        if not 0.0 < time_s - self._time_s < MAX_STEP_INTERVAL_S:
            self._commands.clear()
        self._time_s = time_s
        self._commands.appendleft(tick_input.joint_positions.copy())
        if len(self._commands) < MAX_DELAY_STEPS:
            return
        self._squared_errors_rad2 *= ERROR_DECAY
        errors_rad = np.array(self._commands) - tick_input.readings.joint_positions
        self._squared_errors_rad2 += np.square(errors_rad).sum(axis=1)
        if np.ptp(self._squared_errors_rad2) > MIN_ERROR_SPREAD_RAD2:
            self.delay_s = (int(np.argmin(self._squared_errors_rad2)) + 1) * PERIOD_S
            self.peak_delay_s = max(self.peak_delay_s, self.delay_s)
