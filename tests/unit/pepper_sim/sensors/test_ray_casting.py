import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pepper_model.geometry.se2 import Pose
from pepper_sim.physics.primitives import compute_distance_to_solid, create_box, create_solids
from pepper_sim.sensors.ray_casting import RayBundle, can_intersect_frustum, intersect_rays, set_ray


@given(st.floats(-3, 3), st.floats(-0.8, 0.8), st.booleans())
def test_intersect_rays_span_is_exactly_the_part_inside_the_solid(yaw_rad, heading, is_cylinder):
    (solid,) = (
        create_solids(1, x=2.0, radius=0.5) if is_cylinder else create_box(Pose(2.0, 0.0, yaw_rad), (1.2, 0.4), 1.0)
    )
    ray = RayBundle.create()
    set_ray(ray, 0, 0.0, 0.0, (1.0, heading / 2))
    intersect_rays(ray, solid)
    for t in np.linspace(0.013, 4.0, 60):
        is_inside = compute_distance_to_solid(solid, t, t * heading / 2) <= 0
        assert is_inside == (ray.t_enter[0] <= t <= ray.t_exit[0])


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [(2.0, 0.0, True), (2.0, 1.2, True), (2.0, 2.0, False), (-2.0, 0.0, False), (6.0, 0.0, False)],
)
def test_can_intersect_frustum_rejects_only_solids_entirely_outside(x, y, expected):
    (solid,) = create_solids(1, x=x, y=y, radius=0.3)
    assert can_intersect_frustum(solid, 0.0, 0.0, 1.0, 0.0, 0.5, 5.0) == expected
