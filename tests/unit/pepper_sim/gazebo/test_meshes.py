import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pepper_model.geometry.se2 import Pose
from pepper_sim.gazebo.meshes import create_floor_mesh
from pepper_sim.physics.primitives import create_box


@given(st.floats(-3, 3), st.floats(0.2, 3), st.floats(0.2, 3))
def test_floor_mesh_cliff_lowers_exactly_its_own_area(yaw, length_m, width_m):
    cliff = create_box(Pose(3, 3, yaw), (length_m, width_m), 0.0, -0.2)
    vertices, triangles = create_floor_mesh(np.zeros(2), np.full(2, 6.0), cliff)
    first, second, third = vertices[triangles.T]
    upward_areas_m2 = np.cross(second - first, third - first)[:, 2] / 2
    is_floor = (vertices[triangles, 2] == 0).all(axis=1)
    assert upward_areas_m2[is_floor].sum() == pytest.approx(36 - length_m * width_m)
    assert upward_areas_m2[~is_floor].sum() == pytest.approx(length_m * width_m)
