"""The recurrent actor and critic of the wander paper's section 4.3 and Figure 3."""

import math
from collections.abc import Sequence
from typing import Literal

import torch
from pepper_policies.learned.wander import LSTM_SIZE
from torch import Tensor, nn

from pepper_training.networks.encoders import FEATURE_COUNTS, create_encoder, create_mlp
from pepper_training.networks.precision import create_autocast

ACTION_SIZE = 3
ODOMETRY_SIZE = 3
VELOCITY_HIDDEN_SIZE = 32
VELOCITY_FEATURE_COUNT = 64
OUTPUT_INIT_BOUND = 3e-3  # Of the output layer's initial weights, as in DDPG (Lillicrap et al., 2016).
FEATURE_MEAN_MOMENTUM = 0.1

LstmState = tuple[Tensor, Tensor]


class RecurrentNetwork(nn.Module):
    """Sensor encoders, a fusion layer, an LSTM and a two-layer head. Tensors have shape (steps, sequences, ...).

    An actor outputs an action before its tanh. A critic takes the action beside the odometry, and outputs one value.
    """

    def __init__(self, observation_names: Sequence[str], is_critic: bool) -> None:
        super().__init__()
        encoded_names = [name for name in observation_names if name in FEATURE_COUNTS]
        self.encoders = nn.ModuleDict({name: create_encoder(name) for name in encoded_names})
        feature_count = sum(FEATURE_COUNTS[name] for name in encoded_names)
        # The paper's FcFus layer is split in two, because a critic evaluates two actions for each observation.
        self.fusion = nn.Linear(feature_count, LSTM_SIZE)
        velocity_size = ODOMETRY_SIZE + ACTION_SIZE if is_critic else ODOMETRY_SIZE
        self.velocity_encoder = create_mlp(velocity_size, VELOCITY_HIDDEN_SIZE, VELOCITY_FEATURE_COUNT)
        self.velocity_fusion = nn.Linear(VELOCITY_FEATURE_COUNT, LSTM_SIZE, bias=False)
        self.lstm = nn.LSTM(LSTM_SIZE, LSTM_SIZE)
        self.hidden_layer = nn.Linear(LSTM_SIZE, LSTM_SIZE)
        self.output_layer = nn.Linear(LSTM_SIZE, 1 if is_critic else ACTION_SIZE)
        # Centering on a running mean replaces DDPG's batch normalization. Without it, nearly all of the critic's
        # fusion units become permanently inactive within the first updates.
        self.feature_mean = nn.Buffer(torch.zeros(feature_count))
        fusion_bound = 1 / math.sqrt(feature_count + VELOCITY_FEATURE_COUNT)
        _initialize_uniform(self.fusion, fusion_bound)
        _initialize_uniform(self.velocity_fusion, fusion_bound)
        _initialize_uniform(self.output_layer, OUTPUT_INIT_BOUND)

    def forward(self, observations: dict[str, Tensor]) -> Tensor:
        """Return an actor's outputs, before the tanh."""
        return self.apply_head(self.compute_hidden_states(observations))

    def compute_hidden_states(self, observations: dict[str, Tensor]) -> Tensor:
        """Return the outputs of an actor's LSTM along sequences that start from a zero state."""
        lstm_inputs = self.fuse_features(self.encode_sensors(observations), observations["odometry"])
        hidden_states, _ = self.lstm(lstm_inputs)
        return hidden_states

    def encode_sensors(self, observations: dict[str, Tensor]) -> Tensor:
        """Return the sensors' term of the fusion layer. While training with gradients, update `feature_mean`."""
        odometry = observations["odometry"]
        with create_autocast(odometry.flatten(0, 1)):
            encodings = [encoder(observations[name].flatten(0, 1)) for name, encoder in self.encoders.items()]
            features = torch.cat(encodings, dim=1)
            if self.training and features.requires_grad:
                self.feature_mean.lerp_(features.detach().mean(dim=0, dtype=torch.float32), FEATURE_MEAN_MOMENTUM)
            return self.fusion(features - self.feature_mean).float().unflatten(0, odometry.shape[:2])

    def fuse_features(self, sensor_features: Tensor, velocities: Tensor) -> Tensor:
        """Return the LSTM's input. `velocities` is the odometry, followed for a critic by the action."""
        fused = sensor_features + self.velocity_fusion(self.velocity_encoder(velocities))
        return nn.functional.layer_norm(fused, (LSTM_SIZE,)).relu()

    def step_lstm(self, lstm_input: Tensor, state: LstmState) -> LstmState:
        """Advance a batch of (hidden, cell) states by one step."""
        hidden_state, cell_state = state
        gate_logits = self._compute_gate_term(lstm_input, "ih") + self._compute_gate_term(hidden_state, "hh")
        return _step_lstm_cell(gate_logits, cell_state)

    def compute_counterfactual_states(
        self, counterfactual_inputs: Tensor, actual_inputs: Tensor, actual_hidden_states: Tensor
    ) -> Tensor:
        """Return, for each step, the LSTM's output if the input of that step alone had been different.

        Args:
            counterfactual_inputs: The replacement input of each step. Gradients do not flow to the other arguments.
            actual_inputs: The inputs that determine the state before each step.
            actual_hidden_states: The LSTM's outputs for `actual_inputs`.
        """
        with torch.no_grad():
            previous_hidden = torch.cat([torch.zeros_like(actual_hidden_states[:1]), actual_hidden_states[:-1]])
            recurrent_term = self._compute_gate_term(previous_hidden, "hh")
            cell_states = [torch.zeros_like(actual_hidden_states[0])]
            for gate_logits in self._compute_gate_term(actual_inputs[:-1], "ih") + recurrent_term[:-1]:
                _, cell_state = _step_lstm_cell(gate_logits, cell_states[-1])
                cell_states.append(cell_state)
        counterfactual_logits = self._compute_gate_term(counterfactual_inputs, "ih") + recurrent_term
        hidden_states, _ = _step_lstm_cell(counterfactual_logits, torch.stack(cell_states))
        return hidden_states

    def apply_head(self, hidden_states: Tensor) -> Tensor:
        """Map the LSTM's outputs to the network's outputs."""
        return self.output_layer(self.hidden_layer(hidden_states).relu())

    def _compute_gate_term(self, values: Tensor, connection: Literal["ih", "hh"]) -> Tensor:
        """Return the input-to-hidden or the hidden-to-hidden term of the LSTM's gate logits."""
        weight = self.lstm.get_parameter(f"weight_{connection}_l0")
        bias = self.lstm.get_parameter(f"bias_{connection}_l0")
        with create_autocast(values):
            return nn.functional.linear(values, weight).float() + bias


class SingleStepActor(nn.Module):
    """An actor with an explicit LSTM state and no batch axis, as it is run in episodes and exported."""

    def __init__(self, actor: RecurrentNetwork, observation_names: Sequence[str]) -> None:
        super().__init__()
        self.actor = actor
        self._observation_names = observation_names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Map the observations in order, the hidden state and the cell state to the action and the next two states."""
        *observation_values, hidden_state, cell_state = inputs
        named_values = zip(self._observation_names, observation_values, strict=True)
        observations = {name: value[None, None] for name, value in named_values}
        lstm_input = self.actor.fuse_features(self.actor.encode_sensors(observations)[0], observations["odometry"][0])
        next_hidden, next_cell = self.actor.step_lstm(lstm_input, (hidden_state[None], cell_state[None]))
        return self.actor.apply_head(next_hidden).tanh()[0], next_hidden[0], next_cell[0]


def _initialize_uniform(layer: nn.Module, bound: float) -> None:
    for parameter in layer.parameters():
        nn.init.uniform_(parameter, -bound, bound)


def _step_lstm_cell(gate_logits: Tensor, cell_state: Tensor) -> LstmState:
    """Return the next (hidden, cell) state. `gate_logits` is (..., 4 * hidden_size), in PyTorch's i, f, g, o order."""
    input_gate, forget_gate, cell_gate, output_gate = gate_logits.chunk(4, dim=-1)
    next_cell_state = forget_gate.sigmoid() * cell_state + input_gate.sigmoid() * cell_gate.tanh()
    return output_gate.sigmoid() * next_cell_state.tanh(), next_cell_state
