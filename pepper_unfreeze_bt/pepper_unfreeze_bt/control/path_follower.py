"""Computes the motion request for following a path."""

import math

import numpy as np
from pepper_localmap.planning.path_tracker import TrackedPath, get_lookahead_point
from pepper_model.config import Config
from pepper_policies.controllers.gaze import GAZE_LOOKAHEAD_M
from pepper_policies.controllers.narrow_passage import compute_narrow_passage_twist
from pepper_policies.safety.speed_limits import LATE_BRAKING_FACTOR, compute_goal_approach_speed_mps
from pydantic import Field

from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.control.drive_controllers import DriveController
from pepper_unfreeze_bt.control.head_controller import HeadController

NARROW_PASSAGE_LOOKAHEADS_M = (0.1, 0.3, 0.5, 0.7, 0.9)  # the points of the path at which clearance is measured


class PathFollowerConfig(Config):
    """When the narrow-passage controller takes over from the drive controller."""

    narrow_passage_delay_s: float = Field(
        default=2.5, ge=0, le=60, description="Time without progress before the narrow-passage controller is used, in s"
    )
    narrow_passage_clearance_m: float = Field(
        default=0.39, ge=0, le=1, description="Distance from the path to an obstacle below which a gap is narrow, in m"
    )


class PathFollower:
    """Writes the velocity, the speed limit and the head target of the current tick's request."""

    def __init__(
        self,
        tick: CurrentTick,
        head: HeadController,
        controller: DriveController,
        config: PathFollowerConfig,
        uses_narrow_passage_controller: bool = True,
    ) -> None:
        self._tick = tick
        self._head = head
        self._controller = controller
        self._config = config
        self._uses_narrow_passage_controller = uses_narrow_passage_controller
        self._is_in_narrow_passage = False

    def request_motion(
        self,
        tracked_path: TrackedPath,
        remaining_distance_m: float,
        standoff_distance_m: float,
        time_since_progress_s: float,
    ) -> None:
        """Request one control period of motion along the path.

        Args:
            tracked_path: The path in the odometry frame, with the robot's progress already updated.
            remaining_distance_m: The distance to the end of the path.
            standoff_distance_m: The distance to the point at which to stop for a blocker; infinite if there is none.
            time_since_progress_s: The time since the progress checker last registered progress.
        """
        tick_input = self._tick.input
        request = self._tick.request
        self._is_in_narrow_passage = self._should_use_narrow_passage_controller(tracked_path, time_since_progress_s)
        if self._is_in_narrow_passage:
            request.velocity = compute_narrow_passage_twist(tick_input.view, tracked_path, tick_input.odom_pose)
        else:
            request.velocity = self._controller.compute_velocity(tick_input, tracked_path, remaining_distance_m)
        request.is_forward_only = not self._is_in_narrow_passage
        request.max_speed_mps = compute_goal_approach_speed_mps(
            remaining_distance_m, standoff_distance_m, LATE_BRAKING_FACTOR
        )
        self._head.sweep_along(get_lookahead_point(tracked_path, tick_input.odom_pose, GAZE_LOOKAHEAD_M))

    def _should_use_narrow_passage_controller(self, tracked_path: TrackedPath, time_since_progress_s: float) -> bool:
        """Return True from when the drive controller has stopped at a narrow gap until the robot has passed it."""
        if not self._uses_narrow_passage_controller:
            return False
        if time_since_progress_s < self._config.narrow_passage_delay_s and not self._is_in_narrow_passage:
            return False
        return self._compute_path_clearance_m(tracked_path) < self._config.narrow_passage_clearance_m

    def _compute_path_clearance_m(self, tracked_path: TrackedPath) -> float:
        """Return the smallest distance between an obstacle and the path just ahead."""
        pose = self._tick.input.odom_pose
        path_base = np.array(
            [get_lookahead_point(tracked_path, pose, lookahead_m) for lookahead_m in NARROW_PASSAGE_LOOKAHEADS_M]
        )
        obstacles_base = self._tick.input.view.get_obstacle_points()
        return float(np.linalg.norm(path_base[:, None] - obstacles_base, axis=2).min(initial=math.inf))
