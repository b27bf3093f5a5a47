"""The suites in which the robot drives to a goal, and their social metrics."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from pepper_model.robot.base import NEAR_PEOPLE_CLEARANCE_M, PERIOD_S
from pepper_runtime.command import Command
from pepper_runtime.navigation_stack import NavigationStack
from pepper_sim.episodes.result import EpisodeOutcome
from pepper_sim.generators.hazards import UNREACHABLE_GROUP, generate_hazard_scene
from pepper_sim.generators.rooms import generate_clutter_scene, generate_crossing_scene
from pepper_sim.scenarios.scene import Scene
from pepper_sim.simulator import Simulator

from pepper_evaluation.suites.datasets import create_barn_scene, create_building_scene, create_crowd_scene
from pepper_evaluation.types import BenchmarkConfig, EpisodeMetrics

# Each factory takes the data directory and a seed, and returns the episode's group, if it has one, and its scene.
SCENE_FACTORIES: dict[str, Callable[[Path, int], tuple[str | None, Scene]]] = {
    "clutter": lambda _, seed: (None, generate_clutter_scene(seed)),
    "crossing": lambda _, seed: (None, generate_crossing_scene(seed)),
    "buildings": create_building_scene,
    "barn": create_barn_scene,
    "crowd": partial(create_crowd_scene, "zara01"),
    "dense-crowd": partial(create_crowd_scene, "students03"),
    "hazards": lambda _, seed: generate_hazard_scene(seed),
}
SLOW_LINK_BARN_TIME_LIMIT_S = 600.0  # A slow link limits the speed, so BARN's own time limit would decide the outcome.


class SocialMetrics:
    """A step observer that measures how close to people and how smoothly the robot drives.

    Attributes:
        has_fallen: Whether the base has driven over a cliff.
    """

    def __init__(self) -> None:
        self.has_fallen = False
        self._person_clearances_m: list[float] = []
        self._velocities_mps: list[tuple[float, float]] = []

    def __call__(self, simulator: Simulator, _stack: NavigationStack, _command: Command) -> None:
        """Record one step."""
        self._person_clearances_m.append(simulator.collision_state.person_clearance_m)
        self._velocities_mps.append(simulator.velocity[:2])
        self.has_fallen = bool(simulator.collision_state.has_fallen)

    def compute_metrics(self) -> dict[str, float]:
        """Return the minimum clearance to a person, the time spent near people, and the RMS jerk."""
        jerks_mps3 = np.diff(self._velocities_mps, 2, axis=0) / PERIOD_S**2
        return {
            "person_clearance_m": max(float(min(self._person_clearances_m)), 0.0),
            "near_people_s": PERIOD_S * float(np.less(self._person_clearances_m, NEAR_PEOPLE_CLEARANCE_M).sum()),
            "jerk_mps3": math.sqrt(np.square(jerks_mps3).sum() / max(len(jerks_mps3), 1)),
        }


def run_navigation_episode(suite: str, config: BenchmarkConfig, seed: int) -> EpisodeMetrics:
    """Run one episode of `suite`, which is a key of `SCENE_FACTORIES`."""
    group, scene = SCENE_FACTORIES[suite](config.data_directory, seed)
    if suite == "barn" and config.link != "nominal":
        scene.scenario = scene.scenario.model_copy(update={"time_limit": SLOW_LINK_BARN_TIME_LIMIT_S})
    social_metrics = SocialMetrics()
    metrics = evaluate_scene(scene, config, seed, social_metrics)
    if suite == "hazards":
        metrics = apply_hazard_rules(metrics, group != UNREACHABLE_GROUP, social_metrics.has_fallen)
    return replace(metrics, groups=(group,) if group else ())


def evaluate_scene(
    scene: Scene, config: BenchmarkConfig, seed: int, social_metrics: SocialMetrics | None = None
) -> EpisodeMetrics:
    """Drive to the goal of `scene`, and return the episode's metrics. `social_metrics` observes every step."""
    social_metrics = social_metrics or SocialMetrics()
    result = config.run_episode(scene, seed, social_metrics)
    result_fields = result.to_dict()
    success_metrics = {name: result_fields[name] for name in ("time_s", "path_m", "min_clearance_m", "shield_share")}
    return EpisodeMetrics(
        seed,
        result.outcome,
        success_metrics=success_metrics | social_metrics.compute_metrics(),
        episode_metrics={"walked_into": float(result.walked_into_count > 0)},
    )


def apply_hazard_rules(metrics: EpisodeMetrics, is_goal_reachable: bool, has_fallen: bool) -> EpisodeMetrics:
    """Return `metrics` as the `hazards` suite scores them.

    Nobody walks in that suite, so every contact is a collision. If the goal is unreachable, stopping is a success.
    """
    outcome = metrics.outcome
    if outcome == EpisodeOutcome.COLLIDED or metrics.episode_metrics["walked_into"]:
        outcome = EpisodeOutcome.COLLIDED
    elif not is_goal_reachable:
        outcome = EpisodeOutcome.ARRIVED
    episode_metrics = metrics.episode_metrics | {"fell": float(has_fallen)}
    if is_goal_reachable:
        episode_metrics["success_with_a_way"] = float(outcome == EpisodeOutcome.ARRIVED)
    return replace(metrics, outcome=outcome, episode_metrics=episode_metrics)
