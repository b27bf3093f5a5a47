"""Turns a behavior's reach request into commanded joint positions."""

from pepper_model.jit.record import Array
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_policies.controllers.arm_trajectory import ArmTrajectory
from pepper_unfreeze_bt.blackboard import MotionRequest


class JointController:
    """Owns the commanded joint positions.

    Attributes:
        positions: The commanded positions, in rad. Shape (JOINT_COUNT,).
        is_arm_extended: Whether a gesture keeps the base from moving, as of the last `move_arm`.
    """

    def __init__(self, arm_trajectory: ArmTrajectory) -> None:
        self.positions = STAND_POSITIONS_RAD.copy()
        self.is_arm_extended = False
        self._arm_trajectory = arm_trajectory

    @property
    def active_arm(self) -> int | None:
        """The arm that is in a gesture, from the start of its extension until it is measured at rest."""
        return self._arm_trajectory.active_arm

    @property
    def is_gesture_retraced(self) -> bool:
        """Whether the commanded positions have retraced the whole gesture. The joints may still be on their way."""
        return self._arm_trajectory.is_retracted

    def move_arm(self, request: MotionRequest, measured_positions: Array) -> Array | None:
        """Extend the arm towards the request's reach goal for one period, or retract it if there is none.

        Returns:
            The positions at the end of each 50 Hz cycle, shape (cycles, JOINT_COUNT), or None if no arm moves.
        """
        trajectory: Array | None
        if request.reach_goal:
            trajectory = self._arm_trajectory.extend(request.reach_goal, self.positions, measured_positions)
        else:
            trajectory = self._arm_trajectory.retract(self.positions, request.retraction_obstacles)
        if trajectory is not None:
            self.positions[:] = trajectory[-1]
        self._arm_trajectory.update_active_arm(measured_positions)
        self.is_arm_extended = self._arm_trajectory.is_arm_extended(measured_positions)
        return trajectory

    def abort_gesture(self) -> None:
        """Command the rest positions at once, without retracing the gesture."""
        self.positions[:] = self._arm_trajectory.abort(self.positions)
