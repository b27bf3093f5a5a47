import json
import math
import shutil

import cv2
import numpy as np
import pytest
from pepper_cli.main import app
from pepper_perception.detection.annotations import read_image
from typer.testing import CliRunner

HAND_PIXELS = ((434, 183), (484, 327))


@pytest.fixture
def photo_path(data):
    return data / "hands" / "train" / "000000581317.jpg"


def run_detect(*arguments):
    return CliRunner().invoke(app, ["detect", *map(str, arguments)])


def test_detect_corrupt_file_among_photos_is_reported_and_others_are_processed(
    installed_backbone, photo_path, tmp_path
):
    corrupt_path = tmp_path / "notes.jpg"
    corrupt_path.write_text("not a photo")
    gray_path = tmp_path / "gray é.png"
    cv2.imwrite(str(gray_path), np.full((1, 1), 40000, np.uint16))
    result = run_detect(corrupt_path, photo_path, gray_path, "--json", "--out", tmp_path / "drawn")
    assert result.exit_code == 2
    assert "notes.jpg: not a whole" in result.stderr
    photo_result, gray_result = map(json.loads, result.stdout.splitlines())
    hand = next(detection for detection in photo_result["detections"] if detection["class"] == "hand")
    assert min(math.dist(hand["point"], pixel) for pixel in HAND_PIXELS) < 30
    assert set(hand) == {"class", "score", "point", "box"}
    assert gray_result == {"file": str(gray_path), "detections": []}
    drawn_image = read_image(tmp_path / "drawn" / f"{photo_path.name}.detections.jpg")
    assert not np.array_equal(drawn_image, read_image(photo_path))


def test_detect_two_photos_with_one_name_are_rejected(installed_backbone, photo_path, tmp_path):
    copy_path = shutil.copy(photo_path, tmp_path)
    assert "same name" in run_detect(photo_path, copy_path, "--out", tmp_path / "drawn").output
