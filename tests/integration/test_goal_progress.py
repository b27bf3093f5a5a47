"""Episodes in which the robot must stop trying, or must not: blocked doors, occupied goals and safety margins."""

import math

import pytest
from pepper_runtime.failure_reasons import FailureReason
from pepper_sim.episodes.result import EpisodeOutcome
from pepper_sim.episodes.runner import run_episode
from pepper_sim.reporting.trace_recorder import TraceRecorder
from support.scenes import create_doorway_scene, create_room_scene, write_keep_out_mask

SEED = 100000
DOOR_POSITIONS = [(2.0, 4.0), (17.0, 4.0)]


def create_two_door_scene(people=(), obstacles=()):
    """Return a room that a mapped wall at y = 4 divides, with doors of 0.9 m at `DOOR_POSITIONS`."""
    walls = [
        {"type": "box", "pose": (x, 4, 0), "size": (length_m, 0.15), "height": 2.5, "mapped": True}
        for x, length_m in ((0.775, 1.55), (9.5, 14.1), (18.225, 1.55))
    ]
    return create_room_scene((7, 1.5, 1.5), (8, 6.5), (19, 8), people=people, obstacles=[*walls, *obstacles])


def create_crate(position):
    return {"type": "box", "pose": (*position, 0), "size": (0.7, 0.5), "height": 0.5}


def test_person_in_each_door_is_asked_and_the_robot_arrives():
    people = [{"pose": (*position, -1.57), "yields_to": "speech"} for position in DOOR_POSITIONS]
    result = run_episode(create_two_door_scene(people), SEED)
    assert result.outcome == EpisodeOutcome.ARRIVED
    assert result.path_m < 55.0


def test_crate_in_each_door_ends_as_blocked():
    result = run_episode(create_two_door_scene(obstacles=map(create_crate, DOOR_POSITIONS)), SEED)
    assert result.reason is FailureReason.BLOCKED_BY_OBSTACLE
    assert result.path_m < 55.0


def test_crate_in_the_near_door_arrives_by_the_long_detour():
    result = run_episode(create_two_door_scene(obstacles=[create_crate(DOOR_POSITIONS[0])]), SEED)
    assert result.outcome == EpisodeOutcome.ARRIVED


def test_crate_in_the_only_door_ends_as_blocked_within_a_minute():
    result = run_episode(create_doorway_scene(obstacles=[create_crate((4, 3))]), SEED)
    assert result.reason is FailureReason.BLOCKED_BY_OBSTACLE
    assert result.time_s < 60.0


@pytest.mark.parametrize(
    "contents",
    [
        {"obstacles": [{"type": "cylinder", "position": (5.6, 4.1), "radius": 0.3, "height": 0.7}]},
        {"obstacles": [{"type": "table", "pose": (5.5, 4, 0.6), "size": (1.4, 0.7)}]},
        {"people": [{"pose": (5.5, 4, 1.0), "yields_to": "nothing"}]},
    ],
    ids=["cylinder", "table", "person"],
)
def test_occupied_goal_ends_next_to_it_with_at_most_a_request(contents):
    scene = create_room_scene(goal=(5.5, 4), **contents)
    recorder = TraceRecorder(is_animated=False)
    result = run_episode(scene, SEED, observer=recorder)
    assert result.reason is FailureReason.GOAL_OCCUPIED
    assert result.time_s < 60.0
    assert math.dist((recorder.rows[-1].x, recorder.rows[-1].y), scene.goal) < 1.2
    assert len(recorder.utterances) <= 1
    assert not result.touches


@pytest.mark.parametrize("yaw_rad", [0.0, 1.57, -1.57])
def test_start_in_keep_out_margin_arrives_without_entering_the_zone(tmp_path, yaw_rad):
    mask_path = write_keep_out_mask(tmp_path, (1.5, 2.2), (4.5, 3.5))
    recorder = TraceRecorder(is_animated=False)
    result = run_episode(create_room_scene((3, 2.05, yaw_rad), (6.5, 4), keep_out=mask_path), SEED, observer=recorder)
    assert result.outcome == EpisodeOutcome.ARRIVED
    assert not any(1.5 < row.x < 4.5 and 2.2 < row.y < 3.5 for row in recorder.rows)
