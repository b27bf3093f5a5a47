"""The ROS 2 nodes, one executable per module. They convert messages and call the ROS-free core."""
