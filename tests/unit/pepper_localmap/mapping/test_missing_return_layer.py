import numpy as np
import pytest
from pepper_localmap.mapping.free_volume import is_voxel_free
from pepper_localmap.mapping.point_buffer import CONFIRMED_HIT_COUNT
from pepper_model.geometry.se2 import Twist
from support.mapping_harness import MappingHarness
from support.scenes import create_room_scene

FORWARD = Twist(0.3, 0.0, 0.0)
FRONT_X_M = 4.5


def create_harness(bottom_m, top_m, surface="black"):
    """Return a robot at (2, 3) that faces a bar, whose front is at `FRONT_X_M`."""
    bar = {"type": "box", "pose": (FRONT_X_M + 0.02, 3, 0), "size": (0.04, 1.0), "bottom": bottom_m, "height": top_m}
    return MappingHarness(create_room_scene(obstacles=[bar | {"surface": surface}]))


def is_free(harness, x, y, z):
    point_odom = harness.readings.odom_pose.to_parent(harness.simulator.pose.to_local(np.array([x, y])))
    return is_voxel_free(harness.local_map.observed_grid, (*point_odom, z))


@pytest.mark.parametrize(("bottom_m", "top_m"), [(0.0, 1.5), (0.4, 0.45), (0.85, 0.9), (0.7, 1.1)])
def test_integrate_depth_image_approach_locates_black_surface_from_near_side(bottom_m, top_m):
    harness = create_harness(bottom_m, top_m)
    harness.run_steps(55, FORWARD)
    points = harness.to_world(harness.local_map.inferred_points.get_points(CONFIRMED_HIT_COUNT))
    assert FRONT_X_M - 0.3 < np.median(points[:, 0]) < FRONT_X_M + 0.05
    assert np.ptp(points[:, 1]) > 0.7


def test_integrate_depth_image_removed_black_surface_is_cleared():
    harness = create_harness(0.6, 0.7)
    harness.run_steps(30, FORWARD)
    assert harness.local_map.inferred_points.count > 0
    harness.simulator.solids["x"][-1] = 100.0
    harness.run_steps(3)
    assert harness.local_map.inferred_points.count == 0


def test_integrate_depth_image_matte_surface_infers_no_points():
    harness = create_harness(0.6, 0.7, "matte")
    harness.run_steps(55, FORWARD)
    assert harness.local_map.inferred_points.count == 0


@pytest.mark.parametrize("surface", ["black", "matte"])
def test_carve_free_volume_space_is_free_only_around_surface(surface):
    harness = create_harness(0.6, 0.7, surface)
    harness.run_steps(30, FORWARD)
    assert not is_free(harness, FRONT_X_M + 0.02, 3.0, 0.65)
    assert is_free(harness, FRONT_X_M + 0.02, 3.0, 0.9)
    assert is_free(harness, FRONT_X_M + 0.02, 3.0, 0.4)
