<?xml version="1.0"?>
<package format="3">
  <name>pepper_localmap</name>
  <version>0.1.0</version>
  <description>The local obstacle map in the odometry frame, pedestrian tracking, and path planning</description>
  <maintainer email="maintainers@pepper-nav.invalid">pepper-nav maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>pepper_model</exec_depend>
  <exec_depend>pepper_perception</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
