<?xml version="1.0"?>
<package format="3">
  <name>pepper_sim</name>
  <version>0.1.0</version>
  <description>The built-in simulator, Gazebo worlds, scenarios, scene generators and episode reports</description>
  <maintainer email="maintainers@pepper-nav.invalid">pepper-nav maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>pepper_model</exec_depend>
  <exec_depend>pepper_perception</exec_depend>
  <exec_depend>pepper_localmap</exec_depend>
  <exec_depend>pepper_policies</exec_depend>
  <exec_depend>pepper_runtime</exec_depend>
  <exec_depend>action_msgs</exec_depend>
  <exec_depend>actuator_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>gz_sim_vendor</exec_depend>
  <exec_depend>naoqi_bridge_msgs</exec_depend>
  <exec_depend>nav2_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>pepper_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros_gz_bridge</exec_depend>
  <exec_depend>ros_gz_interfaces</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
