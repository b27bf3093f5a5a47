<?xml version="1.0"?>
<package format="3">
  <name>pepper_runtime</name>
  <version>0.1.0</version>
  <description>The one step from sensors to commands, the gate, their nodes and a container for them</description>
  <maintainer email="maintainers@pepper-nav.invalid">pepper-nav maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>action_msgs</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>composition_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>naoqi_bridge_msgs</exec_depend>
  <exec_depend>nav2_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>pepper_interfaces</exec_depend>
  <exec_depend>pepper_localmap</exec_depend>
  <exec_depend>pepper_model</exec_depend>
  <exec_depend>pepper_perception</exec_depend>
  <exec_depend>pepper_policies</exec_depend>
  <exec_depend>pepper_unfreeze_bt</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
