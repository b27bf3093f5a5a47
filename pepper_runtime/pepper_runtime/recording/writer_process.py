"""The process that saves a recording, and keeps the recordings in its directory within a size limit.

Usage: python -m pepper_runtime.recording.writer_process DIRECTORY LIMIT_BYTES EVENT_TYPE CLOCK_OFFSET_S < ENTRIES
"""

import mmap
import os
import pickle
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pepper_runtime.recording.bag_writer import convert_entries, write_bag
from pepper_runtime.recording.schema import Entry

RECORDING_NAME_PATTERN = re.compile(r"pepper-nav-\d{8}-\d{6}-\d{6}-[a-z]+\.mcap")
RECORDING_LABEL = "saved-by-the-pepper-nav-navigator"


def save_recording(entries: Iterable[Entry], directory: Path, limit_bytes: int, event_type: str) -> Path:
    """Write `entries` as an MCAP file in `directory`, and return its path.

    The oldest recordings are deleted, so that all of them together fit in `limit_bytes`.

    Raises:
        OSError: The recording alone exceeds `limit_bytes`, or it cannot be written.
    """
    path = directory / f"pepper-nav-{datetime.now():%Y%m%d-%H%M%S-%f}-{event_type}.mcap"
    with tempfile.TemporaryDirectory() as scratch_directory:
        scratch_path = write_bag(Path(scratch_directory, path.stem), convert_entries(entries), RECORDING_LABEL)
        size_bytes = scratch_path.stat().st_size
        if size_bytes > limit_bytes:
            raise OSError(f"its size of {size_bytes / 1e6:.1f} MB exceeds recording_limit_mb ({limit_bytes / 1e6:g})")
        directory.mkdir(parents=True, exist_ok=True)
        _delete_oldest_recordings(directory, limit_bytes - size_bytes)
        try:
            shutil.move(scratch_path, path)
        except OSError:
            path.unlink(missing_ok=True)  # A full disk leaves a partial file.
            raise
    return path


def main() -> None:
    """Save the entries on standard input, and print the recording's path or exit with the error."""
    directory, limit_bytes, event_type, clock_offset_s = sys.argv[1:]
    os.umask(0o077)  # Depth images show people and rooms.
    try:
        print(save_recording(_read_entries(float(clock_offset_s)), Path(directory), int(limit_bytes), event_type))
    except OSError as error:
        sys.exit(str(error))


def _delete_oldest_recordings(directory: Path, max_total_bytes: int) -> None:
    total_bytes = 0
    for path in sorted(filter(_is_recording, directory.iterdir()), key=lambda path: -path.stat().st_mtime_ns):
        total_bytes += path.stat().st_size
        if total_bytes > max_total_bytes:
            path.unlink()


def _is_recording(path: Path) -> bool:
    """Return whether this process wrote the file: it must have both the name pattern and the label."""
    if not RECORDING_NAME_PATTERN.fullmatch(path.name) or path.is_symlink():
        return False
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return content.rfind(RECORDING_LABEL.encode()) >= 0
    except (OSError, ValueError):  # The file belongs to another user, or is empty.
        return False


def _read_entries(clock_offset_s: float) -> Iterator[Entry]:
    with suppress(EOFError):
        while True:
            time_s, topic, value = pickle.load(sys.stdin.buffer)
            yield Entry(time_s + clock_offset_s, topic, value)


if __name__ == "__main__":
    main()
