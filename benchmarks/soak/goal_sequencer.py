"""Replaces Nav2 and the operator: sends the robot back and forth, replans every second, and starts recoveries."""

import time
from collections import Counter
from collections.abc import Callable, Generator
from typing import Any, TypeAlias

import numpy as np
from action_msgs.msg import GoalStatus
from harness import create_path
from nav2_msgs.action import FollowPath
from pepper_localmap.planning.costmap import RESOLUTION_M
from pepper_localmap.planning.path_tracker import resample_path
from pepper_model.jit.record import Array
from pepper_sim.physics.clearance import compute_clearance_grid, plan_path_on_clearance_grid
from pepper_sim.physics.primitives import NO_OWNER
from rclpy.action import ActionClient
from rclpy.task import Future
from std_srvs.srv import Trigger
from system_under_test import DOOR_BLOCKER_INDICES, SCENARIO, SystemUnderTest

from pepper_interfaces.action import Unfreeze

TICK_PERIOD_S = 0.05
REPLAN_PERIOD_S = 1.0
RESPONSE_TIMEOUT_S = 1.0
FEEDBACK_TIMEOUT_S = 3.0
DELAY_BEFORE_RESET_S = 2.0  # The operator's reaction to a latched stop.
DELAY_AFTER_RESET_S = 0.3  # For the gate's new state to arrive.
DELAY_BETWEEN_GOALS_S = 0.5
PATH_SPACING_M = 0.2
BLOCKER_DETECTION_RANGE_M = 3.0  # Along the path.
BLOCKING_DISTANCE_M = 0.3  # From a person to the path.
MAX_RECOVERY_COUNT = 8  # For one destination.
RECOVERABLE_ERROR_CODES = (FollowPath.Result.FAILED_TO_MAKE_PROGRESS, FollowPath.Result.NO_VALID_CONTROL)

Coroutine: TypeAlias = Generator[None, None, Any]


class GoalSequencer:
    """Runs as a generator that a timer advances, so that faults can be injected concurrently.

    Attributes:
        counts: The numbers of arrivals, aborts, recoveries and successful recoveries, by their labels in the report.
    """

    def __init__(self, system: SystemUnderTest) -> None:
        self.counts: Counter[str] = Counter()
        self._system = system
        solids = system.simulator.solids
        static_solids = solids[solids["owner_index"] == NO_OWNER]
        lower_corner, upper_corner = system.simulator.scene.map.bounds
        self._clearance_grid = compute_clearance_grid(static_solids, lower_corner, upper_corner, RESOLUTION_M)
        self._destinations = [SCENARIO["robot"]["goal"], SCENARIO["robot"]["start"][:2]]
        self._follow_path_client = ActionClient(system.node, FollowPath, "follow_path")
        self._unfreeze_client = ActionClient(system.node, Unfreeze, "navigator/unfreeze")
        self._reset_client = system.node.create_client(Trigger, "gate/reset")
        self._path_map: Array = np.empty((0, 2))
        self._recovery_count = 0
        self._has_recovery_failed = False
        self._update_path()
        self.reset_sequence()
        system.node.create_timer(TICK_PERIOD_S, lambda: next(self._coroutine))

    def reset_sequence(self) -> None:
        """Abandon the active goal without canceling it, and start again toward the same destination."""
        self._coroutine = self._run_sequence()

    def _run_sequence(self) -> Coroutine:
        while True:
            if self._recovery_count > MAX_RECOVERY_COUNT:
                self._select_next_destination("aborts")
            yield from self._reset_latched_stop()
            self._update_path()
            # After a failed recovery, the path is tried even if it is blocked.
            is_blocked = self._is_path_blocked() and not self._has_recovery_failed
            self._has_recovery_failed = False
            response = None if is_blocked else (yield from self._run_follow_path())
            if response and response.status == GoalStatus.STATUS_SUCCEEDED:
                self._select_next_destination("arrivals")
            elif is_blocked or (response and response.result.error_code in RECOVERABLE_ERROR_CODES):
                yield from self._run_recovery()
            yield from self._wait_for(DELAY_BETWEEN_GOALS_S)

    def _select_next_destination(self, outcome_label: str) -> None:
        self.counts[outcome_label] += 1
        self._destinations.reverse()
        self._recovery_count = 0

    def _reset_latched_stop(self) -> Coroutine:
        while self._system.gate_state.stopped_by:
            yield from self._wait_for(DELAY_BEFORE_RESET_S)
            yield from self._wait_for(RESPONSE_TIMEOUT_S, self._reset_client.call_async(Trigger.Request()))
            yield from self._wait_for(DELAY_AFTER_RESET_S)

    def _update_path(self) -> None:
        """Plan around the furniture, and ignore people. If there is no path, keep the previous one."""
        simulator = self._system.simulator
        simulator.scene.goal = np.array(self._destinations[0])
        path_map = plan_path_on_clearance_grid(self._clearance_grid, simulator.pose.xy, simulator.scene.goal)
        if path_map is not None:
            self._path_map = resample_path(path_map, PATH_SPACING_M)

    def _is_path_blocked(self) -> bool:
        """Return whether Nav2's planner would fail, as it does once a person in a door is within sensor range."""
        simulator = self._system.simulator
        nearest_index = np.argmin(np.hypot(*(self._path_map - simulator.pose.xy).T))
        path_ahead = self._path_map[nearest_index:][: round(BLOCKER_DETECTION_RANGE_M / PATH_SPACING_M)]
        blocker_poses = (simulator.people[index].pose for index in DOOR_BLOCKER_INDICES)
        return any(np.hypot(*(path_ahead - (pose.x, pose.y)).T).min() < BLOCKING_DISTANCE_M for pose in blocker_poses)

    def _run_follow_path(self) -> Coroutine:
        """Resend the path until there is a result, and return it. None means rejected, or canceled for a blocker."""
        was_blocked = self._is_path_blocked()
        while True:
            goal = FollowPath.Goal(path=create_path(self._path_map))
            goal_handle = yield from self._send_goal(self._follow_path_client, goal)
            if not goal_handle:
                return None
            response = yield from self._wait_for(REPLAN_PERIOD_S, goal_handle.get_result_async())
            if response:
                return response
            if self._is_path_blocked() and not was_blocked:
                yield from self._wait_for(RESPONSE_TIMEOUT_S, goal_handle.cancel_goal_async())
                return None

    def _run_recovery(self) -> Coroutine:
        response = yield from self._run_unfreeze()
        self._recovery_count += 1
        self._has_recovery_failed = not response or response.status != GoalStatus.STATUS_SUCCEEDED
        self.counts["recoveries"] += 1
        self.counts["ways opened"] += 0 if self._has_recovery_failed else 1

    def _run_unfreeze(self) -> Coroutine:
        """Return the result of an `Unfreeze` goal. Like the Nav2 plugin, return None if the feedback times out."""
        feedback_messages: list[object] = []
        goal = Unfreeze.Goal(path=create_path(self._path_map))
        goal_handle = yield from self._send_goal(self._unfreeze_client, goal, feedback_messages.append)
        if not goal_handle:
            return None
        result_future = goal_handle.get_result_async()
        while True:
            feedback_messages.clear()
            response = yield from self._wait_for(FEEDBACK_TIMEOUT_S, result_future)
            if response or not feedback_messages:
                return response

    def _send_goal(
        self, client: ActionClient, goal: object, on_feedback: Callable[[object], None] | None = None
    ) -> Coroutine:
        """Return the goal's handle, or None if it is not accepted within `RESPONSE_TIMEOUT_S`."""
        goal_handle = yield from self._wait_for(RESPONSE_TIMEOUT_S, client.send_goal_async(goal, on_feedback))
        return goal_handle if goal_handle and goal_handle.accepted else None

    def _wait_for(self, timeout_s: float, future: Future | None = None) -> Coroutine:
        """Yield until `future` is done or `timeout_s` has passed, and return the future's result or None."""
        deadline_s = time.monotonic() + timeout_s
        while time.monotonic() < deadline_s and not (future and future.done()):
            yield
        return future.result() if future and future.done() else None
