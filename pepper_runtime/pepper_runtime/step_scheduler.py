"""Timing of the control steps: a fixed period whose phase locks onto the depth frames."""

from pepper_model.robot.base import PERIOD_S

FRAME_WINDOW_S = 0.03  # A depth frame this close to the due time triggers the step.
PHASE_GAIN = 0.1  # The fraction of a frame's phase error by which the due time moves.
TIMER_TOLERANCE_S = 0.002  # A timer may fire this much early.


class StepScheduler:
    """Schedules one step per `PERIOD_S`, on a depth frame if one arrives near the due time, otherwise on a timer."""

    def __init__(self) -> None:
        self._due_time_s = 0.0

    def handle_frame(self, now_s: float) -> bool:
        """Move the phase towards a depth frame that has just arrived, and return whether to step on it."""
        self._skip_missed_steps(now_s)
        is_due = now_s >= self._due_time_s - FRAME_WINDOW_S
        phase_error_s = (now_s - self._due_time_s + PERIOD_S / 2) % PERIOD_S - PERIOD_S / 2
        advance_s = PERIOD_S if is_due else 0.0
        self._due_time_s += PHASE_GAIN * phase_error_s + advance_s
        return is_due

    def handle_timer(self, now_s: float) -> bool:
        """Return whether to step now without a depth frame, and if so schedule the next step."""
        self._skip_missed_steps(now_s)
        is_due = self.get_wait_time_s(now_s) <= TIMER_TOLERANCE_S
        if is_due:
            self._due_time_s += PERIOD_S
        return is_due

    def get_wait_time_s(self, now_s: float) -> float:
        """Return how much longer to wait for a depth frame before stepping without one. It may be negative."""
        return self._due_time_s + FRAME_WINDOW_S - now_s

    def _skip_missed_steps(self, now_s: float) -> None:
        """Restart the schedule after a pause or a clock jump, so that missed steps are skipped."""
        if not -PERIOD_S < self._due_time_s - now_s < 2 * PERIOD_S:
            self._due_time_s = now_s
