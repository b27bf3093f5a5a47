"""The wander paper's task as a Gymnasium environment."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from pepper_localmap.mapping.point_buffer import MEMORY_RADIUS_M
from pepper_model.jit.record import Array
from pepper_policies.learned.wander import EXPERIMENT_INPUTS, INPUT_SHAPES, Observation
from pepper_sim.episodes.wander_task import WanderEpisode, generate_wander_room
from pepper_sim.generators.map_routes import generate_map_route_scene
from pepper_sim.generators.random_streams import TRAINING_STREAM
from pepper_sim.scenarios.scene import Scene

MAX_NORMALIZED_RANGE = 1.1  # Noise can lengthen a measured range beyond the lasers' maximum.


def sample_points(points: Array, count: int, rng: np.random.Generator) -> Array:
    """Return `count` rows as in section 4.3: a uniform sample, or all of `points` followed by random repeats."""
    if len(points) >= count:
        return points[rng.permutation(len(points))[:count]]
    return np.vstack([points, points[rng.integers(len(points), size=count - len(points))]])


class WanderEnv(gymnasium.Env[Any, Array]):
    """Driving without a goal. An episode succeeds if it reaches the step limit without a collision.

    Args:
        experiment: The paper's experiment, from 1 to 3, which selects the observations.
        points: The number of local map points in each observation.
        maps: map_server files to use instead of generated rooms.
    """

    def __init__(self, experiment: int = 3, points: int = 64, maps: Sequence[Path] = ()) -> None:
        self._experiment = experiment
        self._point_count = points
        self._map_paths = tuple(map(Path, maps))
        spaces: dict[str, Box] = {
            "depth": Box(0, 255, INPUT_SHAPES["depth"], np.uint8),
            "points": Box(-2 * MEMORY_RADIUS_M, 2 * MEMORY_RADIUS_M, (points, 2), np.float32),
            "ranges": Box(0.0, MAX_NORMALIZED_RANGE, INPUT_SHAPES["ranges"], np.float32),
            "odometry": Box(-1.0, 1.0, INPUT_SHAPES["odometry"], np.float32),
        }
        self.observation_space: gymnasium.Space[Any] = gymnasium.spaces.Dict(
            {name: spaces[name] for name in EXPERIMENT_INPUTS[experiment]}
        )
        self.action_space = Box(-1.0, 1.0, (3,), np.float32)

    def sample_scene(self, rng: np.random.Generator) -> Scene:
        """Return a furnished scene on one of the maps or, if there are none, a generated room."""
        if self._map_paths:
            return generate_map_route_scene(self._map_paths[rng.integers(len(self._map_paths))], rng)
        return generate_wander_room(self._experiment, rng)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode in a new scene."""
        super().reset(seed=seed)
        self._rng = np.random.default_rng([TRAINING_STREAM, int(self.np_random.integers(2**62))])
        self.episode = WanderEpisode(self.sample_scene(self._rng), self._experiment, self._rng)
        return self._create_observation(), {}

    def step(self, action: Array) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Apply (vx, vy, wz), as fractions of the base's speed limits."""
        reward = self.episode.step(action)
        terminated = self.episode.has_collided
        truncated = self.episode.is_done and not terminated
        return self._create_observation(), reward, terminated, truncated, {"is_success": truncated}

    def _create_observation(self) -> Observation:
        observation = {name: self.episode.observation[name] for name in self.episode.input_names}
        if "points" in observation:
            observation["points"] = sample_points(observation["points"], self._point_count, self._rng)
        return observation
