"""Runs Nav2's controller, behavior and behavior tree servers in a separate ROS domain on this machine."""

import ctypes
import os
import signal
import socket
import subprocess
from pathlib import Path

from ament_index_python.packages import get_package_prefix

CONFIG_DIRECTORY = Path(__file__).parent
EXECUTABLES_BY_PACKAGE = {
    "nav2_controller": "controller_server",
    "nav2_behaviors": "behavior_server",
    "nav2_bt_navigator": "bt_navigator",
}
DOMAIN_IDS = range(40, 100)
COMMAND_TOPIC = "peer_cmd_vel"  # No robot subscribes to this topic.
PR_SET_PDEATHSIG = 1


class Nav2Servers:
    """The server processes. They are killed when the process that started them ends."""

    def __init__(self, parameter_paths: tuple[Path, ...]) -> None:
        """Move this process to an unused ROS domain, and start the servers. `parameter_paths` override `nav2.yaml`."""
        self._domain_lock = socket.socket(socket.AF_UNIX)
        domain_id = next(candidate for candidate in DOMAIN_IDS if self._try_lock_domain(candidate))
        os.environ.update(ROS_DOMAIN_ID=str(domain_id), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
        arguments = _build_ros_arguments(parameter_paths)
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        for package, executable in EXECUTABLES_BY_PACKAGE.items():
            path = f"{get_package_prefix(package)}/lib/{package}/{executable}"
            self._processes[path] = subprocess.Popen([path, *arguments], preexec_fn=_set_parent_death_signal)

    def check_running(self) -> None:
        """Raise RuntimeError if a server has exited."""
        for path, process in self._processes.items():
            if process.poll() is not None:
                raise RuntimeError(f"{path} exited with status {process.returncode}")

    def _try_lock_domain(self, domain_id: int) -> bool:
        """Reserve a domain by binding an abstract socket, which the kernel releases when this process ends."""
        try:
            self._domain_lock.bind(f"\0pepper-nav-peer-{domain_id}")
        except OSError:
            return False
        return True


def _build_ros_arguments(parameter_paths: tuple[Path, ...]) -> list[str]:
    arguments = ["--ros-args", "-r", f"cmd_vel:={COMMAND_TOPIC}", "--log-level", "error", "--disable-rosout-logs"]
    for path in (CONFIG_DIRECTORY / "nav2.yaml", *parameter_paths):
        arguments += ["--params-file", str(path)]
    overrides = (
        "use_sim_time:=true",
        "bond_heartbeat_period:=0.0",
        f"default_nav_to_pose_bt_xml:={CONFIG_DIRECTORY / 'tree.xml'}",
        *(f"{executable}:autostart_node:=true" for executable in EXECUTABLES_BY_PACKAGE.values()),
    )
    for override in overrides:
        arguments += ["-p", override]
    return arguments


def _set_parent_death_signal() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
