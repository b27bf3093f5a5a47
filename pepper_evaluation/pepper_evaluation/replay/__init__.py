"""Runs the navigation stack on a recorded ROS 1 or ROS 2 bag, without ROS."""
