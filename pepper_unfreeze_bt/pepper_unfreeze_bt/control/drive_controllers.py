"""The controllers that compute a base velocity for following a path."""

from typing import Protocol

from pepper_localmap.planning.path_tracker import TrackedPath
from pepper_model.geometry.se2 import Twist
from pepper_policies.controllers.pure_pursuit import compute_pure_pursuit_twist
from pepper_policies.learned.drive import decode_drive_action, fill_drive_observation
from pepper_policies.learned.onnx_policy import OnnxPolicy

from pepper_unfreeze_bt.blackboard import TickInput


class DriveController(Protocol):
    """A local controller for path following."""

    def compute_velocity(self, tick_input: TickInput, tracked_path: TrackedPath, remaining_distance_m: float) -> Twist:
        """Return the base velocity before speed limits and the shield. `tracked_path` is in the odometry frame."""


class LearnedDriveController:
    """Runs the drive policy."""

    def __init__(self, policy: OnnxPolicy) -> None:
        self._policy = policy

    def compute_velocity(self, tick_input: TickInput, tracked_path: TrackedPath, remaining_distance_m: float) -> Twist:
        """Return the velocity for the policy's action."""
        fill_drive_observation(
            tick_input.view,
            tracked_path,
            tick_input.odom_pose,
            remaining_distance_m,
            tick_input.readings.twist,
            tick_input.previous_command,
            self._policy.observation,
        )
        return decode_drive_action(self._policy.compute_action(), tick_input.previous_command)


class PurePursuitController:
    """Follows the path without regard to obstacles. It is the baseline for the drive policy."""

    def compute_velocity(self, tick_input: TickInput, tracked_path: TrackedPath, remaining_distance_m: float) -> Twist:
        """Return the velocity toward the lookahead point."""
        return compute_pure_pursuit_twist(tracked_path, tick_input.odom_pose)
