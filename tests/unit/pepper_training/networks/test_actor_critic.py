import pytest
import torch
from pepper_policies.learned.wander import EXPERIMENT_INPUTS, LSTM_SIZE
from pepper_training.networks import precision
from pepper_training.networks.actor_critic import RecurrentNetwork


@pytest.fixture
def critic(monkeypatch):
    monkeypatch.setattr(precision, "CPU_BATCH_DTYPE", torch.float32)
    torch.manual_seed(0)
    return RecurrentNetwork(EXPERIMENT_INPUTS[2], is_critic=True)


def test_recurrent_network_critic_has_the_layers_of_section_4_3():
    network = RecurrentNetwork(EXPERIMENT_INPUTS[3], is_critic=True)
    shapes = [tuple(parameter.shape) for name, parameter in network.named_parameters() if "weight" in name]
    depth_encoder = [(16, 1, 8, 8), (32, 16, 4, 4), (32, 32, 2, 2)]
    point_encoder = [(64, 2), (64, 64), (1024, 64)]
    fusion = [(200, 384 + 1024), (32, 6), (64, 32), (200, 64)]
    lstm = [(800, 200), (800, 200)]
    assert shapes == [*depth_encoder, *point_encoder, *fusion, *lstm, (200, 200), (1, 200)]


def test_compute_counterfactual_states_actual_inputs_match_torch_lstm(critic):
    inputs = torch.randn(5, 3, LSTM_SIZE)
    hidden_states, _ = critic.lstm(inputs)
    assert torch.allclose(critic.compute_counterfactual_states(inputs, inputs, hidden_states), hidden_states, atol=1e-5)


def test_compute_counterfactual_states_replaces_only_the_input_of_each_step(critic):
    inputs, other_inputs = torch.randn(2, 5, 3, LSTM_SIZE)
    hidden_states, _ = critic.lstm(inputs)
    expected_states, _ = critic.lstm(torch.cat([inputs[:4], other_inputs[4:]]))
    states = critic.compute_counterfactual_states(other_inputs, inputs, hidden_states)
    assert torch.allclose(states[4], expected_states[4], atol=1e-5)
