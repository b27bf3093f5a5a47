import signal
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("fault_statement", "expected_status", "expected_error"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))", 1, "InputError: --out: cannot write"),
        ("os.fsync = lambda _: signal.raise_signal(signal.SIGKILL)", -signal.SIGKILL, ""),
        ("os.fsync = lambda _: signal.default_int_handler(0, None)", -signal.SIGINT, "KeyboardInterrupt"),
    ],
    ids=["disk-full", "killed", "interrupted"],
)
def test_replace_files_interrupted_write_keeps_the_earlier_files(
    tmp_path, fault_statement, expected_status, expected_error
):
    for name in "abc":
        (tmp_path / name).write_text("old")
    program = f"""
import os, pathlib, resource, signal
from pepper_model.io.atomic_write import replace_files
{fault_statement}
replace_files(pathlib.Path(), dict(a="new", b=None, c="long" * 100))
"""
    process = subprocess.run([sys.executable, "-B", "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == expected_status
    assert expected_error in process.stderr
    assert [(tmp_path / name).read_text() for name in "abc"] == ["old"] * 3
