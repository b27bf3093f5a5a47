"""How the navigator interprets the gate's heartbeat."""

import pytest
from pepper_runtime.nodes.adapters import gate_monitor
from pepper_runtime.nodes.adapters.gate_monitor import GATE_TIMEOUT_S, GateMonitor
from pepper_runtime.status import InhibitReason, Status

from pepper_interfaces.msg import GateState

OPEN_STATE = GateState(driver_alive=True)
LATCHED_STATE = GateState(
    driver_alive=True, stopped_by="a bumper", veto=Status(InhibitReason.LATCHED_STOP, "a bumper").text
)


class FakeNode:
    """A node whose only subscription is a list of queued messages."""

    def __init__(self):
        self.queue = []

    def subscribe_polled(self, *_):
        return self.queue


@pytest.fixture
def update_monitor(monkeypatch):
    """A function that delivers heartbeats at a time, and returns the updated monitor."""
    monkeypatch.setattr(gate_monitor, "read_messages", list)
    node = FakeNode()
    monitor = GateMonitor(node)

    def update(now_s, *states):
        node.queue[:] = states
        monitor.update(now_s)
        return monitor

    return update


def test_gate_monitor_without_heartbeat_inhibits(update_monitor):
    monitor = update_monitor(0.0)
    assert monitor.inhibit.code is InhibitReason.GATE_TIMEOUT
    assert not monitor.is_driver_reachable


def test_gate_monitor_heartbeat_times_out(update_monitor):
    assert update_monitor(0.0, OPEN_STATE).inhibit is None
    assert update_monitor(GATE_TIMEOUT_S - 0.01).is_driver_reachable
    assert update_monitor(GATE_TIMEOUT_S + 0.01).inhibit.code is InhibitReason.GATE_TIMEOUT


def test_gate_monitor_reset_clears_stop(update_monitor):
    assert update_monitor(0.0, LATCHED_STATE).inhibit == Status(InhibitReason.LATCHED_STOP, "a bumper")
    monitor = update_monitor(0.1, OPEN_STATE)
    assert monitor.inhibit is None
    assert monitor.retained_stop_cause is None


def test_gate_monitor_restarted_gate_retains_stop_until_confirmed_and_reset(update_monitor):
    update_monitor(0.0, LATCHED_STATE)
    update_monitor(1.0)
    assert update_monitor(2.0, OPEN_STATE).retained_stop_cause == "a bumper"
    assert update_monitor(2.1, LATCHED_STATE).retained_stop_cause == "a bumper"
    assert update_monitor(2.2, OPEN_STATE).retained_stop_cause is None


@pytest.mark.parametrize(
    ("source", "expected"), [("", False), ("navigator", False), ("controller", True), ("teleop", True)]
)
def test_gate_monitor_source_determines_external_driving(update_monitor, source, expected):
    assert update_monitor(0.0, GateState(source=source)).is_externally_driven == expected
