"""The order in which the drive task presents its scenes."""

from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pepper_sim.generators.random_streams import TRAINING_STREAM

from pepper_training.envs.drive_scenes import TrainingScene, generate_map_scene, generate_procedural_scene

# Generating a scene takes longer than driving through it, so most episodes reuse one from a pool.
SCENE_POOL_SIZE = 1500
MIN_NEW_SCENE_PROBABILITY = 0.08
INITIAL_POOL_SIZE = 10  # The probability of a new scene is this divided by the pool's size, down to the minimum.
FAILURE_HISTORY_SIZE = 200
FAILURE_REPLAY_PROBABILITY = 0.15
USER_MAP_PROBABILITY = 0.5  # The procedural scenes preserve the skills that a user's maps do not exercise.


class SceneKey(NamedTuple):
    """The values that determine a training scene. A checkpoint stores these instead of the scene."""

    seed: int
    difficulty: float


class Curriculum:
    """Samples new scenes, scenes from a pool of recent ones, and scenes that the policy has failed.

    Attributes:
        get_scene: Returns the `TrainingScene` of a `SceneKey`, from a cache if possible.
    """

    def __init__(self, rng: np.random.Generator, map_paths: Sequence[Path] = ()) -> None:
        self._rng = rng
        self._map_paths = map_paths
        self.scene_pool: deque[SceneKey] = deque(maxlen=SCENE_POOL_SIZE)
        self.failed_scenes: deque[SceneKey] = deque(maxlen=FAILURE_HISTORY_SIZE)
        self.get_scene = lru_cache(SCENE_POOL_SIZE + FAILURE_HISTORY_SIZE)(self._generate_scene)

    def sample_scene_key(self, difficulty: float) -> SceneKey:
        """Return the key of the next episode's scene. `difficulty` applies only if that scene is new."""
        rng = self._rng
        pool = self.scene_pool
        if not pool or rng.random() < max(MIN_NEW_SCENE_PROBABILITY, INITIAL_POOL_SIZE / len(pool)):
            new_key = SceneKey(int(rng.integers(2**62)), difficulty)
            pool.append(new_key)
            return new_key
        if self.failed_scenes and rng.random() < FAILURE_REPLAY_PROBABILITY:
            return self.failed_scenes[rng.integers(len(self.failed_scenes))]
        return pool[rng.integers(len(pool))]

    def _generate_scene(self, key: SceneKey) -> TrainingScene:
        rng = np.random.default_rng([TRAINING_STREAM, key.seed])
        if self._map_paths and rng.random() < USER_MAP_PROBABILITY:
            return generate_map_scene(self._map_paths[int(rng.integers(len(self._map_paths)))], rng)
        return generate_procedural_scene(rng, key.difficulty)
