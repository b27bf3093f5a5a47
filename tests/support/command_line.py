"""Helpers for tests that run the `pepper-nav` command."""

import sys
from pathlib import Path

from pepper_cli.main import app
from typer.testing import CliRunner

EXECUTABLE = Path(sys.executable).with_name("pepper-nav")


def run_command(*arguments):
    """Run the command in this process, and return its result. An unexpected exception propagates."""
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def read_files(directory):
    """Return the content of each file in `directory`, by name."""
    return {path.name: path.read_bytes() for path in directory.iterdir()}
