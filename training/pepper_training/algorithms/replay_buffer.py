"""A replay buffer that samples sequences of consecutive steps."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from pepper_model.jit.record import Array

SequenceBatch = dict[str, torch.Tensor]
"""One tensor of shape (steps, sequences, ...) for each column of the buffer."""


class ReplayBuffer:
    """A ring buffer in memory-mapped files, one for each column, so that it persists if the process is killed.

    A row holds an observation, and the action and reward that followed it. The last row of an episode holds only
    an observation.
    """

    def __init__(self, directory: Path, example_row: dict[str, Array], capacity: int) -> None:
        """Define the columns by the names, shapes and dtypes in `example_row`. Call `open` before any other method."""
        self.added_row_count = 0
        self._directory = directory
        self._example_row = example_row
        self._capacity = capacity
        self._columns: dict[str, np.memmap[Any, Any]] = {}

    def open(self, added_row_count: int) -> None:
        """Open the files of a run that has added this many rows. If it is 0, create new files."""
        self.added_row_count = added_row_count
        self._directory.mkdir(exist_ok=True)
        for name, example_value in self._example_row.items():
            path = self._directory / f"{name}.npy"
            expected_shape = (self._capacity, *np.shape(example_value))
            dtype = np.asarray(example_value).dtype
            column = np.lib.format.open_memmap(path, "r+" if added_row_count else "w+", dtype, expected_shape)
            if column.shape != expected_shape:
                raise ValueError(f"{path} has shape {column.shape}, expected {expected_shape}")
            self._columns[name] = column

    def add_row(self, row: dict[str, Array]) -> None:
        """Append a row. If the buffer is full, it overwrites the oldest."""
        for name, column in self._columns.items():
            column[self.added_row_count % self._capacity] = row[name]
        self.added_row_count += 1

    def flush(self) -> None:
        """Write all rows to disk."""
        for column in self._columns.values():
            column.flush()

    def sample_sequences(self, sequence_count: int, step_count: int, rng: np.random.Generator) -> SequenceBatch:
        """Return sequences of `step_count + 1` rows. One may continue into the next episode, as `is_last` shows."""
        oldest_index = max(self.added_row_count - self._capacity, 0)
        start_indices = rng.integers(oldest_index, self.added_row_count - step_count, sequence_count)
        row_indices = (start_indices + np.arange(step_count + 1)[:, None]) % self._capacity
        return {name: torch.from_numpy(np.asarray(column)[row_indices]) for name, column in self._columns.items()}


def drop_last_step(batch: SequenceBatch) -> SequenceBatch:
    """Return the steps of a sampled batch that have a successor in it."""
    return {name: values[:-1] for name, values in batch.items()}


def compute_step_weights(batch: SequenceBatch) -> torch.Tensor:
    """Return weights of shape (steps, sequences) for a mean over the steps of each sequence's first episode."""
    weights = (batch["is_last"].cumsum(0) == 0).float()
    return weights / weights.sum().clamp(min=1.0)
