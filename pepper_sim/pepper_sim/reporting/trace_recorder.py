"""Records an episode: a trace of every step, the robot's speech, and the animation for the report."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pepper_runtime.command import Command
from pepper_runtime.navigation_stack import NavigationStack

from pepper_sim.reporting.animation import Animation, AnimationFrame, create_estimate_frame, create_ground_truth_frame
from pepper_sim.simulator_base import SimulatorBase


class TraceRow(NamedTuple):
    """One step's ground truth, in SI units. The field names are the columns of `trace.csv`.

    The pose is in the map frame, the velocity is in the base frame, and `clearance` is from the edge of the base.
    """

    t: float
    x: float
    y: float
    yaw: float
    state: str
    vx: float
    vy: float
    wz: float
    clearance: float


@dataclass
class TraceRecorder:
    """A `StepObserver` that records an episode.

    Attributes:
        is_animated: Whether `animation` is recorded. A report needs it.
        utterances: The time in s and the text of everything that the robot said.
    """

    is_animated: bool = True
    rows: list[TraceRow] = field(default_factory=list)
    utterances: list[tuple[float, str]] = field(default_factory=list)
    animation: Animation = field(default_factory=Animation)

    def __call__(self, simulator: SimulatorBase, stack: NavigationStack, command: Command) -> None:
        self.record_step(simulator, str(command.state), command.speech, stack)

    def record_step(
        self, simulator: SimulatorBase, state: str, speech: str | None, stack: NavigationStack | None = None
    ) -> None:
        """Record one control step. `stack` is None when it runs in another process; then only ground truth is kept."""

        def create_frame() -> AnimationFrame:
            frame = create_ground_truth_frame(simulator, state)
            return frame if stack is None else frame | create_estimate_frame(simulator.pose, stack)

        if self.is_animated:
            self.animation.record_step(create_frame)
        clearance_m = max(float(simulator.collision_state.clearance_m), 0.0)
        self.rows.append(TraceRow(simulator.time_s, *simulator.pose, state, *simulator.velocity, clearance_m))
        if speech:
            self.utterances.append((simulator.time_s, speech))
