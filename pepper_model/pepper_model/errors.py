"""The exception for invalid user input, which commands report without a traceback."""

from pathlib import Path

BAD_INPUT_EXIT_STATUS = 2


class InputError(ValueError):
    """A file or argument is invalid. The message names the file, the field and the remedy."""


def create_read_error(path: Path, error: Exception) -> InputError:
    """Return the error to raise when opening or reading `path` failed with `error`."""
    return InputError(f"{path}: cannot be read ({getattr(error, 'strerror', error)}); check the path")
