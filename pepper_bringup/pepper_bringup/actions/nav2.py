"""The launch action for Nav2's servers, which share one component container."""

from xml.etree import ElementTree

from launch import Action
from launch_ros.descriptions import ComposableNode

from pepper_bringup.environment import PACKAGE_SHARE_DIRECTORY
from pepper_bringup.node_factory import NodeFactory
from pepper_bringup.parameter_files import ParameterTree
from pepper_bringup.temporary_files import write_temporary_file

KEEP_OUT_MASK_TOPIC = "keepout_filter_mask"

ServersByName = dict[str, ComposableNode]

# Every velocity command of Nav2 must pass through the gate.
_GATE_REMAPPINGS = (("cmd_vel", "cmd_vel_gate"),)
_BOND_TIMEOUT_S = 10.0
_KEEP_OUT_FILTER_TYPE = 0  # nav2_msgs/CostmapFilterInfo.type
# The mask is a layer, so that it is inflated. As one of the costmap's `filters` it would be applied after inflation,
# and keep only the center of the robot out.
_KEEP_OUT_COSTMAP_PARAMETERS = {
    "plugins": ["static_layer", "obstacle_layer", "keepout_layer", "inflation_layer"],
    "keepout_layer": {"plugin": "nav2_costmap_2d::KeepoutFilter", "filter_info_topic": "/costmap_filter_info"},
}
# The local costmap belongs to controller_server. Without that server, the behaviors check the global costmap.
_GLOBAL_COSTMAP_BEHAVIOR_PARAMETERS = {
    "local_costmap_topic": "global_costmap/costmap_raw",
    "local_footprint_topic": "global_costmap/published_footprint",
    "local_frame": "map",
}


def create_nav2_container(factory: NodeFactory) -> Action:
    """Create the container with Nav2's localization and navigation servers and their lifecycle managers."""
    global_costmap_parameters = _KEEP_OUT_COSTMAP_PARAMETERS if factory.values["keep_out"] else {}
    costmap_file = factory.parameter_writer.write_costmap_file(
        {"local_costmap": {}, "global_costmap": global_costmap_parameters}
    )
    components = [
        *_add_lifecycle_manager(factory, "lifecycle_manager_localization", _create_localization_servers(factory)),
        *_add_lifecycle_manager(factory, "lifecycle_manager_navigation", _create_navigation_servers(factory)),
    ]
    return factory.create_component_container("nav2_container", components, costmap_file)


def _create_localization_servers(factory: NodeFactory) -> ServersByName:
    """Return the map servers and AMCL that the launch arguments select, in activation order."""
    servers = {}
    map_file = factory.values.resolve_file("map")
    if map_file:
        servers["map_server"] = factory.create_component(
            "nav2_map_server::MapServer", "map_server", {"yaml_filename": map_file}
        )
    mask_file = factory.values.resolve_file("keep_out")
    if mask_file:
        servers["mask_server"] = factory.create_component(
            "nav2_map_server::MapServer", "mask_server", {"yaml_filename": mask_file, "topic_name": KEEP_OUT_MASK_TOPIC}
        )
        servers["mask_info"] = factory.create_component(
            "nav2_map_server::CostmapFilterInfoServer",
            "mask_info",
            {"type": _KEEP_OUT_FILTER_TYPE, "mask_topic": f"/{KEEP_OUT_MASK_TOPIC}"},
        )
    if factory.values.get("localisation") != "simulated":
        servers["amcl"] = factory.create_component("nav2_amcl::AmclNode", "amcl")
    return servers


def _create_navigation_servers(factory: NodeFactory) -> ServersByName:
    """Return the controller (for MPPI only), planner, behavior server and tree navigator, in activation order."""
    servers = {}
    has_controller_server = factory.values["controller"] == "mppi"
    if has_controller_server:
        servers["controller_server"] = factory.create_component(
            "nav2_controller::ControllerServer", "controller_server", remappings=_GATE_REMAPPINGS
        )
    servers["planner_server"] = factory.create_component("nav2_planner::PlannerServer", "planner_server")
    servers["behavior_server"] = factory.create_component(
        "behavior_server::BehaviorServer",
        "behavior_server",
        {} if has_controller_server else _GLOBAL_COSTMAP_BEHAVIOR_PARAMETERS,
        package="nav2_behaviors",
        remappings=_GATE_REMAPPINGS,
    )
    tree_parameters: ParameterTree = {}
    if factory.values["recovery"] == "unfreeze":
        controller = factory.values["controller"]
        tree_parameters = {
            "default_nav_to_pose_bt_xml": _prepare_behavior_tree("navigate_to_pose.xml", controller),
            "default_nav_through_poses_bt_xml": _prepare_behavior_tree("navigate_through_poses.xml", controller),
        }
    servers["bt_navigator"] = factory.create_component(
        "nav2_bt_navigator::BtNavigator", "bt_navigator", tree_parameters
    )
    return servers


def _prepare_behavior_tree(file_name: str, controller: str) -> str:
    """Return the path of a behavior tree for `controller`.

    The installed trees suit any controller. For the drive policy, a copy passes each new plan through ThinPath. MPPI
    needs every pose.
    """
    path = PACKAGE_SHARE_DIRECTORY / "behavior_trees" / file_name
    if controller != "drive":
        return str(path)
    root = ElementTree.parse(path).getroot()
    for planning_sequence in root.iterfind(".//Sequence[@name='Plan']"):
        ElementTree.SubElement(planning_sequence, "ThinPath", path="{path}")
    return write_temporary_file(ElementTree.tostring(root, encoding="unicode"), ".xml")


def _add_lifecycle_manager(factory: NodeFactory, manager_name: str, servers: ServersByName) -> list[ComposableNode]:
    """Return `servers` followed by a manager that activates them, or nothing if there are no servers."""
    if not servers:
        return []
    parameters = {"node_names": list(servers), "autostart": True, "bond_timeout": _BOND_TIMEOUT_S}
    manager = factory.create_component("nav2_lifecycle_manager::LifecycleManager", manager_name, parameters)
    return [*servers.values(), manager]
