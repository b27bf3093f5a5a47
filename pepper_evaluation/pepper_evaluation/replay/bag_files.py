"""Finds the files of one recording, and decompresses those that are compressed as a whole."""

import re
import shutil
from pathlib import Path

from pepper_model.errors import InputError

from pepper_evaluation.replay.bag_formats import zstd

BAG_SUFFIXES = (".bag", ".bag.active", ".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
# A name, the time that ROS 1 adds to each part, the part's number, and the suffixes.
SPLIT_FILE_PATTERN = re.compile(r"(?P<name>.*?)(?:\d{4}(?:-\d\d){5})?_(?P<number>\d+)(?:\.[a-z]\w*)+")
MAGIC_BYTES = 16


def list_bag_files(path: Path) -> list[Path]:
    """Return the files of the recording at `path`, which is one file or a directory of parts, in playing order.

    metadata.yaml is not read, because a recorder that was killed leaves none.

    Raises:
        InputError: The directory holds no recording, or several.
    """
    directory = path.parent if path.name == "metadata.yaml" else path
    if not directory.is_dir():
        return [path]
    candidates = [
        file
        for file in directory.iterdir()
        if file.name.lower().endswith(BAG_SUFFIXES) and not file.name.startswith(".")
    ]
    files = [file for file in candidates if not (file.suffix == ".zstd" and file.with_suffix("") in candidates)]
    if len({_parse_file_name(file)[0] for file in files}) == 1:
        return sorted(files, key=lambda file: (_parse_file_name(file), file))
    recordings = sorted([*files, *(metadata.parent for metadata in directory.glob("*/metadata.yaml"))])
    if not recordings:
        raise InputError(f"{directory}: not one recording; it holds no bag")
    listing = "".join(f"\n  {recording}" for recording in recordings)
    raise InputError(f"{directory}: not one recording; name one of:{listing}")


def read_leading_bytes(path: Path) -> bytes:
    """Return enough of the start of a file to identify its format."""
    with path.open("rb") as file:
        return file.read(MAGIC_BYTES)


def extract_zstd_file(path: Path, target_path: Path) -> bool:
    """Decompress as much of `path` as possible to `target_path`, and return whether that was all of it."""
    with zstd.open(path) as source, target_path.open("wb") as target:
        try:
            shutil.copyfileobj(source, target)
        except (EOFError, zstd.ZstdError):
            return False
    return True


def _parse_file_name(file: Path) -> tuple[str, int]:
    """Return the name of the recording that `file` is a part of, and the part's number."""
    match = SPLIT_FILE_PATTERN.fullmatch(file.name)
    return (match["name"], int(match["number"])) if match else (file.name, 0)
