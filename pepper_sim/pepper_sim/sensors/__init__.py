"""Simulated lasers, sonars, depth cameras and hand detections."""
