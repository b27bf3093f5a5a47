"""People who follow trajectories from ETH/UCY `obsmat.txt` files. They never react to the robot."""

import io
import warnings
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import interpolate_linear
from pepper_model.io.yaml_loader import read_bytes
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array

from pepper_sim.people.motion import People
from pepper_sim.scenarios.schema import RecordedPeople

SAMPLE_PERIOD_S = 0.4
GRACE_PERIOD_S = 1.0  # Contacts are ignored at first, because a trajectory may begin on top of the robot.
MAX_FILE_BYTES = 50_000_000
MAX_TRAJECTORY_COUNT = 5000
ABSENT_COORDINATE_M = 1e6  # Before and after their trajectory, people are here, out of every sensor's range.

TIME_COLUMN, X_COLUMN, Y_COLUMN = range(3)  # Of `Trajectories.samples`.
_FILE_COLUMNS = ("frame", "id", "x", "z", "y", "vx", "vz", "vy")
_EXPECTED_FORMAT = f"each row should be the eight numbers `{' '.join(_FILE_COLUMNS)}`"


class Trajectories(NamedTuple):
    """The contents of a trajectory file.

    Attributes:
        samples: Time in s, x and y in m, sorted by person and then by time. Shape (sample count, 3).
        start_indices: Each person's first row of `samples`, followed by the row count.
        duration_s: The time of the last sample. The first is at 0.
    """

    samples: Array
    start_indices: Array
    duration_s: float


class TrajectoryPlayback:
    """Positions one person for each trajectory of a scenario's `recorded_people`. Its length is their number."""

    def __init__(self, config: RecordedPeople, base_directory: Path) -> None:
        path = base_directory / config.file
        self._config = config
        self._trajectories = load_trajectories(path)
        if self._trajectories.duration_s <= config.start_time:
            raise InputError(
                f"{path}: ends at {self._trajectories.duration_s:g} s, but start_time is {config.start_time:g} s; "
                "choose an earlier start_time"
            )

    def __len__(self) -> int:
        return len(self._trajectories.start_indices) - 1

    @property
    def max_concurrent_count(self) -> int:
        """The largest number of people who are present at the same time."""
        times_s = self._trajectories.samples[:, TIME_COLUMN]
        start_indices = self._trajectories.start_indices
        entry_times_s = np.sort(times_s[start_indices[:-1]])
        exit_times_s = np.sort(times_s[start_indices[1:] - 1])
        entry_counts = np.arange(1, len(self) + 1)
        return int((entry_counts - np.searchsorted(exit_times_s, entry_times_s)).max())

    def update_positions(self, people: People, time_s: float) -> None:
        """Set the poses of `people`, one for each trajectory, to their positions at the simulation time `time_s`."""
        samples, start_indices, duration_s = self._trajectories
        playback_time_s = self._config.start_time + time_s
        if self._config.repeats and time_s >= 0.0:
            playback_time_s %= duration_s
        _interpolate_positions(people, samples, start_indices, playback_time_s, time_s, self._config.offset)


def get_present_indices(people: People) -> Array:
    """Return the indices of all people except those whose trajectory has not begun or has ended."""
    return np.flatnonzero(people["x"] < ABSENT_COORDINATE_M / 2)


def load_trajectories(path: Path) -> Trajectories:
    """Read an ETH/UCY trajectory file. Raises InputError if it is invalid."""
    return _parse_trajectories(path, read_bytes(path, MAX_FILE_BYTES))


@kernel
def _interpolate_positions(
    people: People,
    samples: Array,
    start_indices: Array,
    playback_time_s: float,
    simulation_time_s: float,
    offset_m: tuple[float, float],
) -> None:
    """Set each person's position at `playback_time_s`, and the end of that person's grace period."""
    for person_index in range(len(people)):
        person = people[person_index]
        row = start_indices[person_index]
        last_row = start_indices[person_index + 1] - 1
        if not samples[row, TIME_COLUMN] <= playback_time_s <= samples[last_row, TIME_COLUMN]:
            person.pose.x = ABSENT_COORDINATE_M
            person.pose.y = ABSENT_COORDINATE_M
            continue
        entry_time_s = max(simulation_time_s - playback_time_s + samples[row, TIME_COLUMN], 0.0)
        person.grace_period_end_s = entry_time_s + GRACE_PERIOD_S
        while row < last_row - 1 and samples[row + 1, TIME_COLUMN] < playback_time_s:
            row += 1
        earlier = samples[row]
        later = samples[min(row + 1, last_row)]
        fraction = (playback_time_s - earlier[TIME_COLUMN]) / max(later[TIME_COLUMN] - earlier[TIME_COLUMN], 1e-9)
        person.pose.x = interpolate_linear(earlier[X_COLUMN], later[X_COLUMN], fraction) + offset_m[0]
        person.pose.y = interpolate_linear(earlier[Y_COLUMN], later[Y_COLUMN], fraction) + offset_m[1]


@lru_cache(1)  # A suite plays the same file many times.
def _parse_trajectories(path: Path, content: bytes) -> Trajectories:
    """Group the rows by person, and convert frame numbers to times. `path` is only used in error messages."""
    columns = _parse_columns(path, content)
    order = np.lexsort((columns["frame"], columns["id"]))
    frames = columns["frame"][order]
    is_same_person = np.diff(columns["id"][order]) == 0
    frame_intervals = np.diff(frames)[is_same_person]
    if not frame_intervals.any():
        raise InputError(f"{path}: no id appears in two frames; {_EXPECTED_FORMAT}")
    if (~is_same_person).sum() >= MAX_TRAJECTORY_COUNT:
        raise InputError(f"{path}: has more than {MAX_TRAJECTORY_COUNT} people; split the recording")
    times_s = (frames - frames.min()) / np.median(frame_intervals[frame_intervals > 0]) * SAMPLE_PERIOD_S
    start_indices = np.array([0, *np.flatnonzero(~is_same_person) + 1, len(times_s)])
    samples = np.column_stack([times_s, columns["x"][order], columns["y"][order]])
    return Trajectories(samples, start_indices, float(times_s.max()))


def _parse_columns(path: Path, content: bytes) -> dict[str, Array]:
    """Return the file's columns by name."""
    try:
        with warnings.catch_warnings(action="error"):
            table = np.loadtxt(io.StringIO(content.decode("utf-8-sig"), newline=None), ndmin=2)
    except UserWarning as error:
        raise InputError(f"{path}: is empty; {_EXPECTED_FORMAT}") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}; {_EXPECTED_FORMAT}") from error
    if table.shape[1] != len(_FILE_COLUMNS):
        raise InputError(f"{path}: has {table.shape[1]} columns; {_EXPECTED_FORMAT}")
    if not np.isfinite(table).all():
        raise InputError(f"{path}: contains a value that is not finite; {_EXPECTED_FORMAT}")
    return dict(zip(_FILE_COLUMNS, table.T, strict=True))
