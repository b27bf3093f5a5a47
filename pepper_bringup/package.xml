<?xml version="1.0"?>
<package format="3">
  <name>pepper_bringup</name>
  <version>0.1.0</version>
  <description>Launch files, Nav2 parameters and behavior trees, the NAOqi link and the dead-man script</description>
  <maintainer email="maintainers@pepper-nav.invalid">pepper-nav maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav2_amcl</exec_depend>
  <exec_depend>nav2_behaviors</exec_depend>
  <exec_depend>nav2_bt_navigator</exec_depend>
  <exec_depend>nav2_controller</exec_depend>
  <exec_depend>nav2_lifecycle_manager</exec_depend>
  <exec_depend>nav2_map_server</exec_depend>
  <exec_depend>nav2_mppi_controller</exec_depend>
  <exec_depend>nav2_navfn_planner</exec_depend>
  <exec_depend>nav2_planner</exec_depend>
  <exec_depend>pepper_interfaces</exec_depend>
  <exec_depend>pepper_model</exec_depend>
  <exec_depend>pepper_nav2_plugins</exec_depend>
  <exec_depend>pepper_runtime</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rclcpp_components</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>slam_toolbox</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
