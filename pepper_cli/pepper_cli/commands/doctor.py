"""`pepper-nav doctor`. The ROS checks run in a subprocess, so that a crash there does not lose the other results."""

import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import chain
from typing import Annotated

import typer
from pepper_model.errors import BAD_INPUT_EXIT_STATUS, InputError
from pepper_runtime.check_result import CheckResult

from pepper_cli.install_checks import check_installation
from pepper_cli.options import CameraChoice, handle_input_errors

FAULT_EXIT_STATUS = 1
ROS_CHECK_MODULE = "pepper_runtime.nodes.doctor"
ROS_CHECK_TIMEOUT_S = 120
LEVEL_COLORS = {"ok": "green", "warning": "yellow", "fault": "red"}
LEVEL_COLUMN_WIDTH = 8


def run_doctor(
    namespace: Annotated[str, typer.Option(help="The ROS namespace that was passed to the launch file.")] = "",
    camera: Annotated[
        CameraChoice, typer.Option(help="The depth camera that was passed to the launch file.")
    ] = "stock",
    laser_topic: Annotated[str, typer.Option(help="The topic of a lidar that replaces the driver's scan.")] = "",
) -> None:
    """Check the installation and, with ROS, the robot's topics. Sends no commands. Exits with 1 on a fault."""
    level_counts: Counter[str] = Counter()
    with handle_input_errors():
        for result in chain(check_installation(), _run_ros_checks(namespace, camera, laser_topic)):
            _print_result(result)
            level_counts[result.level] += 1
    typer.echo(f"Faults: {level_counts['fault']}. Warnings: {level_counts['warning']}.")
    if level_counts["fault"] > 0:
        raise typer.Exit(FAULT_EXIT_STATUS)


def _print_result(result: CheckResult) -> None:
    level_column = typer.style(result.level.ljust(LEVEL_COLUMN_WIDTH), LEVEL_COLORS[result.level])
    typer.echo(f"{level_column}{result.subject}: {result.text}")
    if result.fix:
        typer.echo(f"{'':{LEVEL_COLUMN_WIDTH}}fix: {result.fix}")


def _run_ros_checks(namespace: str, camera: str, laser_topic: str) -> Iterator[CheckResult]:
    """Yield the results that `ROS_CHECK_MODULE` prints as JSON on its last line, or one that says why it did not."""
    if find_spec("rclpy") is None:
        remedy = "the simulator does not need ROS; for a robot, source ROS 2 and your workspace, and run this again"
        yield CheckResult("warning", "ROS", "is not in this environment, so only the installation was checked", remedy)
        return
    command = [sys.executable, "-m", ROS_CHECK_MODULE, namespace, camera, laser_topic]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    try:
        process = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=ROS_CHECK_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        text = f"the checks timed out after {ROS_CHECK_TIMEOUT_S} s"
        yield CheckResult("fault", "ROS", text, "check that `ros2 topic list` works")
        return
    _, _, last_error_line = process.stderr.strip().rpartition("\n")
    if process.returncode == BAD_INPUT_EXIT_STATUS:
        raise InputError(last_error_line)
    if process.returncode != 0:
        remedy = "update ROS 2 Jazzy, build the workspace as described in docs/robot.md, and source install/setup.bash"
        yield CheckResult("fault", "ROS", f"the pepper-nav nodes fail in this environment: {last_error_line}", remedy)
        return
    for fields in json.loads(process.stdout.splitlines()[-1]):
        yield CheckResult(*fields)
