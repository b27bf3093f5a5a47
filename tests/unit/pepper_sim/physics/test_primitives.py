import math

import pytest
from pepper_model.geometry.se2 import Pose
from pepper_sim.physics.primitives import (
    NO_OWNER,
    compute_distance_to_solid,
    concatenate_solids,
    create_box,
    create_solids,
    get_solid_pose,
)


@pytest.mark.parametrize(("point", "expected_m"), [((1, 4), 1.0), ((2, 2), 0.5), ((4.5, 7), 5.0), ((1, 2), 0.0)])
def test_compute_distance_to_solid_rotated_box_measures_to_the_outline(point, expected_m):
    (box,) = create_box(Pose(1.0, 2.0, math.pi / 2), (2.0, 1.0), 1.0)
    assert compute_distance_to_solid(box, *map(float, point)) == pytest.approx(expected_m)


def test_compute_distance_to_solid_inside_a_cylinder_is_negative():
    (cylinder,) = create_solids(1, radius=0.5)
    assert compute_distance_to_solid(cylinder, 0.2, 0.0) == pytest.approx(-0.3)


def test_create_box_sets_the_pose_the_bounding_radius_and_no_owner():
    (box,) = create_box(Pose(1.0, 2.0, 0.3), (6.0, 8.0), 1.0)
    assert get_solid_pose(box) == pytest.approx((1.0, 2.0, 0.3))
    assert box.bounding_radius == 5.0
    assert box.owner_index == NO_OWNER


def test_concatenate_solids_keeps_the_order_and_attribute_access():
    solids = concatenate_solids([create_solids(1, x=1.0), create_solids(2, x=2.0)])
    assert [solid.x for solid in solids] == [1.0, 2.0, 2.0]


def test_concatenate_solids_no_arrays_returns_an_empty_array():
    assert len(concatenate_solids([])) == 0
