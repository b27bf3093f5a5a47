"""A drive that the navigator's ring buffer saves, and its replay."""

import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pepper_model.robot.sensors import DEPTH_CAMERAS
from pepper_policies.safety.speed_limits import LimitReason
from pepper_runtime.recording.ring_buffer import RecordingBuffer
from pepper_runtime.recording.schema import COMMAND_TOPIC
from pepper_runtime.status import InhibitReason, Status
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.simulator import Simulator
from scipy.spatial import KDTree
from support.bags import START_TIME_S, create_player
from support.scenes import TABLE, create_room_scene, create_test_stack

STEP_COUNT = 35


def wait_for_saved_path(buffer):
    path = buffer.poll_saved_path()
    while path is None:
        time.sleep(0.05)
        path = buffer.poll_saved_path()
    return Path(path)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Drive until the gate times out in the last step, save the buffer, and replay it."""
    scene = create_room_scene(obstacles=[TABLE])
    buffer = RecordingBuffer(
        tmp_path_factory.mktemp("state") / "recordings", 10**8, {"camera": "d435", "latency_s": 0.1}
    )
    simulator = Simulator(scene, 0, SimulationParameters(), DEPTH_CAMERAS["d435"])
    stack = create_test_stack(scene)
    commands = []
    for step in range(STEP_COUNT):
        stack.set_speed_limit(0.1 if step > 25 else 0.5)
        readings = simulator.read_sensors()
        command = stack.step(readings, Status(InhibitReason.GATE_TIMEOUT) if step == STEP_COUNT - 1 else None)
        buffer.add_entry(readings.time_s, COMMAND_TOPIC, command.velocity)
        buffer.add_step(command, stack, None, readings.time_s)
        buffer.add_readings(readings)
        simulator.apply_command(command)
        commands.append(command)
    is_due_by_delay = {delay_s: buffer.is_save_due(readings.time_s + delay_s) for delay_s in (1.0, 2.1)}
    buffer.save(readings.time_s, START_TIME_S)
    path = wait_for_saved_path(buffer)
    player = create_player(path)
    outputs = [(player.recorded.command, player.recorded.state, player.recorded.slowdown_text) for _ in player.play()]
    return SimpleNamespace(
        stack=stack, commands=commands, is_due_by_delay=is_due_by_delay, path=path, player=player, outputs=outputs
    )


def test_recording_stop_is_saved_after_two_seconds(recording):
    assert recording.is_due_by_delay == {1.0: False, 2.1: True}
    assert recording.path.name.endswith("-stop.mcap")


def test_recording_file_and_directory_are_private(recording):
    assert recording.path.stat().st_mode & 0o077 == 0
    assert recording.path.parent.stat().st_mode & 0o077 == 0


def test_recording_replay_shows_commands_states_and_limits(recording):
    assert {LimitReason.PEDESTRIANS, LimitReason.OPERATOR_LIMIT} <= {
        command.limit_reason for command in recording.commands
    }
    expected_outputs = [(command.velocity, command.state, command.slowdown_text) for command in recording.commands]
    assert recording.outputs[:-1] == expected_outputs


def test_recording_replay_shows_event_and_plan(recording):
    assert [text for _, text in recording.player.recorded.events] == ["stop: the gate is silent"]
    assert len(recording.player.recorded.path_odom) > 5


def test_recording_replay_uses_recorded_camera(recording):
    readings = recording.player.last_depth_readings
    assert readings.depth_camera.mount_offset_m == DEPTH_CAMERAS["d435"].mount_offset_m
    assert readings.depth_mm.shape == (120, 212)


def test_recording_replay_rebuilds_local_map(recording):
    live_points = recording.stack.world_model.local_map.depth_points.get_points()
    replayed_points = recording.player.stack.world_model.local_map.depth_points.get_points()
    distances_m, _ = KDTree(replayed_points[:, :2]).query(live_points[:, :2])
    assert np.percentile(distances_m, 95) < 0.05
