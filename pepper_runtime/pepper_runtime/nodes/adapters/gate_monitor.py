"""The navigator's view of the gate, from the heartbeat `gate/state`."""

from typing import Any

from pepper_interfaces.msg import GateState
from pepper_runtime.nodes.common.lifecycle_node import PepperNode
from pepper_runtime.nodes.common.polling import read_messages
from pepper_runtime.nodes.common.qos import create_best_effort_qos
from pepper_runtime.nodes.common.topic_names import GATE_STATE_TOPIC
from pepper_runtime.status import InhibitReason, InhibitStatus, Status, parse_inhibit_status
from pepper_runtime.timed_value import TimedValue
from pepper_runtime.velocity_gate import VelocitySource

GATE_TIMEOUT_S = 0.35  # three missed heartbeats


class GateMonitor:
    """Tracks the gate's state. Call `update` before each control step.

    Attributes:
        inhibit: Why the gate forbids the navigator to move the base, if it does.
        is_driver_reachable: Whether both the gate and the driver are alive.
        retained_stop_cause: The cause of a latched stop. The navigator sends it back to the gate, so that a restart of
            the gate does not release a stop that a person made.
    """

    def __init__(self, node: PepperNode[Any]) -> None:
        self._subscription = node.subscribe_polled(GateState, GATE_STATE_TOPIC, create_best_effort_qos(1))
        self._state = TimedValue(GateState())
        self._reported_inhibit: InhibitStatus | None = None
        self._may_have_restarted = False
        self.inhibit: InhibitStatus | None = Status(InhibitReason.GATE_TIMEOUT)
        self.is_driver_reachable = False
        self.retained_stop_cause: str | None = None

    @property
    def stop_cause(self) -> str | None:
        """The cause of the latched stop in the last heartbeat."""
        return self._state.value.stopped_by or None

    @property
    def is_controller_active(self) -> bool:
        """Whether Nav2 commands a nonzero velocity, whether or not the gate passes it."""
        return bool(self._state.value.controlled)

    @property
    def is_externally_driven(self) -> bool:
        """Whether the gate passes the velocity of Nav2's controller or of teleoperation."""
        return self._state.value.source in (VelocitySource.CONTROLLER, VelocitySource.TELEOP)

    def update(self, now_s: float) -> None:
        """Read the queued heartbeats and update the attributes."""
        for state in read_messages(self._subscription):
            if state.veto != self._state.value.veto:
                self._reported_inhibit = parse_inhibit_status(state.veto)
            self._state.update(state, now_s)
        is_alive = self._state.is_fresh(GATE_TIMEOUT_S, now_s)
        self.inhibit = self._reported_inhibit if is_alive else Status(InhibitReason.GATE_TIMEOUT)
        self.is_driver_reachable = is_alive and self._state.value.driver_alive
        # A restarted gate reports no stop until it has received the retained one, so that report is not believed.
        is_unconfirmed = self._may_have_restarted and self.stop_cause is None
        self._may_have_restarted = self.retained_stop_cause is not None and (not is_alive or is_unconfirmed)
        if not self._may_have_restarted:
            self.retained_stop_cause = self.stop_cause
