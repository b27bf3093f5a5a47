import pytest
from pepper_model.errors import InputError
from pepper_model.io.onnx_loader import load_onnx_model, validate_metadata
from pepper_perception.detection.detector import DEFAULT_MODEL_PATH


def test_load_onnx_model_corrupt_file_names_file_and_remedy(tmp_path):
    path = tmp_path / "corrupt.onnx"
    path.write_text("not a model")
    with pytest.raises(InputError, match=r"(?s)corrupt\.onnx: not a readable ONNX model .*; export it again"):
        load_onnx_model(path, "export it again")


def test_validate_metadata_different_value_names_key_and_both_values():
    session = load_onnx_model(DEFAULT_MODEL_PATH, "")
    with pytest.raises(InputError, match="policy: is hands, but must be drive; choose another"):
        validate_metadata(session, DEFAULT_MODEL_PATH, {"policy": "drive"}, "choose another")
