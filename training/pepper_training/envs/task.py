"""The base class of the batched simulator's tasks, and the record that holds one environment of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from pepper_model.jit.record import Array, Record, array_field, create_record_dtype
from pepper_policies.learned.onnx_policy import PolicySpec
from pepper_sim.generators.random_streams import TRAINING_STREAM

from pepper_training.migration import DIFFICULTY_KEY

MAX_DIFFICULTY = 1.0


class EnvState(Record):
    """The fields that every environment has. On CUDA, only these are copied to and from the GPU in each step."""

    action: Array = array_field("f4", 0)  # Sized by `create_env_dtype`, as is the observation.
    observation: Array = array_field("f4", 0)
    reward: float
    terminated: bool
    truncated: bool
    is_success: bool


State = TypeVar("State", bound=EnvState)


class Task(ABC, Generic[State]):
    """A reinforcement learning task. One instance serves all environments of a batch.

    Attributes:
        spec: The observation and action layout of the policy.
        dtype: The dtype of one environment's record.
        step: A kernel that reads a record's action, and writes its observation, reward and termination flags.
        difficulty: The level of the curriculum, from 0 to `MAX_DIFFICULTY`.
        rng: The source of all randomness at the start of an episode.
    """

    spec: ClassVar[PolicySpec]
    dtype: np.dtype[np.void]
    step: Callable[[State], None]
    difficulty = MAX_DIFFICULTY

    def __init__(self) -> None:
        self.seed(0)

    def seed(self, seed: int) -> None:
        """Reset the random number generator and any curriculum."""
        self.rng = np.random.default_rng([TRAINING_STREAM, seed])

    def get_state(self) -> dict[str, Any]:
        """Return the entries that a checkpoint stores for this task."""
        return {DIFFICULTY_KEY: self.difficulty, "rng": self.rng.bit_generator.state}

    def restore_state(self, state: dict[str, Any]) -> None:
        """Load a result of `get_state`. Call this before the first episode."""
        self.difficulty = state[DIFFICULTY_KEY]
        self.rng.bit_generator.state = state["rng"]

    @abstractmethod
    def start_episode(self, env_index: int, env: State) -> None:
        """Initialize the zeroed record `env`, including its first observation."""

    def record_outcome(self, env_index: int, is_success: bool) -> None:
        """Update the curriculum, if the task has one, after an episode has ended."""


def create_env_dtype(state_class: type[EnvState], spec: PolicySpec, **field_types: object) -> np.dtype[np.void]:
    """Return the dtype of `state_class` with the action and observation sizes of `spec`, and with `field_types`."""
    return create_record_dtype(
        state_class,
        action=array_field("f4", len(spec.output_limits)),
        observation=array_field("f4", spec.observation_size),
        **field_types,
    )
