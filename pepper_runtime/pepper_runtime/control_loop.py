"""The event handling that the navigator node and replay share: when to step, and what to do between steps."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

from pepper_perception.readings import SensorReadings

from pepper_runtime.command import Command
from pepper_runtime.inputs.synchronizer import SensorSynchronizer
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.status import Fault, InhibitStatus, Status
from pepper_runtime.step_scheduler import StepScheduler

Result = TypeVar("Result")


class ControlLoop(Generic[Result]):
    """Dispatches sensor and timer events, so that one control step runs per period. It owns no clock and no timer."""

    def __init__(
        self,
        read_sensors: Callable[[], SensorReadings | None],
        run_step: Callable[[SensorReadings | None], Result],
        refilter: Callable[[SensorReadings], object],
    ) -> None:
        """Create a loop whose first step is due at once.

        Args:
            read_sensors: Returns the current odometry and joints, or None if they are stale. It is called for a step
                that has no depth frame.
            run_step: Runs one control step.
            refilter: Processes a scan or a depth frame that arrives between two steps.
        """
        self._read_sensors = read_sensors
        self._run_step = run_step
        self._refilter = refilter
        self._scheduler = StepScheduler()

    def handle_readings(self, readings: SensorReadings) -> Result | None:
        """Step on a depth frame that arrives near the due time, and pass all other readings to `refilter`.

        Returns:
            The result of `run_step`, or None if no step was run.
        """
        if readings.depth_mm is not None and self._scheduler.handle_frame(readings.time_s):
            return self._run_step(readings)
        self._refilter(readings)
        return None

    def handle_timer(self, now_s: float) -> Result | None:
        """Step without a depth frame if the wait for one is over.

        Returns:
            The result of `run_step`, or None if no step was run.
        """
        if self._scheduler.handle_timer(now_s):
            return self._run_step(self._read_sensors())
        return None

    def get_wait_time_s(self, now_s: float) -> float:
        """Return the delay after which `handle_timer` is to be called next. It is negative if a step is overdue."""
        return self._scheduler.get_wait_time_s(now_s)


def step_stack(
    stack: NavigationStack,
    synchronizer: SensorSynchronizer,
    readings: SensorReadings | None,
    now_s: float,
    inhibit: InhibitStatus | None = None,
) -> Command:
    """Step `stack`, or halt it if there are no readings. A sensor timeout is reported by the name of its topic."""
    if readings is None:
        return stack.halt(synchronizer.find_input_fault(now_s) or Status(Fault.DRIVER_TIMEOUT))
    command = stack.step(readings, inhibit)
    if command.fault and command.fault.code in (Fault.STALE_SCAN, Fault.STALE_DEPTH):
        return replace(command, fault=synchronizer.find_input_fault(now_s) or command.fault)
    return command
