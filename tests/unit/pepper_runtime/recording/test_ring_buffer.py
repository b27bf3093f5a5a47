import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_runtime.command import Command
from pepper_runtime.kernel_warmup import create_synthetic_readings
from pepper_runtime.recording import ring_buffer
from pepper_runtime.recording.ring_buffer import RecordingBuffer
from pepper_runtime.recording.schema import EVENT_TOPIC, STATE_TOPIC, Entry
from pepper_runtime.status import Fault, InhibitReason, Status

STANDING = {}
MOVING = {"speed_mps": 0.3}
REACHING = {"is_reaching": True}
STALE_DEPTH = {"fault": Status(Fault.STALE_DEPTH)}
TELEOPERATED = {"inhibit": Status(InhibitReason.TELEOPERATION)}
BUMPED = {"inhibit": Status(InhibitReason.LATCHED_STOP, "a bumper"), "stop_cause": "a bumper"}


@pytest.fixture
def buffer(tmp_path):
    return RecordingBuffer(tmp_path, 1, {"camera": "d435", "latency_s": 0.1})


def get_entries(buffer):
    return [Entry(*pickle.loads(data)) for _, data in buffer._entries]


def add_frames_at_30_hz(buffer, duration_s):
    readings = create_synthetic_readings()
    for step in range(30 * duration_s):
        buffer.add_readings(replace(readings, time_s=step / 30))


def add_step(buffer, now_s, speed_mps=0.0, is_reaching=False, stop_cause=None, **command_fields):
    stack = SimpleNamespace(
        plan_time_s=0.0,
        plan=None,
        is_arm_extended=is_reaching,
        reach_goal=object() if is_reaching else None,
        readings=SimpleNamespace(twist=ZERO_TWIST),
    )
    buffer.add_step(Command(Twist(speed_mps, 0.0, 0.0), np.empty(0), **command_fields), stack, stop_cause, now_s)


def test_add_readings_keeps_one_minute_with_depth_at_10_hz(buffer):
    add_frames_at_30_hz(buffer, 70)
    entries = get_entries(buffer)
    assert entries[-1].time_s - entries[0].time_s == pytest.approx(60.0, abs=0.1)
    assert sum(getattr(entry.value, "depth_mm", None) is not None for entry in entries) == pytest.approx(600, abs=2)


def test_add_entry_over_size_limit_drops_oldest(buffer, monkeypatch):
    add_frames_at_30_hz(buffer, 70)
    monkeypatch.setattr(ring_buffer, "MAX_BUFFER_BYTES", 10**6)
    buffer.add_entry(70.0, STATE_TOPIC, "drive")
    assert sum(len(data) for _, data in buffer._entries) == buffer.size_bytes
    assert 0.9e6 < buffer.size_bytes <= 1e6


def test_add_entry_clock_reset_clears_buffer(buffer):
    buffer.add_entry(70.0, STATE_TOPIC, "drive")
    buffer.add_entry(3.0, STATE_TOPIC, "idle")
    assert get_entries(buffer) == [(3.0, STATE_TOPIC, "idle")]


@pytest.mark.parametrize(
    ("steps", "expected_events"),
    [
        ([STALE_DEPTH, STANDING, STALE_DEPTH], []),
        ([MOVING, TELEOPERATED, STANDING], []),
        ([MOVING, STALE_DEPTH, STALE_DEPTH], ["stop: depth is missing"]),
        ([MOVING, BUMPED, BUMPED], ["stop: stopped by a bumper"]),
        ([STANDING, BUMPED], ["stop: stopped by a bumper"]),
        ([REACHING, REACHING, STANDING], ["touch: the arm is back from a gesture"]),
    ],
)
def test_add_step_marks_each_stop_and_gesture_once(buffer, steps, expected_events):
    for now_s, step_fields in enumerate(steps):
        add_step(buffer, now_s, **step_fields)
    assert [entry.value for entry in get_entries(buffer) if entry.topic == EVENT_TOPIC] == expected_events
    assert buffer.is_save_due(99.0) == bool(expected_events)
