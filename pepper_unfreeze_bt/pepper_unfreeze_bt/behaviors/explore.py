"""Leaves that take a wandering robot to floor that it has not visited."""

import numpy as np
from pepper_localmap.planning.global_planner import Plan
from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.control.path_driver import PathDriver
from pepper_unfreeze_bt.state.exploration_state import ExplorationState
from pepper_unfreeze_bt.state.path_state import PathState
from pepper_unfreeze_bt.status import BehaviorState

ARRIVAL_TOLERANCE_M = 0.45


class PlanToUnvisitedCells(ActionLeaf):
    """Makes the exploration path the plan. Its cells count as visited at once, so that it is tried only once."""

    def __init__(self, tick: CurrentTick, path: PathState, exploration: ExplorationState) -> None:
        super().__init__(tick, BehaviorState.EXPLORE)
        self._path = path
        self._exploration = exploration

    def update(self) -> Status:
        """Always succeed."""
        path_odom = self._exploration.path_odom
        self._exploration.mark_visited(path_odom, self.input.time_s)
        self._path.set_plan(Plan(np.array([self.input.odom_pose.xy, path_odom[-1]])), self.input)
        return Status.SUCCESS


class DriveToUnvisitedCells(ActionLeaf):
    """Follows the plan to the end of the exploration path."""

    def __init__(self, tick: CurrentTick, driver: PathDriver, exploration: ExplorationState) -> None:
        super().__init__(tick, BehaviorState.EXPLORE)
        self._driver = driver
        self._exploration = exploration

    def initialise(self) -> None:
        """Restart the progress check."""
        super().initialise()
        self._driver.reset()

    def update(self) -> Status:
        """Succeed near the end of the path, and fail on a freeze."""
        if self.input.compute_distance_m(self._exploration.path_odom[-1]) < ARRIVAL_TOLERANCE_M:
            return Status.SUCCESS
        return Status.RUNNING if self._driver.try_follow_plan() else Status.FAILURE
