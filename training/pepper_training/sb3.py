"""Adapters between Stable-Baselines3 and this project's environments and model files."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pepper_model.jit.record import Array
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from pepper_training.envs.gymnasium_env import BatchEnv
from pepper_training.onnx_export import export_policy


def get_actor(model: OnPolicyAlgorithm) -> torch.nn.Module:
    """Return the deterministic actor of an `MlpPolicy`, with actions clipped to [-1, 1]. It shares its weights."""
    return torch.nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net, torch.nn.Hardtanh())


def export_model(model: OnPolicyAlgorithm, env: "Sb3Env", path: Path, origin: dict[str, str] | None = None) -> None:
    """Write an `MlpPolicy` as an ONNX file that `run`, `bench` and the launch files accept.

    Args:
        model: The trained model.
        env: Its environment. It is stepped once, to get the observations on which the file is checked.
        path: The file to write.
        origin: Further metadata to store in the file.
    """
    observations, *_ = env.step(np.zeros(env.batch.action_space.shape or ()))
    export_policy(copy.deepcopy(get_actor(model)), env.batch.task.spec, origin or {}, np.asarray(observations), path)


class Sb3Env(VecEnv):
    """Presents a `BatchEnv` through Stable-Baselines3's vector interface, which differs from Gymnasium's."""

    def __init__(self, batch: BatchEnv) -> None:
        self.batch = batch
        self.render_mode = None
        self._episode_returns = np.zeros(batch.num_envs)
        self._episode_lengths = np.zeros(batch.num_envs, int)
        super().__init__(batch.num_envs, batch.single_observation_space, batch.single_action_space)

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Seed the task, whose random number generator all environments share."""
        self.batch.task.seed(seed or 0)
        return [seed] * self.num_envs

    def reset(self) -> Array:
        """Start a new episode in every environment, and return the observations."""
        self._episode_returns[:] = 0
        self._episode_lengths[:] = 0
        observations, _ = self.batch.reset()
        return observations

    def step_async(self, actions: Array) -> None:
        """Store the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        """Step every environment, and return the observations, rewards, done flags and infos."""
        observations, rewards, terminated, truncated, batch_info = self.batch.step(self._actions)
        self._episode_returns += rewards
        self._episode_lengths += 1
        is_done = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for index in np.flatnonzero(is_done):
            infos[index] = {
                "episode": {"r": self._episode_returns[index], "l": self._episode_lengths[index]},
                "is_success": bool(batch_info["final_info"]["is_success"][index]),
                "terminal_observation": batch_info["final_obs"][index],
                "TimeLimit.truncated": not terminated[index],
            }
        self._episode_returns[is_done] = 0
        self._episode_lengths[is_done] = 0
        return observations, rewards.astype(np.float32), is_done, infos

    def close(self) -> None:
        """Do nothing: the environments hold no resources."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return this adapter's attribute, or None, once for each selected environment."""
        return [getattr(self, attr_name, None) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        """Set an attribute of this adapter, which all environments share."""
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object) -> list[Any]:
        """Call a method of this adapter once for each selected environment."""
        return [getattr(self, method_name)(*args, **kwargs) for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Return False for each selected environment: none has a Gymnasium wrapper."""
        return [False for _ in self._get_indices(indices)]
