"""The tracker on simulated sensor data."""

import numpy as np
import pytest
from pepper_localmap.mapping.egocentric_view import EgocentricView, update_egocentric_view
from pepper_sim.episodes.runner import run_episode
from pepper_sim.generators.rooms import RoomLayout, generate_room
from pepper_sim.simulator import Simulator
from support.mapping_harness import BOX, MappingHarness
from support.scenes import (
    DRIFT_FREE_PARAMETERS,
    create_gaze_positions,
    create_room_scene,
    create_test_stack,
    hold_command,
)


def test_tracker_pedestrian_among_static_objects_is_the_only_track():
    people = [{"path": [(7.5, 3.3), (-20, 3.3)], "speed": 1.0, "aware": False}, {"pose": (4, 2.2, 1)}]
    scene = create_room_scene(people=people, obstacles=[BOX | {"pose": (4.5, 4.3, 0)}])
    simulator = Simulator(scene, 0, DRIFT_FREE_PARAMETERS)
    stack = create_test_stack(scene)
    while simulator.people[0].x > 3.5:
        stack.step(simulator.read_sensors())
        hold_command(simulator, create_gaze_positions(), 1)
    (pedestrian,) = stack.world_model.egocentric_view.get_pedestrians()
    assert (pedestrian.x, pedestrian.y) == pytest.approx((1.5, 0.3), abs=0.25)
    assert (pedestrian.vx, pedestrian.vy) == pytest.approx((-1.0, 0.0), abs=0.25)
    assert pedestrian.walking_speed_mps == pytest.approx(1.0, abs=0.25)
    assert pedestrian.position_std_m <= 0.25


def test_tracker_pedestrians_side_by_side_are_separate_and_leave_no_confirmed_points():
    people = [{"path": [(5 + x, 0.4), (5 + x, 30)], "speed": 0.6, "aware": False} for x in (-1.4, -0.6)]
    harness = MappingHarness(create_room_scene(people=people, size=(8, 12)))
    harness.simulator.people["start_time_s"] = 1.0
    while harness.simulator.people[0].y < 3.4:
        harness.run_steps(1)
    view = EgocentricView.create()
    readings = harness.readings
    update_egocentric_view(view, harness.local_map, readings.odom_pose, readings.time_s, False, harness.tracker_config)
    pedestrians = np.sort(view.get_pedestrians(), order="x")
    assert pedestrians["x"][[0, -1]] == pytest.approx((1.6, 2.4), abs=0.2)
    assert pedestrians["vy"][[0, -1]] == pytest.approx((0.6, 0.6), abs=0.25)
    harness.run_steps(10, yaw=-2.0)
    assert harness.count_depth_points((4, 2.5), 0.9) == 0
    assert harness.count_points(harness.local_map.depth_points.get_confirmed_points(), (4, 3), 1.5) == 0


def test_tracker_poles_and_walls_rarely_become_pedestrians():
    pedestrian_counts = []

    def record_count(_simulator, stack, _command):
        pedestrian_counts.append(stack.world_model.egocentric_view.pedestrian_count)

    for seed in range(5):
        scene = generate_room(RoomLayout(standing_person_count=0, pole_count=25), np.random.default_rng(seed))
        run_episode(scene, seed, observer=record_count)
    assert np.count_nonzero(pedestrian_counts) < 0.08 * len(pedestrian_counts)
