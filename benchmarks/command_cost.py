"""Measures the CPU time and peak memory of each command, on small and large inputs. Kernels are compiled beforehand.

python benchmarks/command_cost.py [COMMAND ...]

Without arguments, all commands are measured.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import yaml
from sample_bag import write_sample_bag

EXECUTABLE = str(Path(sys.executable).with_name("pepper-nav"))
# This runs in a separate, small process, because a child's peak memory starts at that of its parent.
MEASUREMENT_PROGRAM = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
sys.exit(status != 0)
"""
ROOM_SIZE_M = 5
DOOR_WIDTH_M = 1.5
MAP_RESOLUTION_M = 0.05
WALL_THICKNESS_CELLS = 2
FREE_PIXEL = 254
OCCUPIED_PIXEL = 0
PERSON_OFFSET_RANGE_M = (2.5, 4.5)  # From the corner of a room, along each axis.
NOISE_CELL_SIZE_PX = 8


class Case(NamedTuple):
    """One row of the table: a description of the input, and the arguments of `pepper-nav`."""

    input_description: str
    arguments: list[object]


def write_office_map(directory: Path, name: str, rooms_per_side: int) -> Path:
    """Write a map_server map of a square grid of rooms with a door in every wall, and return its YAML file."""
    room_cells = round(ROOM_SIZE_M / MAP_RESOLUTION_M)
    door_cells = round(DOOR_WIDTH_M / MAP_RESOLUTION_M)
    room = np.full((room_cells, room_cells), FREE_PIXEL, np.uint8)
    room[:WALL_THICKNESS_CELLS, door_cells:] = OCCUPIED_PIXEL
    room[door_cells:, :WALL_THICKNESS_CELLS] = OCCUPIED_PIXEL
    pixels = np.tile(np.roll(room, door_cells, (0, 1)), (rooms_per_side, rooms_per_side))
    cv2.imwrite(str(directory / f"{name}.pgm"), pixels[::-1])
    metadata = {
        "image": f"{name}.pgm",
        "resolution": MAP_RESOLUTION_M,
        "origin": [0, 0, 0],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,
    }
    map_path = directory / f"{name}-map.yaml"
    map_path.write_text(yaml.safe_dump(metadata))
    return map_path


def write_office_scenario(directory: Path, rooms_per_side: int, person_count: int) -> Path:
    """Write a scenario in which half of the people walk. The start and the goal are the same at every size."""
    name = f"office-{rooms_per_side}-{person_count}"
    map_path = write_office_map(directory, name, rooms_per_side)
    rng = np.random.default_rng(0)
    room_corners = ROOM_SIZE_M * rng.integers((0, 1), rooms_per_side - 1, (person_count, 2))
    positions = (room_corners + rng.uniform(*PERSON_OFFSET_RANGE_M, (person_count, 2))).tolist()
    standing_people = [{"pose": [x, y, 0]} for x, y in positions[::2]]
    walking_people = [{"path": [[x, y], [x + 1, y + 1]]} for x, y in positions[1::2]]
    scenario = {
        "map": map_path.name,
        "robot": {"start": [3, 3, 0], "goal": [14, 4]},
        "people": [*standing_people, *walking_people],
    }
    scenario_path = directory / f"{name}.yaml"
    scenario_path.write_text(yaml.safe_dump(scenario))
    return scenario_path


def write_noise_photo(directory: Path, width: int, height: int) -> Path:
    """Write a JPEG of smoothed color noise."""
    noise_shape = (height // NOISE_CELL_SIZE_PX, width // NOISE_CELL_SIZE_PX, 3)
    noise = np.random.default_rng(0).integers(0, 256, noise_shape, np.uint8)
    photo_path = directory / f"photo-{width}.jpg"
    cv2.imwrite(str(photo_path), cv2.resize(noise, (width, height)))
    return photo_path


def iter_cases(directory: Path) -> Iterator[Case]:
    """Yield each case, after writing its input files to `directory`."""
    yield Case("", ["--help"])
    yield Case("", ["doctor"])
    yield Case("", ["demo"])
    for command in ("run", "world"):
        for rooms_per_side, person_count in ((6, 10), (19, 100), (59, 500)):
            scenario_path = write_office_scenario(directory, rooms_per_side, person_count)
            area_m2 = (rooms_per_side * ROOM_SIZE_M) ** 2
            yield Case(f"{area_m2:,} m², {person_count} people", [command, scenario_path])
    for episode_count in (2, 20):
        yield Case(
            f"{episode_count} episodes of `clutter`", ["bench", "clutter", "--jobs", 1, "--episodes", episode_count]
        )
    small_photo_path = write_noise_photo(directory, 640, 480)
    large_photo_path = write_noise_photo(directory, 8000, 6000)
    yield Case("one photo of 640 by 480", ["detect", small_photo_path])
    yield Case("100 of those", ["detect", *[small_photo_path] * 100])
    yield Case("one of 8,000 by 6,000", ["detect", large_photo_path])
    for duration_s in (15, 150):
        bag_path = directory / f"bag-{duration_s}"
        write_sample_bag(bag_path, duration_s)
        yield Case(f"{duration_s} s of scans and depth", ["replay", bag_path])
    settings_path = directory / "settings.yaml"
    settings_path.write_text("compared_episodes: 0")
    for step_count in (20_000, 200_000):
        yield Case(
            f"{step_count:,} steps of `drive`", ["train", "drive", "--steps", step_count, "--settings", settings_path]
        )


def measure_command(arguments: list[object]) -> tuple[float, float]:
    """Run `pepper-nav` in an empty directory, and return its CPU time in s and its peak memory in MB."""
    command = [sys.executable, "-Sc", MEASUREMENT_PROGRAM, EXECUTABLE, *map(str, arguments)]
    with tempfile.TemporaryDirectory() as directory:
        process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"pepper-nav {arguments[0]} failed:\n{process.stdout}{process.stderr}")
    cpu_time_s, peak_memory_mb = process.stdout.split()[-2:]
    return float(cpu_time_s), float(peak_memory_mb)


def main(selected_commands: list[str]) -> None:
    """Print a Markdown table of the costs on one core. An empty `selected_commands` selects all."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| command | input | CPU time | peak memory |\n|---|---|---|---|")
    compiled_commands = set()
    with tempfile.TemporaryDirectory() as directory:
        for input_description, arguments in iter_cases(Path(directory)):
            command = arguments[0]
            if selected_commands and command not in selected_commands:
                continue
            if command not in compiled_commands:
                measure_command(arguments)
                compiled_commands.add(command)
            cpu_time_s, peak_memory_mb = measure_command(arguments)
            print(f"| `{command}` | {input_description} | {cpu_time_s:.1f} s | {peak_memory_mb:,.0f} MB |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
