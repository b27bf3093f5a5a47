import json

import numpy as np
import onnx
import pytest
from pepper_model.errors import InputError
from pepper_policies.learned.drive import DRIVE_SPEC
from pepper_policies.learned.onnx_policy import DEFAULT_WEIGHTS_DIRECTORY, OnnxPolicy
from pepper_policies.learned.reach import REACH_SPEC

DRIVE_MODEL_PATH = DEFAULT_WEIGHTS_DIRECTORY / "drive.onnx"


def write_model(path, spec, input_indices=None, **metadata):
    """Write the default model of `spec` with other metadata and, optionally, a selection of its input elements."""
    model = onnx.load(DEFAULT_WEIGHTS_DIRECTORY / f"{spec.name}.onnx")
    if input_indices is not None:
        weights = next(tensor for tensor in model.graph.initializer if tensor.dims[-1:] == [spec.observation_size])
        selected_weights = onnx.numpy_helper.to_array(weights)[:, input_indices]
        weights.CopyFrom(onnx.numpy_helper.from_array(selected_weights, weights.name))
        model.graph.input[0].type.tensor_type.shape.dim[1].dim_value = len(input_indices)
        del model.graph.value_info[:]
    onnx.helper.set_model_props(model, spec.to_metadata() | metadata)
    onnx.save(model, path)
    return path


def test_onnx_policy_model_with_other_limits_and_rate_requests_its_own_speeds(tmp_path):
    limits = json.dumps({name: limit / 2 for name, limit in REACH_SPEC.output_limits.items()})
    path = write_model(tmp_path / "slow.onnx", REACH_SPEC, rate_hz="10", limits=limits)
    assert OnnxPolicy(REACH_SPEC, path).compute_action() == pytest.approx(OnnxPolicy(REACH_SPEC).compute_action() / 2)


@pytest.mark.parametrize("part_indices", [range(6), (7, 2, 0)], ids=["first inputs", "reordered selection"])
def test_onnx_policy_model_receives_inputs_that_its_file_names(tmp_path, part_indices):
    parts = list(DRIVE_SPEC.input_sizes.items())
    offsets = np.cumsum([0, *DRIVE_SPEC.input_sizes.values()])
    input_indices = np.concatenate([np.arange(offsets[index], offsets[index + 1]) for index in part_indices])
    inputs = json.dumps(dict(parts[index] for index in part_indices))
    policy = OnnxPolicy(DRIVE_SPEC, write_model(tmp_path / "partial.onnx", DRIVE_SPEC, input_indices, inputs=inputs))
    policy.observation[:] = np.linspace(-0.3, 0.3, DRIVE_SPEC.observation_size)
    default_policy = OnnxPolicy(DRIVE_SPEC)
    default_policy.observation[input_indices] = policy.observation[input_indices]
    assert policy.compute_action() == pytest.approx(default_policy.compute_action(), abs=1e-5)


@pytest.mark.parametrize("spec", [DRIVE_SPEC, REACH_SPEC])
def test_onnx_policy_default_weights_record_their_provenance(spec):
    metadata = OnnxPolicy(spec).metadata
    assert metadata["command"].startswith(f"pepper-nav train {spec.name} ")
    assert {"seed", "commit", "rate_hz", "limits"} <= metadata.keys()


def test_onnx_policy_truncated_file_is_rejected(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(DRIVE_MODEL_PATH.read_bytes()[:1000])
    with pytest.raises(InputError, match=r"cut\.onnx: not a readable"):
        OnnxPolicy(DRIVE_SPEC, tmp_path / "cut.onnx")


def test_onnx_policy_model_of_other_policy_is_rejected():
    with pytest.raises(InputError, match=r"reach\.onnx: policy"):
        OnnxPolicy(DRIVE_SPEC, DEFAULT_WEIGHTS_DIRECTORY / "reach.onnx")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("format_version", "2"),
        ("inputs", '{"sonar": 2}'),
        ("inputs", '{"distance_left": 2}'),
        ("inputs", "[]"),
        ("inputs", "{"),
        ("limits", '{"vx": 0.5}'),
        ("limits", '{"vx": "fast", "vy": 0.3, "wz": 0.5}'),
    ],
)
def test_onnx_policy_invalid_metadata_is_rejected_by_key(tmp_path, key, value):
    path = write_model(tmp_path / "invalid.onnx", DRIVE_SPEC, **{key: value})
    with pytest.raises(InputError, match=rf"invalid\.onnx: {key}: is "):
        OnnxPolicy(DRIVE_SPEC, path)


def test_onnx_policy_non_finite_action_requests_stop_and_is_reported_once():
    policy = OnnxPolicy(DRIVE_SPEC)
    policy.observation[:] = np.nan
    assert not policy.compute_action().any()
    assert policy.pop_invalid_output() == DRIVE_MODEL_PATH
    assert policy.pop_invalid_output() is None
