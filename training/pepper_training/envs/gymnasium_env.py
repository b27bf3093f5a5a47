"""The tasks of the batched simulator as single and vector Gymnasium environments."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from pepper_model.jit.record import Array
from pepper_policies.learned.onnx_policy import PolicySpec
from pepper_sim.batch import Batch, CudaBatch

from pepper_training.envs.drive import DriveTask
from pepper_training.envs.reach import ReachTask
from pepper_training.envs.reach_baseline import ReachBaselineTask
from pepper_training.envs.task import EnvState, Task

TASK_CLASSES: dict[str, type[Task[Any]]] = {"drive": DriveTask, "reach": ReachTask, "paper-reach": ReachBaselineTask}
OBSERVATION_BOUND = 50.0  # Far above the magnitude of any observation.


class SingleEnv(gymnasium.Env[Array, Array]):
    """One environment of a task. `task` is a key of `TASK_CLASSES`, and `task_options` go to its constructor."""

    def __init__(self, task: str, **task_options: Any) -> None:
        self.task = TASK_CLASSES[task](**task_options)
        self.observation_space = _create_observation_space(self.task.spec)
        self.action_space = _create_action_space(self.task.spec)
        self._is_seeded = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Start an episode. A seed also resets the task's curriculum."""
        super().reset(seed=seed)
        if seed is not None or not self._is_seeded:
            self.task.seed(int(self.np_random.integers(2**32)))
            self._is_seeded = True
        self._state: EnvState = np.zeros(1, self.task.dtype)[0]
        self.task.start_episode(0, self._state)
        return self._state.observation.copy(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Apply an action whose elements are in [-1, 1]."""
        state = self._state
        state.action = action
        self.task.step(state)
        terminated = bool(state.terminated)
        truncated = bool(state.truncated)
        is_success = bool(state.is_success)
        if terminated or truncated:
            self.task.record_outcome(0, is_success)
        return state.observation.copy(), float(state.reward), terminated, truncated, {"is_success": is_success}


class BatchEnv(VectorEnv[Array, Array, Array]):
    """`num_envs` environments of a task, stepped by one kernel call on CPU threads or on CUDA."""

    metadata: ClassVar = {"autoreset_mode": AutoresetMode.SAME_STEP}  # type: ignore[misc]

    def __init__(self, task: str, num_envs: int = 256, cuda: bool = False, **task_options: Any) -> None:
        self.task = TASK_CLASSES[task](**task_options)
        self.num_envs = num_envs
        batch_arguments = (self.task.dtype, num_envs, self.task.step)
        self._batch = CudaBatch(*batch_arguments, last_shared="is_success") if cuda else Batch(*batch_arguments)
        self.single_observation_space = _create_observation_space(self.task.spec)
        self.single_action_space = _create_action_space(self.task.spec)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Start an episode in every environment. A seed also resets the task's curriculum."""
        if seed is not None:
            self.task.seed(seed)
        for index in range(self.num_envs):
            self.task.start_episode(index, self._batch.clear(index))
        return self._copy_column("observation"), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Apply one action to each environment. One whose episode ends is reset within the same step."""
        self._batch.records["action"] = actions
        self._batch.step()
        observations_before_reset = self._copy_column("observation")
        rewards = self._copy_column("reward")
        terminated = self._copy_column("terminated")
        truncated = self._copy_column("truncated")
        is_success = self._copy_column("is_success")
        is_done = terminated | truncated
        for index in np.flatnonzero(is_done).tolist():
            self.task.record_outcome(index, bool(is_success[index]))
            self.task.start_episode(index, self._batch.clear(index))
        info: dict[str, Any] = {}
        if is_done.any():
            info = {
                "final_obs": observations_before_reset,
                "_final_obs": is_done,
                "final_info": {"is_success": is_success, "_is_success": is_done},
                "_final_info": is_done,
            }
        return self._copy_column("observation"), rewards, terminated, truncated, info

    def _copy_column(self, field_name: str) -> Array:
        return np.array(self._batch.records[field_name])


def _create_observation_space(spec: PolicySpec) -> Box:
    return Box(-OBSERVATION_BOUND, OBSERVATION_BOUND, (spec.observation_size,), np.float32)


def _create_action_space(spec: PolicySpec) -> Box:
    return Box(-1.0, 1.0, (len(spec.output_limits),), np.float32)
