"""The tables in docs/ros.md list every node parameter and launch argument as the code declares it.

To print the expected rows, run `tests/ros/run python tests/ros/test_manual.py`.
"""

from collections import defaultdict
from pathlib import Path

from pepper_bringup.arguments import (
    BOOLEAN_CHOICES,
    GAZEBO_ARGUMENTS,
    MAPPING_ARGUMENTS,
    PEPPER_ARGUMENTS,
    SIM_ARGUMENTS,
)
from pepper_bringup.robot_link_node import RobotLinkNode
from pepper_runtime.nodes.common.parameters import list_parameter_fields
from pepper_runtime.nodes.detector_node import DetectorNode
from pepper_runtime.nodes.gate_node import GateNode
from pepper_runtime.nodes.local_map_node import LocalMapNode
from pepper_runtime.nodes.navigator_node import NavigatorNode
from pepper_runtime.nodes.perception_node import PerceptionNode
from pepper_sim.nodes.simulator_node import SimulatorNode

MANUAL_PATH = Path(__file__).parents[2] / "docs" / "ros.md"
NODE_TYPES = (PerceptionNode, LocalMapNode, NavigatorNode, DetectorNode, GateNode, RobotLinkNode, SimulatorNode)
ARGUMENTS_BY_LAUNCH_FILE = {
    "pepper": PEPPER_ARGUMENTS,
    "sim": SIM_ARGUMENTS,
    "gazebo": GAZEBO_ARGUMENTS,
    "mapping": MAPPING_ARGUMENTS,
}


def format_default(default):
    return "" if default == "" else f"`{str(default).lower()}`"


def build_parameter_rows():
    """Return one Markdown row per parameter. The `section.key` parameters belong to the configuration reference."""
    node_names_by_parameter = defaultdict(list)
    for node_type in NODE_TYPES:
        for name, field in list_parameter_fields(node_type.PARAMETERS).items():
            if "." not in name:
                node_names_by_parameter[name, format_default(field.default), field.description].append(node_type.NAME)
    rows = []
    for (name, default, description), node_names in node_names_by_parameter.items():
        nodes = "all" if len(node_names) == len(NODE_TYPES) else ", ".join(node_names)
        rows.append(f"| {nodes} | `{name}` | {default} | {description} |")
    return rows


def build_argument_rows():
    """Return one Markdown row per launch argument."""
    launch_files_by_argument = defaultdict(list)
    for launch_file, arguments in ARGUMENTS_BY_LAUNCH_FILE.items():
        for name, argument in arguments.items():
            launch_files_by_argument[name, argument].append(launch_file)
    rows = []
    for (name, (default, description, choices)), launch_files in launch_files_by_argument.items():
        listed_choices = () if choices == BOOLEAN_CHOICES else choices
        alternatives = ", ".join(f"`{choice}`" for choice in listed_choices if choice != default)
        rows.append(
            f"| {', '.join(launch_files)} | `{name}` | {format_default(default)} | {alternatives} | {description} |"
        )
    return rows


def test_manual_lists_every_node_parameter():
    manual = MANUAL_PATH.read_text()
    assert [row for row in build_parameter_rows() if row not in manual] == []


def test_manual_lists_every_launch_argument():
    manual = MANUAL_PATH.read_text()
    assert [row for row in build_argument_rows() if row not in manual] == []


if __name__ == "__main__":
    print(*build_argument_rows(), "", *build_parameter_rows(), sep="\n")
