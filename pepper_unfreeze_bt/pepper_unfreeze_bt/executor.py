"""Runs one task's behavior tree at a time. This is the navigation stack's interface to the package."""

from collections.abc import Sequence

from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.planning.global_planner import Plan
from pepper_model.jit.record import Array
from py_trees.behaviour import Behaviour
from py_trees.common import Status

from pepper_unfreeze_bt.behavior_config import BehaviorConfig
from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import MotionRequest, TickInput
from pepper_unfreeze_bt.blockers.inspection import BlockerInspection
from pepper_unfreeze_bt.control.drive_controllers import DriveController
from pepper_unfreeze_bt.state.freeze_history import FreezeEvent
from pepper_unfreeze_bt.status import TaskOutcome, TouchRefusal
from pepper_unfreeze_bt.touch.base_placement import BasePlacementPlanner, BasePlacementStrategy, ReachSimulator
from pepper_unfreeze_bt.tree_context import TreeContext
from pepper_unfreeze_bt.trees import Task, build_idle_tree


class BehaviorExecutor:
    """Owns the current tree and the state that the trees share. It starts with the idle tree.

    Args:
        local_map: The local map, which the caller updates in place. Recoveries remove points from it.
        config: The configuration of the leaves and their components.
        controller: The controller for path following.
        simulate_reach: Simulates a reach, for the default base placement.
        base_placement: Replaces the default base placement.
    """

    def __init__(
        self,
        local_map: LocalMap,
        config: BehaviorConfig,
        controller: DriveController,
        simulate_reach: ReachSimulator,
        base_placement: BasePlacementStrategy | None = None,
    ) -> None:
        base_placement = base_placement or BasePlacementPlanner(simulate_reach, config.arm_shield)
        self._context = TreeContext(local_map, config, controller, base_placement)
        self._idle_tree = build_idle_tree(self._context)
        self._tree = self._idle_tree

    def start(self, task: Task, time_s: float) -> None:
        """Replace the current task. Freezes and touch counts are kept until they expire.

        Args:
            task: The new task.
            time_s: The time of the last control step, or minus infinity before the first.
        """
        context = self._context
        context.task.start(time_s)
        context.path.reset(task.planner)
        context.freezes.remove_expired_events(time_s)
        context.interaction.start_task(time_s)
        self._tree = task.build_tree(context)

    def tick(self, tick_input: TickInput) -> MotionRequest:
        """Tick the current task's tree once, and return its request."""
        return self._run_tree(self._tree, tick_input)

    def tick_idle(self, tick_input: TickInput) -> MotionRequest:
        """Tick the idle tree instead of the task's, so that the head keeps the local map current during an inhibit."""
        return self._run_tree(self._idle_tree, tick_input)

    def apply_head_targets(self, request: MotionRequest, joint_positions: Array) -> None:
        """Move the head joints of the commanded `joint_positions`, in place, toward the request's head targets."""
        self._context.head.apply_targets(request.head_targets, joint_positions)

    def interrupt(self) -> None:
        """Stop the running leaves. The next tick starts the same task from the root."""
        self._tree.stop(Status.INVALID)

    def handle_odometry_jump(self) -> None:
        """End the task, and discard the freezes, whose positions are no longer valid."""
        self._context.freezes.clear()
        self.set_outcome(TaskOutcome.ODOMETRY_JUMP)

    def set_outcome(self, outcome: TaskOutcome) -> None:
        """End the task for a reason that was detected outside the tree."""
        self._context.task.set_outcome(outcome)

    @property
    def outcome(self) -> TaskOutcome | None:
        """How the current task ended, or None while it is in progress."""
        return self._context.task.outcome

    @property
    def plan(self) -> Plan | None:
        """The current plan, if there is one."""
        return self._context.path.plan

    @property
    def plan_time_s(self) -> float:
        """The time at which `plan` was set."""
        return self._context.path.plan_time_s

    @property
    def freezes(self) -> Sequence[FreezeEvent]:
        """The freeze events, with the current one last."""
        return self._context.freezes.events

    @property
    def touch_refusal(self) -> TouchRefusal | None:
        """Why the last blocker was not touched, if a touch was considered."""
        return self._context.interaction.touch_refusal

    @property
    def inspection(self) -> BlockerInspection:
        """The inspection of the last blocker."""
        return self._context.interaction.inspection

    def _run_tree(self, tree: Behaviour, tick_input: TickInput) -> MotionRequest:
        tick = self._context.tick
        tick.start(tick_input)
        tree.tick_once()
        last_leaf = tree.tip()
        assert isinstance(last_leaf, ActionLeaf)
        tick.request.state = last_leaf.state
        return tick.request
