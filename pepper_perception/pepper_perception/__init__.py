"""Sensor processing: laser beams, obstacles from depth images, hand detection and person estimation."""
