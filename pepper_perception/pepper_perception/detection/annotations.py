"""Reading of photos and of their annotations in the COCO and Open Images formats."""

import csv
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from pepper_model.errors import InputError, create_read_error
from pepper_model.io.image_loader import load_image
from pepper_model.jit.record import Array
from PIL import ImageOps

MAX_PIXEL_COUNT = 150_000_000

# Indices of COCO's person keypoints, as (left, right).
SHOULDER_KEYPOINTS = (5, 6)
ELBOW_KEYPOINTS = (7, 8)
WRIST_KEYPOINTS = (9, 10)
HIP_KEYPOINTS = (11, 12)
KNEE_KEYPOINTS = (13, 14)
ANKLE_KEYPOINTS = (15, 16)
KEYPOINT_COUNT = 17
KEYPOINT_VISIBLE = 2  # COCO's visibility flag is 0 for not labeled, 1 for occluded and 2 for visible.
HAND_OFFSET_FOREARM_LENGTHS = 0.3  # From the wrist to the center of the hand.

OPEN_IMAGES_CLASSES = {"/m/0k65p": "hand", "/m/0dzf4": "arm"}
OPEN_IMAGES_BOX_COLUMNS = ("XMin", "YMin", "XMax", "YMax")
_BOX_COORDINATE_BOUNDS = (-0.1, 1.1)  # As fractions of the image size. A box may extend slightly beyond the image.


@dataclass(frozen=True)
class ArmAnnotation:
    """The keypoints of one arm, each (u, v) in pixels. If the shoulder is not labeled, `shoulder` equals `elbow`."""

    shoulder: Array
    elbow: Array
    wrist: Array
    is_wrist_visible: bool

    @property
    def forearm_length_px(self) -> float:
        """The distance from the elbow to the wrist."""
        return float(np.linalg.norm(self.wrist - self.elbow))

    @property
    def hand(self) -> Array:
        """The center of the hand, extrapolated along the forearm."""
        return self.wrist + HAND_OFFSET_FOREARM_LENGTHS * (self.wrist - self.elbow)


@dataclass
class AnnotatedImage:
    """An image file and its annotations. A box is (left, top, width, height), in pixels.

    Attributes:
        path: The image file.
        person_keypoints: For each person, u, v and the visibility flag of every keypoint. Shape (KEYPOINT_COUNT, 3).
        ignore_boxes: Regions without usable labels: persons without keypoints, groups and depictions.
        boxes: The boxes of the classes "hand" and "arm". A class without an entry was not labeled in this image.
    """

    path: Path
    person_keypoints: list[Array] = field(default_factory=list)
    ignore_boxes: list[Array] = field(default_factory=list)
    boxes: dict[str, list[Array]] = field(default_factory=dict)

    @property
    def arms(self) -> list[ArmAnnotation]:
        """Every arm whose elbow and wrist are labeled at different positions."""
        arms = []
        for keypoints in self.person_keypoints:
            for indices in zip(SHOULDER_KEYPOINTS, ELBOW_KEYPOINTS, WRIST_KEYPOINTS, strict=True):
                shoulder, elbow, wrist = (keypoints[index] for index in indices)
                if elbow[2] and wrist[2]:
                    upper_end = shoulder if shoulder[2] else elbow
                    arms.append(ArmAnnotation(upper_end[:2], elbow[:2], wrist[:2], wrist[2] == KEYPOINT_VISIBLE))
        return [arm for arm in arms if arm.forearm_length_px > 0]


def read_image(path: Path) -> Array:
    """Return an 8-bit RGB image of shape (height, width, 3), rotated according to its EXIF orientation."""
    image = load_image(path, MAX_PIXEL_COUNT)
    ImageOps.exif_transpose(image, in_place=True)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def read_annotations(path: Path, image_directory: Path | None = None) -> list[AnnotatedImage]:
    """Read an annotation file, and return the images of it that exist.

    Args:
        path: An Open Images box file if its suffix is `.csv`, and otherwise a COCO JSON file.
        image_directory: The directory of the images. The default is that of `path`.

    Raises:
        InputError: If the file is unreadable or malformed, or if none of its images exists.
    """
    image_directory = image_directory or path.parent
    try:
        if path.suffix.lower() == ".csv":
            images = _read_open_images(path, image_directory)
        else:
            images = list(parse_coco(load_json(path), image_directory).values())
    except OSError as error:
        raise create_read_error(path, error) from error
    except (AttributeError, KeyError, TypeError, ValueError, csv.Error) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: {problem}; give COCO JSON, or an Open Images box CSV in UTF-8") from error
    existing_images = [image for image in images if image.path.is_file()]
    if not existing_images:
        raise InputError(f"{path}: none of its photos is in {image_directory}; name their directory with --images")
    return existing_images


def load_json(path: Path) -> dict[str, Any]:
    """Parse a JSON file in UTF-8, UTF-16 or UTF-32."""
    return json.loads(path.read_bytes())


def parse_coco(labels: dict[str, Any], image_directory: Path) -> dict[int, AnnotatedImage]:
    """Convert the content of a COCO file to images, keyed by their COCO ids. The image files need not exist."""
    images = {entry["id"]: AnnotatedImage(image_directory / entry["file_name"]) for entry in labels["images"]}
    class_names = {category["id"]: category["name"].strip().lower() for category in labels["categories"]}
    for annotation in labels["annotations"]:
        image = images[annotation["image_id"]]
        class_name = class_names[annotation["category_id"]]
        box = np.array(annotation["bbox"], float)
        keypoints = annotation.get("keypoints", ())
        if box.shape != (4,) or not np.isfinite([*box, *map(float, keypoints)]).all():
            raise ValueError(f"a `bbox` or the `keypoints` of {image.path.name} are not all numbers")
        if class_name in OPEN_IMAGES_CLASSES.values():
            image.boxes.setdefault(class_name, []).append(box)
        elif class_name == "person" and any(keypoints):
            image.person_keypoints.append(np.array(keypoints, float).reshape(KEYPOINT_COUNT, 3))
        elif class_name == "person":
            image.ignore_boxes.append(box)
    return images


def _read_open_images(path: Path, image_directory: Path) -> list[AnnotatedImage]:
    """Read the hand and arm boxes of the images that exist. The file is streamed, since it can be gigabytes long."""
    images: dict[str, AnnotatedImage] = {}
    box_scales: dict[str, Array] = {}  # (width, height, width, height) of each image.
    for line_number, row in _iter_csv_rows(path):
        class_name = OPEN_IMAGES_CLASSES.get(row["labelname"].strip())
        if class_name is None:
            continue
        image_id = row["imageid"].strip()
        image_path = image_directory / f"{image_id}.jpg"
        if not image_path.is_file():
            continue
        if image_id not in images:
            images[image_id] = AnnotatedImage(image_path)
            box_scales[image_id] = np.tile(read_image(image_path).shape[1::-1], 2)
        fractions = [_parse_box_coordinate(row, column_name, line_number) for column_name in OPEN_IMAGES_BOX_COLUMNS]
        left, top, right, bottom = box_scales[image_id] * fractions
        box = np.array((left, top, right - left, bottom - top))
        if any(row.get(flag, "").startswith("1") for flag in ("isgroupof", "isdepiction")):
            images[image_id].ignore_boxes.append(box)
        else:
            images[image_id].boxes.setdefault(class_name, []).append(box)
    return list(images.values())


def _iter_csv_rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line number and the cells, keyed by lowercase column name, of each row. The delimiter is detected."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        header_line = next(filter(str.strip, file), "")
        delimiter = max(",;\t", key=header_line.count)
        file.seek(0)
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        column_names = [name.strip().lower() for name in next(filter(any, reader), [])]
        for required_name in ("ImageID", "LabelName", *OPEN_IMAGES_BOX_COLUMNS):
            if required_name.lower() not in column_names:
                raise ValueError(f"its first row should name the columns, and has no {required_name}")
        for cells in reader:
            yield reader.line_num, dict(zip_longest(column_names, cells, fillvalue=""))


def _parse_box_coordinate(row: dict[str, str], column_name: str, line_number: int) -> float:
    """Parse a coordinate that is a fraction of the image size. A decimal comma is accepted."""
    text = row[column_name.lower()]
    with suppress(ValueError):
        fraction = float(text.replace(",", "."))
        if _BOX_COORDINATE_BOUNDS[0] <= fraction <= _BOX_COORDINATE_BOUNDS[1]:
            return fraction
    raise ValueError(f"line {line_number}: {column_name} should be a fraction of the image, from 0 to 1, not `{text}`")
