"""Writes a ROS 2 bag of the simulated robot in the `party` scenario, for `pepper-nav replay`.

python benchmarks/sample_bag.py OUT SECONDS
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from pepper_localmap.static_map import StaticMap
from pepper_model.robot.sensors import DEPTH_CAMERAS
from pepper_perception.readings import SensorReadings
from pepper_runtime.command import Command
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.recording.bag_writer import convert_entries, write_bag
from pepper_runtime.recording.schema import COMMAND_TOPIC, READINGS_KEY, STATE_TOPIC, Entry
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.scenarios.scene import Scene
from pepper_sim.simulator import Simulator

START_TIMESTAMP_S = 1.7e9  # A Unix time, as in a recording from a robot.


def simulate_wandering(duration_s: float) -> Iterator[tuple[SensorReadings, Command, NavigationStack]]:
    """Yield each step of the wander task. The depth images have the driver's resolution."""
    simulator = Simulator(Scene.from_file(Path("party")), 0, SimulationParameters(), DEPTH_CAMERAS["stock"])
    stack = NavigationStack(StaticMap())
    stack.start_wandering()
    while simulator.time_s < duration_s:
        readings = simulator.read_sensors()
        command = stack.step(readings)
        yield readings, command, stack
        if command.outcome is not None:
            stack.start_wandering()
        simulator.apply_command(command)


def write_sample_bag(output_directory: Path, duration_s: float) -> None:
    """Write the behavior states, the sensor readings and the velocity commands of `duration_s` of wandering."""
    write_bag(output_directory, convert_entries(_iter_entries(duration_s)))


def _iter_entries(duration_s: float) -> Iterator[Entry]:
    for readings, command, _ in simulate_wandering(duration_s):
        timestamp_s = START_TIMESTAMP_S + readings.time_s
        yield Entry(timestamp_s, STATE_TOPIC, command.state.value)
        yield Entry(timestamp_s, READINGS_KEY, readings)
        yield Entry(timestamp_s, COMMAND_TOPIC, command.velocity)


if __name__ == "__main__":
    write_sample_bag(Path(sys.argv[1]), float(sys.argv[2]))
