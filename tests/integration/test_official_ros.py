"""The requirements and the Makefile work beside ROS 2's Debian packages."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

REPOSITORY = Path(__file__).parents[2]
UBUNTU_COVERAGE_VERSION = "7.4.4"  # Numba fails to import beside it.


def read_ros_requirements():
    lines = (REPOSITORY / "requirements-ros.txt").read_text().splitlines()
    requirements = [Requirement(line) for line in lines if line and not line.startswith("#")]
    return {requirement.name: requirement for requirement in requirements}


def test_ros_requirements_exclude_ubuntu_coverage():
    assert not read_ros_requirements()["coverage"].specifier.contains(UBUNTU_COVERAGE_VERSION)


@pytest.mark.parametrize(
    ("machine", "python_version", "has_wheel"),
    [("x86_64", "3.12", True), ("aarch64", "3.12", False), ("x86_64", "3.13", False)],
)
def test_ros_requirements_include_qi_only_where_it_has_a_wheel(machine, python_version, has_wheel):
    marker = read_ros_requirements()["qi"].marker
    assert marker is not None
    assert marker.evaluate({"platform_machine": machine, "python_version": python_version}) == has_wheel


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("target", ["test", "test-gazebo"])
def test_make_target_with_ros_sourced_does_not_load_ros_pytest_plugins(tmp_path, target):
    plugin_metadata = tmp_path / "launch_testing-3.4.dist-info"
    plugin_metadata.mkdir()
    (plugin_metadata / "METADATA").write_text("Name: launch-testing\nVersion: 3.4\n")
    (plugin_metadata / "entry_points.txt").write_text("[pytest11]\nlaunch_testing = module_that_needs_lark\n")
    dry_run = ["make", "--dry-run", target, f"BIN={Path(sys.executable).parent}"]
    recipe = subprocess.check_output(dry_run, cwd=REPOSITORY, text=True).splitlines()
    command = next(line for line in recipe if "/pytest " in line).removeprefix("tests/gazebo/run ")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    process = subprocess.run(f"{command} --help", shell=True, cwd=tmp_path, env=environment, capture_output=True)
    assert process.returncode == 0, process.stderr.decode()
