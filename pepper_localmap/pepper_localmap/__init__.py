"""The local obstacle map in the odometry frame, pedestrian tracking, and path planning."""
