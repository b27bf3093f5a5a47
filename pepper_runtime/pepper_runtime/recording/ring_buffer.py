"""Keeps the last minute in memory, and decides when to save it.

A separate low-priority process saves it. A thread would delay every kernel of the control step, because each has to
reacquire the interpreter lock when it returns.
"""

import json
import math
import os
import pickle
import subprocess
import sys
import tempfile
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from enum import StrEnum, auto
from pathlib import Path
from typing import Any

from pepper_model.geometry.se2 import ZERO_TWIST
from pepper_perception.depth.resampling import downsample_depth
from pepper_perception.readings import SensorReadings

from pepper_runtime.command import Command
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.recording import schema
from pepper_runtime.status import InhibitReason

BUFFER_DURATION_S = 60.0
MAX_BUFFER_BYTES = 150_000_000
MIN_DEPTH_INTERVAL_S = 0.07  # The frames of a faster camera are decimated.
POST_EVENT_DURATION_S = 2.0  # Events within this time of the first share one recording.
MIN_SAVE_INTERVAL_S = 10.0
MIN_ENTRY_SPACING_S = 2e-6  # Separates readings of the same instant, so that each keeps its own pose in a replay.
CLOCK_RESET_THRESHOLD_S = 1.0  # A larger step back in time means that a simulator was reset.
RECORDED_PATH_SLICE = slice(0, 120, 4)  # The start of the plan, thinned.
MOTION_THRESHOLD = 0.02  # In m/s and in rad/s.
WRITER_NICENESS = 10  # At a lower priority, a busy computer would take minutes to save.
WRITER_MODULE = "pepper_runtime.recording.writer_process"


class EventType(StrEnum):
    """What triggers a recording. The value is part of its file name."""

    ABORT = auto()
    STOP = auto()
    TOUCH = auto()


class RecordingBuffer:
    """A ring buffer of pickled entries, bounded in duration and in size.

    Attributes:
        size_bytes: The total size of the buffered entries.
    """

    def __init__(self, directory: Path, limit_bytes: int, metadata: dict[str, Any]) -> None:
        """Create an empty buffer.

        Args:
            directory: Where recordings are saved.
            limit_bytes: The maximum total size of the recordings in `directory`.
            metadata: The settings that a replay needs. They are stored in every recording as JSON.
        """
        self.size_bytes = 0
        self._directory = directory
        self._limit_bytes = limit_bytes
        self._metadata_json = json.dumps({"format_version": schema.FORMAT_VERSION, **metadata})
        self._entries: deque[tuple[float, bytes]] = deque()
        self._last_entry_time_s = -math.inf
        self._last_depth_time_s = -math.inf
        self._last_plan_time_s = -math.inf
        self._was_stopped = False
        self._was_moving = False
        self._was_reaching = False
        self._pending_event: EventType | None = None
        self._save_due_time_s = math.inf
        self._last_save_time_s = -math.inf
        self._launcher = ThreadPoolExecutor(1)
        self._writer: Future[subprocess.Popen[str]] | None = None

    def add_entry(self, time_s: float, topic: str, value: object) -> None:
        """Append a value, and drop the entries that no longer fit.

        The value is pickled. That makes a copy whose size is known, and which the garbage collector never visits.
        """
        if time_s < self._last_entry_time_s - CLOCK_RESET_THRESHOLD_S:
            self._handle_clock_reset(time_s)
        self._last_entry_time_s = max(time_s, self._last_entry_time_s + MIN_ENTRY_SPACING_S)
        data = pickle.dumps((self._last_entry_time_s, topic, value))
        self._entries.append((self._last_entry_time_s, data))
        self.size_bytes += len(data)
        while self._entries[0][0] < time_s - BUFFER_DURATION_S or self.size_bytes > MAX_BUFFER_BYTES:
            self.size_bytes -= len(self._entries.popleft()[1])

    def add_readings(self, readings: SensorReadings) -> None:
        """Append readings and their detections. Depth is reduced to the resolution and the rate that the stack uses."""
        if readings.depth_mm is not None:
            depth_mm, camera = downsample_depth(readings.depth_mm, readings.depth_camera)
            if 0.0 <= readings.time_s - self._last_depth_time_s < MIN_DEPTH_INTERVAL_S:
                readings = replace(readings, depth_mm=None, depth_camera=camera)
            else:
                readings = replace(readings, depth_mm=depth_mm, depth_camera=camera)
                self._last_depth_time_s = readings.time_s
        if readings.detections:
            self.add_entry(readings.time_s, schema.DETECTIONS_TOPIC, readings.detections)
        self.add_entry(readings.time_s, schema.READINGS_KEY, readings)

    def add_step(self, command: Command, stack: NavigationStack, stop_cause: str | None, now_s: float) -> None:
        """Append a step's outputs, and mark an event for each stop and for the end of each gesture.

        Call this before `add_readings` for the same step, because a replay steps when it reads those readings.

        Args:
            command: The step's result.
            stack: The stack after the step.
            stop_cause: What latched the gate's stop, or None while it is not stopped.
            now_s: The time of the step.
        """
        self.add_entry(now_s, schema.STATE_TOPIC, command.state.value)
        self.add_entry(now_s, schema.SLOWED_BY_TOPIC, command.slowdown_text)
        if command.speech:
            self.add_entry(now_s, schema.SPEECH_TOPIC, command.speech)
        if stack.plan_time_s != self._last_plan_time_s:
            self._last_plan_time_s = stack.plan_time_s
            self.add_entry(now_s, schema.ROUTE_TOPIC, stack.plan.path_odom[RECORDED_PATH_SLICE] if stack.plan else ())
        self._detect_stop(command, stack, stop_cause, now_s)
        self._detect_gesture_end(stack, now_s)

    def mark_event(self, event_type: EventType, text: str, now_s: float) -> None:
        """Append an event, and schedule a save unless one is already scheduled."""
        self.add_entry(now_s, schema.EVENT_TOPIC, f"{event_type}: {text}")
        if self._pending_event is None:
            self._pending_event = event_type
            self._save_due_time_s = max(now_s + POST_EVENT_DURATION_S, self._last_save_time_s + MIN_SAVE_INTERVAL_S)

    def is_save_due(self, now_s: float) -> bool:
        """Return whether a scheduled save is due and the result of the previous one has been polled."""
        return now_s >= self._save_due_time_s and self._writer is None

    def save(self, now_s: float, clock_s: float) -> None:
        """Start saving the buffer, without blocking. `clock_s` is `now_s` on the clock that the recording is to use."""
        metadata_entry = pickle.dumps((self._entries[0][0], schema.METADATA_TOPIC, self._metadata_json))
        entries = [metadata_entry, *(data for _, data in self._entries)]
        arguments = (self._directory, self._limit_bytes, self._pending_event, clock_s - now_s)
        self._writer = self._launcher.submit(_start_writer_process, entries, list(map(str, arguments)))
        self._pending_event = None
        self._save_due_time_s = math.inf
        self._last_save_time_s = now_s

    def close(self, now_s: float, clock_s: float) -> None:
        """Save a pending event or an unfinished gesture now. The writer process outlives this one."""
        if self._pending_event is None and self._was_reaching:
            self._pending_event = EventType.TOUCH
        if self._pending_event:
            self.save(now_s, clock_s)
        self._launcher.shutdown(wait=False)

    def poll_saved_path(self) -> str | None:
        """Return the path of a recording that has just been saved, once, or None.

        Raises:
            OSError: The recording could not be saved.
        """
        writer = self._writer
        if writer is None or not writer.done():
            return None
        if writer.exception() is None and writer.result().poll() is None:
            return None
        self._writer = None
        process = writer.result()
        output = process.communicate()[0].strip()
        if process.returncode:
            raise OSError(output)
        return output

    def _handle_clock_reset(self, time_s: float) -> None:
        self._entries.clear()
        self.size_bytes = 0
        self._last_entry_time_s = -math.inf
        self._last_save_time_s = -math.inf
        self._save_due_time_s = time_s if self._pending_event else math.inf

    def _detect_stop(self, command: Command, stack: NavigationStack, stop_cause: str | None, now_s: float) -> None:
        """Mark an event when the gate latches, or when anything but teleoperation stops a moving robot."""
        hold_status = command.hold_status
        if hold_status and hold_status.code is InhibitReason.TELEOPERATION:
            hold_status = None
        if stop_cause and not self._was_stopped:
            self.mark_event(EventType.STOP, f"stopped by {stop_cause}", now_s)
        elif self._was_moving and hold_status:
            self.mark_event(EventType.STOP, hold_status.text, now_s)
        is_base_moving = command.velocity != ZERO_TWIST or max(map(abs, stack.readings.twist)) > MOTION_THRESHOLD
        self._was_stopped = bool(stop_cause)
        self._was_moving = (is_base_moving or stack.is_arm_extended) and hold_status is None

    def _detect_gesture_end(self, stack: NavigationStack, now_s: float) -> None:
        if self._was_reaching and not stack.is_arm_extended:
            self.mark_event(EventType.TOUCH, "the arm is back from a gesture", now_s)
        self._was_reaching = stack.is_arm_extended and (self._was_reaching or stack.reach_goal is not None)


def _start_writer_process(entries: list[bytes], arguments: list[str]) -> "subprocess.Popen[str]":
    """Start the writer with the entries on its standard input, which is a file so that nothing waits for it to read."""
    with tempfile.TemporaryFile() as input_file:
        input_file.writelines(entries)
        input_file.seek(0)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", WRITER_MODULE, *arguments],
            stdin=input_file,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
            start_new_session=True,  # Ctrl-C can trigger a recording, so it must not reach the writer.
        )
    os.setpriority(os.PRIO_PROCESS, process.pid, WRITER_NICENESS)
    return process
