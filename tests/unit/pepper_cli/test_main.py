import os
import subprocess
import sys
from typing import get_args

from pepper_cli.commands.bench import Suite
from pepper_cli.options import CameraChoice
from pepper_evaluation.runner import SUITES
from pepper_model.robot.sensors import CameraName


def test_help_imports_no_slow_dependencies():
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['numpy', 'pydantic', 'yaml', 'jinja2']));"
        "from pepper_cli.main import app; app(['--help'])"
    )
    environment = os.environ | {"NO_COLOR": "1"}
    process = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert "demo" in process.stdout.split()


def test_camera_choices_match_the_robot_model():
    assert get_args(CameraChoice) == get_args(CameraName)


def test_suite_choices_match_the_registered_suites():
    assert set(Suite) == {*SUITES, "hands"}
