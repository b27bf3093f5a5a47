"""Export of trained networks to ONNX. A file gets its final name only after its outputs match PyTorch's."""

import copy
import logging
import subprocess
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pepper_model.jit.record import Array
from pepper_policies.learned.onnx_policy import OnnxPolicy, PolicySpec
from pepper_policies.learned.wander import (
    EXPERIMENT_INPUTS,
    LSTM_SIZE,
    STATE_NAMES,
    WanderPolicy,
    create_wander_spec,
)
from pepper_sim.episodes.wander_task import WanderEpisode
from pepper_sim.generators.random_streams import TRAINING_STREAM

from pepper_training.envs.wander import WanderEnv
from pepper_training.migration import to_stored_key
from pepper_training.networks.actor_critic import SingleStepActor

ACTION_TOLERANCE = 1e-4


def export_policy(
    actor: torch.nn.Module, spec: PolicySpec, provenance: dict[str, str], sample_observations: Array, path: Path
) -> float:
    """Export a feed-forward actor, which is moved to the CPU and put in evaluation mode.

    Args:
        actor: Maps a batch of observations to a batch of actions.
        spec: The policy's inputs and outputs, which are stored as metadata.
        provenance: Further metadata.
        sample_observations: Inputs on which the file is compared with `actor`. Shape (n, observation size).
        path: The file to write.

    Returns:
        The largest absolute difference between the two.
    """
    actor = actor.cpu().eval()
    observations = torch.as_tensor(sample_observations)
    partial_path = path.with_suffix(".partial")
    write_onnx(actor, (observations[:1],), ["observation"], ["action"], spec.to_metadata() | provenance, partial_path)
    policy = OnnxPolicy(spec, partial_path)
    onnx_actions = []
    for observation in sample_observations:
        policy.observation[:] = observation
        onnx_actions.append(policy.compute_action())
    errors = np.array(onnx_actions) - actor(observations).detach().numpy()
    return finalize_export(errors, ACTION_TOLERANCE, partial_path, path)


def export_wander_policy(
    actor: SingleStepActor, env: WanderEnv, experiment: int, provenance: dict[str, str], path: Path
) -> float:
    """Export a copy of the recurrent actor. The file accepts any number of points.

    Returns:
        The largest absolute difference between the file's actions and PyTorch's over one episode of `env`, during
        which each of the two propagates its own LSTM state.
    """
    actor = copy.deepcopy(actor).cpu().eval()
    observation_names = EXPERIMENT_INPUTS[experiment]
    input_names = [*observation_names, *STATE_NAMES]
    output_names = ["action", *(f"next_{name}" for name in STATE_NAMES)]
    lstm_state = [torch.zeros(LSTM_SIZE), torch.zeros(LSTM_SIZE)]
    example_observation = env.observation_space.sample()
    example_inputs = (*(torch.as_tensor(example_observation[name]) for name in observation_names), *lstm_state)
    dynamic_shapes = tuple({0: torch.export.Dim.DYNAMIC} if name == "points" else None for name in input_names)
    metadata = create_wander_spec(experiment).to_metadata() | provenance
    partial_path = path.with_suffix(".partial")
    write_onnx(actor, example_inputs, input_names, output_names, metadata, partial_path, (dynamic_shapes,))

    policy = WanderPolicy(partial_path)
    rng = np.random.default_rng([TRAINING_STREAM, 0])
    episode = WanderEpisode(env.sample_scene(rng), experiment, rng)
    errors = []
    while not episode.is_done:
        inputs = [torch.as_tensor(episode.observation[name]) for name in observation_names]
        with torch.no_grad():
            expected_action, *lstm_state = actor(*inputs, *lstm_state)
        errors.append(policy.compute_action(episode.observation) - expected_action.numpy())
        episode.step(expected_action.numpy())
    return finalize_export(np.array(errors), ACTION_TOLERANCE, partial_path, path)


def finalize_export(errors: Array, tolerance: float, partial_path: Path, path: Path) -> float:
    """Rename `partial_path` to `path`, and return the largest absolute value in `errors`.

    Raises:
        RuntimeError: An error exceeds `tolerance` or is NaN. The file is not renamed.
    """
    max_error = float(np.abs(errors).max())
    if not max_error <= tolerance:
        raise RuntimeError(f"{partial_path} differs from torch by {max_error:g}, expected at most {tolerance:g}")
    partial_path.replace(path)
    return max_error


def write_onnx(
    module: torch.nn.Module,
    example_inputs: tuple[torch.Tensor, ...],
    input_names: list[str],
    output_names: list[str],
    metadata: dict[str, str],
    path: Path,
    dynamic_shapes: tuple[Any, ...] | None = None,
) -> None:
    """Write `module` as one ONNX file, without checking it. `dynamic_shapes` is as for `torch.onnx.export`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            module,
            example_inputs,
            input_names=input_names,
            output_names=output_names,
            dynamic_shapes=dynamic_shapes,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    graph = program.model.graph
    for node in graph:
        node.metadata_props.clear()  # They hold stack traces, with paths of the training machine.
    for name in list(graph.initializers):
        initializer = graph.initializers.pop(name)
        initializer.name = to_stored_key(name)
        graph.register_initializer(initializer)
    program.model.metadata_props.update(metadata)
    program.save(path, external_data=False)


def create_provenance(command: str, seed: int) -> dict[str, str]:
    """Return the metadata that records how a model was trained: the command, the seed and the Git commit."""
    git_command = ["git", "-C", str(Path(__file__).parent), "describe", "--always", "--dirty"]
    try:
        commit = subprocess.run(git_command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        commit = "unknown"
    return {"command": command, "seed": str(seed), "commit": commit}
