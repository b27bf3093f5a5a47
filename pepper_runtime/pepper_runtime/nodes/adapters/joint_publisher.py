"""Publishes joint positions on the driver's `joint_angles`, which accepts only one speed per message."""

import time
from collections import deque
from itertools import count
from typing import Any

import numpy as np
from naoqi_bridge_msgs.msg import JointAnglesWithSpeed
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.joints import (
    ARM_RETURN_SPEED_FRACTION,
    BODY_JOINT_INDICES,
    HEAD_PITCH,
    HEAD_YAW,
    JOINT_NAMES,
    MOTION_TICK_S,
    STAND_POSITIONS_RAD,
)

from pepper_runtime.joint_command_scheduler import HeadSpeedFilter, JointCommand, schedule_joint_commands
from pepper_runtime.nodes.common import topics
from pepper_runtime.nodes.common.lifecycle_node import PepperNode

HEAD_JOINT_INDICES = np.array([HEAD_YAW, HEAD_PITCH])
MIN_SPEED_FRACTION = 0.002  # of a joint's maximum speed
MAX_SPEED_FRACTION = 0.3
QUEUE_TIMEOUT_S = 2 * PERIOD_S
HANG_TIMEOUT_S = 1.0


class JointPublisher:
    """Sends the joint commands of each control period, spread over ALMotion's cycles."""

    def __init__(self, node: PepperNode[Any]) -> None:
        self._node = node
        self._publisher = node.create_publisher(*topics.JOINT_ANGLES)
        self._message = JointAnglesWithSpeed()
        self._last_positions = STAND_POSITIONS_RAD.copy()
        self._queued_cycles: deque[list[JointCommand]] = deque()
        self._period_indices = count()
        self._head_speed_filter = HeadSpeedFilter()
        self._last_command_time_s = 0.0

    def start(self) -> None:
        """Prepare `publish_positions` for one activation of the node. `move_to_rest` works without this."""
        self._cycle_timer = self._node.create_periodic_timer(MOTION_TICK_S, self._publish_next_cycle)
        self._cycle_timer.cancel()
        self._last_command_time_s = 0.0

    @property
    def has_process_hung(self) -> bool:
        """Whether the last command is too old. This uses the wall clock, as a simulated one lags after a hang."""
        return time.monotonic() - self._last_command_time_s > HANG_TIMEOUT_S

    def publish_positions(self, joint_positions: Array, joint_trajectory: Array | None, controls_head: bool) -> None:
        """Command the joints that have changed, to reach their positions in one control period.

        Args:
            joint_positions: The target, in rad. Shape (JOINT_COUNT,).
            joint_trajectory: During a gesture, the positions after each of ALMotion's cycles.
            controls_head: False while another node owns the head.
        """
        if joint_trajectory is not None and self.has_process_hung:
            return
        while len(self._queued_cycles) > 1:  # this step is early, or the timer was delayed
            self._queued_cycles.popleft()
        head_groups = [HEAD_JOINT_INDICES] if controls_head else []
        self._queued_cycles += schedule_joint_commands(
            self._last_positions, joint_positions, joint_trajectory, head_groups, next(self._period_indices)
        )
        self._last_positions = (joint_positions if joint_trajectory is None else joint_trajectory[-1]).copy()
        self._last_command_time_s = time.monotonic()
        if self._cycle_timer.is_canceled():
            self._publish_next_cycle()

    def set_head_positions(self, head_positions: Array) -> None:
        """Treat the measured yaw and pitch, in rad, as the last commanded, so that the next move starts from them."""
        self._last_positions[HEAD_JOINT_INDICES] = head_positions

    def move_to_rest(self) -> None:
        """Return the arms and the hip slowly to the standing posture, for a gesture that cannot retrace its path."""
        self._queued_cycles.clear()
        self._last_command_time_s = time.monotonic()
        self._last_positions[BODY_JOINT_INDICES] = STAND_POSITIONS_RAD[BODY_JOINT_INDICES]
        self._publish_command(JointCommand(BODY_JOINT_INDICES, STAND_POSITIONS_RAD, ARM_RETURN_SPEED_FRACTION))

    def _publish_next_cycle(self) -> None:
        """Publish the commands of one cycle. The timer runs only while more are queued."""
        if time.monotonic() - self._last_command_time_s > QUEUE_TIMEOUT_S:
            self._queued_cycles.clear()  # the process hung, and the gate is retracting the arm by now
        if self._queued_cycles:
            for command in self._queued_cycles.popleft():
                self._publish_command(self._head_speed_filter.filter_command(command))
        if not self._queued_cycles:
            self._cycle_timer.cancel()
        elif self._cycle_timer.is_canceled():
            self._cycle_timer.reset()

    def _publish_command(self, command: JointCommand) -> None:
        message = self._message
        message.joint_names = [JOINT_NAMES[joint] for joint in command.joint_indices]
        message.joint_angles = command.joint_positions[command.joint_indices].tolist()
        message.speed = min(max(float(command.speed_fraction), MIN_SPEED_FRACTION), MAX_SPEED_FRACTION)
        self._publisher.publish(message)
