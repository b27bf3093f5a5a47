"""Temporary files that are deleted when the launch process exits."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

_PREFIX = "pepper-nav-"


def write_temporary_file(text: str, suffix: str) -> str:
    """Write `text` to a new file and return its path. The mode is 0600, because one file holds the robot's password."""
    descriptor, path = tempfile.mkstemp(prefix=_PREFIX, suffix=suffix)
    atexit.register(Path(path).unlink, missing_ok=True)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(text)
    return path


def create_temporary_directory() -> Path:
    """Create an empty directory with a unique name."""
    directory = Path(tempfile.mkdtemp(prefix=_PREFIX))
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return directory
