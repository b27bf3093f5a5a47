cmake_minimum_required(VERSION 3.20)
project(pepper_interfaces)

find_package(ament_cmake REQUIRED)
find_package(nav_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/Unfreeze.action
  msg/Detection.msg
  msg/Detections.msg
  msg/GateState.msg
  msg/LinkState.msg
  msg/Supervision.msg
  DEPENDENCIES builtin_interfaces geometry_msgs nav_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
