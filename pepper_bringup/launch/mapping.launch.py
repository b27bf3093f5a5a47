"""Creates a map with slam_toolbox, from the corrected laser scan merged with depth."""

from launch import Action, LaunchDescription
from pepper_bringup.actions.robot import create_robot_actions
from pepper_bringup.actions.simulator import create_simulator
from pepper_bringup.actions.stack import create_rviz_actions, create_stack_actions
from pepper_bringup.argument_values import ArgumentValues
from pepper_bringup.arguments import MAPPING_ARGUMENTS
from pepper_bringup.launch_description import create_launch_description
from pepper_bringup.node_factory import NodeFactory


def create_actions(values: ArgumentValues) -> list[Action]:
    """Create the robot or, given a scenario, the simulator; then pepper-nav's nodes and slam_toolbox."""
    factory = NodeFactory(values, is_simulated=bool(values["scenario"]))
    if factory.is_simulated:
        robot_actions = [create_simulator(factory, "simulator", {"publish_map": False})]
    else:
        robot_actions = create_robot_actions(factory, is_touch_enabled=False)
    manager_parameters = {"autostart": True, "bond_timeout": 0.0, "node_names": ["slam_toolbox"]}
    return [
        *robot_actions,
        *create_stack_actions(factory, {"wander": values.is_enabled("wander")}),
        factory.create_node("slam_toolbox", "async_slam_toolbox_node", "slam_toolbox"),
        factory.create_node(
            "nav2_lifecycle_manager", "lifecycle_manager", "lifecycle_manager_mapping", manager_parameters
        ),
        *create_rviz_actions(factory),
    ]


def generate_launch_description() -> LaunchDescription:
    """Return the description that `ros2 launch` executes."""
    return create_launch_description(__file__, MAPPING_ARGUMENTS, create_actions)
