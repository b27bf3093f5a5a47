"""A component container for Python nodes, with the same services as the containers of rclcpp_components.

A package offers a node as an entry point named `package::Class` in the group `rclpy_components`.
"""

from importlib.metadata import entry_points
from itertools import count

from composition_interfaces.srv import ListNodes, LoadNode, UnloadNode
from pepper_model.errors import InputError
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter

from pepper_runtime.nodes.common.executor import freeze_gc, run_node, stop_node

ENTRY_POINT_GROUP = "rclpy_components"
PRELOAD_DELAY_S = 0.01  # the container must be in an executor before it can add components to that
DESTRUCTION_DELAY_S = 0.1  # lets an unloaded node deliver the results of its goals


class ContainerNode(Node):
    """Loads, lists and unloads components, which all run in this process's executor."""

    exit_status = None  # a component that fails to start stays loaded, and reports the cause in /diagnostics

    def __init__(self) -> None:
        # The container does not use time, and with `use_sim_time` every /clock message would wake it.
        super().__init__("ComponentManager", parameter_overrides=[Parameter("use_sim_time", value=False)])
        self._components: dict[int, Node] = {}
        self._unloaded_components: list[Node] = []
        self._component_ids = count(1)
        self.create_service(LoadNode, "~/_container/load_node", self._load_component)
        self.create_service(UnloadNode, "~/_container/unload_node", self._unload_component)
        self.create_service(ListNodes, "~/_container/list_nodes", self._list_components)
        # A restarted container reloads these by itself. A service request could go to the terminated process.
        descriptor = ParameterDescriptor(
            description="Components to load at startup, as name=package::Class; they receive this process's arguments",
            read_only=True,
            dynamic_typing=True,
        )
        self._pending_preloads = list(self.declare_parameter("preload", None, descriptor).value or ())
        steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._preload_timer = self.create_timer(PRELOAD_DELAY_S, self._handle_preload_timer, clock=steady_clock)
        self._destruction_timer = self.create_timer(
            DESTRUCTION_DELAY_S, self._handle_destruction_timer, clock=steady_clock
        )

    def _handle_preload_timer(self) -> None:
        """Load the components of the parameter `preload`, once."""
        self._preload_timer.cancel()
        forward_arguments = Parameter("forward_global_arguments", value=True).to_parameter_msg()
        while self._pending_preloads:
            node_name, _, plugin_name = self._pending_preloads.pop(0).rpartition("=")
            request = LoadNode.Request(
                package_name=plugin_name.partition("::")[0],
                plugin_name=plugin_name,
                node_name=node_name,
                extra_arguments=[forward_arguments],
            )
            self._load_component(request, LoadNode.Response())

    def _load_component(self, request: LoadNode.Request, response: LoadNode.Response) -> LoadNode.Response:
        try:
            component = _create_component(request)
        except Exception as error:  # one faulty component must not terminate the others
            response.error_message = str(error)
            self.get_logger().error(f"cannot load {request.plugin_name}: {error}")
            return response
        response.success = True
        response.unique_id = next(self._component_ids)
        response.full_node_name = component.get_fully_qualified_name()
        self._components[response.unique_id] = component
        self.executor.add_node(component)
        return response

    def _unload_component(self, request: UnloadNode.Request, response: UnloadNode.Response) -> UnloadNode.Response:
        component = self._components.pop(request.unique_id, None)
        if component is None:
            response.error_message = f"no node has unique_id {request.unique_id}; loaded: {list(self._components)}"
            return response
        stop_node(component)
        self._unloaded_components.append(component)
        self._destruction_timer.reset()
        response.success = True
        return response

    def _handle_destruction_timer(self) -> None:
        """Destroy one unloaded component. After the last, collect garbage, which removes them from the ROS graph."""
        if self._unloaded_components:
            component = self._unloaded_components.pop(0)
            self.executor.remove_node(component)
            component.destroy_node()
        else:
            self._destruction_timer.cancel()
            freeze_gc()

    def _list_components(self, _: ListNodes.Request, response: ListNodes.Response) -> ListNodes.Response:
        response.unique_ids = list(self._components)
        response.full_node_names = [component.get_fully_qualified_name() for component in self._components.values()]
        return response


def _create_component(request: LoadNode.Request) -> Node:
    """Construct the requested node with its remappings, parameters and log level."""
    plugins = entry_points(group=ENTRY_POINT_GROUP)
    if request.plugin_name not in plugins.names or not request.plugin_name.startswith(f"{request.package_name}::"):
        choices = ", ".join(sorted(plugins.names))
        raise InputError(f"{request.package_name} has no component {request.plugin_name}; choose from {choices}")
    arguments = ["--ros-args"]
    if request.node_name:
        arguments += ["-r", f"__node:={request.node_name}"]
    if request.node_namespace:
        arguments += ["-r", f"__ns:={request.node_namespace}"]
    for rule in request.remap_rules:
        arguments += ["-r", rule]
    extra_arguments = {message.name: Parameter.from_parameter_msg(message).value for message in request.extra_arguments}
    component = plugins[request.plugin_name].load()(
        cli_args=arguments,
        parameter_overrides=[Parameter.from_parameter_msg(message) for message in request.parameters],
        use_global_arguments=bool(extra_arguments.get("forward_global_arguments")),
    )
    if request.log_level:
        component.get_logger().set_level(request.log_level)
    return component


def main() -> None:
    """Run the `container` executable."""
    run_node(ContainerNode)
