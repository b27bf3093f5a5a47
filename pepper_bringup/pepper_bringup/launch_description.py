"""A launch description that validates its arguments before any process starts."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from pepper_bringup.argument_values import ArgumentValues, parse_argument_values, validate_argument_name
from pepper_bringup.arguments import LaunchArgument


def create_launch_description(
    launch_file: str,
    arguments: Mapping[str, LaunchArgument],
    create_actions: Callable[[ArgumentValues], list[Action]],
) -> LaunchDescription:
    """Declare `arguments`, and call `create_actions` with their validated values when the launch starts.

    Args:
        launch_file: The `__file__` of the calling launch file.
        arguments: The declarations, by argument name.
        create_actions: Returns the processes to start. An `InputError` from it aborts the launch.
    """

    def create_validated_actions(context: LaunchContext) -> list[Action]:
        # When another launch file includes this one, the command line holds the arguments of that file.
        if _is_top_level(launch_file):
            for assignment in context.argv:
                name, _, _ = assignment.partition(":=")
                validate_argument_name(name, arguments)
        return create_actions(parse_argument_values(context.launch_configurations, arguments))

    declarations = [_declare_argument(name, argument) for name, argument in arguments.items()]
    return LaunchDescription([*declarations, OpaqueFunction(function=create_validated_actions)])


def _is_top_level(launch_file: str) -> bool:
    """Return whether the `ros2 launch` command line names `launch_file`."""
    return any(Path(word).name == Path(launch_file).name for word in sys.argv)


def _declare_argument(name: str, argument: LaunchArgument) -> DeclareLaunchArgument:
    description = f"{argument.description} {list(argument.choices)}" if argument.choices else argument.description
    return DeclareLaunchArgument(name, default_value=argument.default, description=description)
