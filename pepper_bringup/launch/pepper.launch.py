"""Runs pepper-nav on a physical Pepper."""

from launch import Action, LaunchDescription
from pepper_bringup.actions.navigation import create_navigation_actions
from pepper_bringup.actions.robot import create_robot_actions
from pepper_bringup.argument_values import ArgumentValues
from pepper_bringup.arguments import PEPPER_ARGUMENTS
from pepper_bringup.launch_description import create_launch_description
from pepper_bringup.node_factory import NodeFactory
from pepper_model.errors import InputError


def create_actions(values: ArgumentValues) -> list[Action]:
    """Create the robot link, the driver and the navigation processes."""
    if values["mode"] == "navigate" and not values["map"]:
        raise InputError("map: is empty; give a map, which mapping.launch.py creates, or use mode:=wander")
    factory = NodeFactory(values, is_simulated=False)
    return [
        *create_robot_actions(factory, is_touch_enabled=values.is_enabled("touch")),
        *create_navigation_actions(factory),
    ]


def generate_launch_description() -> LaunchDescription:
    """Return the description that `ros2 launch` executes."""
    return create_launch_description(__file__, PEPPER_ARGUMENTS, create_actions)
