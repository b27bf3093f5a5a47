<?xml version="1.0"?>
<package format="3">
  <name>pepper_nav2_plugins</name>
  <version>0.1.0</version>
  <description>The Unfreeze plugin for Nav2's behavior server, and the Unfreeze and ThinPath behavior tree nodes</description>
  <maintainer email="maintainers@pepper-nav.invalid">pepper-nav maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>behaviortree_cpp</depend>
  <depend>nav2_behavior_tree</depend>
  <depend>nav2_behaviors</depend>
  <depend>nav2_core</depend>
  <depend>nav_msgs</depend>
  <depend>pepper_interfaces</depend>
  <depend>pluginlib</depend>
  <depend>rclcpp</depend>
  <depend>rclcpp_action</depend>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
