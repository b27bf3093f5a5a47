"""Moves the base away from the current freeze."""

from collections.abc import Callable
from enum import Enum, auto

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_model.config import Config
from pepper_model.jit.record import Array
from pepper_model.robot.base import MAX_BACKWARD_SPEED_MPS
from py_trees.common import Status
from pydantic import Field

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.blockers.inspector import BlockerInspector
from pepper_unfreeze_bt.blockers.standoff_pose import find_unobserved_retreat_position
from pepper_unfreeze_bt.control.head_controller import HeadController
from pepper_unfreeze_bt.control.pose_controller import PoseController
from pepper_unfreeze_bt.geometry import compute_direction_rad
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory
from pepper_unfreeze_bt.status import BehaviorState

# The base does not move if it starts this near the target and faces the blocker this well.
NEAR_TARGET_DISTANCE_M = 0.2
FACING_TOLERANCE_RAD = 0.6

# Motion is lateral if the target is far enough to the side, and neither mostly behind nor opposite the blocker.
MIN_LATERAL_DISTANCE_M = 0.2
MIN_LATERAL_TO_REVERSE_RATIO = 2.0
MIN_TARGET_BLOCKER_COSINE = -0.7

# Maps the positions of the robot and the blocker, the distance to keep and the local map to the target position.
PositionSelector = Callable[[Array, Array, float, LocalMap], Array]


class BackUpConfig(Config):
    """Backing up from a blocker or after a stall. The distance from a blocker is `unfreeze.room_m`."""

    stall_distance_m: float = Field(default=0.8, gt=0, le=2, description="Distance to back up to after a stall, in m")
    position_tolerance_m: float = Field(default=0.06, ge=0.02, le=0.2, description="Tolerance at the target, in m")
    timeout_s: float = Field(default=8.0, gt=0, le=60, description="Longest time to back up for, in s")
    turn_around_timeout_s: float = Field(
        default=14.0, ge=0, le=60, description="Additional time to turn around if the floor behind is unobserved, in s"
    )


class BackUpPhase(Enum):
    """Whether the base faces its target, which it does only to cross unobserved floor, or the blocker."""

    FACING_TARGET = auto()
    FACING_BLOCKER = auto()


def get_next_phase(phase: BackUpPhase, target_distance_m: float, elapsed_s: float, config: BackUpConfig) -> BackUpPhase:
    """Return the phase of this tick. The base turns back to the blocker near the target or at the timeout."""
    if target_distance_m < NEAR_TARGET_DISTANCE_M or elapsed_s >= config.turn_around_timeout_s:
        return BackUpPhase.FACING_BLOCKER
    return phase


def is_lateral_motion(target_base: Array, blocker_base: Array) -> bool:
    """Return whether the head can turn far enough to view the path to the target. Both arguments have shape (2,)."""
    is_to_the_side = abs(target_base[1]) > max(MIN_LATERAL_DISTANCE_M, -MIN_LATERAL_TO_REVERSE_RATIO * target_base[0])
    min_dot_product = MIN_TARGET_BLOCKER_COSINE * np.hypot(*target_base) * np.hypot(*blocker_base)
    return bool(is_to_the_side and target_base @ blocker_base > min_dot_product)


class BackUp(ActionLeaf):
    """Moves to a position at `distance_m` from the freeze, over floor that was observed to be free, and faces it.

    Just after the local map has started, the floor behind is unobserved and the head cannot turn that far. The base
    then turns around and drives forward.
    """

    def __init__(
        self,
        name: str,
        tick: CurrentTick,
        pose_controller: PoseController,
        head: HeadController,
        inspector: BlockerInspector,
        local_map: LocalMap,
        freezes: FreezeHistory,
        select_position: PositionSelector,
        distance_m: float,
        config: BackUpConfig,
    ) -> None:
        super().__init__(tick, BehaviorState.BACK_OFF, name)
        self._pose_controller = pose_controller
        self._head = head
        self._inspector = inspector
        self._local_map = local_map
        self._freezes = freezes
        self._select_position = select_position
        self._distance_m = distance_m
        self._config = config

    def initialise(self) -> None:
        """Select the target position and the first phase."""
        super().initialise()
        arguments = self.input.odom_pose.xy, self._freezes.current.position_odom, self._distance_m, self._local_map
        unobserved_target_odom = find_unobserved_retreat_position(*arguments)
        if unobserved_target_odom is None:
            self._target_odom = self._select_position(*arguments)
            self._phase = BackUpPhase.FACING_BLOCKER
            self._timeout_s = self._config.timeout_s
        else:
            self._target_odom = unobserved_target_odom
            self._phase = BackUpPhase.FACING_TARGET
            self._timeout_s = self._config.timeout_s + self._config.turn_around_timeout_s

    def update(self) -> Status:
        """Succeed at the target or at the timeout."""
        blocker_odom = self._freezes.current.position_odom
        target_distance_m = self.input.compute_distance_m(self._target_odom)
        is_facing_blocker = abs(self.input.compute_bearing_rad(blocker_odom)) < FACING_TOLERANCE_RAD
        if self.elapsed_s == 0.0 and target_distance_m < NEAR_TARGET_DISTANCE_M and is_facing_blocker:
            return Status.SUCCESS
        self._phase = get_next_phase(self._phase, target_distance_m, self.elapsed_s, self._config)
        if self._phase is BackUpPhase.FACING_TARGET:
            self._move_facing_target()
            return Status.RUNNING
        has_arrived = self._move_facing_blocker(blocker_odom)
        return Status.SUCCESS if has_arrived or self.elapsed_s > self._timeout_s else Status.RUNNING

    def _move_facing_target(self) -> None:
        self._head.sweep_toward(self._target_odom)
        yaw_rad = compute_direction_rad(self.input.odom_pose.xy, self._target_odom)
        self._pose_controller.request_velocity(self._target_odom, yaw_rad, MAX_BACKWARD_SPEED_MPS)

    def _move_facing_blocker(self, blocker_odom: Array) -> bool:
        """Request one tick of motion, and return whether the base has come to rest at the target."""
        target_base, blocker_base = self.input.odom_pose.to_local(np.array([self._target_odom, blocker_odom]))
        if is_lateral_motion(target_base, blocker_base):
            self._head.sweep_toward(self._target_odom)
        else:
            self._inspector.track_presence()
        yaw_rad = compute_direction_rad(self._target_odom, blocker_odom)
        return self._pose_controller.move_to_pose(
            self._target_odom, yaw_rad, MAX_BACKWARD_SPEED_MPS, self._config.position_tolerance_m
        )
