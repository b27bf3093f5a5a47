import shutil
import sys

import pytest
from pepper_perception.detection.backbone import MODEL_DIRECTORY_VARIABLE
from pepper_policies.learned.onnx_policy import DEFAULT_WEIGHTS_DIRECTORY
from support.command_line import run_command


@pytest.fixture(autouse=True)
def missing_backbone(monkeypatch, tmp_path):
    monkeypatch.setenv(MODEL_DIRECTORY_VARIABLE, str(tmp_path))


def test_doctor_without_ros_or_backbone_passes_with_warnings():
    result = run_command("doctor")
    assert result.exit_code == 0
    assert "ok      drive model: runs" in result.output
    assert "so touching is disabled\n        fix: run `pepper-nav backbone` once" in result.output
    assert "only the installation was checked" in result.output


@pytest.mark.parametrize("policy", ["reach", "wander"])
def test_doctor_truncated_model_is_a_fault(monkeypatch, tmp_path, policy):
    weights_directory = shutil.copytree(DEFAULT_WEIGHTS_DIRECTORY, tmp_path / "weights")
    model_path = weights_directory / f"{policy}.onnx"
    model_path.write_bytes(model_path.read_bytes()[:5000])
    monkeypatch.setattr("pepper_policies.learned.onnx_policy.DEFAULT_WEIGHTS_DIRECTORY", weights_directory)
    result = run_command("doctor")
    assert result.exit_code == 1
    assert f"fault   {policy} model: {model_path}: not a readable" in result.output
    assert "Faults: 1." in result.output


def test_doctor_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    result = run_command("doctor")
    assert result.exit_code == 1
    assert "fault   packages: ModuleNotFoundError: import of onnxruntime" in result.output


def test_doctor_unwritable_cache_is_a_warning(monkeypatch, tmp_path):
    monkeypatch.setattr("pepper_model.jit.cache.get_cache_root", lambda: tmp_path)
    assert f"is not writable, so kernels are cached in the temporary {tmp_path}" in run_command("doctor").output


def test_doctor_rclpy_import_error_is_a_fault(monkeypatch, tmp_path):
    (tmp_path / "rclpy.py").write_text("raise ImportError('built for another Python')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    result = run_command("doctor")
    assert result.exit_code == 1
    assert "nodes fail in this environment: ImportError: built for another Python" in result.output
