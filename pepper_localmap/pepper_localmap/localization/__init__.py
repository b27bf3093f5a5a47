"""Corrections to the map pose and to odometry."""
