"""Arm motion at ALMotion's 50 Hz: extension under a controller and the arm shield, and retraction along that path."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from pepper_model.geometry.se3 import ZERO_VECTOR, Vector, add_scaled
from pepper_model.jit.record import Array, RecordArray
from pepper_model.robot.collision_geometry import compute_link_centers, is_outside_footprint
from pepper_model.robot.joints import (
    BODY_JOINT_INDICES,
    JOINT_COUNT,
    MOTION_TICK_S,
    MOTION_TICKS_PER_PERIOD,
    RIGHT_ARM,
    STAND_POSITIONS_RAD,
)

from pepper_policies.controllers.gaze import aim_head
from pepper_policies.learned.reach import ReachController, ReachState, apply_reach_action
from pepper_policies.safety.arm_shield import ArmShieldConfig, Capsule, limit_joint_step

WAYPOINT_SPACING_RAD = 0.08
RETRACTION_ACCELERATION_RADPS2 = 6.0
REST_TOLERANCE_RAD = 0.1
SIMULATED_PERIOD_COUNT = 22
SIMULATED_SAMPLE_SPACING_M = 0.05


@dataclass(frozen=True)
class ReachGoal:
    """The goal of one period of extension, in the base frame.

    Attributes:
        arm: `RIGHT_ARM` or `LEFT_ARM`.
        target_base: The fingertip's target at the start of the period, in m.
        target_velocity: The target's velocity, in m/s.
        obstacles: What the arm shield must avoid or approach slowly.
    """

    arm: int
    target_base: Vector
    target_velocity: Vector = ZERO_VECTOR
    obstacles: RecordArray[Capsule] = field(default_factory=lambda: Capsule.create_array(0))


class ArmTrajectory:
    """Generates one control period of joint positions at a time. No method modifies its arguments.

    Attributes:
        active_arm: The moving arm, from the first extension until the measured joints are at rest again; else None.
    """

    def __init__(self, controller: ReachController, shield_config: ArmShieldConfig | None = None) -> None:
        self.active_arm: int | None = None
        self._controller = controller
        self._shield_config = (shield_config or ArmShieldConfig()).to_record()
        self._goal = ReachGoal(RIGHT_ARM, ZERO_VECTOR)
        self._waypoints: list[Array] = []  # The joint positions through which the arm was extended.
        self._reach_state = ReachState.create()
        self._retraction_speed_radps = 0.0

    @property
    def is_retracted(self) -> bool:
        """Whether the commanded positions have returned to where the extension began."""
        return not self._waypoints

    def extend(self, goal: ReachGoal, commanded: Array, measured: Array) -> Array:
        """Move toward `goal` for one period.

        Args:
            goal: The arm, the target and the obstacles.
            commanded: The last commanded joint positions, in rad. Shape (JOINT_COUNT,).
            measured: The measured joint positions, in rad. Shape (JOINT_COUNT,).

        Returns:
            The joint positions after each tick. Shape (MOTION_TICKS_PER_PERIOD, JOINT_COUNT).
        """
        self.active_arm = goal.arm
        self._goal = goal
        self._retraction_speed_radps = 0.0
        tracking_error = commanded - measured
        positions = commanded.copy()
        trajectory = np.empty((MOTION_TICKS_PER_PERIOD, JOINT_COUNT))
        for tick in range(MOTION_TICKS_PER_PERIOD):
            if not self._waypoints or _compute_joint_distance(positions, self._waypoints[-1]) > WAYPOINT_SPACING_RAD:
                self._waypoints.append(positions.copy())
            target_base = add_scaled(goal.target_base, goal.target_velocity, tick * MOTION_TICK_S)
            action = self._controller(positions, positions - tracking_error, goal.arm, target_base)
            apply_reach_action(
                self._reach_state,
                positions,
                np.asarray(action, np.float32),
                goal.arm,
                target_base,
                goal.obstacles,
                self._shield_config,
            )
            trajectory[tick] = positions
        return trajectory

    def retract(self, commanded: Array, obstacles: RecordArray[Capsule] | None = None) -> Array | None:
        """Move back along the extension's waypoints for one period.

        Args:
            commanded: The last commanded joint positions, in rad. Shape (JOINT_COUNT,).
            obstacles: What the arm must pass slowly. None keeps the last obstacles.

        Returns:
            The joint positions after each tick, as for `extend`, or None if the arm is already retracted.
        """
        if not self._waypoints:
            return None
        self._reach_state.joint_speeds_radps[:] = 0.0
        if obstacles is not None:
            self._goal = replace(self._goal, obstacles=obstacles)
        positions = commanded
        trajectory = np.empty((MOTION_TICKS_PER_PERIOD, JOINT_COUNT))
        for tick in range(MOTION_TICKS_PER_PERIOD):
            positions = self._step_retraction(positions)
            trajectory[tick] = positions
        if _compute_joint_distance(positions, self._waypoints[0]) < 1e-9:
            self._waypoints.clear()
        return trajectory

    def abort(self, commanded: Array) -> Array:
        """Discard the waypoints, and return `commanded` with all but the head in the standing position.

        Call it when another component may have moved the arm, so that the waypoints no longer start at its position.
        """
        self._waypoints.clear()
        self._reach_state.joint_speeds_radps[:] = 0.0
        positions = commanded.copy()
        positions[BODY_JOINT_INDICES] = STAND_POSITIONS_RAD[BODY_JOINT_INDICES]
        return positions

    def update_active_arm(self, measured: Array) -> None:
        """Clear `active_arm` if the retraction is complete and the `measured` joint positions are at rest."""
        if self.is_retracted and _compute_joint_distance(measured, STAND_POSITIONS_RAD) < REST_TOLERANCE_RAD:
            self.active_arm = None

    def is_arm_extended(self, measured: Array) -> bool:
        """Return whether this trajectory is active, or the `measured` joint positions leave the base's footprint."""
        return self.active_arm is not None or is_outside_footprint(measured)

    def _step_retraction(self, positions: Array) -> Array:
        """Return the joint positions one tick nearer to the first waypoint, with a trapezoidal speed profile."""
        self._remove_reached_waypoints(positions)
        waypoint = self._waypoints[-1]
        distance_rad = _compute_joint_distance(positions, waypoint)
        remaining_rad = distance_rad + WAYPOINT_SPACING_RAD * (len(self._waypoints) - 1)
        braking_speed_radps = math.sqrt(2 * RETRACTION_ACCELERATION_RADPS2 * remaining_rad)
        accelerated_speed_radps = self._retraction_speed_radps + RETRACTION_ACCELERATION_RADPS2 * MOTION_TICK_S
        step_rad = min(accelerated_speed_radps, braking_speed_radps) * MOTION_TICK_S
        step_fraction = min(step_rad / max(distance_rad, 1e-12), 1.0)
        proposed = positions.copy()
        proposed[BODY_JOINT_INDICES] += (waypoint - positions)[BODY_JOINT_INDICES] * step_fraction
        goal = self._goal
        limit_joint_step(positions, proposed, goal.arm, goal.target_base, goal.obstacles, self._shield_config)
        self._retraction_speed_radps = _compute_joint_distance(positions, proposed) / MOTION_TICK_S
        return proposed

    def _remove_reached_waypoints(self, positions: Array) -> None:
        while len(self._waypoints) > 1:
            distance_rad = min(_compute_joint_distance(positions, waypoint) for waypoint in self._waypoints[-2:])
            if not distance_rad < 2 * WAYPOINT_SPACING_RAD:
                return
            self._waypoints.pop()


def simulate_reach(
    controller: ReachController, target_base: Vector, shield_config: ArmShieldConfig | None = None
) -> Array:
    """Return the link centers through which the head and the right arm pass to reach a target, with no obstacles.

    The result is in the base frame, with a sample about every `SIMULATED_SAMPLE_SPACING_M`. Shape (n, LINK_COUNT, 3).
    """
    trajectory = ArmTrajectory(controller, shield_config)
    goal = ReachGoal(RIGHT_ARM, target_base)
    positions = STAND_POSITIONS_RAD.copy()
    aim_head(positions, target_base)
    periods = []
    for _ in range(SIMULATED_PERIOD_COUNT):
        periods.append(trajectory.extend(goal, positions, positions))
        positions = periods[-1][-1]
    centers = np.array([compute_link_centers(sample, RIGHT_ARM) for sample in np.concatenate(periods)[::2]])
    traveled_m = np.cumsum(np.linalg.norm(np.diff(centers, axis=0), axis=2).max(axis=1))
    _, sample_indices = np.unique(traveled_m // SIMULATED_SAMPLE_SPACING_M, return_index=True)
    return centers[[*sample_indices[1:], -1]]


def _compute_joint_distance(first_positions: Array, second_positions: Array) -> float:
    """Return the largest difference of any joint except the head's, in rad."""
    return float(np.abs(first_positions - second_positions)[BODY_JOINT_INDICES].max())
