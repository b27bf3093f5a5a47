"""The heatmaps and size maps that the detector's head should output for a crop."""

import math
from typing import NamedTuple

import numpy as np
from pepper_model.jit.record import Array
from pepper_perception.detection.annotations import (
    ANKLE_KEYPOINTS,
    ELBOW_KEYPOINTS,
    HIP_KEYPOINTS,
    KNEE_KEYPOINTS,
    SHOULDER_KEYPOINTS,
    WRIST_KEYPOINTS,
    ArmAnnotation,
)
from pepper_perception.detection.backbone import INPUT_HEIGHT, INPUT_WIDTH, PATCH_SIZE
from pepper_perception.detection.heatmap_decoder import (
    FOREARM_CHANNEL,
    HAND_CHANNEL,
    LOG_HEIGHT_CHANNEL,
    LOG_WIDTH_CHANNEL,
)
from pepper_perception.detection.metrics import compute_segment_distance

from pepper_training.detector.augmentation import Crop, get_box_center, is_annotated, list_bones

# Auxiliary heatmaps, which train the head to distinguish other limbs. They are not exported.
UPPER_ARM_CHANNEL = 4
LEG_CHANNEL = 5
CHANNEL_COUNT = 6
HEATMAP_CHANNELS = [HAND_CHANNEL, FOREARM_CHANNEL, UPPER_ARM_CHANNEL, LEG_CHANNEL]
CELL_SIZE_PX = PATCH_SIZE / 2

# Standard deviations of the Gaussians, as fractions of the size of the limb or box.
HAND_STD_FRACTION = 0.24
FOREARM_STD_FRACTION = 0.12
AUXILIARY_BONE_STD_FRACTION = 0.13
ARM_BOX_STD_FRACTION = 0.15
MIN_STD_PX = 0.7 * CELL_SIZE_PX

# In forearm lengths.
HAND_SIZE = 0.7
FOREARM_RIDGE_START = 0.15
FOREARM_RIDGE_END = 0.85
OCCLUDED_ARM_IGNORE_RADIUS = 0.4

ISOLATED_WRIST_IGNORE_RADIUS_PX = 0.3 * INPUT_WIDTH
MIN_HEAT_FOR_SIZE = 0.4  # The size maps are trained only where the hand's heatmap exceeds this.
MIN_HEAT_IN_ARM_BOX = 0.3  # Cells of an arm box with less heat may or may not be on the arm.

_BOX_CHANNELS = {"hand": HAND_CHANNEL, "arm": FOREARM_CHANNEL}
_AUXILIARY_BONES = (
    (UPPER_ARM_CHANNEL, SHOULDER_KEYPOINTS, ELBOW_KEYPOINTS),
    (LEG_CHANNEL, HIP_KEYPOINTS, KNEE_KEYPOINTS),
    (LEG_CHANNEL, KNEE_KEYPOINTS, ANKLE_KEYPOINTS),
)
_CELL_INDICES = np.meshgrid(np.arange(INPUT_WIDTH / CELL_SIZE_PX), np.arange(INPUT_HEIGHT / CELL_SIZE_PX))
_CELL_CENTERS_PX = (np.stack(_CELL_INDICES, axis=-1) + 0.5) * CELL_SIZE_PX


class Targets(NamedTuple):
    """Target maps, and each cell's weight in the loss, both of shape (CHANNEL_COUNT, rows, columns).

    The weight is 0 wherever the annotations do not determine the target.
    """

    maps: Array
    loss_weights: Array


def create_targets(crop: Crop) -> Targets:
    """Return the targets of a crop, from its photo's keypoints and boxes."""
    photo = crop.photo
    maps = np.zeros((CHANNEL_COUNT, *_CELL_CENTERS_PX.shape[:2]), np.float32)
    targets = Targets(maps, np.zeros_like(maps))
    has_only_boxes = bool(photo.boxes) and not photo.person_keypoints
    annotated_channels = [_BOX_CHANNELS[name] for name in photo.boxes] if has_only_boxes else HEATMAP_CHANNELS
    targets.loss_weights[annotated_channels] = 1.0
    for box in photo.ignore_boxes:
        targets.loss_weights[:, _compute_box_mask(crop, box)] = 0.0
    for arm in photo.arms:
        _draw_arm(targets, crop, arm)
    _mask_isolated_wrists(targets, crop)
    _draw_auxiliary_bones(targets, crop)
    for box in photo.boxes.get("hand", ()):
        _draw_hand(targets, crop.to_crop(get_box_center(box)), np.maximum(box[2:] * crop.scale, 1.0))
    for box in photo.boxes.get("arm", ()):
        _draw_arm_box(targets, crop, box)
    return targets


def _draw_arm(targets: Targets, crop: Crop, arm: ArmAnnotation) -> None:
    """Draw the forearm and the hand. If the wrist is occluded, exclude their surroundings from the loss instead."""
    elbow, wrist, hand = crop.to_crop(np.array([arm.elbow, arm.wrist, arm.hand]))
    length_px = arm.forearm_length_px * crop.scale
    if arm.is_wrist_visible:
        ridge_start = elbow + FOREARM_RIDGE_START * (wrist - elbow)
        ridge_end = elbow + FOREARM_RIDGE_END * (wrist - elbow)
        _draw_ridge(targets.maps[FOREARM_CHANNEL], ridge_start, ridge_end, FOREARM_STD_FRACTION * length_px)
        _draw_hand(targets, hand, np.full(2, HAND_SIZE * length_px))
    else:
        is_near_arm = compute_segment_distance(_CELL_CENTERS_PX, elbow, hand) <= OCCLUDED_ARM_IGNORE_RADIUS * length_px
        for channel in (HAND_CHANNEL, FOREARM_CHANNEL):
            targets.loss_weights[channel][is_near_arm] = 0.0


def _mask_isolated_wrists(targets: Targets, crop: Crop) -> None:
    """Exclude from the loss the surroundings of each wrist whose elbow is not annotated."""
    for keypoints in crop.photo.person_keypoints:
        for elbow, wrist in zip(ELBOW_KEYPOINTS, WRIST_KEYPOINTS, strict=True):
            if is_annotated(keypoints[wrist]) and not is_annotated(keypoints[elbow]):
                distances_px = np.linalg.norm(_CELL_CENTERS_PX - crop.to_crop(keypoints[wrist, :2]), axis=-1)
                targets.loss_weights[:, distances_px < ISOLATED_WRIST_IGNORE_RADIUS_PX] = 0.0


def _draw_auxiliary_bones(targets: Targets, crop: Crop) -> None:
    for channel, start_keypoints, end_keypoints in _AUXILIARY_BONES:
        for start, end in list_bones(crop.photo, start_keypoints, end_keypoints):
            std_px = AUXILIARY_BONE_STD_FRACTION * crop.scale * math.dist(start, end)
            _draw_ridge(targets.maps[channel], crop.to_crop(start), crop.to_crop(end), std_px)


def _draw_hand(targets: Targets, center_px: Array, size_px: Array) -> None:
    """Draw a hand's peak, and its log width and log height in cells around the peak."""
    heat = _draw_ridge(targets.maps[HAND_CHANNEL], center_px, center_px, HAND_STD_FRACTION * size_px.mean())
    is_near_center = heat > MIN_HEAT_FOR_SIZE
    for channel, side_px in zip((LOG_WIDTH_CHANNEL, LOG_HEIGHT_CHANNEL), size_px, strict=True):
        targets.maps[channel][is_near_center] = math.log(side_px / CELL_SIZE_PX)
        targets.loss_weights[channel][is_near_center] = 1.0


def _draw_arm_box(targets: Targets, crop: Crop, box: Array) -> None:
    """Draw a peak at the box's center, which is all that is known to be near the arm, and ignore the rest of it."""
    center_px = crop.to_crop(get_box_center(box))
    heatmap = targets.maps[FOREARM_CHANNEL]
    _draw_ridge(heatmap, center_px, center_px, ARM_BOX_STD_FRACTION * crop.scale * min(box[2:]))
    targets.loss_weights[FOREARM_CHANNEL][_compute_box_mask(crop, box) & (heatmap < MIN_HEAT_IN_ARM_BOX)] = 0.0


def _draw_ridge(heatmap: Array, start_px: Array, end_px: Array, std_px: float) -> Array:
    """Merge a Gaussian of the distance to a segment into `heatmap` by maximum, and return that Gaussian."""
    distances_px = compute_segment_distance(_CELL_CENTERS_PX, start_px, end_px)
    ridge = np.exp(-0.5 * (distances_px / max(std_px, MIN_STD_PX)) ** 2)
    np.maximum(heatmap, ridge, out=heatmap)
    return ridge


def _compute_box_mask(crop: Crop, box: Array) -> Array:
    """Return the cells whose centers lie in an (x, y, width, height) box of the photo."""
    centers_photo = crop.to_photo(_CELL_CENTERS_PX)
    return np.asarray(((centers_photo >= box[:2]) & (centers_photo <= box[:2] + box[2:])).all(axis=-1))
