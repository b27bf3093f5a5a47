"""The detector's convolutional head, which runs on the frozen backbone's patch features, and its loss."""

import torch
from pepper_perception.detection.heatmap_decoder import (
    FOREARM_CHANNEL,
    HAND_CHANNEL,
    LOG_HEIGHT_CHANNEL,
    LOG_WIDTH_CHANNEL,
)
from torch import Tensor, nn

from pepper_training.detector.dataset import FEATURE_QUANTIZATION_STEP, MAX_QUANTIZED_FEATURE
from pepper_training.detector.targets import CHANNEL_COUNT, HEATMAP_CHANNELS, LEG_CHANNEL

HIDDEN_CHANNELS = 128
DROPOUT_PROBABILITY = 0.4
UPSCALE_FACTOR = 2
INITIAL_OUTPUT_BIAS = -3.0  # Most cells of a heatmap are background.
LOG_SIZE_OFFSET = 5.0  # With the initial bias, it makes the initial log sizes 2.

# Target peaks are scaled and clipped, so that a score is the probability of being on a limb, not at its center.
TARGET_GAIN = 2.2
LEG_NEGATIVE_WEIGHT = 4.0  # Added to the weight of negative cells on a leg.
HEATMAP_LOSS_WEIGHTS = (2.0, 1.0, 0.3, 0.3)  # In the order of `HEATMAP_CHANNELS`.
SIZE_LOSS_WEIGHT = 0.03

_SIZE_CHANNELS = slice(LOG_WIDTH_CHANNEL, LOG_HEIGHT_CHANNEL + 1)


class ResidualBlock(nn.Module):
    """A depthwise convolution and a pointwise MLP, with a skip connection."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(HIDDEN_CHANNELS, HIDDEN_CHANNELS, 5, padding=2, groups=HIDDEN_CHANNELS),
            nn.BatchNorm2d(HIDDEN_CHANNELS),
            nn.Conv2d(HIDDEN_CHANNELS, 2 * HIDDEN_CHANNELS, 1),
            nn.GELU(),
            nn.Conv2d(2 * HIDDEN_CHANNELS, HIDDEN_CHANNELS, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        """Return features of the same shape."""
        return features + self.layers(features)


class InferenceHead(nn.Module):
    """A trained head in the form that is exported."""

    def __init__(self, head: nn.Module) -> None:
        super().__init__()
        self.head = head

    def forward(self, features: Tensor) -> Tensor:
        """Return the hand and forearm probabilities and the log sizes. Features are clipped as in training."""
        feature_bound = MAX_QUANTIZED_FEATURE * FEATURE_QUANTIZATION_STEP
        outputs = self.head(features.clamp(-feature_bound, feature_bound))
        probabilities = outputs[:, HAND_CHANNEL : FOREARM_CHANNEL + 1].sigmoid()
        return torch.cat([probabilities, _get_log_sizes(outputs)], dim=1)


def create_head(feature_count: int) -> nn.Sequential:
    """Return a network from (n, feature_count, rows, columns) to logits (n, CHANNEL_COUNT, 2 * rows, 2 * columns)."""
    output_layer = nn.Conv2d(HIDDEN_CHANNELS, UPSCALE_FACTOR**2 * CHANNEL_COUNT, 3, padding=1)
    assert output_layer.bias is not None
    nn.init.constant_(output_layer.bias, INITIAL_OUTPUT_BIAS)
    return nn.Sequential(
        nn.Dropout2d(DROPOUT_PROBABILITY),
        nn.Conv2d(feature_count, HIDDEN_CHANNELS, 1, bias=False),
        nn.BatchNorm2d(HIDDEN_CHANNELS),
        nn.GELU(),
        ResidualBlock(),
        ResidualBlock(),
        output_layer,
        nn.PixelShuffle(UPSCALE_FACTOR),
    )


def compute_loss(outputs: Tensor, target_maps: Tensor, loss_weights: Tensor) -> Tensor:
    """Return the heatmaps' weighted cross-entropy plus the sizes' L1 error. All arguments have the outputs' shape."""
    target_probabilities = (TARGET_GAIN * target_maps[:, HEATMAP_CHANNELS]).clamp(max=1.0)
    leg_weights = LEG_NEGATIVE_WEIGHT * target_maps[:, [LEG_CHANNEL]] * (1.0 - target_probabilities)
    cell_weights = loss_weights[:, HEATMAP_CHANNELS] * (1.0 + leg_weights)
    cell_losses = nn.functional.binary_cross_entropy_with_logits(
        outputs[:, HEATMAP_CHANNELS], target_probabilities, cell_weights, reduction="none"
    )
    size_weights = loss_weights[:, _SIZE_CHANNELS]
    size_errors = (_get_log_sizes(outputs) - target_maps[:, _SIZE_CHANNELS]).abs()
    size_loss = (size_weights * size_errors).sum() / (size_weights.sum() + 1.0)
    return cell_losses.mean(dim=(0, 2, 3)) @ torch.tensor(HEATMAP_LOSS_WEIGHTS) + SIZE_LOSS_WEIGHT * size_loss


def _get_log_sizes(outputs: Tensor) -> Tensor:
    return outputs[:, _SIZE_CHANNELS] + LOG_SIZE_OFFSET
