"""DAgger (Ross et al., 2011) for the wander actor: the learner drives, and is trained on the expert's labels."""

import torch
from torch import nn

from pepper_training.algorithms.expert_policy import DIRECTION_COUNT
from pepper_training.algorithms.replay_buffer import SequenceBatch, compute_step_weights, drop_last_step
from pepper_training.config import WanderConfig
from pepper_training.migration import EXPERT_LABEL_COLUMN
from pepper_training.networks.actor_critic import ACTION_SIZE, RecurrentNetwork

MAX_TARGET_ACTION = 0.96  # A tanh never reaches 1, so the expert's actions are clamped to this magnitude.
OVERSPEED_PENALTY = 1.0  # Extra weight of a forward speed above the expert's, so that an uncertain learner is slow.
DIRECTION_LOSS_WEIGHT = 4.0


class Dagger(nn.Module):
    """An actor, an auxiliary head and their optimizer."""

    def __init__(self, actor: RecurrentNetwork, config: WanderConfig) -> None:
        super().__init__()
        self._config = config
        self.actor = actor
        # Predicting the free length of every direction gives the encoders far more training signal than the action
        # does. This head is not exported.
        self.direction_head = nn.Linear(actor.lstm.hidden_size, DIRECTION_COUNT)
        self.to(config.device)
        self.optimizer = torch.optim.Adam(self.parameters(), fused=True)

    def update(self, batch: SequenceBatch, step_count: int) -> None:
        """Take one gradient step, with a learning rate that decays linearly to zero over the run.

        The action loss is L1. Where the expert passes an obstacle on either side, its minimum is one of the two sides,
        whereas that of an L2 loss is their mean, which leads into the obstacle.

        Args:
            batch: The result of `ReplayBuffer.sample_sequences`, with the expert's labels.
            step_count: The number of environment steps so far.
        """
        transitions = drop_last_step(batch)
        expert_actions, free_fractions = transitions[EXPERT_LABEL_COLUMN].split([ACTION_SIZE, DIRECTION_COUNT], dim=-1)
        hidden_states = self.actor.compute_hidden_states(transitions)
        target_logits = expert_actions.clamp(-MAX_TARGET_ACTION, MAX_TARGET_ACTION).atanh()
        errors = self.actor.apply_head(hidden_states) - target_logits
        action_losses = errors.abs().sum(dim=-1) + OVERSPEED_PENALTY * errors[..., 0].relu()
        direction_losses = nn.functional.binary_cross_entropy_with_logits(
            self.direction_head(hidden_states), free_fractions, reduction="none"
        ).mean(dim=-1)
        losses = action_losses + DIRECTION_LOSS_WEIGHT * direction_losses
        remaining_fraction = max(1.0 - step_count / self._config.steps, 0.0)
        self.optimizer.param_groups[0]["lr"] = self._config.actor_learning_rate * remaining_fraction
        self.optimizer.zero_grad()
        (compute_step_weights(transitions) * losses).sum().backward()
        self.optimizer.step()
