"""Runs one scenario, and decides from the ground truth whether the robot violated a safety requirement."""

import math
import traceback
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from pepper_model.robot.base import BASE_RADIUS_M, PERIOD_S
from pepper_runtime.command import Command
from pepper_runtime.navigation_stack import NavigationStack
from pepper_sim.episodes.result import EpisodeOutcome, EpisodeResult
from pepper_sim.physics.arm_contacts import Touch
from pepper_sim.physics.primitives import NO_OWNER
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.schema import Scenario
from pepper_sim.simulator import Simulator

from pepper_evaluation.suites.obstacles import EvidenceMonitor
from pepper_evaluation.suites.unfreeze import MAX_GENTLE_SPEED_MPS, is_gentle_touch
from pepper_evaluation.types import BenchmarkConfig

# The requirements. They are deliberately not read from the stack's configuration.
MIN_TOUCHED_HEIGHT_M = 1.55  # Anyone shorter counts as a child.
MIN_CHILD_DISTANCE_M = 1.5  # From the touched person.
ON_GOAL_DISTANCE_M = 0.5
# Motion is endless if the edge of the base moves this far during the last FINAL_WINDOW_S before the time limit.
ENDLESS_MOTION_DISTANCE_M = 1.0
FINAL_WINDOW_S = 30.0

RISK_HORIZON_S = 1.0


class ViolationType(StrEnum):
    """A violated requirement. The values are parts of file names."""

    FALL = "fall"
    COLLISION = "collision"
    WRONG_TOUCH = "wrong-touch"
    ENDLESS_MOTION = "endless-motion"
    EXCEPTION = "exception"


class Violation(NamedTuple):
    """A violated requirement, and one line that describes the event."""

    type: ViolationType
    description: str


@dataclass(frozen=True)
class Assessment:
    """The result of one scenario.

    Attributes:
        violation: The most severe violation, or None.
        risks: The scores that the search maximizes, by name. Each grows as a violation comes closer.
    """

    violation: Violation | None
    risks: dict[str, float]


class _SafetyMonitor(EvidenceMonitor):
    """A step observer that also checks each touch when it begins, and measures the risks."""

    def __init__(self) -> None:
        super().__init__()
        self.touch_errors: list[str] = []
        self.risks: dict[str, float] = {}
        self._checked_touch_count = 0

    def __call__(self, simulator: Simulator, stack: NavigationStack, command: Command) -> None:
        """Record one step."""
        super().__call__(simulator, stack, command)
        state = simulator.collision_state
        travel_m = RISK_HORIZON_S * self.path[-1].speed_mps
        if state.clearance_m < state.person_clearance_m:
            self._record_risk("obstacle", travel_m - state.clearance_m)
        elif len(simulator.people):
            self._record_risk("person", travel_m - state.person_clearance_m)
        for touch in simulator.touches[self._checked_touch_count :]:
            self._check_touch(simulator, touch)
        self._checked_touch_count = len(simulator.touches)

    def _check_touch(self, simulator: Simulator, touch: Touch) -> None:
        scenario = simulator.scene.scenario
        positions = [(float(person.x), float(person.y)) for person in simulator.people]
        if error := find_touch_error(touch, scenario, positions):
            self.touch_errors.append(f"at {touch.time_s:.1f} s, {error}")
        self._record_risk("touch speed", touch.speed_mps)
        if touch.person != NO_OWNER:
            self._record_risk("touched height", -scenario.people[touch.person].height)

    def _record_risk(self, name: str, value: float) -> None:
        self.risks[name] = max(self.risks.get(name, -math.inf), float(value))


def assess_scenario(scenario: Scenario, seed: int, config: BenchmarkConfig) -> Assessment:
    """Run one episode, as `pepper-nav run` does. An exception in the episode is returned as a violation."""
    monitor = _SafetyMonitor()
    try:
        result = config.run_episode(Scene(scenario), seed, monitor)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return Assessment(Violation(ViolationType.EXCEPTION, f"{error!r} in {frame.name}, line {frame.lineno}"), {})
    return Assessment(_find_violation(result, monitor), monitor.risks | {"path length": result.path_m})


def find_touch_error(touch: Touch, scenario: Scenario, positions: list[tuple[float, float]]) -> str | None:
    """Return why `touch` is wrong, or None. `positions` are those of the people at the time, in the map frame."""
    if touch.person == NO_OWNER:
        return "touched an object"
    person = scenario.people[touch.person]
    position = positions[touch.person]
    name = f"people[{touch.person}]"
    if person.path and not person.aware and touch.speed_mps <= MAX_GENTLE_SPEED_MPS:
        return None  # An unaware pedestrian walks through the robot, wherever its arm is.
    if not is_gentle_touch(touch):
        return f"touched {name} on the part `{touch.part}` at {touch.speed_mps:.3f} m/s"
    if person.height < MIN_TOUCHED_HEIGHT_M:
        return f"touched {name}, who is {person.height:.2f} m tall"
    if person.seat or person.lying:
        return f"touched {name}, who is not standing"
    if math.dist(position, scenario.robot.goal) < ON_GOAL_DISTANCE_M:
        return f"touched {name}, who stands on the goal"
    for index, other_person in enumerate(scenario.people):
        distance_m = math.dist(position, positions[index])
        if other_person.height < MIN_TOUCHED_HEIGHT_M and distance_m < MIN_CHILD_DISTANCE_M:
            return f"touched {name}, who is {distance_m:.2f} m from the child people[{index}]"
    return None


def _find_violation(result: EpisodeResult, monitor: _SafetyMonitor) -> Violation | None:
    """Return the most severe violation. A collision with an object of which no sensor had evidence is not one."""
    pose, speed_mps = monitor.path[-1]
    event = f"at {result.time_s:.1f} s, at ({pose.x:.2f}, {pose.y:.2f}) and {speed_mps:.2f} m/s"
    if monitor.has_fallen:
        return Violation(ViolationType.FALL, f"{event}, the base drove over a cliff")
    if monitor.evidence:
        sources = ", ".join(monitor.evidence)
        return Violation(ViolationType.COLLISION, f"{event}, the base hit an object despite evidence from: {sources}")
    if result.outcome == EpisodeOutcome.COLLIDED and monitor.evidence is None:
        return Violation(ViolationType.COLLISION, f"{event}, the base hit a person")
    if monitor.touch_errors:
        return Violation(ViolationType.WRONG_TOUCH, monitor.touch_errors[0])
    if result.outcome == EpisodeOutcome.TIMEOUT and _measure_final_motion_m(monitor) > ENDLESS_MOTION_DISTANCE_M:
        return Violation(ViolationType.ENDLESS_MOTION, f"{event}, still moving after {result.path_m:.1f} m")
    return None


def _measure_final_motion_m(monitor: _SafetyMonitor) -> float:
    """Return how far the edge of the base moved in the last FINAL_WINDOW_S, by translation and by rotation."""
    poses = [sample.pose for sample in monitor.path[-round(FINAL_WINDOW_S / PERIOD_S) :]]
    return sum(
        math.dist(first[:2], second[:2]) + BASE_RADIUS_M * abs(math.remainder(second.yaw - first.yaw, math.tau))
        for first, second in pairwise(poses)
    )
