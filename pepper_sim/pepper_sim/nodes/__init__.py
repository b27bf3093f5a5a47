"""The built-in simulator and Gazebo as ROS 2 nodes that emulate naoqi_driver2."""
