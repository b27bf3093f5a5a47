"""Publishes `supervision`, which tells the gate the safe speed and, from the navigator, the velocity to drive."""

import math
from typing import Any

from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot.joints import ARM_NAMES

from pepper_interfaces.msg import Supervision
from pepper_runtime.command import Command
from pepper_runtime.nodes.common.lifecycle_node import PepperNode
from pepper_runtime.nodes.common.topic_names import SUPERVISION_TOPIC
from pepper_runtime.status import FaultStatus, format_status

VELOCITY_TOLERANCE = 1e-6  # m/s and rad/s


class SupervisionPublisher:
    """Converts commands, faults and speed limits to `Supervision` messages."""

    def __init__(self, node: PepperNode[Any]) -> None:
        self._publisher = node.create_publisher(Supervision, SUPERVISION_TOPIC, 1)
        self.reset()

    @property
    def is_driving(self) -> bool:
        """Whether the last command took priority over Nav2's controller."""
        return bool(self._command_message.driving)

    def reset(self) -> None:
        """Discard the last command."""
        self._command_message = Supervision()
        self._previous_step_velocity = ZERO_TWIST

    def publish_fault(self, fault: FaultStatus) -> None:
        """Tell the gate to hold the base."""
        self._publisher.publish(Supervision(fault=fault.text))

    def publish_safe_speed(self, safe_speed_mps: float) -> None:
        """Leave the base to Nav2's controller, at up to `safe_speed_mps`."""
        self._publisher.publish(Supervision(safe_speed=safe_speed_mps))

    def publish_command(self, command: Command, has_task: bool, active_arm: int | None, stop_cause: str | None) -> None:
        """Publish the result of a control step.

        Args:
            command: The result of the step.
            has_task: Whether the navigator has a goal or wanders. Otherwise it drives only until it has braked.
            active_arm: The arm that performs a gesture, if any.
            stop_cause: The latched stop that a restarted gate is to restore.
        """
        message = self._command_message
        message.driving = has_task or command.velocity != ZERO_TWIST or self._previous_step_velocity != ZERO_TWIST
        message.safe_speed = command.safe_speed_mps
        message.fault = format_status(command.fault)
        message.arm = "" if active_arm is None else ARM_NAMES[active_arm]
        message.stopped_by = stop_cause or ""
        self._previous_step_velocity = command.velocity
        self._publish_velocity(command.velocity)

    def publish_velocity_correction(self, velocity: Twist) -> None:
        """Between two steps, repeat the last command with `velocity`, if the navigator drives and that differs."""
        message = self._command_message
        if message.driving and math.dist(velocity, (message.vx, message.vy, message.wz)) > VELOCITY_TOLERANCE:
            self._publish_velocity(velocity)

    def _publish_velocity(self, velocity: Twist) -> None:
        message = self._command_message
        message.vx = velocity.vx
        message.vy = velocity.vy
        message.wz = velocity.wz
        self._publisher.publish(message)
