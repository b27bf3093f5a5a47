import math

import numpy as np
import pytest
import torch
from pepper_policies.learned.reach import REACH_SPEC
from pepper_policies.learned.wander import EXPERIMENT_INPUTS, WanderPolicy
from pepper_training.envs.wander import WanderEnv
from pepper_training.networks.actor_critic import RecurrentNetwork, SingleStepActor
from pepper_training.onnx_export import export_policy, export_wander_policy


def test_export_policy_output_mismatch_writes_no_model(tmp_path):
    actor = torch.nn.Linear(REACH_SPEC.observation_size, 6)
    torch.nn.init.constant_(actor.bias, math.nan)
    observations = np.ones((4, REACH_SPEC.observation_size), np.float32)
    with pytest.raises(RuntimeError, match="differs from torch"):
        export_policy(actor, REACH_SPEC, {}, observations, tmp_path / "reach.onnx")
    assert not (tmp_path / "reach.onnx").exists()


def test_export_wander_policy_matches_torch_for_any_point_count(tmp_path):
    torch.manual_seed(0)
    network = RecurrentNetwork(EXPERIMENT_INPUTS[3], is_critic=False)
    network.output_layer.weight.data *= 30
    network.output_layer.bias.data = torch.tensor((0.0, 0.0, 1.0))  # Rotating in place avoids an early collision.
    path = tmp_path / "wander.onnx"
    max_error = export_wander_policy(SingleStepActor(network, EXPERIMENT_INPUTS[3]), WanderEnv(), 3, {}, path)
    assert max_error < 1e-5

    policy = WanderPolicy(path)
    observation, _ = WanderEnv().reset(seed=0)
    first_action = policy.compute_action(observation)
    second_action = policy.compute_action(observation)
    assert not np.array_equal(first_action, second_action)

    policy.reset_state()
    repeated_points = np.repeat(observation["points"][::-1], 9, axis=0)
    assert policy.compute_action(observation | {"points": repeated_points}) == pytest.approx(first_action, abs=1e-6)
