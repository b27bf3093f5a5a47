"""Runs `ros2 launch` as a subprocess, and observes it through its output and the ROS graph."""

import csv
import json
import os
import signal
import subprocess
import time
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
import rclpy
from harness import RETAINED_OBJECTS
from rclpy.action import ActionClient
from rclpy.experimental import EventsExecutor

requires_nav2 = pytest.mark.skipif(not find_spec("launch_ros"), reason="needs a full ROS 2 with Nav2 to be sourced")

SHUTDOWN_TIMEOUT_S = 20
GOAL_TIMEOUT_S = 300


class LaunchProcess:
    """A context manager that shuts the launch down on exit. All timeouts are in real time."""

    def __init__(self, directory, launch_file, environment=None, **arguments):
        """Start the launch.

        Args:
            directory: Receives the log file.
            launch_file: A `Path`, or the name of one of pepper_bringup's launch files without its suffix.
            environment: The complete environment of the process; by default, that of this process.
            arguments: Launch arguments.
        """
        self.output_directory = directory / "out"
        self._log_path = directory / f"{Path(launch_file).stem}.log"
        target = [launch_file] if isinstance(launch_file, Path) else ["pepper_bringup", f"{launch_file}.launch.py"]
        command = ["ros2", "launch", *target, *(f"{name}:={value}" for name, value in arguments.items())]
        with self._log_path.open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, stdin=subprocess.DEVNULL, env=environment, start_new_session=True
            )
        self.node = rclpy.create_node("operator")
        self._executor = EventsExecutor()
        self._executor.add_node(self.node)
        RETAINED_OBJECTS.append(self)

    def __enter__(self):
        return self

    def __exit__(self, exception_type, *_):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
            try:
                self.process.wait(SHUTDOWN_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                os.killpg(self.process.pid, signal.SIGKILL)
        if exception_type:
            print(self.log)

    @property
    def log(self):
        """The standard output and standard error so far."""
        return self._log_path.read_text()

    def find_child(self, executable):
        """Return the `psutil.Process` of the launched node that runs `executable`."""
        for child in psutil.Process(self.process.pid).children(recursive=True):
            # For a Python node, the first word is the interpreter.
            if any(word.endswith(f"/{executable}") for word in child.cmdline()[:2]):
                return child
        raise LookupError(f"no launched process runs the executable '{executable}'")

    def wait_until(self, condition, timeout_s=180):
        """Spin until `condition()` is true."""
        deadline_s = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline_s, f"the condition is still false after timeout_s={timeout_s}"
            self._executor.spin_once(timeout_sec=0.1)

    def spin_for(self, duration_s):
        """Process ROS callbacks for `duration_s`."""
        end_s = time.monotonic() + duration_s
        self.wait_until(lambda: time.monotonic() > end_s, duration_s + 1)

    def collect_messages(self, message_type, topic, qos=10):
        """Return a list to which each message on `topic` is appended."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def send_goal(self, action_type, action_name, goal, manager_count=2):
        """Wait until the gate is open and `manager_count` lifecycle managers are active, and return the goal handle."""
        self.wait_until(
            lambda: self.log.count("Managed nodes are active") >= manager_count and "[gate]: open" in self.log
        )
        client = ActionClient(self.node, action_type, action_name)
        self.wait_until(client.server_is_ready)
        self.spin_for(0.5)
        response = client.send_goal_async(goal)
        self.wait_until(response.done)
        return response.result()

    def wait_for_goal_status(self, goal_handle):
        """Return the terminal `GoalStatus` of a goal."""
        result = goal_handle.get_result_async()
        self.wait_until(result.done, GOAL_TIMEOUT_S)
        return result.result().status

    def wait_for_exit(self, timeout_s=600):
        """Return the exit status of `ros2 launch`."""
        self.wait_until(lambda: self.process.poll() is not None, timeout_s)
        return self.process.returncode

    def wait_for_result(self):
        """Wait for the exit, and return `result.json` with the set of behavior states in `trace.csv` as `states`."""
        self.wait_for_exit()
        with (self.output_directory / "trace.csv").open() as trace:
            states = {row["state"] for row in csv.DictReader(trace)}
        return json.loads((self.output_directory / "result.json").read_text()) | {"states": states}
