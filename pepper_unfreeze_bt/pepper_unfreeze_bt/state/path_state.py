"""The current plan, the robot's progress along it, and the planner that produces it."""

import math
from collections import deque
from collections.abc import Sequence

from pepper_localmap.localization.pose_refinement import refine_alignment
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.planning.global_planner import GlobalPlanner, Plan
from pepper_localmap.planning.path_tracker import TrackedPath
from pepper_model.jit.record import Array

from pepper_unfreeze_bt.blackboard import TickInput

REPLAN_PERIOD_S = 1.0
TIME_TOLERANCE_S = 1e-6  # absorbs the rounding error of time stamps
POSITION_HISTORY_SPACING_M = 0.3
POSITION_HISTORY_LENGTH = 60


def compute_plan(planner: GlobalPlanner, local_map: LocalMap) -> Plan | None:
    """Refine the robot's pose on the planner's map by the sensed walls, and plan from that pose."""
    planner.static_map.set_alignment(refine_alignment(planner.static_map, local_map))
    return planner.plan_path(local_map)


class PathState:
    """Owns the plan of the current task. Positions are in the odometry frame."""

    def __init__(self, local_map: LocalMap) -> None:
        self._local_map = local_map
        self._tracked_path = TrackedPath.create()
        self._position_history_odom: deque[Array] = deque(maxlen=POSITION_HISTORY_LENGTH)
        self.reset(planner=None)

    def reset(self, planner: GlobalPlanner | None) -> None:
        """Discard the plan for a new task. `planner` is None for a task that supplies its plans with `set_plan`."""
        self._planner = planner
        self._plan: Plan | None = None
        self._plan_time_s = -math.inf
        self._position_history_odom.clear()

    @property
    def planner(self) -> GlobalPlanner:
        """The planner of the current task."""
        if self._planner is None:
            raise RuntimeError("Task.planner is None, but the task's tree contains a leaf that needs a planner")
        return self._planner

    @property
    def plan(self) -> Plan | None:
        """The current plan. None before the first one, and if no path exists even through a blocker."""
        return self._plan

    @property
    def plan_time_s(self) -> float:
        """The time at which `plan` was set."""
        return self._plan_time_s

    @property
    def blocker_odom(self) -> Array | None:
        """The position at which the plan is blocked, if it is. Shape (2,)."""
        return None if self._plan is None else self._plan.blocker_odom

    @property
    def tracked_path(self) -> TrackedPath:
        """The last path that was found, as the controllers take it."""
        return self._tracked_path

    @property
    def position_history_odom(self) -> Sequence[Array]:
        """Recent positions of the robot in this task, oldest first."""
        return self._position_history_odom

    def is_open(self) -> bool:
        """Return whether there is a plan without a blocker."""
        return self._plan is not None and self._plan.blocker_odom is None

    def is_replan_due(self, tick_input: TickInput) -> bool:
        """Return whether the plan is out of date. It is kept during a gesture, which must not wait for the search."""
        if tick_input.is_arm_extended and self._plan is not None:
            return False
        return not 0.0 <= tick_input.time_s - self._plan_time_s < REPLAN_PERIOD_S - TIME_TOLERANCE_S

    def replan(self, tick_input: TickInput) -> None:
        """Replace the plan with a new one from the planner."""
        self.set_plan(compute_plan(self.planner, self._local_map), tick_input)

    def set_plan(self, plan: Plan | None, tick_input: TickInput) -> None:
        """Replace the plan, and record the robot's position."""
        self._plan = plan
        self._plan_time_s = tick_input.time_s
        history_odom = self._position_history_odom
        if not history_odom or tick_input.compute_distance_m(history_odom[-1]) > POSITION_HISTORY_SPACING_M:
            history_odom.append(tick_input.odom_pose.xy)
        if plan is not None:
            self._tracked_path.set_path(plan.path_odom)
