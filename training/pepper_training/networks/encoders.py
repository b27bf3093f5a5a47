"""The sensor encoders of the wander paper's section 4.3."""

from itertools import pairwise

import torch
from pepper_model.robot.sensors import BEAM_COUNT
from torch import Tensor, nn

from pepper_training.networks.pointnet_pooling import compute_pooled_features
from pepper_training.networks.precision import get_compute_dtype

POINT_HIDDEN_SIZE = 64
POINT_FEATURE_COUNT = 1024
DEPTH_FEATURE_COUNT = 32 * 3 * 4  # Channels, rows and columns after the last convolution.
FEATURE_COUNTS = {"depth": DEPTH_FEATURE_COUNT, "points": POINT_FEATURE_COUNT, "ranges": POINT_FEATURE_COUNT}
"""The output size of the encoder of each observation that has one."""

_FIRST_STRIDE = 4
_GRAY_LEVELS_PER_UNIT = 64.0


def create_encoder(observation_name: str) -> nn.Module:
    """Return a new encoder for a key of `FEATURE_COUNTS`."""
    if observation_name == "depth":
        return DepthEncoder()
    if observation_name == "points":
        return PointEncoder()
    # The paper does not describe the encoder of raw ranges. This one has the point encoder's widths.
    return create_mlp(BEAM_COUNT, POINT_HIDDEN_SIZE, POINT_HIDDEN_SIZE, POINT_FEATURE_COUNT)


def create_mlp(*sizes: int) -> nn.Sequential:
    """Return linear layers between consecutive `sizes`, each followed by a ReLU."""
    layers: list[nn.Module] = []
    for input_size, output_size in pairwise(sizes):
        layers += [nn.Linear(input_size, output_size), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


class DepthEncoder(nn.Module):
    """Three convolutions over an 8-bit depth image."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(1, 16, kernel_size=8, stride=_FIRST_STRIDE),
            nn.ReLU(inplace=True),
            nn.Conv2d(16, 32, kernel_size=4, stride=2),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 32, kernel_size=2, stride=2),
            nn.ReLU(inplace=True),
            nn.Flatten(),
        )

    def forward(self, images: Tensor) -> Tensor:
        """Map uint8 images of shape (n, 60, 80) to features of shape (n, DEPTH_FEATURE_COUNT)."""
        if len(images) == 1:
            return self.layers(_normalize_pixels(images.unsqueeze(1)))
        # The gradient of a convolution with one input channel is slow. This equivalent one has stride 1, and takes
        # each block of 4 x 4 pixels as 16 channels.
        first_convolution, *later_layers = self.layers
        assert isinstance(first_convolution, nn.Conv2d)
        blocks = _convert_blocks_to_channels(images)
        block_weight = nn.functional.pixel_unshuffle(first_convolution.weight, _FIRST_STRIDE)
        features = nn.functional.conv2d(_normalize_pixels(blocks), block_weight, first_convolution.bias)
        for layer in later_layers:
            features = layer(features)
        return features


class PointEncoder(nn.Module):
    """PointNet's shared layers and max pool (Qi et al., 2017)."""

    def __init__(self) -> None:
        super().__init__()
        self.shared_layers = create_mlp(2, POINT_HIDDEN_SIZE, POINT_HIDDEN_SIZE)
        self.projection = nn.Linear(POINT_HIDDEN_SIZE, POINT_FEATURE_COUNT)

    def forward(self, clouds: Tensor) -> Tensor:
        """Map clouds of shape (n, points, 2) to features of shape (n, POINT_FEATURE_COUNT)."""
        return compute_pooled_features(self.shared_layers, self.projection, clouds)


def _convert_blocks_to_channels(images: Tensor) -> Tensor:
    """Pixel-unshuffle uint8 images into a channels-last tensor, moving four adjacent pixels as one int32."""
    packed_rows = images.view(torch.int32).unflatten(1, (-1, _FIRST_STRIDE)).transpose(2, 3).contiguous()
    return packed_rows.view(torch.uint8).permute(0, 3, 1, 2)


def _normalize_pixels(images: Tensor) -> Tensor:
    return images.to(get_compute_dtype(images)).div_(_GRAY_LEVELS_PER_UNIT).sub_(1.0)
