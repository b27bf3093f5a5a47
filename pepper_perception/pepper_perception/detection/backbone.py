"""The detector's frozen feature extractor: DINOv2-small (Oquab et al., 2023; Apache-2.0), quantized to 8 bits.

It is too large to include in the package. `install_backbone` downloads it once and writes an ONNX file, so the robot
needs neither PyTorch nor network access.
"""

import hashlib
import logging
import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
from pepper_model.errors import InputError
from pepper_model.io.onnx_loader import load_onnx_model
from pepper_model.jit.record import Array
from platformdirs import user_data_dir

HUB_REPOSITORY = "facebook/dinov2-small"
WEIGHTS_FILE_NAME = "model.safetensors"
WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"

BACKBONE_NAME = "dinov2-small-224x168-layers-9-12"  # A head's metadata names the backbone that it was trained for.
INPUT_WIDTH = 224
INPUT_HEIGHT = 168
PATCH_SIZE = 14
FEATURE_LAYERS = (9, 12)  # Counted from 1.

MODEL_DIRECTORY_VARIABLE = "PEPPER_NAV_MODELS"
INSTALL_REMEDY = "run `pepper-nav backbone` once"


def get_backbone_path() -> Path:
    """Return the path of the ONNX file: in `$PEPPER_NAV_MODELS` if that is set, else in the user's data directory."""
    return Path(os.environ.get(MODEL_DIRECTORY_VARIABLE) or user_data_dir("pepper-nav"), f"{BACKBONE_NAME}.onnx")


class Backbone:
    """The installed backbone. Its constructor raises `InputError` if there is none."""

    def __init__(self) -> None:
        path = get_backbone_path()
        if not path.is_file():
            raise InputError(f"the detector's backbone is not at {path}; {INSTALL_REMEDY}")
        self._session = load_onnx_model(path, INSTALL_REMEDY)

    def extract_features(self, rgb: Array) -> Array:
        """Return the patch features of an image, which is resized to the input size regardless of its aspect ratio.

        Args:
            rgb: Values from 0 to 255. Shape (height, width, 3).

        Returns:
            Shape (1, channels, INPUT_HEIGHT // PATCH_SIZE, INPUT_WIDTH // PATCH_SIZE).
        """
        pixels = cv2.resize(rgb, (INPUT_WIDTH, INPUT_HEIGHT), interpolation=cv2.INTER_AREA)
        return self._session.run(None, {"pixels": pixels.astype(np.float32)})[0]


def install_backbone(source_directory: Path | None = None) -> Path:
    """Convert the pretrained weights to a quantized ONNX file, and return its path.

    Args:
        source_directory: A directory that contains `WEIGHTS_FILE_NAME`. The default downloads it from Hugging Face.

    Raises:
        InputError: If the weights are unavailable or have the wrong checksum, or if the output cannot be written.
    """
    # Only installation needs these packages, and they are slow to import.
    from onnxruntime.quantization import quantize_dynamic
    from safetensors.numpy import load

    from pepper_perception.detection.dinov2_onnx import build_vision_transformer

    weights_path = source_directory / WEIGHTS_FILE_NAME if source_directory else _download_weights()
    output_path = get_backbone_path()
    try:
        weights = load(_read_verified_weights(weights_path))
        model = build_vision_transformer(weights, INPUT_HEIGHT // PATCH_SIZE, INPUT_WIDTH // PATCH_SIZE, FEATURE_LAYERS)
        output_path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output_path.parent) as staging_directory:
            staging_path = Path(staging_directory, output_path.name)
            logging.disable(logging.WARNING)  # The quantizer recommends preprocessing that this graph does not need.
            # `reduce_range` uses seven of the eight bits, because processors without VNNI overflow with all eight.
            quantize_dynamic(model, staging_path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
            staging_path.replace(output_path)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error
    finally:
        logging.disable(logging.NOTSET)
    return output_path


def _read_verified_weights(path: Path) -> bytes:
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != WEIGHTS_SHA256:
        raise InputError(f"{path}: is not {HUB_REPOSITORY}'s {WEIGHTS_FILE_NAME}, whose SHA-256 is {WEIGHTS_SHA256}")
    return content


def _download_weights() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(HUB_REPOSITORY, WEIGHTS_FILE_NAME))
    except Exception as error:  # The client raises its own exceptions and those of its HTTP library.
        raise InputError(
            f"cannot fetch {HUB_REPOSITORY} ({error}); get its {WEIGHTS_FILE_NAME} elsewhere, and use --from"
        ) from error
