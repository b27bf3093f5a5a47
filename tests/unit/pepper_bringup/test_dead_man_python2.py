"""The dead-man script runs on the robot, whose only interpreter is Python 2.7."""

import shutil
import subprocess
from pathlib import Path

import pytest

# PyPI has no qi for Python 2.7. This fake's heartbeat ends after 0.5 s, and it exits at the first `move`.
FAKE_QI_MODULE = """
import os, sys, time
class Session(object):
    start = time.time()
    def connect(self, url): pass
    def service(self, name): return self
    def insertData(self, key, value): pass
    def getData(self, key): return [min(int((time.time() - self.start) * 10), 5) + 1, ""]
    def move(self, *velocity):
        sys.stdout.write("%s %s" % (velocity, time.time() - self.start > 0.7))
        sys.stdout.flush()
        os._exit(0)
"""


@pytest.fixture
def python2():
    for path in [shutil.which("python2.7"), *Path.home().glob(".pyenv/versions/2.7*/bin/python")]:
        if path and subprocess.run([path, "-V"], capture_output=True).returncode == 0:
            return path
    return pytest.skip("Python 2.7 is not installed")


def test_dead_man_on_python_2_heartbeat_timeout_stops_base(tmp_path, pytestconfig, python2):
    (tmp_path / "qi.py").write_text(FAKE_QI_MODULE)
    script = pytestconfig.rootpath / "pepper_bringup/scripts/dead_man.py"
    environment = {"PYTHONPATH": str(tmp_path)}
    process = subprocess.run([python2, script], env=environment, capture_output=True, text=True, timeout=20)
    assert process.stdout == "(0.0, 0.0, 0.0) True"
