"""PointNet's per-point layers and max pool, with a fused implementation for batches on a CPU.

The fused implementation processes a repeated point once, never stores the projection's output for all points, and
backpropagates only through the points that attain a maximum. On 64 clouds of 64 points from `WanderEnv`, a forward
and backward pass takes 6 ms, against 50 ms for `_compute_dense_pooling` (float32, one core of an AMD EPYC). Each DDPG
update runs this encoder in four networks, and backpropagates through two of them.
"""

from typing import Any

import numpy as np
import torch
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from torch import Tensor, nn

from pepper_training.networks.precision import get_compute_dtype

CHUNK_SIZE = 256  # Points per matrix product, so that the result stays in the processor's cache.
_SAME_WIDTH_INTEGER_DTYPES = {torch.bfloat16: torch.int16, torch.float32: torch.int32}


def compute_pooled_features(shared_layers: nn.Module, projection: nn.Linear, clouds: Tensor) -> Tensor:
    """Return the ReLU of the maximum of `projection(shared_layers(point))` over the points of each cloud.

    Args:
        shared_layers: Applied to each point.
        projection: The last layer that is applied to each point.
        clouds: Shape (clouds, points, 2).

    Returns:
        Shape (clouds, projection.out_features).
    """
    if clouds.is_cuda or len(clouds) == 1 or torch.compiler.is_exporting():
        return _compute_dense_pooling(shared_layers, projection, clouds)
    points, cloud_offsets = _pack_unique_points(clouds.contiguous().numpy())
    point_features = shared_layers(torch.from_numpy(points))
    maxima = _ProjectedMaxPool.apply(  # type: ignore[no-untyped-call]
        point_features, projection.weight, cloud_offsets, get_compute_dtype(clouds)
    )
    return (maxima + projection.bias).relu_()


def _compute_dense_pooling(shared_layers: nn.Module, projection: nn.Linear, clouds: Tensor) -> Tensor:
    """Compute the same result with standard PyTorch operations."""
    return projection(shared_layers(clouds.flatten(0, 1))).unflatten(0, clouds.shape[:2]).amax(dim=1).relu()


def _pack_unique_points(clouds: Array) -> tuple[Array, Array]:
    """Concatenate the distinct points of each cloud.

    Returns:
        The points, with the last one repeated up to a multiple of `CHUNK_SIZE`; and the offsets, such that cloud `i`
        has the rows `offsets[i]:offsets[i + 1]`.
    """
    is_first_occurrence = np.empty(clouds.shape[:2], bool)
    _mark_first_occurrences(clouds, is_first_occurrence)
    cloud_offsets = np.append(0, is_first_occurrence.sum(axis=1).cumsum())
    padding = -cloud_offsets[-1] % CHUNK_SIZE
    return np.pad(clouds[is_first_occurrence], ((0, padding), (0, 0)), "edge"), cloud_offsets


class _ProjectedMaxPool(torch.autograd.Function):
    """The maximum of `point_features @ weight.T` over the points of each cloud."""

    @staticmethod
    def forward(
        context: Any,  # noqa: ANN401
        point_features: Tensor,
        weight: Tensor,
        cloud_offsets: Array,
        compute_dtype: torch.dtype,
    ) -> Tensor:
        features = point_features.to(compute_dtype)
        transposed_weight = weight.to(compute_dtype).T.contiguous()
        products = torch.empty(CHUNK_SIZE, len(weight), dtype=compute_dtype)
        # Numba has no bfloat16, so the kernel compares bit patterns.
        bits_dtype = _SAME_WIDTH_INTEGER_DTYPES[compute_dtype]
        output_shape = (len(cloud_offsets) - 1, len(weight))
        max_bits, argmax = torch.full((2, *output_shape), torch.iinfo(bits_dtype).min, dtype=bits_dtype)
        kernel_arrays = (products.view(bits_dtype).numpy(), max_bits.numpy(), argmax.numpy())
        for chunk_start in range(0, len(features), CHUNK_SIZE):
            torch.mm(features[chunk_start : chunk_start + CHUNK_SIZE], transposed_weight, out=products)
            _update_maxima(chunk_start, cloud_offsets, *kernel_arrays)
        context.save_for_backward(point_features, weight, argmax, torch.from_numpy(cloud_offsets))
        return max_bits.view(compute_dtype).float()

    @staticmethod
    def backward(context: Any, *output_gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:  # noqa: ANN401
        point_features, weight, argmax, cloud_offsets = context.saved_tensors
        point_features = point_features.float()
        feature_gradient = torch.zeros_like(point_features)
        weight_gradient = torch.zeros_like(weight)
        inputs = (output_gradients[0], argmax, cloud_offsets, point_features, weight)
        arrays = [tensor.detach().contiguous().numpy() for tensor in (*inputs, feature_gradient, weight_gradient)]
        _accumulate_gradients(*arrays)
        return feature_gradient, weight_gradient, None, None


@kernel
def _mark_first_occurrences(clouds: Array, is_first_occurrence: Array) -> None:
    """Set `is_first_occurrence[cloud, point]` to whether no earlier point of that cloud has the same coordinates."""
    for cloud_index in range(len(clouds)):
        points = clouds[cloud_index]
        for index in range(len(points)):
            is_duplicate = False
            for earlier in range(index):  # Without a branch, so that the loop vectorizes.
                is_duplicate |= (points[earlier, 0] == points[index, 0]) & (points[earlier, 1] == points[index, 1])
            is_first_occurrence[cloud_index, index] = not is_duplicate


@kernel
def _update_maxima(chunk_start: int, cloud_offsets: Array, product_bits: Array, max_bits: Array, argmax: Array) -> None:
    """Merge one chunk of products into the running maxima.

    The bit patterns of floats sort as signed integers once the magnitude bits of negative values are inverted. A
    cloud's maxima are kept in that form until its last point has been merged, and are then converted back.

    Args:
        chunk_start: The index of the chunk's first point.
        cloud_offsets: As returned by `_pack_unique_points`.
        product_bits: The bit patterns of the products. Shape (CHUNK_SIZE, channels).
        max_bits: The maxima, updated in place. Shape (clouds, channels).
        argmax: The index within its cloud of the point that attains each maximum, updated in place.
    """
    integer_type = product_bits.dtype.type
    sign_shift = 8 * product_bits.itemsize - 1
    magnitude_mask = (1 << sign_shift) - 1
    chunk_end = chunk_start + len(product_bits)
    for cloud_index in range(len(max_bits)):
        cloud_max = max_bits[cloud_index]
        cloud_argmax = argmax[cloud_index]
        cloud_start = cloud_offsets[cloud_index]
        cloud_end = cloud_offsets[cloud_index + 1]
        for point_index in range(max(cloud_start, chunk_start), min(cloud_end, chunk_end)):
            row = product_bits[point_index - chunk_start]
            for channel in range(len(row)):
                sort_key = integer_type(row[channel] ^ ((row[channel] >> sign_shift) & magnitude_mask))
                is_maximum = sort_key >= cloud_max[channel]
                cloud_argmax[channel] = integer_type(point_index - cloud_start) if is_maximum else cloud_argmax[channel]
                cloud_max[channel] = max(sort_key, cloud_max[channel])
        if chunk_start < cloud_end <= chunk_end:
            for channel in range(len(cloud_max)):
                cloud_max[channel] ^= (cloud_max[channel] >> sign_shift) & magnitude_mask


@kernel
def _accumulate_gradients(
    output_gradient: Array,
    argmax: Array,
    cloud_offsets: Array,
    point_features: Array,
    weight: Array,
    feature_gradient: Array,
    weight_gradient: Array,
) -> None:
    """Add to `feature_gradient` and `weight_gradient` the contribution of each point that attains a maximum."""
    for cloud_index in range(len(argmax)):
        for channel in range(len(weight)):
            gradient = output_gradient[cloud_index, channel]
            point_index = cloud_offsets[cloud_index] + argmax[cloud_index, channel]
            if gradient != 0.0:
                for feature in range(weight.shape[1]):
                    feature_gradient[point_index, feature] += gradient * weight[channel, feature]
                for feature in range(weight.shape[1]):
                    weight_gradient[channel, feature] += gradient * point_features[point_index, feature]
