"""Clustering of sensor hits, and Kalman tracking of pedestrians."""
