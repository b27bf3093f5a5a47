"""Saving and resuming a training run. A checkpoint holds only tensors and plain values, so loading it runs no code."""

import os
import signal
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from pepper_model.errors import InputError
from pepper_model.io.atomic_write import replace_files

from pepper_training.config import TrainingConfig
from pepper_training.distributed import ProcessGroup
from pepper_training.migration import CHECKPOINT_FORMAT_VERSION

CHECKPOINT_FILE_NAME = "checkpoint.pt"
CONFIG_FILE_STEM = "settings"
SAVE_PERIOD_S = 30.0

TrainingState = dict[str, Any]


class Checkpoint:
    """The checkpoint file of one process. Every process has its own, but all resume from the main process's model."""

    SHARED_KEYS = ("steps", "weights", "optimizer")

    def __init__(self, directory: Path, config: TrainingConfig, process_group: ProcessGroup) -> None:
        self._path = directory / CHECKPOINT_FILE_NAME
        self._config = config
        self._process_group = process_group
        self._last_save_time_s = time.monotonic()
        self._is_stop_requested = False

    def resume(self, initial_state: TrainingState, restore: Callable[[TrainingState], None]) -> None:
        """Call `restore` with the saved state, and write the configuration beside the checkpoint.

        Args:
            initial_state: The state to restore if there is no checkpoint. A checkpoint must have all of its keys.
            restore: Loads a state into the trainer.

        Raises:
            InputError: The file is damaged, or belongs to another policy, seed or network. No file is modified.
        """
        try:
            state = self._load_state(initial_state) if self._path.exists() else initial_state
            shared_state = self._process_group.broadcast_value({key: state[key] for key in self.SHARED_KEYS})
            restore(state | shared_state)
        except Exception as error:  # A damaged file raises many exception types.
            problem = f"not a checkpoint of {self._config.policy} with these settings ({error})"
            raise InputError(f"{self._path}: {problem}; choose another --out") from error
        write_config_file(self._path.parent, self._config)

    def is_save_due(self) -> bool:
        """Return True if a stop signal has arrived, or if the last save is older than `SAVE_PERIOD_S`."""
        return self._is_stop_requested or time.monotonic() - self._last_save_time_s > SAVE_PERIOD_S

    def save(self, state: TrainingState) -> None:
        """Replace the checkpoint atomically. Then raise `KeyboardInterrupt` if a stop signal has arrived."""
        header = {"format_version": CHECKPOINT_FORMAT_VERSION, "policy": self._config.policy, "seed": self._config.seed}
        partial_path = self._path.with_suffix(".partial")
        with partial_path.open("wb") as file:
            torch.save(header | state, file)
            os.fsync(file.fileno())
        partial_path.replace(self._path)
        self._last_save_time_s = time.monotonic()
        if self._is_stop_requested:
            raise KeyboardInterrupt

    @contextmanager
    def handle_stop_signals(self) -> Iterator[None]:
        """Defer SIGINT and SIGTERM until the next `save`. A second signal interrupts the run immediately."""

        def request_stop(*_: object) -> None:
            if self._is_stop_requested:
                raise KeyboardInterrupt
            self._is_stop_requested = True

        previous_handlers = {number: signal.signal(number, request_stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in previous_handlers.items():
                signal.signal(number, handler)

    def _load_state(self, required_keys: Iterable[str]) -> TrainingState:
        """Read the file, and raise `ValueError` unless it belongs to this run."""
        state: TrainingState = torch.load(self._path, "cpu", weights_only=True)
        _require_keys(state, ("format_version", "policy", "seed"))
        for key, expected in (("format_version", CHECKPOINT_FORMAT_VERSION), ("policy", self._config.policy)):
            if state[key] != expected:
                raise ValueError(f"{key} is {state[key]}, expected {expected}")
        if state["seed"] != self._config.seed:
            raise ValueError(f"it was started with --seed {state['seed']}, not {self._config.seed}")
        _require_keys(state, required_keys)
        return state


def write_config_file(directory: Path, config: TrainingConfig) -> None:
    """Write `settings.yaml`. If a user wrote or edited that file, write `settings-2.yaml` instead, and so on."""
    path = directory / f"{CONFIG_FILE_STEM}.yaml"
    file_number = 1
    while os.path.lexists(path) and not _has_valid_checksum(path):
        file_number += 1
        path = directory / f"{CONFIG_FILE_STEM}-{file_number}.yaml"
    replace_files(directory, {path.name: _add_checksum_header(config.to_yaml().encode()).decode()})


def _add_checksum_header(body: bytes) -> bytes:
    return b"# Training replaces this file, unless it has been edited. Checksum: %08x\n" % zlib.crc32(body) + body


def _has_valid_checksum(path: Path) -> bool:
    """Return True if the file is exactly as `write_config_file` wrote it."""
    if not path.is_file():
        return False
    content = path.read_bytes()
    _, _, body = content.partition(b"\n")
    return content == _add_checksum_header(body)


def _require_keys(state: TrainingState, keys: Iterable[str]) -> None:
    for key in keys:
        if key not in state:
            raise ValueError(f"it has no {key}")
