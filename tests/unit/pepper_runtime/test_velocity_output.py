"""When the gate publishes a velocity."""

import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_runtime.status import InhibitReason, Status
from pepper_runtime.velocity_output import BRAKING_DURATION_S, ZERO_REPEAT_DURATION_S, VelocityOutput

FORWARD = Twist(0.25, 0.0, 0.0)
IDLE_TIME_S = 10.0


class FakeBase:
    """Records what a `VelocityOutput` publishes, and reports a settable velocity."""

    def __init__(self):
        self.published = []
        self.measured = ZERO_TWIST
        self.odometry_read_count = 0
        self.output = VelocityOutput(self.published.append, self._read_velocity)

    def update(self, now_s, velocity=ZERO_TWIST, hold_reason=None):
        """Update the output, and return what it published."""
        self.published.clear()
        self.output.update(velocity, hold_reason and Status(hold_reason), now_s)
        return self.published

    def _read_velocity(self):
        self.odometry_read_count += 1
        return self.measured


@pytest.fixture
def base():
    return FakeBase()


def test_update_at_rest_publishes_nothing(base):
    assert base.update(IDLE_TIME_S) == []


def test_update_changed_velocity_publishes_immediately(base):
    base.update(0.0, FORWARD)
    assert base.update(0.001) == [ZERO_TWIST]


def test_update_equal_velocity_repeats_at_limited_rate(base):
    assert base.update(0.0, FORWARD) == [FORWARD]
    assert base.update(0.05, FORWARD) == []
    assert base.update(0.1, FORWARD) == [FORWARD]


def test_update_after_motion_repeats_zero_then_becomes_idle(base):
    base.update(0.0, FORWARD)
    base.update(0.1)
    assert base.update(0.05 + ZERO_REPEAT_DURATION_S) == [ZERO_TWIST]
    assert base.update(0.2 + ZERO_REPEAT_DURATION_S) == []


def test_update_while_publishing_does_not_read_odometry(base):
    base.update(0.0, FORWARD)
    base.update(0.1)
    base.update(0.2)
    assert base.odometry_read_count == 0


def test_halt_while_idle_publishes_zero_every_time(base):
    base.output.halt(IDLE_TIME_S)
    base.output.halt(IDLE_TIME_S)
    assert base.published == [ZERO_TWIST, ZERO_TWIST]


def test_halt_repeats_zero_and_sets_halting_for_limited_time(base):
    base.output.halt(IDLE_TIME_S)
    assert base.update(IDLE_TIME_S + 0.5) == [ZERO_TWIST]
    assert base.output.is_halting(IDLE_TIME_S + 0.5)
    assert not base.output.is_halting(IDLE_TIME_S + ZERO_REPEAT_DURATION_S + 0.1)


def test_is_halting_new_command_clears_it(base):
    base.output.halt(IDLE_TIME_S)
    base.update(IDLE_TIME_S + 0.1, FORWARD)
    assert not base.output.is_halting(IDLE_TIME_S + 0.1)


def test_update_new_hold_reason_publishes_zero_only_for_limited_time(base):
    assert base.update(IDLE_TIME_S, hold_reason=InhibitReason.NAVIGATOR_TIMEOUT) == [ZERO_TWIST]
    assert base.update(IDLE_TIME_S + 2.0, hold_reason=InhibitReason.NAVIGATOR_TIMEOUT) == []
    assert base.update(IDLE_TIME_S + 3.0, hold_reason=InhibitReason.DRIVER_TIMEOUT) == [ZERO_TWIST]


def test_update_arm_extended_publishes_nothing(base):
    assert base.update(IDLE_TIME_S, hold_reason=InhibitReason.ARM_EXTENDED) == []


@pytest.mark.parametrize("measured", [FORWARD, Twist(0.0, -0.04, 0.0), Twist(0.0, 0.0, -0.06)])
def test_update_uncommanded_motion_halts_and_is_reported(base, measured):
    base.measured = measured
    assert base.update(IDLE_TIME_S) == [ZERO_TWIST]
    assert base.output.is_halting(IDLE_TIME_S)
    assert base.output.has_uncommanded_motion(IDLE_TIME_S)


@pytest.mark.parametrize("measured", [None, Twist(0.015, 0.015, 0.02)])
def test_update_missing_or_noisy_odometry_publishes_nothing(base, measured):
    base.measured = measured
    assert base.update(IDLE_TIME_S) == []


def test_update_base_still_braking_repeats_zero_without_report(base):
    base.update(0.0, FORWARD)
    base.update(0.1)
    base.measured = FORWARD
    now_s = BRAKING_DURATION_S - 0.1
    assert base.update(now_s) == [ZERO_TWIST]
    assert not base.output.has_uncommanded_motion(now_s)
    assert not base.output.is_halting(now_s)
