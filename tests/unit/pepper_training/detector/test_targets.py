import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pepper_perception.detection.annotations import AnnotatedImage
from pepper_perception.detection.heatmap_decoder import HAND_CHANNEL, decode_heatmaps
from pepper_training.detector.augmentation import Crop, sample_arm_crop
from pepper_training.detector.targets import create_targets

IDENTITY_MATRIX = np.eye(2, 3)


@given(st.integers(0, 2**32 - 1))
def test_create_targets_decodes_to_the_annotated_hand_and_forearm(seed):
    keypoints = np.zeros((17, 3))
    keypoints[[7, 9]] = (300, 200, 2), (310, 260, 2)
    photo = AnnotatedImage(None, [keypoints])
    (arm,) = photo.arms
    crop = sample_arm_crop(photo, arm, np.random.default_rng(seed))
    detections = decode_heatmaps(create_targets(crop).maps, {"hand": 0.5, "arm": 0.5}, 224, 168)
    points = {detection.limb_type: crop.to_photo(np.array((detection.u, detection.v))) for detection in detections}
    assert np.linalg.norm(points["hand"] - arm.hand) < 0.1 * arm.forearm_length_px
    if "arm" in points:  # The forearm may lie outside the crop.
        assert abs(points["arm"][0] - 305) < 0.2 * arm.forearm_length_px


def test_create_targets_only_hand_boxes_trains_only_the_hand_heatmap():
    _, loss_weights = create_targets(Crop(AnnotatedImage(None, boxes={"hand": []}), IDENTITY_MATRIX))
    assert np.flatnonzero(loss_weights.any(axis=(1, 2))).tolist() == [HAND_CHANNEL]


def test_create_targets_ignore_box_has_zero_weight():
    photo = AnnotatedImage(None, ignore_boxes=[np.array((0, 0, 112, 168))])
    _, loss_weights = create_targets(Crop(photo, IDENTITY_MATRIX))
    assert not loss_weights[:, :, :16].any()
    assert loss_weights[HAND_CHANNEL, :, 16:].all()
