"""Evaluates a launch file in a Python that has only the standard library and PyYAML, as Ubuntu's `ros2` does.

`evaluate_launch_file` runs this file as a script without site-packages. The script replaces ROS's launch packages with
stubs that record their arguments, so no ROS is needed and no process is started.
"""

import json
import runpy
import subprocess
import sys
import types
from pathlib import Path

import yaml

REPOSITORY = Path(__file__).parents[2]
STUB_CLASSES = {
    "launch": ["Action", "LaunchContext", "LaunchDescription"],
    "launch.actions": ["DeclareLaunchArgument", "ExecuteProcess", "OpaqueFunction", "Shutdown"],
    "launch.events": [],
    "launch.events.process": ["ProcessExited"],
    "launch_ros": [],
    "launch_ros.actions": ["ComposableNodeContainer", "Node"],
    "launch_ros.descriptions": ["ComposableNode"],
    "ament_index_python": [],
    "ament_index_python.packages": [],
}


class LaunchError(Exception):
    """The launch file raised an exception. The message is the last line of the traceback."""


def evaluate_launch_file(directory, launch_name, environment=None, **arguments):
    """Return the actions of one of pepper_bringup's launch files, by name.

    Each action is a dict of the keyword arguments of its constructor. The paths under `parameters` are replaced with
    the contents of those files, and the composable nodes of a container are given by name too.

    Args:
        directory: A temporary directory. Its `bin` subdirectory is the whole PATH.
        launch_name: The name of the launch file, without its suffix.
        environment: Additional environment variables.
        arguments: Launch arguments.

    Raises:
        LaunchError: If the launch file raises an exception.
    """
    library_directory = directory / "site-packages"
    if not library_directory.exists():
        library_directory.mkdir()
        (library_directory / "yaml").symlink_to(Path(yaml.__file__).parent)
    search_path = [library_directory, *REPOSITORY.glob("pepper_*")]
    variables = {"PYTHONPATH": ":".join(map(str, search_path)), "PATH": str(directory / "bin"), **(environment or {})}
    launch_file = REPOSITORY / "pepper_bringup" / "launch" / f"{launch_name}.launch.py"
    assignments = [f"{name}:={value}" for name, value in arguments.items()]
    command = [sys.executable, "-S", "-P", "-B", __file__, launch_file, *assignments]
    process = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)
    if process.returncode != 0:
        error = LaunchError(process.stderr.splitlines()[-1])
        error.add_note(process.stderr)
        raise error
    return json.loads(process.stdout)


def get_node_parameters(action, node_name=None):
    """Return the parameters that the files of `action` give to one node: by default, the action's own."""
    qualified_name = f"{action['namespace'].rstrip('/')}/{node_name or action['name']}"
    [tree] = [tree for tree in action["parameters"] if qualified_name in tree]
    return tree[qualified_name]["ros__parameters"]


class _Stub:
    def __init__(self, *arguments, **options):
        self.arguments = arguments
        self.options = options


def _install_stubs():
    for module_name, class_names in STUB_CLASSES.items():
        module = types.ModuleType(module_name)
        for class_name in class_names:
            setattr(module, class_name, type(class_name, (_Stub,), {}))
        sys.modules[module_name] = module
    packages = sys.modules["ament_index_python.packages"]
    packages.PackageNotFoundError = KeyError
    packages.get_package_prefix = lambda name: "/opt/ros/jazzy"
    packages.get_package_share_path = lambda name: REPOSITORY / name


def _serialize_actions(actions):
    """Return the options of each action by name, with temporary files read before they are deleted."""
    options_by_name = {action.options["name"]: action.options for action in actions}
    for options in options_by_name.values():
        if "parameters" in options:
            options["parameters"] = [yaml.safe_load(Path(path).read_text()) for path in options["parameters"]]
        if "composable_node_descriptions" in options:
            options["components"] = _serialize_actions(options.pop("composable_node_descriptions"))
        if options["name"] == "bt_navigator":
            parameters = get_node_parameters(options)
            options["trees"] = [Path(path).read_text() for name, path in parameters.items() if name.endswith("_bt_xml")]
    return options_by_name


def main():
    _install_stubs()
    launch_file, *assignments = sys.argv[1:]
    description = runpy.run_path(launch_file)["generate_launch_description"]()
    *declarations, opaque_function = description.arguments[0]
    defaults = {declaration.arguments[0]: declaration.options["default_value"] for declaration in declarations}
    overrides = dict(assignment.split(":=", 1) for assignment in assignments)
    context = types.SimpleNamespace(argv=assignments, launch_configurations=defaults | overrides)
    actions = opaque_function.options["function"](context)
    print(json.dumps(_serialize_actions(actions), default=lambda callback: callback.__name__))


if __name__ == "__main__":
    main()
