import math

import numpy as np
import pytest
from pepper_localmap.grid import MAX_FIELD_DISTANCE_M, Grid, compute_distance_field
from pepper_model.geometry.se2 import Pose

GRID = Grid(np.arange(80).reshape(8, 10), 0.5, Pose(1.0, 2.0, math.pi / 2))


def test_get_values_at_cell_centers_returns_those_cells():
    centers = GRID.get_centers(*np.indices(GRID.cells.shape))
    assert np.array_equal(GRID.get_values(centers), GRID.cells)


def test_get_values_outside_point_returns_nearest_border_cell():
    point = np.array((50.0, -50.0))
    assert not GRID.contains(point)
    assert GRID.get_values(point) == GRID.cells[0, 0]


def test_crop_odd_corner_starts_at_even_indices():
    min_corner, max_corner = GRID.get_centers(np.array([3, 5]), np.array([5, 7]))
    assert np.array_equal(GRID.crop(min_corner, max_corner).cells, GRID.cells[2:6, 4:8])


def test_compute_distance_field_distant_cell_saturates():
    occupied = np.zeros((1, 40), bool)
    occupied[0, 0] = True
    distances_m = compute_distance_field(occupied, 0.05)
    assert distances_m[0, 4] == pytest.approx(0.2)
    assert distances_m[0, -1] == pytest.approx(MAX_FIELD_DISTANCE_M)
