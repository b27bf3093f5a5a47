"""Whole navigation episodes in the built-in simulator."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pepper_model.geometry.se2 import Pose
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_sim.episodes.result import EpisodeOutcome
from pepper_sim.episodes.runner import run_episode
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.scenarios.scene import Scene
from pepper_sim.simulator import Simulator
from support.scenes import (
    TABLE,
    assert_gentle_touches,
    create_doorway_scene,
    create_room_scene,
    create_test_stack,
    run_recorded_episode,
)


def run_steps(simulator, stack, step_count, **reading_overrides):
    """Run the control loop with some fields of the readings replaced, and return the final speed in m/s."""
    for _ in range(step_count):
        simulator.apply_command(stack.step(replace(simulator.read_sensors(), **reading_overrides)))
    return math.hypot(simulator.velocity.vx, simulator.velocity.vy)


def test_navigation_between_two_people_is_slow_and_arrives():
    result, recorder, _ = run_recorded_episode(
        create_doorway_scene([{"pose": (5.2, 3.75, 0)}, {"pose": (5.2, 2.25, 0)}])
    )
    speeds_mps = [math.hypot(row.vx, row.vy) for row in recorder.rows if row.x > 4.9 and row.clearance < 0.45]
    assert result.outcome == EpisodeOutcome.ARRIVED
    assert speeds_mps
    assert 0.1 < max(speeds_mps) <= 0.26


@pytest.mark.parametrize("seed", range(3))
def test_navigation_oncoming_unaware_pedestrian_stops_before_the_contact_and_arrives(seed):
    scene = create_room_scene(people=[{"path": [(10, 3), (-30, 3)], "speed": 1.0, "aware": False}], size=(12, 6))
    samples = []

    def record_sample(simulator, _stack, _command):
        samples.append((simulator.collision_state.person_clearance_m, simulator.velocity.vx))

    result = run_episode(scene, seed, observer=record_sample)
    clearances_m, forward_speeds_mps = np.transpose(samples)
    assert result.outcome == EpisodeOutcome.ARRIVED
    assert clearances_m.min() < 0.5
    encounter_step = np.argmax(clearances_m <= max(clearances_m.min(), 0.0))
    assert forward_speeds_mps[:encounter_step].max() > 0.1
    assert forward_speeds_mps[encounter_step] <= 0.05


def test_navigation_at_the_goal_comes_to_rest():
    scene = create_room_scene(obstacles=[TABLE])
    simulator = Simulator(scene, 0, SimulationParameters())
    final_speed_mps = run_steps(simulator, create_test_stack(scene), 400)
    assert math.dist(simulator.pose[:2], scene.goal) < 0.25
    assert final_speed_mps < 0.1


@pytest.mark.parametrize(
    "invalid_reading",
    [
        {"depth_mm": None},
        {"scan_ranges_m": None},
        {"joint_positions": STAND_POSITIONS_RAD * np.nan},
        {"odom_pose": Pose(math.nan, 0.0, 0.0)},
    ],
    ids=lambda invalid_reading: next(iter(invalid_reading)),
)
def test_navigation_invalid_readings_stop_the_base_until_they_recover(invalid_reading):
    scene = create_room_scene(size=(12, 6), goal=(11, 3))
    simulator = Simulator(scene, 0, SimulationParameters())
    stack = create_test_stack(scene)
    assert run_steps(simulator, stack, 70) > 0.3
    assert run_steps(simulator, stack, 30, **invalid_reading) == 0.0
    assert run_steps(simulator, stack, 30) > 0.2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "expected_outcome", "expects_touch"),
    [
        ("robocup-doorway", EpisodeOutcome.ARRIVED, True),
        ("crate-in-doorway", EpisodeOutcome.BLOCKED, False),
        ("office-corridor", EpisodeOutcome.ARRIVED, False),
    ],
)
def test_navigation_in_a_real_building_has_the_expected_outcome(data, name, expected_outcome, expects_touch, seed):
    result = run_episode(Scene.from_file(data.parent / "scenarios" / f"{name}.yaml"), seed)
    assert result.outcome == expected_outcome
    assert result.path_m > 1.0
    assert bool(result.touches) == expects_touch
    if expects_touch:
        assert_gentle_touches(result)
