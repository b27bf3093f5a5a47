"""Conversion of laser and lidar scans."""
