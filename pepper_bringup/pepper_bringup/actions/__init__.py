"""Builders of the launch actions that the launch files combine."""
