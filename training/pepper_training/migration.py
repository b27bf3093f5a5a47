"""The stored formats of training, and the conversion between stored names and those of the code.

Checkpoints, replay buffers and ONNX initializers are all of format version 1. A change to what is written raises
`CHECKPOINT_FORMAT_VERSION`, and adds here a conversion that runs once, when an earlier file is loaded.
"""

import hashlib
from collections.abc import Mapping, Sequence

from pepper_perception.detection.annotations import AnnotatedImage
from torch import Tensor

CHECKPOINT_FORMAT_VERSION = 1

EXPERT_LABEL_COLUMN = "lesson"
"""The replay buffer column, and so the file name, of the expert's labels."""

# Checkpoint keys of the drive curriculum.
SCENE_POOL_KEY = "kept"
FAILED_SCENES_KEY = "failed"
DIFFICULTY_KEY = "level"

# From the name of a `torch.nn.Module` attribute to its name in checkpoints and ONNX files.
_STORED_NAMES = {
    "encoders": "senses",
    "shared_layers": "shared",
    "projection": "widest",
    "velocity_encoder": "speeds",
    "velocity_fusion": "speed_fusion",
    "feature_mean": "usual",
    "hidden_layer": "before_last",
    "output_layer": "last",
    "direction_head": "lanes",
}
_ATTRIBUTE_NAMES = {stored_name: attribute_name for attribute_name, stored_name in _STORED_NAMES.items()}


def to_stored_key(parameter_name: str) -> str:
    """Return the key under which files store a parameter or buffer, given its dotted name in a state dict."""
    return _replace_components(parameter_name, _STORED_NAMES)


def to_stored_weights(state_dict: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return a module's state dict with the keys that files use."""
    return {to_stored_key(name): tensor for name, tensor in state_dict.items()}


def from_stored_weights(stored_weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return stored weights with the keys that `load_state_dict` expects."""
    return {_replace_components(key, _ATTRIBUTE_NAMES): tensor for key, tensor in stored_weights.items()}


def compute_feature_cache_key(images: Sequence[AnnotatedImage], seed: int) -> str:
    """Return the hash in the name of the detector's feature cache. The hashed text is part of format version 1."""
    entries = [
        f"Photo(path={image.path!r}, people={image.person_keypoints!r}, "
        f"unlabelled={image.ignore_boxes!r}, boxes={image.boxes!r})"
        for image in images
    ]
    return hashlib.sha256(f"([{', '.join(entries)}], {seed})".encode()).hexdigest()[:12]


def _replace_components(dotted_name: str, new_names: Mapping[str, str]) -> str:
    return ".".join(new_names.get(component, component) for component in dotted_name.split("."))
