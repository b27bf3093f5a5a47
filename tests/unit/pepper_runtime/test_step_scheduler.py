import numpy as np
import pytest
from pepper_runtime.step_scheduler import StepScheduler


def simulate_triggers(frame_rate_hz, phase_s):
    """Return what triggered each step during 20 s."""
    scheduler = StepScheduler()
    triggers = []
    next_frame_time_s = phase_s
    for now_s in np.arange(0.0, 20.0, 0.001):
        if now_s >= next_frame_time_s:
            next_frame_time_s += 1 / frame_rate_hz
            if scheduler.handle_frame(now_s):
                triggers.append("frame")
        elif scheduler.get_wait_time_s(now_s) <= 0 and scheduler.handle_timer(now_s):
            triggers.append("timer")
    return triggers


@pytest.mark.parametrize("frame_rate_hz", [2, 6, 10, 15, 30])
@pytest.mark.parametrize("phase_s", [0.0, 0.05, 0.08])
def test_step_scheduler_any_frame_rate_steps_at_10_hz(frame_rate_hz, phase_s):
    assert 194 <= len(simulate_triggers(frame_rate_hz, phase_s)) <= 206


@pytest.mark.parametrize("phase_s", [0.0, 0.05, 0.08])
def test_step_scheduler_frames_at_10_hz_locks_onto_frames(phase_s):
    assert set(simulate_triggers(10, phase_s)[20:]) == {"frame"}


@pytest.mark.parametrize("now_s", [100.0, -100.0])
def test_step_scheduler_clock_jump_runs_one_step(now_s):
    scheduler = StepScheduler()
    assert [scheduler.handle_frame(now_s) for _ in range(3)] == [True, False, False]
