"""Planar distance and direction helpers for arrays of points."""

import math

import numpy as np
from pepper_model.jit.record import Array


def compute_planar_distances(points: Array, center: Array) -> Array:
    """Return the horizontal distance from each of `points`, of shape (n, 2) or (n, 3), to `center`. Shape (n,)."""
    return np.hypot(*(points[:, :2] - center[:2]).T)


def compute_direction_rad(start: Array, end: Array) -> float:
    """Return the angle from the x axis of the line from `start` to `end`, both of shape (2,)."""
    delta_x, delta_y = end - start
    return math.atan2(delta_y, delta_x)
