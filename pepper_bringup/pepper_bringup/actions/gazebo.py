"""Launch actions for Gazebo and its ROS bridge, on a world that is exported from the scenario."""

import os
import shutil
from pathlib import Path
from typing import Any

from launch import Action, LaunchContext
from launch.actions import ExecuteProcess
from launch.events.process import ProcessExited
from pepper_model.errors import InputError

from pepper_bringup.actions.process_exit import handle_required_process_exit
from pepper_bringup.node_factory import NodeFactory
from pepper_bringup.temporary_files import create_temporary_directory

# How often the bridge checks for subscribers, and so how soon the detector receives images after it subscribes.
_BRIDGE_SUBSCRIPTION_CHECK_PERIOD_MS = 100
_DEFAULT_SCENARIO = "doorway"


def create_gazebo_action(factory: NodeFactory) -> Action:
    """Create the process that exports the world. When it succeeds, it starts Gazebo and the bridge."""
    if not shutil.which("gz"):
        raise InputError("Gazebo Harmonic's `gz` is not on the PATH; install ros-jazzy-ros-gz, and source ROS again")
    values = factory.values
    world_directory = create_temporary_directory()

    def handle_export_exit(event: ProcessExited, context: LaunchContext) -> Action | list[Action] | None:
        if event.returncode != 0 or context.is_shutdown:
            return handle_required_process_exit(event, context)
        return _create_gazebo_processes(factory, world_directory)

    seed = values.parse_unsigned_integer("seed")
    scenario = values.resolve_scenario() or _DEFAULT_SCENARIO
    options = ["--out", str(world_directory), "--seed", str(seed), "--camera", values["camera"]]
    command = ["pepper-nav", "world", scenario, *options]
    return ExecuteProcess(cmd=command, name="world", output="screen", on_exit=handle_export_exit)


def _create_gazebo_processes(factory: NodeFactory, world_directory: Path) -> list[Action]:
    """Return the Gazebo server, the bridge and, if `gui:=true`, the GUI."""
    # By default, Gazebo listens on every interface and accepts commands from the user's other Gazebo processes.
    environment = {
        "GZ_IP": os.environ.get("GZ_IP", "127.0.0.1"),
        "GZ_PARTITION": os.environ.get("GZ_PARTITION", world_directory.name),
    }
    options: dict[str, Any] = {"additional_env": environment, "on_exit": handle_required_process_exit}
    has_gui = factory.values.is_enabled("gui")
    rendering_options = [] if has_gui else ["--headless-rendering"]
    server_command = ["gz", "sim", "-s", "-r", *rendering_options, str(world_directory / "world.sdf")]
    bridge_parameters = {
        "config_file": str(world_directory / "bridge.yaml"),
        "subscription_heartbeat": _BRIDGE_SUBSCRIPTION_CHECK_PERIOD_MS,
    }
    actions = [
        ExecuteProcess(cmd=server_command, name="gazebo", output="screen", **options),
        factory.create_node(
            "ros_gz_bridge", "bridge_node", "bridge", bridge_parameters, remappings=factory.camera_remappings, **options
        ),
    ]
    if has_gui:
        actions.append(ExecuteProcess(cmd=["gz", "sim", "-g"], name="gazebo_window", output="screen", **options))
    return actions
