import numpy as np
import pytest
from pepper_evaluation.suites.hand_detection import evaluate_detector
from pepper_model.errors import InputError
from pepper_perception.detection.detector import DEFAULT_MODEL_PATH, Detector
from support.detector_models import write_constant_yolo_model


@pytest.mark.parametrize("yolo_version", [3, 8])
def test_detector_yolo_model_decodes_suppresses_and_filters_boxes(tmp_path, yolo_version):
    predictions = np.zeros((20, 7))
    predictions[:5] = [
        (16, 32, 16, 8, 1, 0.9, 0),
        (17, 32, 16, 8, 1, 0.8, 0),  # A duplicate of the first hand.
        (48, 32, 8, 24, 1, 0, 0.7),
        (40, 20, 3, 3, 1, 0.9, 0),  # Too small.
        (32, 32, 60, 44, 1, 0, 0.9),  # Too large.
    ]
    class_names = None
    if yolo_version == 8:
        predictions = np.delete(predictions, 4, axis=1).T
        class_names = "{0: 'Human hand', 1: 'Human arm'}"
    path = write_constant_yolo_model(tmp_path / "yolo.onnx", predictions, class_names)
    hand, arm = Detector(path).detect(np.zeros((480, 640, 3), np.uint8))
    assert hand.limb_type == "hand"
    assert (hand.u, hand.v) == (160, 240)
    assert hand.box == (80, 200, 160, 80)
    assert arm.limb_type == "arm"
    assert arm.score == pytest.approx(0.7)


def test_detector_truncated_model_is_rejected_by_file_name(tmp_path):
    path = tmp_path / "truncated.onnx"
    path.write_bytes(DEFAULT_MODEL_PATH.read_bytes()[:999])
    with pytest.raises(InputError, match=path.name):
        Detector(path)


@pytest.mark.parametrize(("output_shape", "class_names"), [((6, 20), "{0: 'cat', 1: 'handbag'}"), ((84, 99), None)])
def test_detector_model_of_other_classes_is_rejected_by_file_name(tmp_path, output_shape, class_names):
    path = write_constant_yolo_model(tmp_path / "other.onnx", np.zeros(output_shape), class_names)
    with pytest.raises(InputError, match=path.name):
        Detector(path)


def test_detector_default_model_finds_most_hands_and_few_legs(installed_backbone, data):
    scores = evaluate_detector(Detector(), data)
    assert scores["hand_hits"] > 0.8
    assert scores["fires_on_legs"] < 0.15
