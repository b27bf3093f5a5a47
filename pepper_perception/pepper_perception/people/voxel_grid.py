"""Voxel grids: accumulation of several point clouds, and downsampling."""

from collections.abc import Sequence

import numpy as np
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array

VOXEL_SIZE_M = 0.025
GRID_HALF_WIDTH_M = 1.2
GRID_HEIGHT_M = 2.15  # Anything that reaches this height is part of the building.

_GRID_WIDTH = round(2 * GRID_HALF_WIDTH_M / VOXEL_SIZE_M)
_GRID_SHAPE = (_GRID_WIDTH, _GRID_WIDTH, round(GRID_HEIGHT_M / VOXEL_SIZE_M))
_CELL_KEY_WEIGHTS = (1e8, 1e4, 1.0)  # Combine up to three cell indices into one sort key.


class VoxelGrid:
    """A binary occupancy grid that stands on the floor around a position in the odometry frame."""

    def __init__(self, center_odom: Array) -> None:
        """Create an empty grid. Only x and y of `center_odom` are used."""
        self._origin_odom = np.append(center_odom[:2] - GRID_HALF_WIDTH_M, 0.0)
        self._is_occupied = np.zeros(_GRID_SHAPE, bool)

    def add_points(self, points_odom: Array) -> None:
        """Mark the voxels that contain `points_odom`, shape (n, 3). Points outside the grid are ignored."""
        _mark_voxels(self._is_occupied, self._origin_odom, points_odom)

    def get_occupied_centers(self) -> Array:
        """Return the centers of the marked voxels in the odometry frame, in m. Shape (n, 3)."""
        indices = np.unravel_index(np.flatnonzero(self._is_occupied), self._is_occupied.shape)
        return self._origin_odom + (np.column_stack(indices) + 0.5) * VOXEL_SIZE_M


def voxel_downsample(
    points: Array, cell_size_m: float, axes: Sequence[int] | None = None, round_to_nearest: bool = False
) -> Array:
    """Keep the first point in each cell of a regular grid.

    Args:
        points: Shape (n, d), in m. They must span fewer than 10,000 cells along each axis.
        cell_size_m: Edge length of a cell.
        axes: Up to three columns of `points` that determine the cell. The default is all columns.
        round_to_nearest: True centers the cells on multiples of `cell_size_m`. False puts their edges there.

    Returns:
        The selected rows of `points`, sorted by cell, with the first of `axes` as the most significant.
    """
    coordinates = (points if axes is None else points[:, axes]) / cell_size_m
    cells = np.rint(coordinates) if round_to_nearest else np.floor(coordinates)
    keys = cells @ _CELL_KEY_WEIGHTS[-cells.shape[1] :]
    return points[np.unique(keys, return_index=True)[1]]


@kernel
def _mark_voxels(is_occupied: Array, origin: Array, points: Array) -> None:
    for index in range(len(points)):
        x = (points[index, 0] - origin[0]) / VOXEL_SIZE_M
        y = (points[index, 1] - origin[1]) / VOXEL_SIZE_M
        z = points[index, 2] / VOXEL_SIZE_M
        if 0.0 <= x < is_occupied.shape[0] and 0.0 <= y < is_occupied.shape[1] and 0.0 <= z < is_occupied.shape[2]:
            is_occupied[int(x), int(y), int(z)] = True
