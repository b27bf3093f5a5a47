"""PPO (Schulman et al., 2017) from Stable-Baselines3, for the tasks of the batched simulator."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure

from pepper_training.checkpoint import Checkpoint, TrainingState
from pepper_training.config import DriveConfig, PpoConfig
from pepper_training.distributed import ProcessGroup
from pepper_training.envs.gymnasium_env import BatchEnv
from pepper_training.envs.task import MAX_DIFFICULTY
from pepper_training.onnx_import import load_actor_weights
from pepper_training.progress import ProgressCallback
from pepper_training.sb3 import Sb3Env, export_model, get_actor

ROLLOUT_STEPS = 48
MINIBATCH_COUNT = 8
EPOCH_COUNT = 3
GAE_LAMBDA = 0.92
MIN_LEARNING_RATE_FRACTION = 0.02
STATISTICS_WINDOW_EPISODES = 1000
INITIAL_LOG_STD = -0.6
FINE_TUNING_LOG_STD = -1.2
CRITIC_WARMUP_ROLLOUTS = 10  # A model file has no critic, so fine-tuning freezes the actor for this long.


def train_ppo(
    config: PpoConfig,
    output_directory: Path,
    process_group: ProcessGroup,
    provenance: dict[str, str],
    report_progress: ProgressCallback,
) -> Path:
    """Train or resume a policy, and return the path of the ONNX file, which only the main process writes."""
    task_options = {"maps": config.maps} if isinstance(config, DriveConfig) else {}
    env = Sb3Env(BatchEnv(config.policy, config.worlds, config.device == "cuda", **task_options))
    task = env.batch.task
    model = _create_model(config, env, process_group)
    checkpoint = Checkpoint(output_directory, config, process_group)
    if config.start_from:
        load_actor_weights(get_actor(model), task.spec, config.start_from)
        model.policy.optimizer.register_step_pre_hook(lambda *_: _drop_actor_gradients_in_warmup(model))
        task.difficulty = MAX_DIFFICULTY

    def get_state() -> TrainingState:
        return {
            "weights": model.policy.state_dict(),
            "optimizer": model.policy.optimizer.state_dict(),
            **task.get_state(),
            "steps": model.num_timesteps * process_group.size,
        }

    def restore_state(state: TrainingState) -> None:
        model.policy.load_state_dict(state["weights"])
        model.policy.optimizer.load_state_dict(state["optimizer"])
        model.num_timesteps = state["steps"] // process_group.size
        task.restore_state(state)

    def on_rollout_boundary() -> None:
        successes = model.ep_success_buffer
        metrics_text = f"success {np.mean(successes):.1%}" if successes else ""
        report_progress(model.num_timesteps * process_group.size, metrics_text)
        if checkpoint.is_save_due():
            checkpoint.save(get_state())

    checkpoint.resume(get_state(), restore_state)
    process_group.synchronize_gradients(model.policy.optimizer)
    model.set_logger(configure(str(output_directory), ["tensorboard"]))
    with checkpoint.handle_stop_signals():
        remaining_steps = max(config.steps // process_group.size - model.num_timesteps, 0)
        model.learn(remaining_steps, _RolloutBoundaryCallback(on_rollout_boundary), reset_num_timesteps=False)
        checkpoint.save(get_state())
    model_path = output_directory / f"{config.policy}.onnx"
    if process_group.is_main_process:
        export_model(model, env, model_path, provenance)
    return model_path


def _create_model(config: PpoConfig, env: Sb3Env, process_group: ProcessGroup) -> PPO:
    log_std = FINE_TUNING_LOG_STD if config.start_from else INITIAL_LOG_STD
    return PPO(
        "MlpPolicy",
        env,
        learning_rate=lambda remaining: config.learning_rate * max(remaining, MIN_LEARNING_RATE_FRACTION),
        n_steps=ROLLOUT_STEPS,
        batch_size=config.worlds * ROLLOUT_STEPS // MINIBATCH_COUNT,
        n_epochs=EPOCH_COUNT,
        gamma=config.discount,
        ent_coef=config.entropy_bonus,
        gae_lambda=GAE_LAMBDA,
        stats_window_size=STATISTICS_WINDOW_EPISODES,
        policy_kwargs={"net_arch": list(config.layers), "activation_fn": torch.nn.SiLU, "log_std_init": log_std},
        seed=process_group.get_process_seed(config.seed),
        device=config.device,
    )


def _drop_actor_gradients_in_warmup(model: PPO) -> None:
    if model.num_timesteps <= CRITIC_WARMUP_ROLLOUTS * ROLLOUT_STEPS * model.n_envs:
        get_actor(model).zero_grad()


class _RolloutBoundaryCallback(BaseCallback):
    """Calls a function before each rollout and at the end of training, when no update is in progress."""

    def __init__(self, on_boundary: Callable[[], None]) -> None:
        super().__init__()
        self._on_boundary = on_boundary

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self._on_boundary()

    def _on_training_end(self) -> None:
        self._on_boundary()
