"""Runs policies from ONNX files whose metadata describes their inputs and outputs."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pepper_model.errors import InputError
from pepper_model.io.onnx_loader import load_onnx_model
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S

from pepper_policies.learned.migration import FORMAT_VERSION, migrate_metadata

DEFAULT_WEIGHTS_DIRECTORY = Path(__file__).parents[1] / "weights"


@dataclass(frozen=True)
class PolicySpec:
    """The inputs and outputs of a policy.

    Attributes:
        name: The policy's name in files and commands.
        input_sizes: The name and length of each part of the observation, in order.
        output_limits: The name of each output, in order, and the speed that an output of 1 requests.
        period_s: The time between two actions.
    """

    name: str
    input_sizes: dict[str, int]
    output_limits: dict[str, float]
    period_s: float = PERIOD_S

    @property
    def observation_size(self) -> int:
        """The length of the whole observation."""
        return sum(self.input_sizes.values())

    def to_metadata(self) -> dict[str, str]:
        """Return the metadata that a model file of this policy stores."""
        return {
            "format_version": str(FORMAT_VERSION),
            "policy": self.name,
            "inputs": json.dumps(self.input_sizes),
            "limits": json.dumps(self.output_limits),
            "rate_hz": f"{1 / self.period_s:g}",
        }


class PolicyModel:
    """An open model file of one policy, which runs on one thread.

    Attributes:
        metadata: The file's metadata, in the current format.
    """

    def __init__(self, name: str, path: Path | None) -> None:
        """Open `path`, or the default weights of the policy `name` if it is None."""
        self._path = path or DEFAULT_WEIGHTS_DIRECTORY / f"{name}.onnx"
        self._remedy = f"export one with `pepper-nav train {name}`"
        self._session = load_onnx_model(self._path, self._remedy)
        self._is_output_invalid = False
        self.metadata = migrate_metadata(self._session.get_modelmeta().custom_metadata_map, self._path, self._remedy)
        self._require_metadata("policy", name)

    def pop_invalid_output(self) -> Path | None:
        """Return the model's path if its last action was not finite, and clear that condition."""
        was_invalid = self._is_output_invalid
        self._is_output_invalid = False
        return self._path if was_invalid else None

    def _validate_action(self, action: Array) -> Array:
        """Return `action`, or zeros, which request a stop, if any element is not finite."""
        self._is_output_invalid = not np.isfinite(action).all()
        return np.zeros_like(action) if self._is_output_invalid else action

    def _require_metadata(self, key: str, expected: str) -> None:
        if self.metadata.get(key) != expected:
            raise self._create_metadata_error(key, f"be {expected}")

    def _parse_metadata_object(self, key: str) -> dict[str, Any]:
        """Return the JSON object stored under `key`, or an empty one if there is no valid object."""
        try:
            value = json.loads(self.metadata.get(key, ""))
        except ValueError:
            return {}
        return value if isinstance(value, dict) else {}

    def _create_metadata_error(self, key: str, requirement: str) -> InputError:
        return InputError(f"{self._path}: {key}: is {self.metadata.get(key)}, but must {requirement}; {self._remedy}")


class OnnxPolicy(PolicyModel):
    """A feedforward policy. Fill `observation`, and then call `compute_action`.

    The model receives the parts of the observation that its file names, in the file's order. Its outputs are speeds,
    so it can run at any rate; they are rescaled from the limits that it was trained with.

    Attributes:
        observation: Laid out as `PolicySpec.input_sizes`. Shape (observation_size,), float32.
    """

    def __init__(self, spec: PolicySpec, path: Path | None = None) -> None:
        super().__init__(spec.name, path)
        self.observation = np.zeros(spec.observation_size, np.float32)
        self._input_indices = self._resolve_input_indices(spec)[np.newaxis]
        self._output_scales = self._compute_output_scales(spec)

    def compute_action(self) -> Array:
        """Return the action for the current `observation`, as fractions of `PolicySpec.output_limits`."""
        outputs = self._session.run(None, {"observation": self.observation.take(self._input_indices)})
        return self._validate_action(outputs[0][0] * self._output_scales)

    def _resolve_input_indices(self, spec: PolicySpec) -> Array:
        """Return, for each element of the model's input, its index in `observation`."""
        input_sizes = self._parse_metadata_object("inputs")
        if not input_sizes or any(spec.input_sizes.get(name, -1) != size for name, size in input_sizes.items()):
            raise self._create_metadata_error("inputs", f"be a selection from {json.dumps(spec.input_sizes)}")
        part_ends = np.cumsum(list(spec.input_sizes.values()))
        part_indices = dict(zip(spec.input_sizes, np.split(np.arange(part_ends[-1]), part_ends[:-1]), strict=True))
        return np.concatenate([part_indices[name] for name in input_sizes])

    def _compute_output_scales(self, spec: PolicySpec) -> Array:
        model_limits = self._parse_metadata_object("limits")
        if not all(isinstance(model_limits.get(name), int | float) for name in spec.output_limits):
            raise self._create_metadata_error("limits", f"give a speed for {', '.join(spec.output_limits)}")
        return np.array([model_limits[name] / limit for name, limit in spec.output_limits.items()], np.float32)
