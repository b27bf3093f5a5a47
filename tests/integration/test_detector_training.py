import cv2
import numpy as np
import pytest
from pepper_perception.detection.annotations import read_image
from pepper_perception.detection.detector import Detector
from support.command_line import run_command

HAND_CLASS = "/m/0k65p"
WIDTH = 320
HEIGHT = 240
RADIUS = 30


def write_disk_image(path, rng):
    """Write a red disk on noise, which represents a hand, and return its center."""
    image = rng.integers(60, 140, (HEIGHT, WIDTH, 3), np.uint8)
    x, y = rng.integers(60, 180, 2).tolist()
    cv2.imwrite(str(path), cv2.circle(image, (x, y), RADIUS, (0, 0, 255), cv2.FILLED))
    return x, y


@pytest.mark.usefixtures("installed_backbone")
def test_train_hands_toy_dataset_exports_a_detector_that_generalizes(tmp_path):
    rng = np.random.default_rng(0)
    rows = ["ImageID,LabelName,XMin,XMax,YMin,YMax"]
    for index in range(12):
        x, y = write_disk_image(tmp_path / f"{index}.jpg", rng)
        edges = ((x - RADIUS) / WIDTH, (x + RADIUS) / WIDTH, (y - RADIUS) / HEIGHT, (y + RADIUS) / HEIGHT)
        rows.append(",".join(map(str, (index, HAND_CLASS, *edges))))
    (tmp_path / "boxes.csv").write_text("\n".join(rows))
    expected_center = write_disk_image(tmp_path / "unlabeled.jpg", rng)

    result = run_command(
        "train", "hands", "--labels", tmp_path / "boxes.csv", "--steps", 320, "--out", tmp_path / "run"
    )
    assert result.exit_code == 0, result.output
    detection = Detector(tmp_path / "run" / "hands.onnx").detect(read_image(tmp_path / "unlabeled.jpg"))[0]
    assert detection.limb_type == "hand"
    assert (detection.u, detection.v) == pytest.approx(expected_center, abs=15)
