"""Runs a node as a process until Ctrl-C or SIGTERM, and lets it publish its final messages."""

import gc
import signal
import sys
import time
from collections.abc import Callable

import rclpy
from pepper_model.errors import BAD_INPUT_EXIT_STATUS, InputError
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from pepper_runtime.nodes.common.lifecycle_node import PepperNode

SIGNAL_CHECK_PERIOD_S = 0.2
SHUTDOWN_GRACE_S = 0.2  # time to deliver the final zero velocity and the results of active goals
SHUTDOWN_SPIN_TIMEOUT_S = 0.02


def run_node(create_node: Callable[[], Node]) -> None:
    """Spin a node until a signal arrives or it sets `exit_status`, then exit the process.

    The exit status is 2 if a parameter is invalid or the node fails to start itself.
    """
    received_signals: list[int] = []
    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, lambda number, _: received_signals.append(number))
    # rclpy's own handlers would shut the context down first, and the final zero velocity could not be published.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    executor = EventsExecutor()  # the default executor rebuilds its wait set in Python for every callback
    try:
        main_node = create_node()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT_EXIT_STATUS)
    executor.add_node(main_node)
    try:
        while not received_signals and main_node.exit_status is None:
            executor.spin_once(timeout_sec=SIGNAL_CHECK_PERIOD_S)
    finally:
        for node in executor.get_nodes():
            stop_node(node)
        deadline_s = time.monotonic() + SHUTDOWN_GRACE_S
        while time.monotonic() < deadline_s:
            executor.spin_once(timeout_sec=SHUTDOWN_SPIN_TIMEOUT_S)
    rclpy.shutdown()
    sys.exit(main_node.exit_status)


def stop_node(node: Node) -> None:
    """Stop a `PepperNode`. The container and other packages' components are plain nodes, which need no action."""
    if isinstance(node, PepperNode):
        node.stop_and_release()


def freeze_gc() -> None:
    """Exempt all existing objects from garbage collection, whose full pass would delay a control step by 100 ms."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
