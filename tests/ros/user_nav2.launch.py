"""An external Nav2 with a collision monitor, to which only the Unfreeze recovery is added, as the manual describes."""

from ament_index_python.packages import get_package_share_path
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_ros.actions import Node

BRINGUP_DIRECTORY = get_package_share_path("pepper_bringup")
COLLISION_MONITOR_PARAMETERS = {
    "base_frame_id": "base_footprint",
    "cmd_vel_in_topic": "cmd_vel_raw",
    "cmd_vel_out_topic": "cmd_vel_gate",
    "source_timeout": 2.0,
    "base_shift_correction": False,
    "polygons": ["Stop"],
    "Stop": {"type": "circle", "radius": 0.8, "action_type": "stop", "min_points": 2},
    "observation_sources": ["points"],
    "points": {"type": "pointcloud", "topic": "obstacles/unmapped", "min_height": -1.0, "max_height": 2.0},
}
# The package and additional parameters of each executable, in activation order.
SERVERS = {
    "amcl": ("nav2_amcl", {}),
    "controller_server": ("nav2_controller", {}),
    "planner_server": ("nav2_planner", {}),
    "behavior_server": ("nav2_behaviors", {}),
    "collision_monitor": ("nav2_collision_monitor", COLLISION_MONITOR_PARAMETERS),
    "bt_navigator": (
        "nav2_bt_navigator",
        {"default_nav_to_pose_bt_xml": str(BRINGUP_DIRECTORY / "behavior_trees" / "navigate_to_pose.xml")},
    ),
}


def create_nav2_node(executable, package, parameters):
    return Node(
        package=package,
        executable=executable,
        parameters=[BRINGUP_DIRECTORY / "config" / "nav2.yaml", {"use_sim_time": True, **parameters}],
        remappings=[("cmd_vel", "cmd_vel_raw")],
        output="screen",
    )


def generate_launch_description():
    pepper_nav = IncludeLaunchDescription(
        str(BRINGUP_DIRECTORY / "launch" / "sim.launch.py"), launch_arguments=[("mode", "recovery")]
    )
    servers = [create_nav2_node(executable, *server) for executable, server in SERVERS.items()]
    manager_parameters = {"autostart": True, "node_names": list(SERVERS)}
    manager = create_nav2_node("lifecycle_manager", "nav2_lifecycle_manager", manager_parameters)
    return LaunchDescription([pepper_nav, *servers, manager])
