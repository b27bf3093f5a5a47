<?xml version="1.0"?>
<package format="3">
  <name>pepper_perception</name>
  <version>0.1.0</version>
  <description>Laser beams, obstacles from depth images, hand detection and person estimation</description>
  <maintainer email="maintainers@pepper-nav.invalid">pepper-nav maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>pepper_model</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
