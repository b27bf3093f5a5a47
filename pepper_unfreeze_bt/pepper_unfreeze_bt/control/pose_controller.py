"""Proportional control of the base toward a nearby pose, in a straight line."""

import math

from pepper_model.config import Config
from pepper_model.geometry.se2 import Twist, wrap_angle
from pepper_model.jit.record import Array
from pepper_model.robot.base import compute_approach_speed
from pydantic import Field

from pepper_unfreeze_bt.blackboard import CurrentTick

YAW_TOLERANCE_RAD_PER_M = 5.0  # converts a position tolerance to the yaw tolerance

# The speed limit follows a braking profile that ends just before the target.
BRAKING_MARGIN_M = 0.01
FINAL_SPEED_MPS = 0.02
BRAKING_SPEED_FACTOR = 1.1


class PoseControllerConfig(Config):
    """The gains for backing up, approaching a hand and the last part of an external path."""

    linear_gain: float = Field(default=1.8, gt=0, le=5, description="Speed per meter of position error, in 1/s")
    angular_gain: float = Field(default=2.0, gt=0, le=5, description="Yaw rate per radian of yaw error, in 1/s")


class PoseController:
    """Writes the velocity and the speed limit of the current tick's request. Poses are in the odometry frame."""

    def __init__(self, tick: CurrentTick, config: PoseControllerConfig) -> None:
        self._tick = tick
        self._config = config

    def request_velocity(self, position_odom: Array, yaw_rad: float, max_speed_mps: float) -> None:
        """Request a velocity toward the pose. `position_odom` has shape (2,)."""
        pose = self._tick.input.odom_pose
        forward_m, left_m = pose.to_local(position_odom)
        yaw_error_rad = wrap_angle(yaw_rad - pose.yaw)
        braking_distance_m = math.hypot(forward_m, left_m) - BRAKING_MARGIN_M
        braking_speed_mps = BRAKING_SPEED_FACTOR * compute_approach_speed(braking_distance_m, FINAL_SPEED_MPS)
        self._tick.request.velocity = Twist(
            self._config.linear_gain * forward_m,
            self._config.linear_gain * left_m,
            self._config.angular_gain * yaw_error_rad,
        )
        self._tick.request.max_speed_mps = min(max_speed_mps, braking_speed_mps)

    def move_to_pose(self, position_odom: Array, yaw_rad: float, max_speed_mps: float, tolerance_m: float) -> bool:
        """Request a velocity toward the pose unless it is within `tolerance_m`.

        Returns:
            Whether the base has come to rest at the pose.
        """
        if self.is_at_pose(position_odom, yaw_rad, tolerance_m, YAW_TOLERANCE_RAD_PER_M * tolerance_m):
            return self._tick.input.is_base_still
        self.request_velocity(position_odom, yaw_rad, max_speed_mps)
        return False

    def is_at_pose(self, position_odom: Array, yaw_rad: float, xy_tolerance_m: float, yaw_tolerance_rad: float) -> bool:
        """Return whether the base is within both tolerances of the pose."""
        tick_input = self._tick.input
        return (
            tick_input.compute_distance_m(position_odom) < xy_tolerance_m
            and abs(wrap_angle(yaw_rad - tick_input.odom_pose.yaw)) < yaw_tolerance_rad
        )
