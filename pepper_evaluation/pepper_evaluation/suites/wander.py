"""The `paper` suite: the wander paper's validation, in which success is 500 steps without a collision or a shield."""

import math
from functools import cache

import cv2
import numpy as np
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import Twist
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_policies.learned.wander import WanderPolicy
from pepper_runtime.status import describe_invalid_output
from pepper_sim.episodes.result import EpisodeOutcome
from pepper_sim.episodes.wander_task import WanderEpisode, generate_wander_room
from pepper_sim.generators.random_streams import create_evaluation_rng
from pepper_sim.scenarios.scene import Scene

from pepper_evaluation.types import BenchmarkConfig, EpisodeMetrics

COVERAGE_RESOLUTION_M = 0.01

_load_policy = cache(WanderPolicy)


def run_wander_episode(config: BenchmarkConfig, seed: int) -> EpisodeMetrics:
    """Run one episode of `paper`. The model's inputs determine which of the paper's experiments it is."""
    policy = _load_policy(config.options.wander_model)
    rng = create_evaluation_rng(seed)
    return evaluate_wander_policy(policy, generate_wander_room(policy.experiment, rng), rng, seed)


def evaluate_wander_policy(policy: WanderPolicy, scene: Scene, rng: np.random.Generator, seed: int) -> EpisodeMetrics:
    """Run `policy` in `scene`, and return the paper's total reward R and speed V, the covered area and the steps.

    V is computed from the base's true velocity, which lags the command. `seed` only labels the result.

    Raises:
        InputError: The policy produced a non-finite action.
    """
    episode = WanderEpisode(scene, policy.experiment, rng)
    total_reward = 0.0
    positions = [episode.pose.xy]
    speeds_mps = []
    policy.reset_state()
    while not episode.is_done:
        total_reward += episode.step(policy.compute_action(episode.observation))
        invalid_model_path = policy.pop_invalid_output()
        if invalid_model_path:
            raise InputError(describe_invalid_output(invalid_model_path))
        velocity = Twist(*episode.world.robot.velocity.item())
        positions.append(episode.pose.xy)
        speeds_mps.append(velocity.vx * math.cos(velocity.wz))
    return EpisodeMetrics(
        seed,
        outcome=EpisodeOutcome.COLLIDED if episode.has_collided else EpisodeOutcome.ARRIVED,
        episode_metrics={
            "R": total_reward,
            "V": float(np.mean(speeds_mps)),
            "covered_m2": compute_covered_area_m2(np.array(positions)),
            "steps": episode.step_count,
        },
    )


def compute_covered_area_m2(positions: Array) -> float:
    """Return the floor area that the base sweeps along `positions`, in m, shape (n, 2).

    For comparison, circling as tightly as possible at 0.3 m/s covers 2 m².
    """
    vertices = np.rint((positions - positions.min(axis=0) + BASE_RADIUS_M) / COVERAGE_RESOLUTION_M).astype(np.int32)
    swept_cells = np.zeros(vertices.max(axis=0)[::-1] + math.ceil(BASE_RADIUS_M / COVERAGE_RESOLUTION_M) + 1, np.uint8)
    thickness = round(2 * BASE_RADIUS_M / COVERAGE_RESOLUTION_M) - 1
    cv2.polylines(swept_cells, [vertices], isClosed=False, color=(1,), thickness=thickness)
    return float(np.count_nonzero(swept_cells)) * COVERAGE_RESOLUTION_M**2
