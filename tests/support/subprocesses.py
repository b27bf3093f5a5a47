"""Runs Python code in a new interpreter, for tests of what happens at startup."""

import os
import subprocess
import sys


def run_python(program, **environment):
    """Return the words that `program` prints. `environment` is added to this process's."""
    process = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.split()
