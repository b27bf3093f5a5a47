"""Measures what the event recording buffer costs the navigator, and what a save costs the writer process.

python benchmarks/recording_cost.py
"""

import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from pepper_runtime.recording.ring_buffer import BUFFER_DURATION_S, EventType, RecordingBuffer
from sample_bag import simulate_wandering

SIMULATED_DURATION_S = 1.5 * BUFFER_DURATION_S  # Long enough for the buffer to drop its oldest entries.
DIRECTORY_LIMIT_BYTES = 10**9
POLL_PERIOD_S = 0.1


@contextmanager
def measure_thread_time(durations_s: list[float]) -> Iterator[None]:
    """Append the CPU time that this thread spends in the context to `durations_s`."""
    start_s = time.thread_time()
    yield
    durations_s.append(time.thread_time() - start_s)


def wait_for_saved_path(buffer: RecordingBuffer) -> Path:
    """Block until the writer process has finished, and return the path of the recording."""
    while True:
        saved_path = buffer.poll_saved_path()
        if saved_path:
            return Path(saved_path)
        time.sleep(POLL_PERIOD_S)


def main() -> None:
    """Fill a buffer, save it, and print the costs."""
    durations_s: defaultdict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as directory:
        buffer = RecordingBuffer(Path(directory), DIRECTORY_LIMIT_BYTES, {})
        for readings, command, stack in simulate_wandering(SIMULATED_DURATION_S):
            with measure_thread_time(durations_s["keeping a step"]):
                buffer.add_step(command, stack, None, readings.time_s)
                buffer.add_readings(readings)
        buffer.mark_event(EventType.STOP, "", readings.time_s)
        with measure_thread_time(durations_s["starting a save"]):
            buffer.save(readings.time_s, time.time())
        saved_path = wait_for_saved_path(buffer)
        for label, samples_s in durations_s.items():
            print(f"{label}: {1e3 * np.median(samples_s):.2f} ms of the step's thread")
        writer_usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{buffer.size_bytes / 1e6:.0f} MB in memory, {saved_path.stat().st_size / 1e6:.0f} MB on disk")
        print(f"saving: {writer_usage.ru_utime + writer_usage.ru_stime:.1f} s of CPU")


if __name__ == "__main__":
    main()
