"""A planar raster with a pose, and its distance transform."""

from dataclasses import dataclass

import cv2
import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.jit.record import Array
from skimage.draw import disk

MAX_FIELD_DISTANCE_M = 1.0  # Distance fields saturate at this value.


@dataclass(frozen=True)
class Grid:
    """A raster of square cells. Methods take and return points in the frame in which `origin` is given.

    Attributes:
        cells: Values, indexed by [row, column]. The row index increases along the y axis of `origin`.
        resolution_m: Edge length of a cell.
        origin: Pose of the outer corner of cell (0, 0).
    """

    cells: Array
    resolution_m: float
    origin: Pose

    @property
    def bounds(self) -> tuple[Array, Array]:
        """The minimum and maximum (x, y) of the area that the grid covers."""
        row_count, column_count = self.cells.shape
        corner_indices = np.array([(0, 0), (column_count, 0), (0, row_count), (column_count, row_count)])
        corners = self.origin.to_parent(self.resolution_m * corner_indices)
        return corners.min(axis=0), corners.max(axis=0)

    def get_indices(self, points: Array) -> tuple[Array, Array]:
        """Return the rows and columns of `points` (..., 2). A point outside the grid maps to the nearest cell."""
        coordinates = np.floor(self.origin.to_local(points) / self.resolution_m)
        row_count, column_count = self.cells.shape
        rows = np.clip(coordinates[..., 1], 0, row_count - 1).astype(int)
        columns = np.clip(coordinates[..., 0], 0, column_count - 1).astype(int)
        return rows, columns

    def get_values(self, points: Array) -> Array:
        """Return the value of the cell nearest to each of `points` (..., 2)."""
        return self.cells[self.get_indices(points)]

    def contains(self, points: Array) -> Array:
        """Return whether each of `points` (..., 2) lies inside the grid."""
        coordinates = self.origin.to_local(points) / self.resolution_m
        return np.asarray(np.all((coordinates >= 0) & (coordinates < self.cells.shape[::-1]), axis=-1))

    def get_centers(self, rows: Array, columns: Array) -> Array:
        """Return the centers (..., 2) of the given cells."""
        return self.origin.to_parent((np.stack([columns, rows], axis=-1) + 0.5) * self.resolution_m)

    def get_disk_indices(self, center: Array, radius_m: float) -> tuple[Array, Array]:
        """Return the rows and columns of the cells within `radius_m` of the point `center`."""
        column, row = self.origin.to_local(center) / self.resolution_m - 0.5
        return disk((row, column), radius_m / self.resolution_m, shape=self.cells.shape)

    def extract_window(self, first_row: int, end_row: int, first_column: int, end_column: int) -> "Grid":
        """Return a grid that shares a block of this one's cells. The end indices are exclusive."""
        x, y = self.origin.to_parent(np.array((first_column, first_row)) * self.resolution_m)
        cells = self.cells[first_row:end_row, first_column:end_column]
        return Grid(cells, self.resolution_m, Pose(x, y, self.origin.yaw))

    def pad(self, cell_count: int, value: bool) -> "Grid":
        """Return a copy with a border of `cell_count` cells, all set to `value`."""
        x, y = self.origin.to_parent(np.full(2, -cell_count * self.resolution_m))
        cells = np.pad(self.cells, cell_count, constant_values=value)
        return Grid(cells, self.resolution_m, Pose(x, y, self.origin.yaw))

    def crop(self, min_corner: Array, max_corner: Array) -> "Grid":
        """Return the window that covers an axis-aligned rectangle.

        It starts at an even row and column, so the 2x2 blocks of the path search are the same in every window.
        """
        corners = np.array([min_corner, max_corner, (min_corner[0], max_corner[1]), (max_corner[0], min_corner[1])])
        rows, columns = self.get_indices(corners)
        return self.extract_window(rows.min() // 2 * 2, rows.max() + 1, columns.min() // 2 * 2, columns.max() + 1)

    def with_cells(self, cells: Array) -> "Grid":
        """Return a grid with the same resolution and origin that holds `cells`."""
        return Grid(cells, self.resolution_m, self.origin)


def compute_distance_field(occupied: Array, resolution_m: float) -> Array:
    """Return each cell's center-to-center distance to the nearest occupied cell, in m, up to `MAX_FIELD_DISTANCE_M`."""
    distances = cv2.distanceTransform((~occupied).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # OpenCV's last digit depends on its thread count. Rounding the squares, which are integers, keeps runs repeatable.
    squared_distances = np.rint(np.square(np.minimum(distances, MAX_FIELD_DISTANCE_M / resolution_m)))
    return np.sqrt(squared_distances) * resolution_m
