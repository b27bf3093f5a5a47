import pytest
from pepper_model.errors import InputError
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_sim.people.motion import PersonState
from pepper_sim.people.trajectory_playback import TrajectoryPlayback, get_present_indices, load_trajectories
from pepper_sim.scenarios.schema import RecordedPeople
from pepper_sim.simulator import Simulator
from support.scenes import DRIFT_FREE_PARAMETERS, create_room_scene, hold_command


def format_rows(person_id=7, steps=range(5)):
    """Return the rows of a person who moves 1 m along x in each 0.4 s sample, from (12, 3)."""
    return "".join(f"{10 * step} {person_id} {12 + step} 0 3 0 0 0\n" for step in steps)


def write_trajectories(directory, content):
    path = directory / "obsmat.txt"
    path.write_text(content)
    return path


def test_update_positions_follows_the_trajectory_and_then_removes_the_person(tmp_path):
    recorded_people = {"file": write_trajectories(tmp_path, format_rows()), "start_time": 0.4}
    simulator = Simulator(create_room_scene(size=(18, 10), recorded_people=recorded_people), 0, DRIFT_FREE_PARAMETERS)
    hold_command(simulator, STAND_POSITIONS_RAD, 5)
    assert simulator.time_s == pytest.approx(0.6)
    assert simulator.people[-1].x == pytest.approx(14.5)
    hold_command(simulator, STAND_POSITIONS_RAD, 10)
    assert simulator.people[-1].x > 1000
    assert len(get_present_indices(simulator.people)) == 0


def test_update_positions_with_repeats_and_offset_wraps_the_time_and_shifts_the_position(tmp_path):
    config = RecordedPeople(file=write_trajectories(tmp_path, format_rows()), offset=(1, 2), repeats=True)
    people = PersonState.create_array(1)
    TrajectoryPlayback(config, tmp_path).update_positions(people, 1.8)
    assert people[0].pose.item()[:2] == pytest.approx((13.5, 5.0))
    assert people[0].grace_period_end_s == pytest.approx(2.6)


def test_max_concurrent_count_counts_only_overlapping_trajectories(tmp_path):
    content = format_rows(1, range(3)) + format_rows(2, range(1, 5)) + format_rows(3, range(6, 9))
    playback = TrajectoryPlayback(RecordedPeople(file=write_trajectories(tmp_path, content)), tmp_path)
    assert len(playback) == 3
    assert playback.max_concurrent_count == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("1 2 3\n", "has 3 columns"),
        (format_rows().replace("13", "nan"), "not finite"),
        (format_rows(steps=[0]), "no id appears in two frames"),
    ],
)
def test_load_trajectories_invalid_file_names_the_cause_and_the_format(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"obsmat\.txt: .*{message}.*eight numbers"):
        load_trajectories(write_trajectories(tmp_path, content))
