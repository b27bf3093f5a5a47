"""Data-parallel training under `torchrun`. Each process has its own environments, and all share one model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from pepper_model.errors import InputError
from torch import distributed

SEED_STRIDE = 1_000_003  # Large, so that runs with consecutive seeds share no process seed.
COLLECTIVE_TIMEOUT = timedelta(hours=1)  # The other processes wait while the main process validates.

Value = TypeVar("Value")


@dataclass(frozen=True)
class ProcessGroup:
    """This process's rank among the `size` processes of a run. The default is a single process."""

    rank: int = 0
    size: int = 1

    @property
    def is_main_process(self) -> bool:
        """True for the process that exports the model and reports progress."""
        return self.rank == 0

    def get_process_seed(self, run_seed: int) -> int:
        """Return a 32-bit seed that differs between the processes. That of the main process is `run_seed`."""
        return (run_seed + self.rank * SEED_STRIDE) % 2**32

    def broadcast_value(self, value: Value) -> Value:
        """Return the main process's `value`. Every process must call this."""
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    def synchronize_gradients(self, optimizer: torch.optim.Optimizer) -> None:
        """Make every later step of `optimizer` use the mean gradient of all processes."""
        if self.size > 1:
            optimizer.register_step_pre_hook(lambda *_: self._reduce_gradients(optimizer))

    def _reduce_gradients(self, optimizer: torch.optim.Optimizer) -> None:
        """Replace each gradient with its mean over the processes, in one all-reduce."""
        parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
        gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
        flat_mean = torch.cat([gradient.flatten() for gradient in gradients]) / self.size
        distributed.all_reduce(flat_mean)
        means = flat_mean.split([gradient.numel() for gradient in gradients])
        for gradient, mean in zip(gradients, means, strict=True):
            gradient.copy_(mean.view_as(gradient))


@contextmanager
def join_process_group(device: str) -> Iterator[ProcessGroup]:
    """Join the processes that `torchrun` started, if any, and select this process's GPU if `device` is `cuda`."""
    if device == "cuda":
        if not torch.cuda.is_available():
            raise InputError("--device: is cuda, but torch finds no CUDA device; use --device cpu")
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    if not distributed.is_available() or not distributed.is_torchelastic_launched():
        yield ProcessGroup()
        return
    distributed.init_process_group("nccl" if device == "cuda" else "gloo", timeout=COLLECTIVE_TIMEOUT)
    try:
        yield ProcessGroup(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
