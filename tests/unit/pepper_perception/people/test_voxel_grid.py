import numpy as np
import pytest
from numpy.testing import assert_allclose
from pepper_perception.people.voxel_grid import VoxelGrid, voxel_downsample

POINTS = np.array([(1.2, 0.1, 0.0), (0.1, 1.2, 0.0), (0.8, 1.3, 0.0), (0.1, 1.2, 5.0)])


def test_voxel_grid_keeps_one_center_per_voxel_and_ignores_outside_points():
    grid = VoxelGrid(np.array((2.0, 3.0)))
    grid.add_points(np.array([(2.01, 3.01, 1.01), (2.02, 3.02, 1.02), (9.0, 3.0, 1.0), (2.0, 3.0, 2.5)]))
    assert_allclose(grid.get_occupied_centers(), [(2.0125, 3.0125, 1.0125)])


@pytest.mark.parametrize(
    ("options", "expected_rows"),
    [
        ({}, [1, 3, 0]),
        ({"axes": (0, 1)}, [1, 0]),
        ({"axes": (1, 0)}, [0, 1]),
        ({"round_to_nearest": True}, [1, 3, 0, 2]),
    ],
)
def test_voxel_downsample_keeps_first_point_of_each_cell_in_cell_order(options, expected_rows):
    assert np.array_equal(voxel_downsample(POINTS, 1.0, **options), POINTS[expected_rows])
