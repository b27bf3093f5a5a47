"""Mixed precision on CPUs with AVX-512 bfloat16 instructions.

Only the encoders and the large matrix products of a batch use it. Weights and all other layers stay in float32.
"""

import torch
from torch import Tensor

CPU_BATCH_DTYPE = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def get_compute_dtype(batch: Tensor) -> torch.dtype:
    """Return the dtype in which to process `batch`. It is float32 on a GPU and for a single sample."""
    return CPU_BATCH_DTYPE if batch.is_cpu and len(batch) > 1 else torch.float32


def create_autocast(batch: Tensor) -> torch.autocast:
    """Return a context in which operations run in the compute dtype of `batch`."""
    return torch.autocast("cpu", enabled=get_compute_dtype(batch) == torch.bfloat16)
