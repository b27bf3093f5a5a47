import pytest
import torch
from pepper_policies.learned.wander import EXPERIMENT_INPUTS, LSTM_SIZE, WanderPolicy, create_wander_spec
from pepper_training.config import DEFAULT_WEIGHTS
from pepper_training.envs.wander import WanderEnv
from pepper_training.networks.actor_critic import RecurrentNetwork, SingleStepActor
from pepper_training.onnx_import import load_actor_weights


def test_load_actor_weights_default_wander_model_gives_its_actions():
    names = EXPERIMENT_INPUTS[3]
    actor = SingleStepActor(RecurrentNetwork(names, is_critic=False), names).eval()
    load_actor_weights(actor, create_wander_spec(3), DEFAULT_WEIGHTS)
    observation, _ = WanderEnv().reset(seed=0)
    inputs = [torch.as_tensor(observation[name]) for name in names]
    action, _, _ = actor(*inputs, torch.zeros(LSTM_SIZE), torch.zeros(LSTM_SIZE))
    assert action.detach().numpy() == pytest.approx(WanderPolicy().compute_action(observation), abs=1e-4)
