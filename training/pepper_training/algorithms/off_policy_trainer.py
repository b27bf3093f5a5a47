"""The training loop of the wander policy: episodes with exploration noise, replayed updates and validation."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from pepper_evaluation.suites.wander import evaluate_wander_policy
from pepper_evaluation.summary import summarize_episodes
from pepper_evaluation.types import EpisodeMetrics
from pepper_model.io.atomic_write import format_csv, replace_files
from pepper_model.jit.record import Array
from pepper_policies.learned.wander import EXPERIMENT_INPUTS, LSTM_SIZE, Observation, WanderPolicy, create_wander_spec
from pepper_sim.generators.random_streams import TRAINING_STREAM
from torch.utils.tensorboard import SummaryWriter

from pepper_training.algorithms.dagger import Dagger
from pepper_training.algorithms.ddpg import Ddpg, sample_exploration_noise
from pepper_training.algorithms.expert_policy import compute_expert_label
from pepper_training.algorithms.replay_buffer import ReplayBuffer
from pepper_training.checkpoint import Checkpoint, TrainingState
from pepper_training.config import WanderConfig
from pepper_training.distributed import ProcessGroup
from pepper_training.envs.wander import WanderEnv
from pepper_training.migration import EXPERT_LABEL_COLUMN, from_stored_weights, to_stored_weights
from pepper_training.networks.actor_critic import ACTION_SIZE, RecurrentNetwork, SingleStepActor
from pepper_training.onnx_export import export_wander_policy
from pepper_training.onnx_import import load_actor_weights
from pepper_training.progress import ProgressCallback

WARMUP_STEPS = 500  # Steps of each process before the first update.
VALIDATION_METRICS = ("success", "R", "V", "covered_m2")
VALIDATION_FILE_NAME = "validation.csv"
VALIDATION_SEED = 2**63  # Outside the range from which training episodes draw their seeds.
MAX_VALIDATION_THREADS = 4  # Further threads only wait for the interpreter lock.


class OffPolicyTrainer:
    """Collects episodes in any environment whose observations are the networks' inputs, and trains on them.

    Call `restore_state` before the first episode: it opens the replay buffer.
    """

    def __init__(
        self, env: gymnasium.Env[Any, Any], config: WanderConfig, directory: Path, process_group: ProcessGroup
    ) -> None:
        torch.manual_seed(config.seed)
        self._env = env
        self._config = config
        self._process_group = process_group
        self._rng = np.random.default_rng([TRAINING_STREAM, process_group.get_process_seed(config.seed)])
        self.observation_names = EXPERIMENT_INPUTS[config.experiment]
        self.step_count = 0  # Summed over all processes.
        network = RecurrentNetwork(self.observation_names, is_critic=False)
        self.actor = SingleStepActor(network, self.observation_names)
        if config.start_from:
            load_actor_weights(self.actor, create_wander_spec(config.experiment), config.start_from)
        self.algorithm = Dagger(network, config) if config.method == "imitation" else Ddpg(network, config)
        process_group.synchronize_gradients(self.algorithm.optimizer)
        example_row = _create_row(self._reset_env(seed=0), np.zeros(ACTION_SIZE), reward=0.0)
        self._replay_buffer = ReplayBuffer(directory / "replay", example_row, config.replay_size)

    def get_state(self) -> TrainingState:
        """Flush the replay buffer, and return all other state on which the run depends between two episodes."""
        self._replay_buffer.flush()
        return {
            "weights": to_stored_weights(self.algorithm.state_dict()),
            "optimizer": self.algorithm.optimizer.state_dict(),
            "steps": self.step_count,
            "rows": self._replay_buffer.added_row_count,
            "rng": self._rng.bit_generator.state,
        }

    def restore_state(self, state: TrainingState) -> None:
        """Load a result of `get_state`. The learning rates remain those of the current configuration."""
        self.algorithm.load_state_dict(from_stored_weights(state["weights"]))
        optimizer = self.algorithm.optimizer
        optimizer.load_state_dict(state["optimizer"] | {"param_groups": optimizer.state_dict()["param_groups"]})
        self._replay_buffer.open(state["rows"])
        self.step_count = state["steps"]
        self._rng.bit_generator.state = state["rng"]

    def run_episode(self, max_step_count: int) -> None:
        """Collect one episode, with updates along the way. It is truncated when `step_count` reaches the argument."""
        config = self._config
        observation = self._reset_env(seed=int(self._rng.integers(2**62)))
        lstm_state = [torch.zeros(LSTM_SIZE, device=config.device)] * 2
        noise = np.zeros(ACTION_SIZE)
        final_step_count = min(max_step_count, self.step_count + config.episode_steps * self._process_group.size)
        terminated = False
        truncated = False
        while not (terminated or truncated or self.step_count >= final_step_count):
            with torch.inference_mode():
                inputs = [torch.as_tensor(observation[name], device=config.device) for name in self.observation_names]
                policy_action, *lstm_state = self.actor(*inputs, *lstm_state)
            noise = sample_exploration_noise(noise, config.exploration, self._rng)
            action = np.clip(policy_action.cpu().numpy() + noise, -1.0, 1.0)
            self.step_count += self._process_group.size
            self._update_if_due()  # Before the step, so that a GPU runs the update while the simulator advances.
            next_observation, reward, terminated, truncated, _ = self._env.step(action)
            self._replay_buffer.add_row(_create_row(observation, action, float(reward)))
            observation = self._add_expert_label(next_observation)
        last_row = _create_row(observation, np.zeros(ACTION_SIZE), reward=0.0, is_last=True, is_terminal=terminated)
        self._replay_buffer.add_row(last_row)

    def _reset_env(self, seed: int) -> Observation:
        observation, _ = self._env.reset(seed=seed)
        return self._add_expert_label(observation)

    def _add_expert_label(self, observation: Observation) -> Observation:
        """Return the observation with the expert's label for the current state, if the algorithm needs one."""
        if self._config.method != "imitation":
            return observation
        return observation | {EXPERT_LABEL_COLUMN: compute_expert_label(self._env.get_wrapper_attr("episode"))}

    def _update_if_due(self) -> None:
        config = self._config
        process_step_count = self.step_count // self._process_group.size
        if process_step_count > WARMUP_STEPS and process_step_count % config.steps_per_update == 0:
            batch = self._replay_buffer.sample_sequences(config.traces, config.trace_steps, self._rng)
            self.algorithm.update({name: values.to(config.device) for name, values in batch.items()}, self.step_count)


def train_wander(
    config: WanderConfig,
    output_directory: Path,
    process_group: ProcessGroup,
    provenance: dict[str, str],
    report_progress: ProgressCallback,
) -> Path:
    """Train or resume the wander policy, and return the path of the ONNX file, which only the main process writes.

    Every `config.validate_every` steps, the actor is exported, and the exported file is validated.
    """
    env = WanderEnv(config.experiment, config.points, config.maps)
    model_path = output_directory / "wander.onnx"
    trainer = OffPolicyTrainer(env, config, output_directory, process_group)
    checkpoint = Checkpoint(output_directory, config, process_group)
    validation_rows: list[dict[str, float]] = []

    def get_state() -> TrainingState:
        return trainer.get_state() | {"curve": validation_rows}

    def restore_state(state: TrainingState) -> None:
        trainer.restore_state(state)
        validation_rows[:] = state["curve"]

    def run_validation(summary_writer: SummaryWriter) -> None:
        metadata = provenance | {"steps": str(trainer.step_count)}
        export_wander_policy(trainer.actor, env, config.experiment, metadata, model_path)
        metrics = _evaluate_model(env, model_path, config.validation_episodes)
        validation_rows.append({"steps": trainer.step_count, **metrics})
        summary_writer.add_scalars("validation", metrics, trainer.step_count)
        table = format_csv(validation_rows[0], (row.values() for row in validation_rows))
        replace_files(output_directory, {VALIDATION_FILE_NAME: table})

    checkpoint.resume(get_state(), restore_state)
    with checkpoint.handle_stop_signals(), SummaryWriter(str(output_directory)) as summary_writer:
        while trainer.step_count < config.steps:
            completed_periods = trainer.step_count // config.validate_every
            validation_step = min((completed_periods + 1) * config.validate_every, config.steps)
            trainer.run_episode(validation_step)
            is_validation_due = trainer.step_count >= validation_step
            if is_validation_due and process_group.is_main_process:
                run_validation(summary_writer)
            if is_validation_due or checkpoint.is_save_due():
                checkpoint.save(get_state())
            report_progress(trainer.step_count, _format_latest_metrics(validation_rows))
    if process_group.is_main_process and not model_path.exists():
        export_wander_policy(trainer.actor, env, config.experiment, provenance, model_path)
    return model_path


def _create_row(
    observation: Observation, action: Array, reward: float, is_last: bool = False, is_terminal: bool = False
) -> dict[str, Any]:
    """Return a replay buffer row. `is_last` marks an episode's final observation, `is_terminal` one without value."""
    return {
        **observation,
        "action": np.asarray(action, np.float32),
        "reward": np.float32(reward),
        "is_last": is_last,
        "is_terminal": is_terminal,
    }


def _evaluate_model(env: WanderEnv, model_path: Path, episode_count: int) -> dict[str, float]:
    """Return `VALIDATION_METRICS` on a fixed set of scenes, which neither training nor any benchmark uses."""
    rngs = np.random.default_rng([TRAINING_STREAM, VALIDATION_SEED]).spawn(episode_count)
    scenes = [env.sample_scene(rng) for rng in rngs]

    def run_episode(index: int) -> EpisodeMetrics:
        return evaluate_wander_policy(WanderPolicy(model_path), scenes[index], rngs[index], index)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_VALIDATION_THREADS)) as executor:
        summary = summarize_episodes(list(executor.map(run_episode, range(episode_count))))
    return {name: round(summary[name], 4) for name in VALIDATION_METRICS}


def _format_latest_metrics(validation_rows: list[dict[str, float]]) -> str:
    if not validation_rows:
        return ""
    return f"success {validation_rows[-1]['success']:.0%}, V {validation_rows[-1]['V']:.2f}"
