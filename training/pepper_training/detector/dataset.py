"""Sampling of training and validation crops, and the on-disk cache of their backbone features."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from pepper_model.errors import InputError
from pepper_model.jit.record import Array
from pepper_perception.detection.annotations import AnnotatedImage, ArmAnnotation
from pepper_perception.detection.backbone import Backbone
from pepper_perception.detection.heatmap_decoder import FOREARM_CHANNEL, HAND_CHANNEL
from rich.progress import track

from pepper_training.detector.augmentation import (
    Crop,
    augment_colors,
    sample_arm_crop,
    sample_leg_crop,
    sample_random_crop,
    select_usable_arms,
)
from pepper_training.detector.targets import UPPER_ARM_CHANNEL, create_targets

# Of the training crops, if all photos have keypoints. The remainder are random crops.
ARM_CROP_FRACTION = 0.68
LEG_CROP_FRACTION = 0.17
SHARP_FOREARM_LENGTH_PX = 40.0  # An arm's sampling weight grows with its length up to this.
MIN_HANGING_SINE = 0.6  # Of a forearm's angle below the horizontal.
HANGING_ARM_WEIGHT = 3.0

VALIDATION_FRACTION = 0.15
MAX_VALIDATION_CROPS = 500  # Of the positive ones, and of the negative ones.
VALIDATION_PASSES = 8
MIN_VALIDATION_FOREARM_LENGTH_PX = 30.0
MAX_NEGATIVE_HEAT = 0.01

CROPS_PER_SHARD = 1000
# Features are stored as int8 multiples of the step, which clips a few outliers.
FEATURE_QUANTIZATION_STEP = 0.25
MAX_QUANTIZED_FEATURE = 127


@dataclass(frozen=True)
class FeatureDataset:
    """Quantized backbone features and their `Targets`. The first axis of each array is the crop."""

    features: Array
    maps: Array
    loss_weights: Array


def split_photos(photos: list[AnnotatedImage], seed: int) -> tuple[list[AnnotatedImage], list[AnnotatedImage]]:
    """Return the training photos, and the validation photos on which the thresholds are selected."""
    order = np.random.default_rng(seed).permutation(len(photos))
    validation_count = round(VALIDATION_FRACTION * len(photos))
    training_photos = [photos[index] for index in order[validation_count:]]
    validation_photos = [photos[index] for index in order[:validation_count]]
    if not any(photo.boxes or select_usable_arms(photo) for photo in training_photos):
        raise InputError(
            f"--labels: none of the {len(training_photos)} training photos has a labelled hand or arm; add more photos"
        )
    return training_photos, validation_photos


def iter_training_crops(photos: list[AnnotatedImage], rng: np.random.Generator) -> Iterator[Crop]:
    """Yield an endless random mixture of arm crops, leg crops and random crops."""
    arms = [(photo, arm) for photo in photos for arm in select_usable_arms(photo)]
    arm_weights = np.array([_compute_sampling_weight(arm) for _, arm in arms])
    keypoint_photo_fraction = len([photo for photo in photos if not photo.boxes]) / len(photos)
    while True:
        selector = rng.random()
        random_photo = photos[rng.integers(len(photos))]
        if arms and selector < ARM_CROP_FRACTION * keypoint_photo_fraction:
            photo, arm = arms[rng.choice(len(arms), p=arm_weights / arm_weights.sum())]
            yield sample_arm_crop(photo, arm, rng)
        elif selector < (ARM_CROP_FRACTION + LEG_CROP_FRACTION) * keypoint_photo_fraction:
            search_order = rng.permutation(len(photos))
            fallback_crop = sample_random_crop(random_photo, rng)
            leg_crops = (sample_leg_crop(photos[index], rng) for index in search_order)
            yield next((crop for crop in leg_crops if crop is not None), fallback_crop)
        else:
            yield sample_random_crop(random_photo, rng)


def sample_validation_crops(photos: list[AnnotatedImage], rng: np.random.Generator) -> tuple[list[Crop], list[Crop]]:
    """Return the positive crops, which show a hanging arm, and the negative crops, which show no arm."""
    arms = [
        (photo, arm)
        for photo in photos
        for arm in select_usable_arms(photo)
        if arm.forearm_length_px >= MIN_VALIDATION_FOREARM_LENGTH_PX
    ]
    positive_crops = [
        sample_arm_crop(photo, arm, rng, alignment_probability=1.0)
        for _ in range(VALIDATION_PASSES)
        for photo, arm in arms[: MAX_VALIDATION_CROPS // VALIDATION_PASSES]
    ]
    negative_crops = []
    for _ in range(VALIDATION_PASSES):
        for photo in photos[:MAX_VALIDATION_CROPS]:
            candidates = (sample_leg_crop(photo, rng), sample_random_crop(photo, rng))
            negative_crops += [crop for crop in candidates if crop is not None and _is_negative(crop)]
    return positive_crops, negative_crops[:MAX_VALIDATION_CROPS]


def build_feature_dataset(
    photos: list[AnnotatedImage], crop_count: int, seed: int, cache_directory: Path
) -> FeatureDataset:
    """Return the features and targets of `crop_count` crops. Only shards that the cache lacks are computed."""
    backbone = Backbone()
    shards = []
    for first_index in track(range(0, crop_count, CROPS_PER_SHARD), "features", transient=True):
        shard_size = min(CROPS_PER_SHARD, crop_count - first_index)
        path = cache_directory / f"features-{first_index}-{shard_size}.npz"
        if not path.exists():
            _write_shard(path, photos, shard_size, backbone, np.random.default_rng([seed, first_index]))
        with np.load(path) as shard:
            shards.append(list(shard.values()))
    features, maps, loss_weights = (np.concatenate(arrays) for arrays in zip(*shards, strict=True))
    return FeatureDataset(features, maps, loss_weights)


def _write_shard(
    path: Path, photos: list[AnnotatedImage], crop_count: int, backbone: Backbone, rng: np.random.Generator
) -> None:
    """Write the features, maps and loss weights of new crops atomically."""
    # The discarded crop advances `rng`. Without it, a seed would give other shards than those in existing caches.
    *crops, _ = islice(iter_training_crops(photos, rng), crop_count + 1)
    images = (augment_colors(crop.render_image(), rng) for crop in crops)
    features = np.concatenate([_encode_features(backbone.extract_features(image)) for image in images])
    maps, loss_weights = np.array([create_targets(crop) for crop in crops], np.float16).swapaxes(0, 1)
    partial_path = path.with_name("partial.npz")
    np.savez(partial_path, features, maps, loss_weights)
    partial_path.replace(path)


def _encode_features(features: Array) -> Array:
    """Quantize features to int8."""
    quantized = np.rint(features / FEATURE_QUANTIZATION_STEP)
    return np.clip(quantized, -MAX_QUANTIZED_FEATURE, MAX_QUANTIZED_FEATURE).astype(np.int8)


def _compute_sampling_weight(arm: ArmAnnotation) -> float:
    """Prefer sharp arms, and hanging ones: those show a hand in front of a thigh, as the robot's camera does."""
    weight = min(arm.forearm_length_px, SHARP_FOREARM_LENGTH_PX) ** 2
    is_hanging = arm.wrist[1] - arm.elbow[1] > MIN_HANGING_SINE * arm.forearm_length_px
    return weight * HANGING_ARM_WEIGHT if is_hanging else weight


def _is_negative(crop: Crop) -> bool:
    """Return True if the annotations establish that no part of an arm is in the crop."""
    maps, loss_weights = create_targets(crop)
    has_no_arm = maps[[HAND_CHANNEL, FOREARM_CHANNEL, UPPER_ARM_CHANNEL]].max() < MAX_NEGATIVE_HEAT
    is_fully_annotated = loss_weights[[HAND_CHANNEL, FOREARM_CHANNEL]].min() > 0
    return bool(has_no_arm and is_fully_annotated)
