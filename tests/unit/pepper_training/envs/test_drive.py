import numpy as np
import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_policies.safety.command_filter import FilteredCommand
from pepper_sim.physics.base_collisions import CollisionState
from pepper_training.envs import drive
from pepper_training.envs.drive import DriveTask, compute_motion_penalty
from pepper_training.envs.gymnasium_env import SingleEnv


def compute_penalty(
    command=ZERO_TWIST,
    unshielded=None,
    clearance_m=1.0,
    person_clearance_m=1.0,
    walked_into_count=0,
    lookahead_base=(1.0, 0.0),
):
    collision_state = CollisionState.create()
    collision_state.clearance_m = clearance_m
    collision_state.person_clearance_m = person_clearance_m
    filtered = FilteredCommand(requested=command, unshielded=unshielded or command, shielded=command)
    return compute_motion_penalty(command, filtered, collision_state, walked_into_count, lookahead_base)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"command": Twist(0.5, 0.0, 0.0)}, 0.0),
        ({"command": Twist(0.0, 0.2, 0.0)}, 0.2 * drive.LATERAL_MOTION_PENALTY),
        ({"command": Twist(-0.2, 0.0, 0.0)}, 0.4 * drive.LATERAL_MOTION_PENALTY),
        ({"command": Twist(0.0, 0.0, 0.5)}, 0.25 * drive.TURN_RATE_PENALTY),
        ({"unshielded": Twist(0.03, 0.0, 0.0)}, drive.SHIELD_OVERRIDE_PENALTY),
        ({"clearance_m": 0.15}, 0.25 * 0.2 * drive.OBSTACLE_PROXIMITY_PENALTY),
        ({"person_clearance_m": 0.3, "command": Twist(0.4, 0.0, 0.0)}, 0.25 * drive.PERSON_PROXIMITY_PENALTY),
        ({"walked_into_count": 2}, 2 * drive.WALKED_INTO_PENALTY),
        ({"lookahead_base": (-1.0, 0.0)}, 2 * drive.HEADING_ERROR_PENALTY),
    ],
)
def test_compute_motion_penalty_single_cause_gives_its_term(arguments, expected):
    assert compute_penalty(**arguments) == pytest.approx(expected)


def test_step_drive_no_progress_truncates_after_the_timeout():
    task = DriveTask()
    env = np.zeros(1, task.dtype)[0]
    task.start_episode(0, env)
    env.progress_baseline_m = 0.0  # Otherwise the drift of the localization error can count as progress.
    for _ in range(74):
        task.step(env)
    assert not env.truncated
    for _ in range(2):
        task.step(env)
    assert env.truncated


def test_record_outcome_success_raises_the_difficulty():
    task = DriveTask()
    initial_difficulty = task.difficulty
    task.record_outcome(0, is_success=True)
    assert task.difficulty > initial_difficulty


def test_record_outcome_failure_queues_the_scene_for_replay():
    env = SingleEnv("drive")
    env.reset(seed=0)
    env.task.record_outcome(0, is_success=False)
    state = env.task.get_state()
    assert state["failed"] == [state["kept"][0]]
    assert state["level"] == drive.INITIAL_DIFFICULTY
