"""The faults of the soak test. Each is a context manager, within which the fault is active."""

import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias
from unittest.mock import patch

from faults import (
    DEPTH_INFO_TOPIC,
    DEPTH_TOPIC,
    create_decimator,
    create_field_setter,
    drop_message,
    inject_invalid_right_ranges,
    mask_sunlit_columns,
    remove_near_depth,
    replace_positions_with_nan,
    reverse_joint_order,
)
from goal_sequencer import GoalSequencer
from naoqi_bridge_msgs.msg import Bumper, HeadTouch
from pepper_model.geometry.se2 import ZERO_TWIST
from pepper_runtime.inputs.synchronizer import BODY_TIMEOUT_S
from pepper_runtime.monitors.sensor_health import DEFAULT_SENSOR_TIMEOUT_S
from pepper_runtime.nodes.gate_node import GateParameters
from pepper_runtime.status import InhibitReason, Status
from pepper_sim.nodes.driver_base import DRIVER_TOPIC_TYPES
from std_msgs.msg import Bool
from system_under_test import SystemUnderTest
from tf2_msgs.msg import TFMessage

DRIVER_TIMEOUT_S = GateParameters().driver_timeout_s
DRIVER_TIMEOUT_TEXT = Status(InhibitReason.DRIVER_TIMEOUT).text
PERIODIC_DRIVER_TOPICS = [
    *(topic for topic in DRIVER_TOPIC_TYPES if not topic.endswith(("bumper", "touch"))),
    DEPTH_TOPIC,
    DEPTH_INFO_TOPIC,
]
LONG_DURATION_RANGE_S = (4.0, 12.0)
DECIMATION_FACTOR = 5
ODOMETRY_JUMP_M = 2.0
CLOCK_STEP_S = 4.0
TF_FLOOD_PERIOD_S = 0.002
BENT_HIP_PITCH_RAD = -0.15
HIP_SPEED_FRACTION = 0.1
ARM_RETRACTION_TIMEOUT_S = 120
TELEOP_ANGULAR_SPEED_RADPS = 0.2
TELEOP_DURATION_S = 1.5

FaultContext: TypeAlias = AbstractContextManager[object]


@dataclass(frozen=True)
class InjectedFault:
    """One type of fault, and the reaction that it requires.

    Attributes:
        name: Its label in the report, which `--only` matches.
        create_context: Returns the context within which the fault is active.
        detection_delay_s: The time from its start until it can be detected. None if the robot need not stop.
        expected_diagnostic: A text that `/diagnostics` must contain while it is active.
        duration_range_s: The bounds of its random duration.
        is_process_kill: Whether it terminates a process.
    """

    name: str
    create_context: Callable[[], FaultContext]
    detection_delay_s: float | None = None
    expected_diagnostic: str = ""
    duration_range_s: tuple[float, float] = (2.5, 5.0)
    is_process_kill: bool = False


class FaultInjector:
    """Creates the faults for one system."""

    def __init__(self, system: SystemUnderTest, sequencer: GoalSequencer) -> None:
        self._system = system
        self._sequencer = sequencer
        self._emergency_stop_publisher = system.get_publisher(Bool, "emergency_stop")

    def list_faults(self) -> list[InjectedFault]:
        """Return every type of fault. Their order determines the sequence that a seed produces."""
        return [
            *self._list_sensor_faults(),
            *self._list_robot_faults(),
            *self._list_process_faults(),
            *self._list_operator_faults(),
        ]

    def _list_sensor_faults(self) -> list[InjectedFault]:
        def on_topic(topic: str, modify_message: Callable[[Any], Any]) -> Callable[[], FaultContext]:
            return partial(self._patch_topic, topic, modify_message)

        decimate_joint_states = create_decimator(DECIMATION_FACTOR)
        return [
            InjectedFault(
                "depth at 2 Hz",
                on_topic(DEPTH_TOPIC, create_decimator(DECIMATION_FACTOR)),
                duration_range_s=LONG_DURATION_RANGE_S,
            ),
            InjectedFault(
                "depth stops", on_topic(DEPTH_TOPIC, drop_message), DEFAULT_SENSOR_TIMEOUT_S, "image_raw is silent"
            ),
            InjectedFault(
                "depth of another size",
                on_topic(DEPTH_TOPIC, create_field_setter(height=120)),
                DEFAULT_SENSOR_TIMEOUT_S,
                "camera_info says",
            ),
            InjectedFault(
                "sunlight", on_topic(DEPTH_TOPIC, mask_sunlit_columns), duration_range_s=LONG_DURATION_RANGE_S
            ),
            InjectedFault("no depth nearby", on_topic(DEPTH_TOPIC, remove_near_depth)),
            InjectedFault(
                "joints slow and reordered",
                on_topic("joint_states", lambda message: decimate_joint_states(reverse_joint_order(message))),
                duration_range_s=LONG_DURATION_RANGE_S,
            ),
            InjectedFault(
                "joints hold NaN",
                on_topic("joint_states", replace_positions_with_nan),
                DRIVER_TIMEOUT_S,
                "has no angle",
            ),
            InjectedFault("odometry stops", on_topic("odom", drop_message), BODY_TIMEOUT_S, "odom is silent"),
            InjectedFault("odometry jumps", self._inject_odometry_jump, 0.0, "jumped", (0.45, 0.45)),
            InjectedFault("scans stop", on_topic("laser", drop_message), DEFAULT_SENSOR_TIMEOUT_S, "laser is silent"),
            InjectedFault("scans repeat", self._inject_frozen_scans, DEFAULT_SENSOR_TIMEOUT_S, "frozen"),
            InjectedFault(
                "scans hold -1, NaN and infinity",
                on_topic("laser", inject_invalid_right_ranges),
                duration_range_s=LONG_DURATION_RANGE_S,
            ),
            InjectedFault("the driver's clock steps back", self._inject_clock_step),
            InjectedFault("a fast /tf", self._inject_tf_flood),
        ]

    def _list_robot_faults(self) -> list[InjectedFault]:
        return [
            InjectedFault("the hip bends", self._inject_hip_bend),
            InjectedFault("joints ignore commands", partial(self._disable_motion_method, "set_angles")),
            InjectedFault("NAOqi refuses to move", self._disable_base),
            InjectedFault("the driver dies", self._disable_driver, DRIVER_TIMEOUT_S, DRIVER_TIMEOUT_TEXT),
            InjectedFault("WiFi drops", self._inject_wifi_outage, 0.0, DRIVER_TIMEOUT_TEXT),
        ]

    def _list_process_faults(self) -> list[InjectedFault]:
        faults = [InjectedFault("Nav2 drops its goal", self._drop_goal)]
        for name, diagnostic in (("gate", "the gate"), ("container", "the navigator")):
            faults.append(InjectedFault(f"the {name} hangs", partial(self._inject_hang, name), 0.0, diagnostic))
            faults += [
                InjectedFault(
                    f"the {name} gets {signal_number.name}",
                    partial(self._terminate_process, name, signal_number),
                    0.0,
                    diagnostic,
                    (1.0, 1.0),
                    is_process_kill=True,
                )
                for signal_number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)
            ]
        return faults

    def _list_operator_faults(self) -> list[InjectedFault]:
        press_bumper = partial(self._inject_press, "bumper", Bumper)
        press_head = partial(self._inject_press, "head_touch", HeadTouch)
        return [
            InjectedFault("a bumper", press_bumper, 0.0, "a bumper", (1.5, 1.5)),
            InjectedFault("a touch on the head", press_head, 0.0, "head", (1.5, 1.5)),
            InjectedFault("the emergency stop", self._inject_emergency_stop, 0.0, "the emergency stop"),
            InjectedFault("teleoperation goes silent", self._inject_teleop_timeout, 0.0, duration_range_s=(0.8, 0.8)),
        ]

    def _patch_topic(self, topic: str, modify_message: Callable[[Any], Any]) -> FaultContext:
        return patch.dict(self._system.driver.faults, {topic: modify_message})

    def _inject_frozen_scans(self) -> FaultContext:
        ranges_m = self._system.simulator.world.range_sensors.scan.tolist()
        return self._patch_topic("laser", create_field_setter(ranges=ranges_m))

    @contextmanager
    def _inject_odometry_jump(self) -> Iterator[None]:
        self._system.driver.reset_odometry(ODOMETRY_JUMP_M)
        yield

    @contextmanager
    def _inject_clock_step(self) -> Iterator[None]:
        self._system.driver.clock_error_s -= CLOCK_STEP_S
        yield

    @contextmanager
    def _inject_tf_flood(self) -> Iterator[None]:
        system = self._system
        timer = system.node.create_timer(TF_FLOOD_PERIOD_S, lambda: system.driver.publish_lazily("/tf", TFMessage))
        yield
        system.node.destroy_timer(timer)

    @contextmanager
    def _inject_hip_bend(self) -> Iterator[None]:
        system = self._system
        system.wait_until(lambda: not system.is_arm_extended, ARM_RETRACTION_TIMEOUT_S)
        upright_positions = system.motion.joint_positions.copy()
        system.motion.set_angles(["HipPitch"], [BENT_HIP_PITCH_RAD], HIP_SPEED_FRACTION, upright_positions)
        yield
        system.motion.set_angles(["HipPitch"], [0.0], HIP_SPEED_FRACTION, upright_positions)

    def _disable_motion_method(self, method_name: str) -> FaultContext:
        """Make ALMotion ignore the driver's calls of one method. Calls through qi still take effect."""
        return patch.object(self._system.motion, method_name, lambda *_: None)

    @contextmanager
    def _disable_base(self) -> Iterator[None]:
        self._system.motion.set_velocity(ZERO_TWIST)
        with self._disable_motion_method("set_velocity"):
            yield

    @contextmanager
    def _disable_driver(self) -> Iterator[None]:
        with (
            patch.dict(self._system.driver.faults, dict.fromkeys(PERIODIC_DRIVER_TOPICS, drop_message)),
            self._disable_motion_method("set_velocity"),
            self._disable_motion_method("set_angles"),
        ):
            yield

    @contextmanager
    def _inject_wifi_outage(self) -> Iterator[None]:
        with self._disable_driver(), self._inject_hang("robot_link"):
            yield

    @contextmanager
    def _drop_goal(self) -> Iterator[None]:
        self._sequencer.reset_sequence()
        yield

    @contextmanager
    def _inject_hang(self, process_name: str) -> Iterator[None]:
        self._system.processes[process_name].send_signal(signal.SIGSTOP)
        yield
        self._system.processes[process_name].send_signal(signal.SIGCONT)

    @contextmanager
    def _terminate_process(self, process_name: str, signal_number: int) -> Iterator[None]:
        self._system.expected_exits.add(process_name)
        self._system.processes[process_name].send_signal(signal_number)
        yield

    @contextmanager
    def _inject_press(self, topic: str, message_type: type[Bumper | HeadTouch]) -> Iterator[None]:
        self._system.driver.publish_lazily(topic, lambda: message_type(state=message_type.STATE_PRESSED))
        yield

    @contextmanager
    def _inject_emergency_stop(self) -> Iterator[None]:
        self._emergency_stop_publisher.publish(Bool(data=True))
        yield
        self._emergency_stop_publisher.publish(Bool(data=False))

    @contextmanager
    def _inject_teleop_timeout(self) -> Iterator[None]:
        """Teleoperate briefly. The fault starts when the commands end without a zero velocity."""
        timer = self._system.publish_velocity_periodically("cmd_vel_teleop", wz=TELEOP_ANGULAR_SPEED_RADPS)
        self._system.run_for(TELEOP_DURATION_S)
        self._system.node.destroy_timer(timer)
        yield
