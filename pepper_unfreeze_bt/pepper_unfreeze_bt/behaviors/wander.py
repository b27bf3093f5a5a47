"""Drives toward open space without a goal."""

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.planning.global_planner import Plan
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S
from pepper_policies.learned.wander import WANDER_PERIOD_S
from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.control.path_driver import PathDriver
from pepper_unfreeze_bt.control.wander_controller import WanderController
from pepper_unfreeze_bt.state.exploration_state import ExplorationState
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory
from pepper_unfreeze_bt.state.path_state import PathState
from pepper_unfreeze_bt.status import BehaviorState

POLICY_STATE_TIMEOUT_S = 2 * WANDER_PERIOD_S  # the recurrent state is stale once a policy step has been missed


class Wander(ActionLeaf):
    """Lets the wander policy drive. `driver` must use `controller`."""

    def __init__(
        self,
        tick: CurrentTick,
        controller: WanderController,
        driver: PathDriver,
        local_map: LocalMap,
        path: PathState,
        freezes: FreezeHistory,
        exploration: ExplorationState,
    ) -> None:
        super().__init__(tick, BehaviorState.WANDER)
        self._controller = controller
        self._driver = driver
        self._local_map = local_map
        self._path = path
        self._freezes = freezes
        self._exploration = exploration

    def initialise(self) -> None:
        """Restart the progress check."""
        super().initialise()
        self._driver.reset()

    def update(self) -> Status:
        """Fail on a freeze. Succeed when the robot only revisits cells and a path to unvisited ones has been set."""
        plan_age_s = self.input.time_s - self._path.plan_time_s
        if not 0.0 <= plan_age_s < POLICY_STATE_TIMEOUT_S:
            self._controller.reset_policy()
        if not 0.0 <= plan_age_s < WANDER_PERIOD_S - PERIOD_S / 2:
            obstacles_base = self._collect_obstacles_base()
            self._exploration.mark_visited(self.input.odom_pose.xy[None], self.input.time_s)
            if self._try_set_exploration_path(obstacles_base):
                return Status.SUCCESS
            self._controller.step_policy(obstacles_base, self.input.readings.twist)
            self._path.set_plan(Plan(self.input.odom_pose.to_parent(self._controller.predict_path_base())), self.input)
        return Status.RUNNING if self._driver.try_follow_plan() else Status.FAILURE

    def _collect_obstacles_base(self) -> Array:
        """Return the sensed and the virtual obstacles, and the positions of recent freezes. Shape (n, 2)."""
        sensed_odom = self._local_map.get_obstacle_points()[:, :2]
        virtual_odom = self._local_map.virtual_obstacles.get_points()[:, :2]
        freezes_odom = [freeze.position_odom for freeze in self._freezes.get_unexpired_events(self.input.time_s)]
        return self.input.odom_pose.to_local(np.vstack([sensed_odom, virtual_odom, *freezes_odom]))

    def _try_set_exploration_path(self, obstacles_base: Array) -> bool:
        if not self._exploration.is_exploration_due(self.input.time_s):
            return False
        path_odom = self._exploration.find_path_to_unvisited_cells(self.input.odom_pose, obstacles_base)
        if path_odom is None:
            return False
        self._exploration.set_path(path_odom)
        return True
