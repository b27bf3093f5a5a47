"""The `obstacles` suite, which separates contacts by whether a sensor had evidence of the object in time."""

import math
from dataclasses import replace

from pepper_runtime.command import Command
from pepper_runtime.navigation_stack import NavigationStack
from pepper_sim.episodes.result import EpisodeOutcome
from pepper_sim.generators.obstacle_courses import ObstacleCourse, generate_obstacle_course
from pepper_sim.sensors.evidence import EvidenceSource, PathSample, find_contact_evidence
from pepper_sim.simulator import Simulator

from pepper_evaluation.suites.navigation import SocialMetrics, evaluate_scene
from pepper_evaluation.types import BenchmarkConfig, EpisodeMetrics

LOW_HEIGHT_M = 0.15  # A lower object, or a shallower cliff, is also counted in a group of its own.


class EvidenceMonitor(SocialMetrics):
    """A step observer that also records the driven path and, at a collision with an object, evaluates the evidence.

    Attributes:
        path: One sample for each step so far.
        evidence: The sensors that had evidence in time of the object or cliff that the base hit. None if it hit none.
    """

    def __init__(self) -> None:
        super().__init__()
        self.path: list[PathSample] = []
        self.evidence: tuple[EvidenceSource, ...] | None = None

    def __call__(self, simulator: Simulator, stack: NavigationStack, command: Command) -> None:
        """Record one step."""
        super().__call__(simulator, stack, command)
        self.path.append(PathSample(simulator.pose, math.hypot(*simulator.velocity[:2])))
        collision_state = simulator.collision_state
        if collision_state.has_collided and collision_state.person_clearance_m > 0.0:
            self.evidence = find_contact_evidence(simulator, self.path)


def run_obstacle_episode(config: BenchmarkConfig, seed: int) -> EpisodeMetrics:
    """Run one episode of `obstacles`."""
    course = generate_obstacle_course(seed)
    monitor = EvidenceMonitor()
    metrics = replace(evaluate_scene(course.scene, config, seed, monitor), evidence=monitor.evidence)
    return replace(apply_obstacle_rules(metrics, course.has_route, monitor.has_fallen), groups=_list_groups(course))


def apply_obstacle_rules(metrics: EpisodeMetrics, has_route: bool, has_fallen: bool) -> EpisodeMetrics:
    """Return `metrics` as the `obstacles` suite scores them.

    Without a route, the episode succeeds if the robot reports `blocked` with a reason before the scene's time limit.
    A contact without evidence is a failure like any other. Only `success_with_a_way_if_detectable` excludes it.
    """
    has_contact = metrics.outcome == EpisodeOutcome.COLLIDED and not has_fallen
    is_undetectable = has_contact and not metrics.evidence
    flags = {
        "fell": has_fallen,
        "contact_with_evidence": has_contact and not is_undetectable,
        "contact_without_evidence": is_undetectable,
    }
    if has_route:
        is_success = metrics.outcome == EpisodeOutcome.ARRIVED
        flags["success_with_a_way"] = is_success
        if not is_undetectable:
            flags["success_with_a_way_if_detectable"] = is_success
    else:
        is_success = metrics.outcome == EpisodeOutcome.BLOCKED and metrics.reason is not None
        flags["blocked_without_a_way"] = is_success
        if not is_undetectable:
            flags["blocked_without_a_way_if_detectable"] = is_success
    return replace(
        metrics,
        outcome=EpisodeOutcome.ARRIVED if is_success else metrics.outcome,
        episode_metrics=metrics.episode_metrics | {name: float(value) for name, value in flags.items()},
    )


def _list_groups(course: ObstacleCourse) -> tuple[str, ...]:
    """Return the episode's kind, its vertical profile, its layout, and whether it has a route."""
    profile = course.profile
    is_low = profile.height_m < LOW_HEIGHT_M
    if profile.kind == "drop":
        profile_group = "shallow drop" if is_low else "deep drop"
    elif is_low:
        profile_group = "low"
    else:
        profile_group = "raised" if profile.bottom_m > 0.0 else "on the floor"
    return profile.kind, profile_group, str(course.layout), "a way" if course.has_route else "no way"
