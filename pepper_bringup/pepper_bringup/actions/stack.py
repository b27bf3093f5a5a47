"""Launch actions for pepper-nav's own nodes and RViz."""

from launch import Action

from pepper_bringup.actions.process_exit import RESPAWN_OPTIONS
from pepper_bringup.environment import PACKAGE_SHARE_DIRECTORY, PRELOADED_COMPONENTS
from pepper_bringup.node_factory import NodeFactory
from pepper_bringup.parameter_files import ParameterTree

# The simulator's delay from sensing to the wheels, for each value of `conditions`. The nominal one repeats
# pepper_model.robot.base.LATENCY_S, whose module imports Numba; a unit test keeps the two equal.
_SIMULATED_LATENCIES_S = {"nominal": 0.1, "wifi": 0.35}


def create_stack_actions(factory: NodeFactory, navigator_parameters: ParameterTree) -> list[Action]:
    """Create the gate, and a container with the navigator, perception and detector. Both respawn if they exit."""
    values = factory.values
    writer = factory.parameter_writer
    component_files = [
        writer.write_node_file("navigator", _build_navigator_parameters(factory) | navigator_parameters),
        writer.write_node_file("perception", {"camera": values["camera"]}),
    ]
    components = list(PRELOADED_COMPONENTS)
    # The built-in simulator generates its own detections and mapping needs none, so they do not declare `detector`.
    if "detector" in values:
        detector_parameters = {"model": values.resolve_file("detector"), "d435": values["camera"] == "d435_rgbd"}
        component_files.append(writer.write_node_file("detector", detector_parameters))
        components.append("detector=pepper_runtime::Detector")
    gate = factory.create_configured_node("pepper_runtime", "gate", "gate", **RESPAWN_OPTIONS)
    container = factory.create_configured_node(
        "pepper_runtime",
        "container",
        "pepper_container",
        {"preload": components},
        extra_parameter_files=component_files,
        remappings=factory.camera_remappings,
        **RESPAWN_OPTIONS,
    )
    return [gate, container]


def create_rviz_actions(factory: NodeFactory) -> list[Action]:
    """Create RViz if `rviz:=true`, and otherwise nothing."""
    if not factory.values.is_enabled("rviz"):
        return []
    display_config = PACKAGE_SHARE_DIRECTORY / "config" / "pepper.rviz"
    return [factory.create_node("rviz2", "rviz2", "rviz", arguments=["-d", str(display_config)])]


def _build_navigator_parameters(factory: NodeFactory) -> ParameterTree:
    """Return the navigator parameters that every launch file derives in the same way."""
    values = factory.values
    parameters: ParameterTree = {"camera": values["camera"]}
    if factory.is_simulated:
        parameters["latency_s"] = _SIMULATED_LATENCIES_S[values.get("conditions", "nominal")]
    if values.get("language"):
        parameters["language"] = values["language"]
    return parameters
