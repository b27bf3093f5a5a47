import cv2
import numpy as np
import pytest
from pepper_model.errors import InputError
from pepper_perception.detection.annotations import read_annotations


@pytest.fixture
def annotation_path(tmp_path):
    cv2.imwrite(str(tmp_path / "a1.jpg"), np.zeros((100, 200, 3), np.uint8))
    rows = [
        "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf",
        "a1,/m/0k65p,0.1,0.3,0.5,0.9,0",
        "a1,/m/0dzf4,0,1,0,1,1",
        "a1,/m/cat,0,1,0,1,0",
        "absent,/m/0k65p,0,1,0,1,0",
    ]
    path = tmp_path / "boxes.csv"
    path.write_text("\r\n".join(rows), "utf-8-sig")
    return path


def test_read_annotations_open_images_file_gives_pixel_boxes_and_ignores_groups(annotation_path):
    (image,) = read_annotations(annotation_path)
    assert image.boxes["hand"][0] == pytest.approx((20, 50, 40, 40))
    assert list(image.boxes) == ["hand"]
    assert len(image.ignore_boxes) == 1


def test_read_annotations_directory_without_images_error_names_option(annotation_path, tmp_path):
    with pytest.raises(InputError, match="--images"):
        read_annotations(annotation_path, tmp_path / "other")
