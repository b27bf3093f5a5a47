"""Conversion of ROS messages to sensor readings, shared by the nodes and replay. No module imports ROS."""
