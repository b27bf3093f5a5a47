import numpy as np
import pytest
from pepper_sim.people.yield_planner import plan_yield_path
from pepper_sim.physics.clearance import compute_clearance
from support.scenes import create_blocked_doorway_scene


def test_plan_yield_path_person_in_a_door_leaves_the_route_without_crossing_a_wall():
    scene = create_blocked_doorway_scene("speech")
    waypoints = plan_yield_path(scene, scene.solids, 0, np.array((3.8, 3.0)), np.array((2.0, 3.0)))
    assert waypoints[0] == pytest.approx((3.8, 3.0))
    assert abs(waypoints[-1, 1] - 3.0) > 0.8
    assert min(compute_clearance(scene.solids, x, y, 1.0, 0) for x, y in waypoints) > 0.15
