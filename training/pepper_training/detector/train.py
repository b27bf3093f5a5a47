"""The entry point of detector training: fit the head, select its thresholds on other photos, and export it."""

from pathlib import Path

import numpy as np
import torch
from pepper_model.io.atomic_write import check_writable
from pepper_model.io.onnx_loader import load_onnx_model
from pepper_perception.detection.annotations import AnnotatedImage, read_annotations
from pepper_perception.detection.backbone import INPUT_HEIGHT, INPUT_WIDTH, Backbone
from pepper_perception.detection.heatmap_decoder import HEAD_METADATA
from pepper_perception.detection.types import LIMB_TYPES
from rich.progress import track

from pepper_training.detector.dataset import (
    FEATURE_QUANTIZATION_STEP,
    FeatureDataset,
    build_feature_dataset,
    sample_validation_crops,
    split_photos,
)
from pepper_training.detector.head import InferenceHead, compute_loss, create_head
from pepper_training.detector.thresholds import evaluate_top_detections, select_threshold
from pepper_training.migration import compute_feature_cache_key
from pepper_training.onnx_export import create_provenance, finalize_export, write_onnx

DEFAULT_CROP_COUNT = 20_000
EPOCH_COUNT = 4
BATCH_SIZE = 32
MAX_LEARNING_RATE = 2e-3
WARMUP_FRACTION = 0.1
WEIGHT_DECAY = 0.1
EXPORT_TOLERANCE = 1e-3


def train_detector(
    label_paths: list[Path], image_directory: Path | None, output_directory: Path, crop_count: int | None, seed: int
) -> Path:
    """Train the detector's head on the CPU, and return the path of `hands.onnx`.

    Args:
        label_paths: COCO JSON or Open Images CSV files.
        image_directory: The directory of the photos. None means that of each label file.
        output_directory: Receives the model, and a feature cache that an interrupted run reuses.
        crop_count: The number of training crops. None means `DEFAULT_CROP_COUNT`.
        seed: The seed of the split, the crops and the initial weights.
    """
    crop_count = crop_count or DEFAULT_CROP_COUNT
    photos = [photo for path in label_paths for photo in read_annotations(path, image_directory)]
    backbone = Backbone()
    training_photos, validation_photos = split_photos(photos, seed)
    cache_directory = output_directory / f"features-{compute_feature_cache_key(training_photos, seed)}"
    check_writable(cache_directory)
    head = fit_head(build_feature_dataset(training_photos, crop_count, seed, cache_directory), seed)
    provenance = create_provenance(f"pepper-nav train hands --steps {crop_count} --seed {seed}", seed)
    metadata = HEAD_METADATA | provenance | _calibrate_thresholds(head, backbone, validation_photos, seed)
    model_path = output_directory / "hands.onnx"
    _export_head(head, backbone, metadata, model_path)
    return model_path


def fit_head(dataset: FeatureDataset, seed: int) -> InferenceHead:
    """Train a new head with AdamW and a one-cycle schedule, and return it in evaluation mode."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    crop_count, feature_count = dataset.features.shape[:2]
    head = create_head(feature_count)
    batches_per_epoch = max(crop_count // BATCH_SIZE, 1)
    batches = []
    for _ in range(EPOCH_COUNT):
        batches += np.array_split(rng.permutation(crop_count), batches_per_epoch)
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=WEIGHT_DECAY)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, MAX_LEARNING_RATE, total_steps=len(batches) + 1, pct_start=WARMUP_FRACTION
    )
    for indices in track(batches, "head", transient=True):
        quantized_features = torch.as_tensor(dataset.features[indices]).contiguous(memory_format=torch.channels_last)
        target_maps = torch.as_tensor(dataset.maps[indices]).float()
        loss_weights = torch.as_tensor(dataset.loss_weights[indices]).float()
        optimizer.zero_grad()
        compute_loss(head(quantized_features * FEATURE_QUANTIZATION_STEP), target_maps, loss_weights).backward()
        optimizer.step()
        scheduler.step()
    return InferenceHead(head).eval()


def _calibrate_thresholds(
    head: InferenceHead, backbone: Backbone, photos: list[AnnotatedImage], seed: int
) -> dict[str, str]:
    """Return the metadata entry of each limb type's threshold."""
    positive_crops, negative_crops = sample_validation_crops(photos, np.random.default_rng(seed))
    with torch.no_grad():
        features = (backbone.extract_features(crop.render_image()) for crop in [*positive_crops, *negative_crops])
        outputs = [head(torch.as_tensor(crop_features))[0].numpy() for crop_features in features]
    positive_outputs = outputs[: len(positive_crops)]
    negative_outputs = outputs[len(positive_crops) :]
    metadata = {}
    for limb_type in LIMB_TYPES:
        positive_scores, positive_hits = evaluate_top_detections(positive_outputs, positive_crops, limb_type)
        negative_scores, _ = evaluate_top_detections(negative_outputs, negative_crops, limb_type)
        metadata[f"{limb_type}_threshold"] = f"{select_threshold(positive_scores, positive_hits, negative_scores):.2f}"
    return metadata


def _export_head(head: InferenceHead, backbone: Backbone, metadata: dict[str, str], path: Path) -> None:
    """Write the head, after checking the file against PyTorch on the features of a black image."""
    features = backbone.extract_features(np.zeros((INPUT_HEIGHT, INPUT_WIDTH, 3), np.uint8))
    partial_path = path.with_suffix(".partial")
    write_onnx(head, (torch.as_tensor(features),), ["features"], ["maps"], metadata, partial_path)
    expected_maps = head(torch.as_tensor(features)).detach().numpy()
    (onnx_maps,) = load_onnx_model(partial_path, "export it again").run(None, {"features": features})
    finalize_export(onnx_maps - expected_maps, EXPORT_TOLERANCE, partial_path, path)
