"""The navigation processes that the robot, simulator and Gazebo launch files have in common."""

from launch import Action
from pepper_model.errors import InputError

from pepper_bringup.actions.nav2 import KEEP_OUT_MASK_TOPIC, create_nav2_container
from pepper_bringup.actions.stack import create_rviz_actions, create_stack_actions
from pepper_bringup.node_factory import NodeFactory
from pepper_bringup.parameter_files import ParameterTree

_POLICY_ARGUMENTS = ("drive_model", "reach_model", "wander_model")


def create_navigation_actions(factory: NodeFactory) -> list[Action]:
    """Create pepper-nav's nodes, Nav2 if `mode:=navigate`, and RViz if `rviz:=true`."""
    values = factory.values
    has_nav2 = values["mode"] == "navigate"
    if values["keep_out"] and not has_nav2:
        raise InputError(
            f"keep_out: needs mode:=navigate, but mode is '{values['mode']}'; "
            f"with an external Nav2, publish the mask on {KEEP_OUT_MASK_TOPIC}"
        )
    navigator_parameters: ParameterTree = {
        "touch": values.is_enabled("touch"),
        "wander": values["mode"] == "wander",
        "serve_follow_path": has_nav2 and values["controller"] == "drive",
    }
    for name in _POLICY_ARGUMENTS:
        if values[name]:
            navigator_parameters[name] = values.resolve_file(name)
    actions = create_stack_actions(factory, navigator_parameters)
    if has_nav2:
        actions.append(create_nav2_container(factory))
    return [*actions, *create_rviz_actions(factory)]
