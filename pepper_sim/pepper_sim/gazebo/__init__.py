"""The Gazebo Harmonic backend of the simulator. This package imports neither ROS nor Gazebo."""
