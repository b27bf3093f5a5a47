"""Launch actions for the simulator nodes that replace naoqi_driver2."""

from pathlib import Path

from launch import Action

from pepper_bringup.actions.process_exit import handle_required_process_exit
from pepper_bringup.node_factory import NodeFactory
from pepper_bringup.parameter_files import ParameterTree


def create_simulator(factory: NodeFactory, executable: str, extra_parameters: ParameterTree) -> Action:
    """Create a simulator node under the driver's node name.

    Args:
        factory: The node factory of this launch.
        executable: "simulator" for the built-in simulator, or "gazebo_driver".
        extra_parameters: Added to the scenario, seed, camera and conditions of the launch arguments.
    """
    values = factory.values
    parameters = {
        **extra_parameters,
        "scenario": values.resolve_scenario(),
        "seed": values.parse_unsigned_integer("seed"),
        "camera": values["camera"],
    }
    if "conditions" in values:
        parameters["conditions"] = values["conditions"]
    return factory.create_configured_node(
        "pepper_sim",
        executable,
        "naoqi_driver",
        parameters,
        remappings=factory.camera_remappings,
        on_exit=handle_required_process_exit,
    )


def create_supervised_simulator(factory: NodeFactory, executable: str) -> Action:
    """Create a simulator node that also sends the scenario's goal and records the outcome of the episode."""
    values = factory.values
    episode_parameters = {
        "send_goal": values.is_enabled("send_goal"),
        "out": str(Path(values["out"]).expanduser()) if values["out"] else "",
        "publish_map": not values["map"],
        "localise": values["localisation"] == "simulated",
    }
    return create_simulator(factory, executable, episode_parameters)
