"""Writing a set of output files so that a failure leaves no partially written file."""

import csv
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO, StringIO
from pathlib import Path
from typing import BinaryIO

from pepper_model.errors import InputError


def format_csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """Return a table as CSV text with Unix line endings."""
    buffer = StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([header, *rows])
    return buffer.getvalue()


def check_writable(output_directory: Path) -> None:
    """Create `output_directory` if necessary. Raise `InputError` if no file can be created in it."""
    with _prepare_output_directory(output_directory):
        tempfile.TemporaryFile(dir=output_directory).close()


def replace_files(output_directory: Path, files: Mapping[str, str | bytes | BinaryIO | None]) -> None:
    """Write a set of files. Existing files change only after all new files are complete and flushed to disk.

    Args:
        output_directory: The destination, which is created if necessary.
        files: The content for each file name. None removes the file.

    Raises:
        InputError: If a file cannot be written.
    """
    with (
        _prepare_output_directory(output_directory),
        tempfile.TemporaryDirectory(prefix=".partial-", dir=output_directory) as staging_directory,
    ):
        for name, content in files.items():
            if (output_directory / name).is_dir():
                raise InputError(f"--out: {output_directory / name} is a directory; move it, or choose another --out")
            _write_and_sync(Path(staging_directory, name), content or b"")
        for name, content in files.items():
            if content is None:
                (output_directory / name).unlink(missing_ok=True)
            else:
                Path(staging_directory, name).replace(output_directory / name)


def _write_and_sync(path: Path, content: str | bytes | BinaryIO) -> None:
    source = content.encode(errors="replace") if isinstance(content, str) else content
    with path.open("wb") as file:
        shutil.copyfileobj(BytesIO(source) if isinstance(source, bytes) else source, file)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _prepare_output_directory(output_directory: Path) -> Iterator[None]:
    """Create the directory, and convert an `OSError` in the body of the context to an `InputError`."""
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(
            f"--out: cannot write to {output_directory} ({error.strerror}); choose another directory"
        ) from error
