"""Accepted `FollowPath` and `Unfreeze` goals: their requests, feedback and results."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from nav2_msgs.action import FollowPath
from nav_msgs.msg import Path
from pepper_localmap.static_map import StaticMap
from pepper_model.errors import InputError
from pepper_model.jit.record import Array
from pepper_unfreeze_bt.reference_path import MAX_PATH_DEVIATION_M, FollowPathGoal, ReferencePath
from pepper_unfreeze_bt.status import TaskOutcome
from rclpy.action.server import ServerGoalHandle
from rclpy.duration import Duration

from pepper_interfaces.action import Unfreeze
from pepper_runtime.command import Command
from pepper_runtime.inputs.message_conversion import parse_path_points, parse_planar_pose, to_seconds
from pepper_runtime.nodes.adapters.map_subscriber import MapSubscriber

NO_ERROR = 0  # `NONE` in both actions
DEFAULT_TIME_ALLOWANCE_S = 150.0
MAX_PATH_END_DISTANCE_M = 0.75  # a planner may end its path this far from the goal
FEEDBACK_PERIOD_STEPS = 5


@dataclass(frozen=True)
class GoalResult:
    """The error code and message of an action result."""

    error_code: int = NO_ERROR
    error_message: str = ""


class ActiveGoal(ABC):
    """An accepted goal. `send_result` completes it, so no action callback ever blocks.

    Attributes:
        handle: rclpy's handle of the goal.
        start_time_s: When the goal was accepted.
        result: Set once the goal has ended. The goal then waits only for the arm to retract.
        end_time_s: When `result` was set.
    """

    ERROR_CODES: ClassVar[dict[TaskOutcome, int]]
    STOPPED_CODE: ClassVar[int]
    FAULT_CODE: ClassVar[int]

    def __init__(self, handle: ServerGoalHandle, now_s: float) -> None:
        self.handle = handle
        self.start_time_s = now_s
        self.result: GoalResult | None = None
        self.end_time_s = math.inf
        self._step_count = 0

    def set_result(self, result: GoalResult, now_s: float) -> None:
        """End the goal with `result`, unless it has ended already."""
        if self.result is None:
            self.result = result
            self.end_time_s = now_s

    def convert_outcome(self, outcome: TaskOutcome) -> GoalResult:
        """Return this action's result for the outcome of a task."""
        error_code = self.ERROR_CODES.get(outcome, self.FAULT_CODE)
        return GoalResult() if error_code == NO_ERROR else GoalResult(error_code, outcome.value)

    def publish_feedback(self, command: Command, is_arm_extended: bool) -> None:
        """Publish feedback on every `FEEDBACK_PERIOD_STEPS`-th call."""
        if self._step_count % FEEDBACK_PERIOD_STEPS == 0:
            self.handle.publish_feedback(self._create_feedback(command, is_arm_extended))
        self._step_count += 1

    def send_result(self, result: GoalResult, now_s: float) -> None:
        """Send `result` to the client, with the status canceled, aborted or succeeded."""

        def execute_goal(handle: ServerGoalHandle) -> object:
            if handle.is_cancel_requested:
                handle.canceled()
            elif result.error_code != NO_ERROR:
                handle.abort()
            else:
                handle.succeed()
            return self._create_result_message(result, now_s)

        self.handle.execute(execute_goal)

    @abstractmethod
    def _create_feedback(self, command: Command, is_arm_extended: bool) -> object: ...

    @abstractmethod
    def _create_result_message(self, result: GoalResult, now_s: float) -> object: ...


class ActiveFollowPathGoal(ActiveGoal):
    """A goal of Nav2's `FollowPath`.

    Attributes:
        task_goal: The path and tolerances that the stack follows. It is set once the request has been validated.
        path_frame: The frame of the path. It is set by `parse_path`.
    """

    STOPPED_CODE = FollowPath.Result.UNKNOWN
    FAULT_CODE = FollowPath.Result.NO_VALID_CONTROL
    ERROR_CODES: ClassVar = {
        TaskOutcome.ARRIVED: FollowPath.Result.NONE,
        TaskOutcome.GAVE_UP: FollowPath.Result.FAILED_TO_MAKE_PROGRESS,
        TaskOutcome.BASE_UNRESPONSIVE: FollowPath.Result.FAILED_TO_MAKE_PROGRESS,
        TaskOutcome.NO_PATH: FollowPath.Result.INVALID_PATH,
        TaskOutcome.ODOMETRY_JUMP: FollowPath.Result.TF_ERROR,
    }

    task_goal: FollowPathGoal
    path_frame: str

    def parse_path(self) -> ReferencePath:
        """Return the requested path, in `path_frame`, and remove its poses from the request.

        Raises:
            InputError: If the path is empty, too long or not finite.
        """
        path = self.handle.request.path
        points = parse_path_points(path)
        final_pose = path.poses[-1].pose
        self.path_frame = path.header.frame_id or path.poses[0].header.frame_id
        path.poses = []  # frees memory: rclpy retains each goal for a while, and Nav2 sends one per second
        final_heading_rad = parse_planar_pose(final_pose.position, final_pose.orientation).yaw
        if not math.isfinite(final_heading_rad):
            raise InputError("the orientation of the path's last pose is not a number")
        return ReferencePath(points, final_heading_rad)

    def _create_feedback(self, command: Command, is_arm_extended: bool) -> FollowPath.Feedback:
        speed_mps = math.hypot(command.velocity.vx, command.velocity.vy)
        return FollowPath.Feedback(distance_to_goal=self.task_goal.path.remaining_length_m, speed=speed_mps)

    def _create_result_message(self, result: GoalResult, now_s: float) -> FollowPath.Result:
        return FollowPath.Result(error_code=result.error_code, error_msg=result.error_message)


class ActiveUnfreezeGoal(ActiveGoal):
    """A goal of the `Unfreeze` action."""

    STOPPED_CODE = Unfreeze.Result.STOPPED
    FAULT_CODE = Unfreeze.Result.FAULT
    ERROR_CODES: ClassVar = {
        TaskOutcome.CLEARED: Unfreeze.Result.NONE,
        TaskOutcome.NO_PATH: Unfreeze.Result.NO_PATH,
        TaskOutcome.NOT_BLOCKED: Unfreeze.Result.NOT_BLOCKED,
        TaskOutcome.NOT_A_PERSON: Unfreeze.Result.NOT_A_PERSON,
        TaskOutcome.BLOCKED: Unfreeze.Result.STILL_BLOCKED,
    }

    @property
    def time_allowance_s(self) -> float:
        """The requested time limit, or the default if the request has none."""
        requested_s = to_seconds(self.handle.request.time_allowance)
        return requested_s if requested_s > 0.0 else DEFAULT_TIME_ALLOWANCE_S

    def resolve_route(
        self, last_plan: Path, map_subscriber: MapSubscriber, static_map: StaticMap
    ) -> tuple[Array | None, Array]:
        """Determine the path along which the blocker is sought, and the goal.

        Args:
            last_plan: The planner's last path, which is used if the request has none.
            map_subscriber: Looks up the frames of the path and of the goal.
            static_map: Gives the robot's pose, and whether there is a map to plan on.

        Returns:
            The rest of the path (n, 2) and the goal (2,), both in the odometry frame. The path is None if no known
            path leads from the robot to the goal; the stack then plans one on the map.

        Raises:
            InputError: If a transform is missing, or there is neither a usable path nor a goal and a map.
        """
        request = self.handle.request
        goal_odom = None
        if request.goal.header.frame_id:
            position = request.goal.pose.position
            origin_odom = map_subscriber.lookup_origin(request.goal.header.frame_id)
            goal_odom = origin_odom.to_parent(np.array((position.x, position.y)))
        path = request.path if request.path.poses else last_plan
        if path.poses:
            odom_pose = static_map.alignment.pose_odom
            reference_path = ReferencePath(parse_path_points(path), 0.0)
            reference_path.origin_odom = map_subscriber.lookup_origin(path.header.frame_id)
            path_odom = reference_path.advance(odom_pose)
            ends_at_goal = goal_odom is None or math.dist(path_odom[-1], goal_odom) < MAX_PATH_END_DISTANCE_M
            if ends_at_goal and math.dist(path_odom[0], odom_pose.xy) < MAX_PATH_DEVIATION_M:
                return path_odom, path_odom[-1]
        if goal_odom is None or not static_map.has_map or not np.isfinite(goal_odom).all():
            raise InputError("no path to the goal is known")
        return None, goal_odom

    def _create_feedback(self, command: Command, is_arm_extended: bool) -> Unfreeze.Feedback:
        return Unfreeze.Feedback(state=command.state.value, arm_is_out=is_arm_extended)

    def _create_result_message(self, result: GoalResult, now_s: float) -> Unfreeze.Result:
        elapsed = Duration(seconds=max(now_s - self.start_time_s, 0.0)).to_msg()
        return Unfreeze.Result(error_code=result.error_code, error_msg=result.error_message, total_elapsed_time=elapsed)
