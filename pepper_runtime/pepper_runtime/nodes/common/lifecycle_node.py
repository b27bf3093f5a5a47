"""The base class of the nodes: lifecycle, parameters, diagnostics and the clock."""

import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, ClassVar, Generic

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from pepper_model.errors import BAD_INPUT_EXIT_STATUS, InputError
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription
from rclpy.timer import Timer

from pepper_runtime.nodes.common.parameters import ParametersT, declare_parameters
from pepper_runtime.nodes.common.polling import PollingNode

OK: bytes = DiagnosticStatus.OK
WARN: bytes = DiagnosticStatus.WARN
ERROR: bytes = DiagnosticStatus.ERROR
DIAGNOSTICS_TOPIC = "/diagnostics"
HARDWARE_ID = "pepper"
DIAGNOSTICS_PERIOD_S = 1.0
AUTOSTART_DELAY_S = 0.1
INACTIVE_MESSAGE = "not active"


class PepperNode(PollingNode, Generic[ParametersT]):
    """A lifecycle node with validated parameters and one status in `/diagnostics`.

    A subclass sets `NAME` and `PARAMETERS`, and overrides `prepare`, `start`, `stop` and `check_health`. Whatever
    `subscribe`, `subscribe_polled`, `create_scoped_publisher` and `create_periodic_timer` create is destroyed when the
    node is deactivated.

    Attributes:
        config: The validated parameters.
        is_active: Whether the node is in the lifecycle state `active`.
        exit_status: Once this is set, a process that runs only this node exits with it.
    """

    NAME: ClassVar[str]
    PARAMETERS: type[ParametersT]

    def __init__(self, **options: Any) -> None:
        super().__init__(self.NAME, **options)
        try:
            self.config = declare_parameters(self, self.PARAMETERS)
        except InputError:
            super().destroy_node()
            raise
        self.is_active = False
        self.exit_status: int | None = None
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._scoped_resources = ExitStack()
        self._diagnostics_publisher = self.create_publisher(DiagnosticArray, DIAGNOSTICS_TOPIC, 10)
        self._diagnostic_status = DiagnosticStatus(
            name=self.get_fully_qualified_name(), level=WARN, message=INACTIVE_MESSAGE, hardware_id=HARDWARE_ID
        )
        self.create_timer(DIAGNOSTICS_PERIOD_S, self._handle_diagnostics_timer, clock=self._steady_clock)
        if self.config.autostart:
            self._pending_transitions = deque([self.trigger_configure, self.trigger_activate])
            self._last_transition_time_s = 0.0
            self._autostart_timer = self.create_timer(
                AUTOSTART_DELAY_S, self._handle_autostart_timer, clock=self._steady_clock
            )

    def prepare(self) -> None:
        """Do the slow work of the `configure` transition, such as loading models and compiling kernels."""

    def start(self) -> None:
        """Create the subscriptions, timers and state of one activation."""
        raise NotImplementedError

    def stop(self) -> None:
        """Leave the robot in a safe state. Runs on deactivation, unloading, Ctrl-C and SIGTERM."""

    def check_health(self) -> None:
        """Update the diagnostic status. Runs every `DIAGNOSTICS_PERIOD_S` while the node is active."""

    def get_time_s(self) -> float:
        """Return the simulated time if the node uses it, and otherwise the monotonic clock, which cannot be set."""
        if self.update_simulated_clock():
            return float(self.get_clock().now().nanoseconds * 1e-9)
        return time.monotonic()

    def get_stamp(self) -> Time:
        """Return the current ROS time, for a message header."""
        self.update_simulated_clock()
        return self.get_clock().now().to_msg()

    def subscribe(
        self, message_type: type, topic: str, qos: QoSProfile | int, callback: Callable[[Any], object], **options: Any
    ) -> Subscription:
        """Create a subscription that calls `callback` for each message until the node is deactivated."""
        subscription = self.create_subscription(message_type, topic, self._wrap_callback(callback), qos, **options)
        self._scoped_resources.callback(self.destroy_subscription, subscription)
        return subscription

    def subscribe_polled(self, message_type: type, topic: str, qos: QoSProfile | int, **options: Any) -> Subscription:
        """Create a subscription for `read_messages` that lasts until the node is deactivated."""
        subscription = self.create_polled_subscription(message_type, topic, qos, **options)
        self._scoped_resources.callback(self.destroy_subscription, subscription)
        return subscription

    def create_scoped_publisher(self, message_type: type, topic: str, qos: QoSProfile | int) -> Publisher:
        """Create a publisher that lasts until the node is deactivated."""
        publisher = self.create_publisher(message_type, topic, qos)
        self._scoped_resources.callback(self.destroy_publisher, publisher)
        return publisher

    def create_periodic_timer(self, period_s: float, callback: Callable[[], object]) -> Timer:
        """Create a timer on the steady clock that lasts until the node is deactivated."""
        timer = self.create_timer(period_s, self._wrap_callback(callback), clock=self._steady_clock)
        self._scoped_resources.callback(self.destroy_timer, timer)
        return timer

    def report_status(self, level: bytes, message: str) -> None:
        """Set the node's status in `/diagnostics`. A change is logged and published immediately."""
        status = self._diagnostic_status
        if level == status.level and message == status.message:
            return
        status.level = level
        status.message = message
        # rclpy binds one severity to each source line that logs, so these calls cannot be merged.
        if level == OK:
            self.get_logger().info(message)
        elif level == WARN:
            self.get_logger().warning(message)
        else:
            self.get_logger().error(message)
        self._publish_diagnostics()

    def stop_and_release(self) -> None:
        """Call `stop` if the node is active, and destroy the resources of the activation."""
        if self.is_active:
            self.is_active = False
            self.stop()
            self.report_status(WARN, INACTIVE_MESSAGE)
        self._scoped_resources.close()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Run `prepare`."""
        return self._run_transition(self.prepare)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Run `start`."""
        result = self._run_transition(self.start)
        self.is_active = result == TransitionCallbackReturn.SUCCESS
        return result

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Run `stop_and_release`."""
        return self._run_transition(self.stop_and_release)

    on_shutdown = on_deactivate

    def _wrap_callback(self, callback: Callable[..., object]) -> Callable[..., None]:
        """Skip calls while inactive: the executor may still hold an event for a destroyed subscription or timer."""

        def call_if_active(*arguments: Any) -> None:
            if self.is_active:
                callback(*arguments)

        return call_if_active

    def _run_transition(self, action: Callable[[], None]) -> TransitionCallbackReturn:
        """Run `action` and report its exception, which rclpy would discard without a message."""
        try:
            action()
        except Exception as error:
            self.report_status(ERROR, str(error) if isinstance(error, InputError) else traceback.format_exc())
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _handle_autostart_timer(self) -> None:
        """Trigger one transition per call, so that goals queued during a slow `configure` are rejected, not run."""
        if self._pending_transitions and time.monotonic() - self._last_transition_time_s > AUTOSTART_DELAY_S:
            trigger_transition = self._pending_transitions.popleft()
            if trigger_transition() != TransitionCallbackReturn.SUCCESS:
                self.exit_status = BAD_INPUT_EXIT_STATUS
            self._last_transition_time_s = time.monotonic()
        if self.exit_status or not self._pending_transitions:
            self._pending_transitions.clear()
            self._autostart_timer.cancel()

    def _handle_diagnostics_timer(self) -> None:
        if self.is_active:
            self.check_health()
        self._publish_diagnostics()

    def _publish_diagnostics(self) -> None:
        message = DiagnosticArray(status=[self._diagnostic_status])
        message.header.stamp = self.get_stamp()
        self._diagnostics_publisher.publish(message)
