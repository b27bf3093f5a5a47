"""Starts the stack's task for each `FollowPath` and `Unfreeze` goal, and decides when the goal ends."""

import math
from collections.abc import Callable
from typing import Any

from nav2_msgs.action import FollowPath
from nav_msgs.msg import Path
from pepper_model.errors import InputError
from pepper_unfreeze_bt.reference_path import FollowPathGoal
from pydantic import Field
from rclpy.action.server import ServerGoalHandle
from rclpy.serialization import deserialize_message

from pepper_interfaces.action import Unfreeze
from pepper_runtime.command import Command
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.nodes.actions.goals import (
    NO_ERROR,
    ActiveFollowPathGoal,
    ActiveGoal,
    ActiveUnfreezeGoal,
    GoalResult,
)
from pepper_runtime.nodes.adapters.gate_monitor import GateMonitor
from pepper_runtime.nodes.adapters.map_subscriber import MapSubscriber
from pepper_runtime.nodes.common.lifecycle_node import PepperNode
from pepper_runtime.nodes.common.parameters import NodeParameters
from pepper_runtime.nodes.common.polling import read_latest_message
from pepper_runtime.status import InhibitReason, InhibitStatus, Status

CONTROLLER_IDS = ("", "FollowPath")
RETRACTION_TIMEOUT_S = 10.0
ORPHAN_TIMEOUT_S = 1.0  # an `Unfreeze` goal is orphaned once Nav2's controller has been driving for this long
SMOOTHER_BRAKING_S = 3.0  # a velocity smoother keeps publishing for this long after its controller has stopped


class GoalParameters(NodeParameters):
    """The ROS parameters of goal handling."""

    wander: bool = Field(default=False, description="Drive toward open space whenever there is no goal")
    xy_goal_tolerance: float = Field(default=0.08, ge=0.03, le=0.3, description="The position tolerance, in m")
    yaw_goal_tolerance: float = Field(default=0.1, ge=0.03, le=3.2, description="The heading tolerance, in rad")
    hold_timeout_s: float = Field(
        default=20.0,
        ge=0,
        alias="patience_s",
        description="Abort a goal after a sensor fault, the gate or teleoperation has held it this long, in s",
    )


class GoalManager:
    """Runs one goal at a time. A new goal preempts the active one; without a goal, the stack idles or wanders."""

    def __init__(
        self,
        node: PepperNode[Any],
        config: GoalParameters,
        stack: NavigationStack,
        map_subscriber: MapSubscriber,
        on_abort: Callable[[str], None],
    ) -> None:
        """Start the default task. `on_abort` is called with the error message of each goal that fails."""
        self._node = node
        self._config = config
        self._stack = stack
        self._map_subscriber = map_subscriber
        self._on_abort = on_abort
        self._plan_subscription = node.subscribe_polled(Path, "plan", 1, raw=True)
        self._serialized_plan = b""
        self._goal: ActiveGoal | None = None
        self._last_unheld_time_s = -math.inf
        self._last_controller_idle_time_s = -math.inf
        self._start_default_task()

    @property
    def has_goal(self) -> bool:
        """Whether a goal is active, or has ended and waits for the arm."""
        return self._goal is not None

    def start_follow_path(self, handle: ServerGoalHandle) -> None:
        """Start an accepted `FollowPath` goal, or abort it if the request is invalid."""
        goal = ActiveFollowPathGoal(handle, self._node.get_time_s())
        if handle.request.controller_id not in CONTROLLER_IDS:
            message = f"controller_id is '{handle.request.controller_id}', but must be 'FollowPath' or empty"
            self._reject_goal(goal, GoalResult(FollowPath.Result.INVALID_CONTROLLER, message))
            return
        try:
            path = goal.parse_path()
        except InputError as error:
            self._reject_goal(goal, GoalResult(FollowPath.Result.INVALID_PATH, str(error)))
            return
        try:
            path.origin_odom = self._map_subscriber.lookup_origin(goal.path_frame)
        except InputError as error:
            self._reject_goal(goal, GoalResult(FollowPath.Result.TF_ERROR, str(error)))
            return
        previous_goal = self._goal
        self._replace_goal(goal)
        if isinstance(previous_goal, ActiveFollowPathGoal) and previous_goal.result is None:
            # Nav2 replans once a second. The running task gets the new path, and keeps its speed and progress timers.
            goal.task_goal = previous_goal.task_goal
            goal.task_goal.path = path
        else:
            goal.task_goal = FollowPathGoal(path, self._config.xy_goal_tolerance, self._config.yaw_goal_tolerance)
            self._stack.start_path_following(goal.task_goal)

    def start_unfreeze(self, handle: ServerGoalHandle) -> None:
        """Start an accepted `Unfreeze` goal, or abort it if no path is known."""
        goal = ActiveUnfreezeGoal(handle, self._node.get_time_s())
        static_map = self._stack.world_model.static_map
        try:
            path_odom, goal_odom = goal.resolve_route(self._read_last_plan(), self._map_subscriber, static_map)
        except InputError as error:
            self._reject_goal(goal, GoalResult(Unfreeze.Result.NO_PATH, str(error)))
            return
        self._last_controller_idle_time_s = goal.start_time_s + SMOOTHER_BRAKING_S
        self._replace_goal(goal)
        self._stack.start_recovery(path_odom, goal_odom)

    def check_goal(self, gate: GateMonitor, now_s: float) -> InhibitStatus | None:
        """Before a control step, end the goal if it must not continue, and update the transform of its path.

        Returns:
            A reason to hold the base in this step, if the path's transform is unavailable.
        """
        if not gate.is_controller_active:
            self._last_controller_idle_time_s = now_s
        goal = self._goal
        if goal is None or goal.result is not None:
            return None
        interruption = self._find_interruption(goal, gate, now_s)
        if interruption is not None:
            self._set_result(goal, interruption, now_s)
        elif isinstance(goal, ActiveFollowPathGoal):
            try:
                goal.task_goal.path.origin_odom = self._map_subscriber.lookup_origin(goal.path_frame)
            except InputError as error:
                self._set_result(goal, GoalResult(FollowPath.Result.TF_ERROR, str(error)), now_s)
                return Status(InhibitReason.TRANSFORM_UNAVAILABLE, str(error))
        return None

    def update_goal(self, command: Command, now_s: float) -> None:
        """After a control step, publish feedback or, once the goal has ended and the arm is back, the result."""
        goal = self._goal
        hold_status = command.hold_status
        if goal is None or hold_status is None:
            self._last_unheld_time_s = now_s
        if goal is None:
            if command.outcome is not None:
                self._start_default_task()
            return
        if command.outcome is not None:
            self._set_result(goal, goal.convert_outcome(command.outcome), now_s)
        elif hold_status is not None and now_s - self._last_unheld_time_s > self._config.hold_timeout_s:
            self._set_result(goal, GoalResult(goal.FAULT_CODE, hold_status.text), now_s)
        is_retracting = self._stack.active_arm is not None and 0.0 <= now_s - goal.end_time_s < RETRACTION_TIMEOUT_S
        if goal.result is not None and not is_retracting:
            self._release_goal(goal, goal.result)
        else:
            goal.publish_feedback(command, self._stack.is_arm_extended)

    def abort_goal(self, message: str) -> None:
        """Send the result of the active goal now, without waiting for the arm. One that has ended keeps its result."""
        goal = self._goal
        if goal is not None:
            self._release_goal(goal, goal.result or GoalResult(goal.STOPPED_CODE, message))

    def _find_interruption(self, goal: ActiveGoal, gate: GateMonitor, now_s: float) -> GoalResult | None:
        """Return the result of a goal that is canceled, stopped by a person, out of time or orphaned."""
        if goal.handle.is_cancel_requested:
            return GoalResult()
        if gate.stop_cause is not None:
            return GoalResult(goal.STOPPED_CODE, f"stopped by {gate.stop_cause}")
        if isinstance(goal, ActiveUnfreezeGoal):
            if now_s - goal.start_time_s > goal.time_allowance_s:
                return GoalResult(Unfreeze.Result.TIMEOUT, f"the time_allowance of {goal.time_allowance_s:g} s expired")
            if now_s - self._last_controller_idle_time_s > ORPHAN_TIMEOUT_S:
                return GoalResult(goal.STOPPED_CODE, "Nav2 has resumed driving without waiting for this goal")
        return None

    def _read_last_plan(self) -> Path:
        self._serialized_plan = read_latest_message(self._plan_subscription) or self._serialized_plan
        return deserialize_message(self._serialized_plan, Path) if self._serialized_plan else Path()

    def _replace_goal(self, goal: ActiveGoal) -> None:
        self.abort_goal("a new goal preempted this one")
        self._goal = goal

    def _reject_goal(self, goal: ActiveGoal, result: GoalResult) -> None:
        """Abort an invalid goal. The active goal ends too, because its client has already replaced it."""
        self._replace_goal(goal)
        self._set_result(goal, result, goal.start_time_s)
        self._release_goal(goal, result)

    def _set_result(self, goal: ActiveGoal, result: GoalResult, now_s: float) -> None:
        """End the goal's task. The result is sent later, when the arm has retracted."""
        if result.error_code != NO_ERROR and goal.result is None:
            self._node.get_logger().warning(f"goal failed with {result.error_code}: {result.error_message}")
            self._on_abort(result.error_message)
        goal.set_result(result, now_s)
        self._start_default_task()

    def _release_goal(self, goal: ActiveGoal, result: GoalResult) -> None:
        goal.send_result(result, self._node.get_time_s())
        self._goal = None

    def _start_default_task(self) -> None:
        if self._config.wander:
            self._stack.start_wandering()
        else:
            self._stack.start_idle()
