"""The `robot_link` node: prepares the robot, relays the gate's heartbeat to the dead-man, and reports link faults."""

import os
import time
from contextlib import suppress
from enum import Enum

from pepper_model.errors import InputError
from pepper_runtime.nodes.common.executor import run_node
from pepper_runtime.nodes.common.lifecycle_node import ERROR, OK, WARN, PepperNode
from pepper_runtime.nodes.common.parameters import NodeParameters
from pepper_runtime.nodes.common.qos import create_best_effort_qos
from pepper_runtime.timed_value import TimedValue
from pydantic import Field

from pepper_bringup.arguments import PASSWORD_VARIABLE
from pepper_bringup.naoqi_client import TCP_PORT, NaoqiClient, build_naoqi_url
from pepper_interfaces.msg import GateState, LinkState

LINK_CHECK_PERIOD_S = 0.5
DEAD_MAN_TIMEOUT_S = 1.2  # The dead-man counts as stopped when its counter has not changed for this long.
DEAD_MAN_STARTUP_TIMEOUT_S = 2 * DEAD_MAN_TIMEOUT_S
DEAD_MAN_STARTUP_POLL_PERIOD_S = 0.05
GATE_TIMEOUT_S = 0.3  # Arm protection is restored when no gate state has arrived for this long.
# An arm counts as extended for this long after its gesture. On Ctrl-C the navigator may release the arm first, while
# the driver exits without executing the retraction.
GESTURE_HOLD_S = 2.0


class LinkFault(Enum):
    """A reason for the gate to hold the base. The value is the text of `LinkState.fault`."""

    DEAD_MAN_NOT_RUNNING = (
        "the dead-man is not running on the robot; start dead_man.py there, or launch with dead_man:=declined"
    )
    DISCONNECTED = "the connection to NAOqi is lost"
    SHUT_DOWN = "the link to the robot has shut down"


class RobotLinkParameters(NodeParameters):
    """The ROS parameters of `robot_link`."""

    nao_ip: str = Field("127.0.0.1", min_length=1, description="IP address or host name of the robot")
    nao_port: int = Field(
        TCP_PORT, ge=1, le=65535, description="NAOqi port; with a password, 9559 is replaced by the TLS port 9503"
    )
    user: str = Field("nao", description=f"NAOqi user for the password in `{PASSWORD_VARIABLE}`")
    prepare: bool = Field(True, description="Disable Autonomous Life, wake the robot and stand it up")
    require_dead_man: bool = Field(True, description="Refuse to start, and hold the base, without the dead-man")
    touch: bool = Field(False, description="Disable NAOqi's collision protection for an arm during its gesture")
    language: str = Field("", description="NAOqi name of the language of the voice; empty keeps the voice")


class RobotLinkNode(PepperNode[RobotLinkParameters]):
    """Owns a NAOqi session that is independent of the driver's. All of its timeouts use the monotonic clock."""

    NAME = "robot_link"
    PARAMETERS = RobotLinkParameters

    def prepare(self) -> None:
        """Connect, and check for the dead-man before anything moves. Then set the language and stand the robot up."""
        self._client = self._connect_client()
        self._dead_man_counter: TimedValue[int | None] = TimedValue(None)
        self._is_driver_alive = TimedValue(False)
        self._last_gesture = TimedValue(None)
        self._protection_warning = ""
        if self.config.require_dead_man and not self._wait_for_dead_man():
            raise InputError(LinkFault.DEAD_MAN_NOT_RUNNING.value)
        if self.config.language:
            self._client.set_language(self.config.language.strip().title())
        if self.config.prepare:
            self._client.prepare_robot()

    def start(self) -> None:
        """Start relaying the gate's heartbeat and publishing the link state."""
        self._state_publisher = self.create_scoped_publisher(LinkState, "~/state", 1)
        self.subscribe(GateState, "gate/state", create_best_effort_qos(1), self._handle_gate_state)
        self.create_periodic_timer(LINK_CHECK_PERIOD_S, self._check_link)

    def stop(self) -> None:
        """Tell the gate to hold the base, stop the robot and disconnect."""
        self._state_publisher.publish(LinkState(fault=LinkFault.SHUT_DOWN.value))
        self._client.close(is_arm_extended=self._last_gesture.is_fresh(GESTURE_HOLD_S, time.monotonic()))

    def _connect_client(self) -> NaoqiClient:
        password = os.environ.get(PASSWORD_VARIABLE, "")
        url = build_naoqi_url(self.config.nao_ip, self.config.nao_port, password)
        return NaoqiClient(url, self.config.user, password)

    def _wait_for_dead_man(self) -> bool:
        """Block until the dead-man is running or the startup timeout expires, and return whether it is running."""
        deadline_s = time.monotonic() + DEAD_MAN_STARTUP_TIMEOUT_S
        while not self._poll_dead_man() and time.monotonic() < deadline_s:
            time.sleep(DEAD_MAN_STARTUP_POLL_PERIOD_S)
        return self._poll_dead_man()

    def _poll_dead_man(self) -> bool:
        """Return whether the dead-man's counter changed recently. ALMemory keeps the last value after its exit."""
        counter = self._client.poll_dead_man_counter()
        if counter is not None:
            if self._dead_man_counter.value is None:
                self._dead_man_counter.value = counter  # The first value may be stale, so it gets no timestamp.
            elif counter != self._dead_man_counter.value:
                self._dead_man_counter.update(counter, time.monotonic())
        return self._dead_man_counter.is_fresh(DEAD_MAN_TIMEOUT_S, time.monotonic())

    def _handle_gate_state(self, state: GateState) -> None:
        """Relay the heartbeat while the driver is alive, and apply the gate's stop request and gesture to NAOqi."""
        has_driver_just_died = self._is_driver_alive.value and not state.driver_alive
        self._is_driver_alive.update(state.driver_alive, time.monotonic())
        if state.arm:
            self._last_gesture.update(None, time.monotonic())
        if not self._client.is_connected:
            return
        if state.driver_alive:
            self._client.send_heartbeat(state.arm)
        # If the driver has died, the dead-man would stop the base too, but only after its timeout.
        if state.halting or has_driver_just_died:
            self._client.stop_base()
        self._set_unprotected_arm(state.arm if self.config.touch and state.driver_alive else "")

    def _set_unprotected_arm(self, arm: str) -> None:
        try:
            self._client.set_unprotected_arm(arm)
        except RuntimeError as error:
            self._protection_warning = f"NAOqi would not change the arm's protection: {str(error).strip()}"

    def _check_link(self) -> None:
        """Publish the link state, then reconnect, or restore arm protection if the gate has timed out."""
        fault = self._detect_fault()
        self._publish_state(fault)
        if fault is LinkFault.DISCONNECTED:
            with suppress(InputError, RuntimeError):  # The next check retries. The robot is not prepared again.
                self._client = self._connect_client()
        elif not self._is_driver_alive.is_fresh(GATE_TIMEOUT_S, time.monotonic()):
            self._set_unprotected_arm("")

    def _detect_fault(self) -> LinkFault | None:
        if not self._client.is_connected:
            return LinkFault.DISCONNECTED
        if self.config.require_dead_man and not self._poll_dead_man():
            return LinkFault.DEAD_MAN_NOT_RUNNING
        return None

    def _publish_state(self, fault: LinkFault | None) -> None:
        self._state_publisher.publish(LinkState(fault=fault.value if fault else ""))
        if fault:
            self.report_status(ERROR, fault.value)
        elif self._protection_warning:
            self.report_status(WARN, self._protection_warning)
        else:
            self.report_status(OK, "linked")


def main() -> None:
    """Run the `robot_link` executable."""
    run_node(RobotLinkNode)
