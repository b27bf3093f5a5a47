"""Launch actions for a physical robot: the robot link and naoqi_driver2."""

import os

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from launch import Action
from pepper_model.errors import InputError
from pepper_runtime.nodes.common.topic_names import UNGATED_GOAL_TOPIC

from pepper_bringup.actions.process_exit import RESPAWN_OPTIONS, handle_required_process_exit
from pepper_bringup.arguments import PASSWORD_VARIABLE
from pepper_bringup.node_factory import NodeFactory
from pepper_bringup.parameter_files import ParameterTree, QuotedString

# The robot cannot connect back to a loopback address, so no audio port is exposed. Without a URL, libqi would open one.
_DRIVER_LISTEN_URL = "tcp://127.0.0.1:0"


def create_robot_actions(factory: NodeFactory, is_touch_enabled: bool) -> list[Action]:
    """Create the robot link and, unless `driver:=false`, naoqi_driver2."""
    values = factory.values
    if not values["nao_ip"]:
        raise InputError("nao_ip: is empty; give the robot's address, which it says when its chest button is pressed")
    connection_parameters = {
        "nao_ip": values["nao_ip"],
        "nao_port": values.parse_unsigned_integer("nao_port"),
        "user": values["user"],
    }
    link_parameters = {
        **connection_parameters,
        "prepare": values.is_enabled("prepare"),
        "require_dead_man": values["dead_man"] == "required",
        "touch": is_touch_enabled,
        "language": values.get("language", ""),
    }
    actions = [
        factory.create_configured_node(
            "pepper_bringup", "robot_link", "robot_link", link_parameters, on_exit=handle_required_process_exit
        )
    ]
    if values.is_enabled("driver"):
        actions.append(_create_driver(factory, connection_parameters))
    return actions


def _create_driver(factory: NodeFactory, connection_parameters: ParameterTree) -> Action:
    try:
        get_package_prefix("naoqi_driver")
    except PackageNotFoundError:
        raise InputError("driver: naoqi_driver is not in this workspace; build it, or use driver:=false") from None
    parameters = {**connection_parameters, "qi_listen_url": _DRIVER_LISTEN_URL}
    password = os.environ.get(PASSWORD_VARIABLE)
    if password:
        parameters["password"] = QuotedString(password)
    return factory.create_configured_node(
        "naoqi_driver",
        "naoqi_driver_node",
        "naoqi_driver",
        parameters,
        remappings=[(UNGATED_GOAL_TOPIC, "naoqi_driver/unused_goal")],
        output="log",  # The driver prints every velocity command, which would flood the screen.
        **RESPAWN_OPTIONS,
    )
