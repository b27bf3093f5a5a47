"""Pepper's dimensions, limits, sensors and kinematics."""
