"""Monitors that detect degraded sensors and commands that the robot does not execute."""
