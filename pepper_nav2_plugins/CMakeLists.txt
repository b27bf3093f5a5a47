cmake_minimum_required(VERSION 3.20)
project(pepper_nav2_plugins)

set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Wpedantic)

find_package(ament_cmake REQUIRED)
set(dependencies
  behaviortree_cpp nav2_behavior_tree nav2_behaviors nav2_core nav_msgs pepper_interfaces pluginlib rclcpp rclcpp_action)
foreach(dependency IN LISTS dependencies)
  find_package(${dependency} REQUIRED)
endforeach()

add_library(pepper_unfreeze_behavior SHARED src/unfreeze_behavior.cpp)
ament_target_dependencies(pepper_unfreeze_behavior ${dependencies})
pluginlib_export_plugin_description_file(nav2_core behavior_plugin.xml)
install(TARGETS pepper_unfreeze_behavior LIBRARY DESTINATION lib)

foreach(node thin_path unfreeze)
  add_library(pepper_${node}_bt_node SHARED src/${node}_bt_node.cpp)
  ament_target_dependencies(pepper_${node}_bt_node ${dependencies})
  target_compile_definitions(pepper_${node}_bt_node PRIVATE BT_PLUGIN_EXPORT)
  install(TARGETS pepper_${node}_bt_node LIBRARY DESTINATION lib)
endforeach()

ament_package()
