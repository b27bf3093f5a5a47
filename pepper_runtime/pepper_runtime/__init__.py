"""The control step from sensor readings to commands, the velocity gate, and their ROS nodes."""
