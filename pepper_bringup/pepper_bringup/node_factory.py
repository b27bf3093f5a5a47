"""Creates node actions with the namespace, clock and parameter files that all nodes of one launch share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from launch_ros.actions import ComposableNodeContainer, Node
from launch_ros.descriptions import ComposableNode
from pepper_runtime.nodes.common.topic_names import CAMERA_REMAPPINGS

from pepper_bringup.argument_values import ArgumentValues
from pepper_bringup.environment import get_process_environment
from pepper_bringup.parameter_files import ParameterFileWriter, ParameterTree

Remapping = tuple[str, str]

# naoqi_driver2, tf2 and the default parameters give these topics absolute names, which ignore the node's namespace.
_ABSOLUTE_TOPICS = (
    "/tf",
    "/tf_static",
    "/cmd_vel",
    "/joint_angles",
    "/joint_states",
    "/speech",
    "/map",
    "/map_metadata",
    "/obstacles",
    "/obstacles/unmapped",
    "/obstacles/wipe",
    "/keepout_filter_mask",
    "/costmap_filter_info",
)


class NodeFactory:
    """Creates the nodes of one launch.

    Attributes:
        values: The validated launch arguments.
        is_simulated: Whether a simulator replaces the robot. All nodes then use simulated time.
        parameter_writer: Writes the merged parameter files.
        camera_remappings: Maps the stock camera's topics to those of the selected camera.
    """

    def __init__(self, values: ArgumentValues, is_simulated: bool) -> None:
        self.values = values
        self.is_simulated = is_simulated
        self.camera_remappings = CAMERA_REMAPPINGS[values["camera"]]
        self._namespace = "/" + values["namespace"].strip("/")
        self._namespace_remappings: list[Remapping] = []
        if self._namespace != "/":
            self._namespace_remappings = [(topic, self._namespace + topic) for topic in _ABSOLUTE_TOPICS]
        user_file = Path(values.resolve_file("params_file")) if values["params_file"] else None
        self.parameter_writer = ParameterFileWriter(self._namespace, is_simulated, user_file)

    def create_node(
        self,
        package: str,
        executable: str,
        name: str,
        parameters: ParameterTree | None = None,
        *,
        extra_parameter_files: Sequence[str] = (),
        remappings: Sequence[Remapping] = (),
        output: str = "screen",
        **options: Any,
    ) -> Node:
        """Create a node that runs in its own process.

        Args:
            package: The ROS package of the executable.
            executable: The name of the executable.
            name: The node name, which selects its section of the parameter files.
            parameters: Values derived from the launch arguments. The user's `params_file` overrides them.
            extra_parameter_files: Files for other nodes in the same process.
            remappings: Added to the remappings that implement the namespace.
            output: Where launch writes the output of the process.
            options: Passed to `launch_ros.actions.Node`.
        """
        return Node(
            package=package,
            executable=executable,
            name=name,
            namespace=self._namespace,
            parameters=[self.parameter_writer.write_node_file(name, parameters or {}), *extra_parameter_files],
            remappings=[*self._namespace_remappings, *remappings],
            output=output,
            **options,
        )

    def create_configured_node(
        self, package: str, executable: str, name: str, parameters: ParameterTree | None = None, **options: Any
    ) -> Node:
        """Create a node as `create_node` does, with the DDS profile and thread limits of `get_process_environment`."""
        environment = get_process_environment(executable)
        return self.create_node(package, executable, name, parameters, additional_env=environment, **options)

    def create_component(
        self,
        plugin: str,
        name: str,
        parameters: ParameterTree | None = None,
        *,
        package: str | None = None,
        remappings: Sequence[Remapping] = (),
    ) -> ComposableNode:
        """Describe a C++ component. `package` defaults to the C++ namespace of the class name `plugin`."""
        return ComposableNode(
            package=package or plugin.partition("::")[0],
            plugin=plugin,
            name=name,
            namespace=self._namespace,
            parameters=[self.parameter_writer.write_node_file(name, parameters or {})],
            remappings=[*remappings, *self._namespace_remappings],  # ROS applies the first rule that matches.
        )

    def create_component_container(
        self, name: str, components: list[ComposableNode], parameter_file: str
    ) -> ComposableNodeContainer:
        """Create a process that runs each of `components` on its own executor. All of them read `parameter_file`."""
        return ComposableNodeContainer(
            package="rclcpp_components",
            executable="component_container_isolated",
            name=name,
            namespace=self._namespace,
            parameters=[parameter_file],
            remappings=self._namespace_remappings,
            composable_node_descriptions=components,
            output="screen",
        )
