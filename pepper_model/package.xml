<?xml version="1.0"?>
<package format="3">
  <name>pepper_model</name>
  <version>0.1.0</version>
  <description>Pepper's dimensions, limits, sensors and kinematics</description>
  <maintainer email="maintainers@pepper-nav.invalid">pepper-nav maintainers</maintainer>
  <license>Apache-2.0</license>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
