"""Splits one control period's joint motion into messages for the driver, which accepts one speed per message."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.joints import BODY_JOINT_INDICES, JOINT_MAX_SPEEDS_RADPS, LEFT_ARM, MOTION_TICK_S, RIGHT_ARM
from pepper_model.robot.kinematics import compute_fingertip_position

CATCH_UP_SPEED_FACTOR = 1.15  # Lets the joints recover from a late or lost message.
SLOW_FINGERTIP_SPEED_MPS = 0.1  # Near any obstacle the arm shield keeps the fingertips below this speed.
HEAD_SPEED_DECAY = 0.7  # per message


class JointCommand(NamedTuple):
    """The content of one `JointAnglesWithSpeed` message.

    Attributes:
        joint_indices: The joints to move.
        joint_positions: Target positions of all joints, in rad. Shape (JOINT_COUNT,).
        speed_fraction: The speed as a fraction of each joint's maximum.
    """

    joint_indices: Array
    joint_positions: Array
    speed_fraction: float


class HeadSpeedFilter:
    """Lowers the head's speed gradually from one message to the next.

    A message's speed covers only its own step. If a small step replaced a large one that was late or lost, the head
    would otherwise complete the large one at the speed of the small one, and lag for seconds.
    """

    def __init__(self) -> None:
        self._speed_fraction = 0.0

    def filter_command(self, command: JointCommand) -> JointCommand:
        """Return `command`, with a higher speed if it is for the head and follows a faster one."""
        if command.joint_indices[0] in BODY_JOINT_INDICES:
            return command
        self._speed_fraction = max(command.speed_fraction, HEAD_SPEED_DECAY * self._speed_fraction)
        return command._replace(speed_fraction=self._speed_fraction)


def schedule_joint_commands(
    last_positions: Array,
    joint_positions: Array,
    joint_trajectory: Array | None,
    head_groups: list[Array],
    rotation: int,
) -> list[list[JointCommand]]:
    """Return the messages to send in each ALMotion cycle of one control period.

    A gesture is sent in steps of one cycle. Each joint completes its step within that cycle, so one speed serves all
    joints. After a late message, however, the slow joints catch up at the speed of the fastest. While the fingertips
    must move slowly, each joint therefore gets its own message, once per period.

    The driver reads one message for each sensor that it polls, and queues only the newest ten. On a slow link it would
    drop the messages of the same joints in every period, so the head gets only one message and the order rotates.

    Args:
        last_positions: The joint positions that were last sent, in rad. Shape (JOINT_COUNT,).
        joint_positions: The positions to reach at the end of the period. Used only without a trajectory.
        joint_trajectory: During a gesture, the positions at the end of each cycle. Shape (cycles, JOINT_COUNT).
        head_groups: The head's joint indices as one group, or empty while another node owns the head. The head is
            sent separately, because its speed would otherwise become the arm's limit.
        rotation: A counter that increases every period, by which the once-per-period messages are rotated.
    """
    if joint_trajectory is None:
        return [_create_commands(last_positions, joint_positions, [*head_groups, BODY_JOINT_INDICES], PERIOD_S)]
    final_positions = joint_trajectory[-1]
    if _compute_fingertip_travel_m(last_positions, final_positions) < SLOW_FINGERTIP_SPEED_MPS * PERIOD_S:
        groups_per_cycle = []
        groups_per_period = [*BODY_JOINT_INDICES[:, None], *head_groups]
    else:
        groups_per_cycle = [BODY_JOINT_INDICES]
        groups_per_period = head_groups
    cycles = [
        _create_commands(start, end, groups_per_cycle, MOTION_TICK_S / CATCH_UP_SPEED_FACTOR)
        for start, end in zip([last_positions, *joint_trajectory[:-1]], joint_trajectory, strict=True)
    ]
    period_commands = deque(
        _create_commands(last_positions, final_positions, groups_per_period, PERIOD_S / CATCH_UP_SPEED_FACTOR)
    )
    period_commands.rotate(-rotation)
    cycles[0] += period_commands
    return cycles


def _compute_fingertip_travel_m(start_positions: Array, end_positions: Array) -> float:
    """Return the larger of the two fingertips' displacements."""
    return max(
        math.dist(compute_fingertip_position(start_positions, arm), compute_fingertip_position(end_positions, arm))
        for arm in (RIGHT_ARM, LEFT_ARM)
    )


def _create_commands(
    start_positions: Array, end_positions: Array, groups: list[Array], duration_s: float
) -> list[JointCommand]:
    """Create one command per group. Joints that do not move are omitted, since another node may have moved them."""
    speed_fractions = np.abs(end_positions - start_positions) / (JOINT_MAX_SPEEDS_RADPS * duration_s)
    commands = []
    for group in groups:
        if speed_fractions[group].any():
            moving_indices = group[speed_fractions[group] > 0.0]
            speed_fraction = float(speed_fractions[moving_indices].max())
            commands.append(JointCommand(moving_indices, end_positions.copy(), speed_fraction))
    return commands
