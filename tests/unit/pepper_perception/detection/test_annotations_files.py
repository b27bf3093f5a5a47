import cv2
import numpy as np
import pytest
from pepper_model.errors import InputError
from pepper_perception.detection.annotations import read_annotations, read_image
from PIL import ExifTags, Image

CSV_LABELS = "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf\na1,/m/0k65p,0.1,0.3,0.5,0.9,0\na1,/m/0k65p,0,1,0,1,1\n"
COCO_LABELS = """{"images": [{"id": 1, "file_name": "a1.jpg"}], "categories": [{"id": 2, "name": "Hand "}],
"annotations": [{"image_id": 1, "category_id": 2, "bbox": [20, 50, 40, 40]}]}"""


def read_first_annotation(directory, file_name, content):
    cv2.imwrite(str(directory / "a1.jpg"), np.zeros((100, 200, 3), np.uint8))
    (directory / file_name).write_text(content)
    return read_annotations(directory / file_name)[0]


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("a.csv", CSV_LABELS.lower()),
        ("a.csv", CSV_LABELS.replace(",", ";").replace(".", ",")),
        ("a.csv", CSV_LABELS.replace(",", " \t")),
        ("a.csv", "\n" + CSV_LABELS.replace(",1\n", ",1.0\n,,\n\n")),
        ("a.json", COCO_LABELS),
    ],
    ids=["lowercase", "semicolons", "tabs", "blank-rows", "coco"],
)
def test_read_annotations_format_variant_gives_the_same_box(tmp_path, file_name, content):
    (box,) = read_first_annotation(tmp_path, file_name, content).boxes["hand"]
    assert box == pytest.approx((20, 50, 40, 40))


@pytest.mark.parametrize(
    ("file_name", "content", "message"),
    [
        ("a.csv", CSV_LABELS.replace("0.3", "60"), "line 2: XMax should be a fraction of the image"),
        ("a.csv", CSV_LABELS.replace("0.1", "NaN"), "line 2: XMin"),
        ("a.csv", "My labels\n" + CSV_LABELS, "first row should name the columns"),
        ("a.json", COCO_LABELS.replace("20", "null"), "`bbox`"),
        ("a.json", COCO_LABELS.replace("categories", "classes"), "'categories' is missing"),
    ],
)
def test_read_annotations_invalid_file_names_the_cause(tmp_path, file_name, content, message):
    with pytest.raises(InputError, match=message):
        read_first_annotation(tmp_path, file_name, content)


def test_read_image_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.uint8([[10, 20]])).save(tmp_path / "a.png", exif=exif)
    assert read_image(tmp_path / "a.png").tolist() == [[[10] * 3], [[20] * 3]]


def test_read_image_oversized_header_is_rejected(tmp_path):
    (tmp_path / "a.png").write_bytes(b"P5 13000 13000 255\n")
    with pytest.raises(InputError, match="150,000,000 pixels"):
        read_image(tmp_path / "a.png")
