"""Random crops and photometric changes that make annotated photos resemble the robot's camera images."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from pepper_model.jit.record import Array
from pepper_perception.detection.annotations import (
    ANKLE_KEYPOINTS,
    KNEE_KEYPOINTS,
    AnnotatedImage,
    ArmAnnotation,
    read_image,
)
from pepper_perception.detection.backbone import INPUT_HEIGHT, INPUT_WIDTH

MIN_FOREARM_LENGTH_PX = 16.0  # A shorter forearm is too blurred when it fills the crop.
ARM_CROP_WIDTH_RANGE = (1.6, 5.5)  # In forearm lengths: distances of 0.4 to 1.4 m for Pepper's camera.
ARM_ALIGNMENT_PROBABILITY = 0.65  # Of rotating an arm to hang down, which few arms in photos do.
MIN_SHIN_LENGTH_PX = 24
LEG_ALIGNMENT_PROBABILITY = 0.5

ANTI_ALIASING_MAX_SCALE = 0.7
ANTI_ALIASING_STD_PX = 0.4  # In pixels of the crop.
BLUR_PROBABILITY = 0.35
NOISE_PROBABILITY = 0.4

_CROP_SIZE = np.array((INPUT_WIDTH, INPUT_HEIGHT))
_read_cached_image = lru_cache(maxsize=512)(read_image)


@dataclass(frozen=True)
class Crop:
    """A rotated, scaled and possibly mirrored region of a photo, at the backbone's input size.

    Attributes:
        photo: The source.
        matrix: The affine transform from the photo's pixels to the crop's. Shape (2, 3).
        arm: The arm around which the crop was sampled, if any.
    """

    photo: AnnotatedImage
    matrix: Array
    arm: ArmAnnotation | None = None

    @property
    def scale(self) -> float:
        """Crop pixels per photo pixel."""
        return float(np.hypot(*self.matrix[0, :2]))

    def to_crop(self, points_photo: Array) -> Array:
        """Transform pixel coordinates of shape (..., 2) from the photo to the crop."""
        return points_photo @ self.matrix[:, :2].T + self.matrix[:, 2]

    def to_photo(self, points_crop: Array) -> Array:
        """Transform pixel coordinates of shape (..., 2) from the crop to the photo."""
        return (points_crop - self.matrix[:, 2]) @ np.linalg.inv(self.matrix[:, :2]).T

    def render_image(self) -> Array:
        """Return the crop as an RGB image of shape (INPUT_HEIGHT, INPUT_WIDTH, 3)."""
        image = _read_cached_image(self.photo.path)
        if self.scale < ANTI_ALIASING_MAX_SCALE:
            image = cv2.GaussianBlur(image, (0, 0), ANTI_ALIASING_STD_PX / self.scale)
        return cv2.warpAffine(image, self.matrix, (INPUT_WIDTH, INPUT_HEIGHT), borderMode=cv2.BORDER_REPLICATE)


def select_usable_arms(photo: AnnotatedImage) -> list[ArmAnnotation]:
    """Return the arms that have a visible wrist and are large enough to crop."""
    return [arm for arm in photo.arms if arm.is_wrist_visible and arm.forearm_length_px >= MIN_FOREARM_LENGTH_PX]


def list_bones(
    photo: AnnotatedImage, start_keypoints: tuple[int, int], end_keypoints: tuple[int, int]
) -> list[tuple[Array, Array]]:
    """Return the (start, end) pixel coordinates of each person's left and right bone, where both are annotated."""
    bones = []
    for keypoints in photo.person_keypoints:
        for start, end in zip(start_keypoints, end_keypoints, strict=True):
            if is_annotated(keypoints[start]) and is_annotated(keypoints[end]):
                bones.append((keypoints[start, :2], keypoints[end, :2]))
    return bones


def is_annotated(keypoint: Array) -> bool:
    """Return True if a COCO keypoint (x, y, visibility) has a position, whether visible or occluded."""
    return bool(keypoint[2])


def get_box_center(box: Array) -> Array:
    """Return the center of an (x, y, width, height) box."""
    return box[:2] + box[2:] / 2


def sample_arm_crop(
    photo: AnnotatedImage,
    arm: ArmAnnotation,
    rng: np.random.Generator,
    alignment_probability: float = ARM_ALIGNMENT_PROBABILITY,
) -> Crop:
    """Return a crop that contains the hand of `arm`. With `alignment_probability`, the forearm points down in it."""
    rotation_rad = _sample_rotation(arm.wrist - arm.elbow, 0.3, alignment_probability, rng)
    width_px = arm.forearm_length_px * math.exp(rng.uniform(*np.log(ARM_CROP_WIDTH_RANGE)))
    anchor_fraction = rng.uniform((0.12, 0.3), (0.88, 0.88))
    return Crop(photo, _sample_transform(arm.hand, anchor_fraction, width_px, rotation_rad, rng), arm)


def sample_leg_crop(photo: AnnotatedImage, rng: np.random.Generator) -> Crop | None:
    """Return a crop of a shin, or None if the photo has none. Legs are the most frequent false positives."""
    shins = list_bones(photo, KNEE_KEYPOINTS, ANKLE_KEYPOINTS)
    shins = [(knee, ankle) for knee, ankle in shins if math.dist(knee, ankle) > MIN_SHIN_LENGTH_PX]
    if not shins:
        return None
    knee, ankle = shins[rng.integers(len(shins))]
    rotation_rad = _sample_rotation(ankle - knee, 0.25, LEG_ALIGNMENT_PROBABILITY, rng)
    anchor_photo = knee + rng.uniform(-0.2, 1.1) * (ankle - knee)
    width_px = math.dist(knee, ankle) * rng.uniform(1.1, 2.8)
    anchor_fraction = rng.uniform(0.25, 0.75, 2)
    return Crop(photo, _sample_transform(anchor_photo, anchor_fraction, width_px, rotation_rad, rng))


def sample_random_crop(photo: AnnotatedImage, rng: np.random.Generator) -> Crop:
    """Return a crop around one of the photo's boxes or, if it has none, at a random position."""
    photo_height, photo_width = _read_cached_image(photo.path).shape[:2]
    anchor_photo = np.array((photo_width, photo_height)) * rng.uniform(0.2, 0.8, 2)
    width_px = photo_width * rng.uniform(0.15, 1.0)
    boxes = [box for class_boxes in photo.boxes.values() for box in class_boxes]
    if boxes:
        box = boxes[rng.integers(len(boxes))]
        anchor_photo = get_box_center(box)
        width_px = max(*box[2:], 1.0) * rng.uniform(2.0, 6.0)
    anchor_fraction = rng.uniform(0.3, 0.7, 2)
    rotation_rad = rng.normal(0.0, 0.15)
    return Crop(photo, _sample_transform(anchor_photo, anchor_fraction, width_px, rotation_rad, rng))


def augment_colors(rgb: Array, rng: np.random.Generator) -> Array:
    """Return a uint8 image with random gamma, saturation, brightness and white balance, and possibly blur and noise."""
    gamma = np.float32(math.exp(rng.normal(0.0, 0.25)))
    saturation = rng.uniform(0.3, 1.4)
    brightness = rng.uniform(0.7, 1.2)
    channel_gains = rng.uniform(0.9, 1.1, 3)
    image = (rgb / np.float32(255)) ** gamma
    gray = image.mean(axis=2, keepdims=True)
    image = (gray + (image - gray) * saturation) * brightness * channel_gains
    if rng.random() < BLUR_PROBABILITY:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 2.0))
    noise = rng.standard_normal(image.shape, np.float32) * rng.uniform(0.0, 0.02)
    if rng.random() < NOISE_PROBABILITY:
        image = image + noise
    return np.clip(255 * image, 0, 255).astype(np.uint8)


def _sample_rotation(bone: Array, std_rad: float, alignment_probability: float, rng: np.random.Generator) -> float:
    """Return a Gaussian angle, to which is added, with some probability, the angle that makes `bone` point down."""
    rotation_rad = rng.normal(0.0, std_rad)
    if rng.random() < alignment_probability:
        rotation_rad += math.pi / 2 - math.atan2(bone[1], bone[0])
    return rotation_rad


def _sample_transform(
    anchor_photo: Array, anchor_fraction: Array, width_px: float, rotation_rad: float, rng: np.random.Generator
) -> Array:
    """Return a `Crop.matrix` that mirrors horizontally with probability 0.5.

    Args:
        anchor_photo: A point of the photo, in pixels.
        anchor_fraction: Its position in the crop, as fractions of the crop's width and height.
        width_px: The crop's width, in pixels of the photo.
        rotation_rad: The rotation from the photo to the crop.
        rng: Decides the mirroring.
    """
    cos = math.cos(rotation_rad)
    sin = math.sin(rotation_rad)
    row_signs = [[rng.choice((-1, 1))], [1]]
    linear = np.array([(cos, -sin), (sin, cos)]) * row_signs * INPUT_WIDTH / width_px
    return np.column_stack([linear, anchor_fraction * _CROP_SIZE - linear @ anchor_photo])
