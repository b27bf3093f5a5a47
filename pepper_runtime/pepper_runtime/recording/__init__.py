"""The event recorder: a ring buffer of the last minute, which is saved as a ROS 2 bag."""
