"""Initialization of an actor from an ONNX file, for fine-tuning."""

from pathlib import Path

import onnx
import torch
from pepper_model.errors import InputError
from pepper_model.io.onnx_loader import load_onnx_model, validate_metadata
from pepper_policies.learned.onnx_policy import DEFAULT_WEIGHTS_DIRECTORY, PolicySpec

from pepper_training.config import DEFAULT_WEIGHTS
from pepper_training.migration import to_stored_weights

_REMEDY = "start from a model that was trained with these settings"


def load_actor_weights(actor: torch.nn.Module, spec: PolicySpec, source: Path) -> None:
    """Copy the weights of an exported policy into `actor`.

    Args:
        actor: A module with the same layers as the one that was exported. It is modified in place.
        spec: The inputs and limits that the file must have. Its rate may differ.
        source: An ONNX file, or `DEFAULT_WEIGHTS`.
    """
    path = DEFAULT_WEIGHTS_DIRECTORY / f"{spec.name}.onnx" if source == DEFAULT_WEIGHTS else source
    expected_metadata = {key: value for key, value in spec.to_metadata().items() if key != "rate_hz"}
    validate_metadata(load_onnx_model(path, _REMEDY), path, expected_metadata, _REMEDY)
    stored_weights = {
        initializer.name: torch.tensor(onnx.numpy_helper.to_array(initializer))
        for initializer in onnx.load(path).graph.initializer
    }
    for key, tensor in to_stored_weights(actor.state_dict()).items():
        stored_shape = tuple(stored_weights[key].shape) if key in stored_weights else "missing"
        if stored_shape != tuple(tensor.shape):
            mismatch = f"{key} is {stored_shape}, expected {tuple(tensor.shape)}"
            raise InputError(f"{path}: its layers are of other sizes than the settings give ({mismatch}); {_REMEDY}")
        tensor.copy_(stored_weights[key])
