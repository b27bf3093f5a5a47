import gymnasium
import numpy as np
import pytest
import torch
from pepper_policies.learned.wander import LSTM_SIZE
from pepper_training.algorithms import off_policy_trainer
from pepper_training.algorithms.expert_policy import DIRECTION_COUNT
from pepper_training.algorithms.off_policy_trainer import OffPolicyTrainer
from pepper_training.config import WanderConfig
from pepper_training.distributed import ProcessGroup
from pepper_training.envs.wander import WanderEnv

EPISODE_STEPS = 3


class DelayedCueEnv(gymnasium.Env):
    """Only the first observation shows a sign, and only the last action is rewarded for matching it."""

    observation_space = WanderEnv(2).observation_space
    action_space = WanderEnv(2).action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sign = self.np_random.choice((-1.0, 1.0))
        self.episode = self.sign  # The argument of `compute_expert_label`.
        self.step_count = 0
        return self.create_observation(cue=self.sign), {}

    def step(self, action):
        self.step_count += 1
        terminated = self.step_count == EPISODE_STEPS
        reward = self.sign * action[0] if terminated else 0.0
        return self.create_observation(cue=0.0), reward, terminated, False, {}

    def create_observation(self, cue):
        odometry = np.array((cue, self.step_count / EPISODE_STEPS, 0.0), np.float32)
        return {"ranges": np.zeros(45, np.float32), "odometry": odometry}


def create_cue_label(sign):
    return np.r_[sign, np.zeros(2 + DIRECTION_COUNT)].astype(np.float32)


def evaluate_final_reward(trainer, seed):
    env = DelayedCueEnv()
    observation, _ = env.reset(seed=seed)
    lstm_state = [torch.zeros(LSTM_SIZE)] * 2
    for _ in range(EPISODE_STEPS):
        inputs = [torch.as_tensor(observation[name]) for name in trainer.observation_names]
        action, *lstm_state = trainer.actor(*inputs, *lstm_state)
        observation, reward, *_ = env.step(action.detach().numpy())
    return reward


@pytest.mark.parametrize(("method", "step_count"), [("ddpg", 1400), ("imitation", 650)])
def test_off_policy_trainer_task_that_needs_memory_is_learned(tmp_path, monkeypatch, method, step_count):
    monkeypatch.setattr(off_policy_trainer, "compute_expert_label", create_cue_label)
    config = WanderConfig(
        experiment=2,
        method=method,
        traces=16,
        trace_steps=3,
        replay_size=2000,
        actor_learning_rate=5e-4,
        saturation_cost=0.01,
    )
    trainer = OffPolicyTrainer(DelayedCueEnv(), config, tmp_path, ProcessGroup())
    trainer.restore_state(trainer.get_state())
    while trainer.step_count < step_count:
        trainer.run_episode(step_count)
    for seed in range(6):
        assert evaluate_final_reward(trainer, seed) > 0.3
