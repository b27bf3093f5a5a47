"""Runs pepper-nav and Nav2 on a scenario, with the built-in simulator replacing the driver."""

from launch import Action, LaunchDescription
from pepper_bringup.actions.navigation import create_navigation_actions
from pepper_bringup.actions.simulator import create_supervised_simulator
from pepper_bringup.argument_values import ArgumentValues
from pepper_bringup.arguments import SIM_ARGUMENTS
from pepper_bringup.launch_description import create_launch_description
from pepper_bringup.node_factory import NodeFactory


def create_actions(values: ArgumentValues) -> list[Action]:
    """Create the simulator and the navigation processes."""
    factory = NodeFactory(values, is_simulated=True)
    return [create_supervised_simulator(factory, "simulator"), *create_navigation_actions(factory)]


def generate_launch_description() -> LaunchDescription:
    """Return the description that `ros2 launch` executes."""
    return create_launch_description(__file__, SIM_ARGUMENTS, create_actions)
