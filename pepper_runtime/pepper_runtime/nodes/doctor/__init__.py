"""The checks of `pepper-nav doctor` that need ROS."""
