"""Obstacle extraction from depth images, and depth image preprocessing."""
