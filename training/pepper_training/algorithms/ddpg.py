"""DDPG (Lillicrap et al., 2016) for recurrent networks, trained on sequences."""

import copy
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from pepper_model.jit.record import Array
from torch import Tensor

from pepper_training.algorithms.replay_buffer import SequenceBatch, compute_step_weights, drop_last_step
from pepper_training.config import WanderConfig
from pepper_training.networks.actor_critic import ACTION_SIZE, RecurrentNetwork

NOISE_REVERSION_RATE = 0.15  # Theta of the Ornstein-Uhlenbeck process, per step.
CRITIC_WARMUP_STEPS = 3000  # A model file has no critic, so fine-tuning freezes the actor for this long.

FirstResult = TypeVar("FirstResult")
SecondResult = TypeVar("SecondResult")


def sample_exploration_noise(previous_noise: Array, std: float, rng: np.random.Generator) -> Array:
    """Return the next value of an Ornstein-Uhlenbeck process whose increments have standard deviation `std`."""
    return (1.0 - NOISE_REVERSION_RATE) * previous_noise + rng.normal(0.0, std, ACTION_SIZE)


class Ddpg(torch.nn.Module):
    """An actor, a critic, their target networks and their optimizer."""

    def __init__(self, actor: RecurrentNetwork, config: WanderConfig) -> None:
        super().__init__()
        self._config = config
        self.actor = actor
        self.critic = RecurrentNetwork(list(actor.encoders), is_critic=True)
        self.target_actor = copy.deepcopy(self.actor).requires_grad_(False)
        self.target_critic = copy.deepcopy(self.critic).requires_grad_(False)
        self.to(config.device)
        parameter_groups = [
            {"params": self.actor.parameters(), "lr": config.actor_learning_rate},
            {"params": self.critic.parameters(), "lr": config.critic_learning_rate},
        ]
        self.optimizer = torch.optim.Adam(parameter_groups, fused=True)
        self._executor = ThreadPoolExecutor(1)
        # Each of the two calls of `_run_concurrently` gets half of the cores.
        torch.set_num_threads(min(torch.get_num_threads(), max((os.cpu_count() or 1) // 2, 1)))
        self._online_tensors = _list_state_tensors(self.actor, self.critic)
        self._target_tensors = _list_state_tensors(self.target_actor, self.target_critic)

    def update(self, batch: SequenceBatch, step_count: int) -> None:
        """Take one gradient step for both networks, and move the target networks toward them.

        Args:
            batch: The result of `ReplayBuffer.sample_sequences`.
            step_count: The number of environment steps so far.
        """
        transitions = drop_last_step(batch)
        step_weights = compute_step_weights(transitions)
        td_targets, online_outputs = self._run_concurrently(
            lambda: self._compute_td_targets(batch), lambda: self._evaluate_online_networks(transitions)
        )
        action_logits, policy_values, replay_values = online_outputs
        critic_loss = (step_weights * (replay_values - td_targets) ** 2).sum()
        saturation_penalty = self._config.saturation_cost * action_logits.square().sum(dim=-1)
        actor_loss = (step_weights * (saturation_penalty - policy_values)).sum()
        is_actor_frozen = self._config.start_from is not None and step_count < CRITIC_WARMUP_STEPS

        def compute_actor_gradients() -> None:
            if not is_actor_frozen:
                actor_loss.backward(inputs=self.optimizer.param_groups[0]["params"])

        self.optimizer.zero_grad()
        self._run_concurrently(critic_loss.backward, compute_actor_gradients)
        self.optimizer.step()
        with torch.no_grad():
            torch._foreach_lerp_(self._target_tensors, self._online_tensors, self._config.target_rate)

    @torch.no_grad()
    def _compute_td_targets(self, batch: SequenceBatch) -> Tensor:
        """Return the one-step temporal-difference target of every step but the last."""
        values, _ = _compute_action_values(self.target_critic, batch, self.target_actor(batch).tanh())
        next_step_discounts = self._config.discount * (~batch["is_terminal"][1:]).float()
        return batch["reward"][:-1] + next_step_discounts * values[1:]

    def _evaluate_online_networks(self, transitions: SequenceBatch) -> tuple[Tensor, Tensor, Tensor]:
        """Return the actor's outputs before the tanh, the values of its actions, and those of the stored actions."""
        action_logits = self.actor(transitions)
        return action_logits, *_compute_action_values(self.critic, transitions, action_logits.tanh())

    def _run_concurrently(
        self, first_call: Callable[[], FirstResult], second_call: Callable[[], SecondResult]
    ) -> tuple[FirstResult, SecondResult]:
        """Return both results. A CPU runs the calls on two threads: their operations are too small to parallelize."""
        if self._config.device == "cuda":
            return first_call(), second_call()
        first_future = self._executor.submit(first_call)
        second_result = second_call()
        return first_future.result(), second_result


def _compute_action_values(critic: RecurrentNetwork, batch: SequenceBatch, actions: Tensor) -> tuple[Tensor, Tensor]:
    """Return the values of `actions` and of the stored actions. For both, the LSTM state follows the stored ones."""
    sensor_features = critic.encode_sensors(batch)
    odometry = batch["odometry"]
    replay_inputs = critic.fuse_features(sensor_features, torch.cat([odometry, batch["action"]], dim=-1))
    replay_states, _ = critic.lstm(replay_inputs)
    policy_inputs = critic.fuse_features(sensor_features.detach(), torch.cat([odometry, actions], dim=-1))
    policy_states = critic.compute_counterfactual_states(policy_inputs, replay_inputs, replay_states)
    return critic.apply_head(policy_states)[..., 0], critic.apply_head(replay_states)[..., 0]


def _list_state_tensors(*networks: RecurrentNetwork) -> list[Tensor]:
    return [tensor for network in networks for tensor in network.state_dict().values()]
