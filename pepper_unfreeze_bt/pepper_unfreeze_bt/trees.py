"""The tasks of the navigation stack, each with its behavior tree.

On a freeze the recoveries are tried in order, the least intrusive first. When one succeeds, so does the root, and the
next tick starts again from the beginning. A task ends by setting its outcome, not by the status of its root.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pepper_localmap.planning.global_planner import GlobalPlanner
from pepper_perception.laser.beams import LaserBeams
from pepper_policies.learned.wander import WanderPolicy
from py_trees.behaviour import Behaviour

from pepper_unfreeze_bt.behaviors.explore import DriveToUnvisitedCells, PlanToUnvisitedCells
from pepper_unfreeze_bt.behaviors.follow_external_path import FollowExternalPath
from pepper_unfreeze_bt.behaviors.follow_path import FollowPlan, HoldAtGoal, ReplanIfDue
from pepper_unfreeze_bt.behaviors.idle import Idle
from pepper_unfreeze_bt.behaviors.nav2_recovery import (
    DriveToBlocker,
    PruneUnobservedPoints,
    ReportClosedPath,
    ReportOpenPath,
)
from pepper_unfreeze_bt.behaviors.retry import GiveUp, ReplanAroundBlocker, ResetRecoveries
from pepper_unfreeze_bt.behaviors.wander import Wander
from pepper_unfreeze_bt.composites import (
    create_reactive_selector,
    create_reactive_sequence,
    create_selector,
    create_sequence,
)
from pepper_unfreeze_bt.conditions import IsAtGoal, IsBlockerPossiblyPerson
from pepper_unfreeze_bt.control.wander_controller import WanderController
from pepper_unfreeze_bt.recovery_trees import (
    build_back_up_and_scan,
    build_blocker_recovery,
    build_stall_recovery,
    build_trapped_pedestrian_recovery,
    build_walking_pedestrian_recovery,
)
from pepper_unfreeze_bt.reference_path import FollowPathGoal
from pepper_unfreeze_bt.state.exploration_state import ExplorationState
from pepper_unfreeze_bt.tree_context import TreeContext


@dataclass(frozen=True)
class Task:
    """The builder of a tree, and the planner if that tree plans. Building a tree changes no state."""

    build_tree: Callable[[TreeContext], Behaviour]
    planner: GlobalPlanner | None = None


def create_navigation_task(planner: GlobalPlanner) -> Task:
    """Return the task of driving to the planner's goal, without Nav2."""
    return Task(build_navigation_tree, planner)


def create_recovery_task(planner: GlobalPlanner) -> Task:
    """Return the task of Nav2's `Unfreeze` action: drive up to the blocker, and get them to move."""
    return Task(build_recovery_tree, planner)


def create_follow_path_task(goal: FollowPathGoal) -> Task:
    """Return the task of Nav2's `FollowPath` action."""
    return Task(partial(build_follow_path_tree, goal=goal))


def create_wander_task(policy: WanderPolicy, beams: LaserBeams) -> Task:
    """Return the task of driving without a goal. The caller keeps `beams` up to date."""
    return Task(partial(build_wander_tree, policy=policy, beams=beams))


def create_idle_task() -> Task:
    """Return the task of leaving the base to other controllers."""
    return Task(build_idle_tree)


def build_navigation_tree(context: TreeContext) -> Behaviour:
    """Build the tree that plans, drives and runs every recovery."""
    tick = context.tick
    drive_or_recover = create_selector(
        "Drive or recover",
        FollowPlan(tick, context.create_path_driver()),
        build_walking_pedestrian_recovery(context),
        build_stall_recovery(context),
        build_blocker_recovery(context),
        build_trapped_pedestrian_recovery(context),
        ReplanAroundBlocker(tick, context.local_map, context.path, context.freezes, context.config.retry),
        ResetRecoveries(tick, context.path, context.freezes, context.config.retry),
        GiveUp(tick, context.task),
    )
    stay_at_goal = create_reactive_sequence("Stay at goal", IsAtGoal(context.path), HoldAtGoal(tick))
    return create_reactive_sequence(
        "Navigate",
        ReplanIfDue(tick, context.path),
        create_reactive_selector("Until at goal", stay_at_goal, drive_or_recover),
    )


def build_recovery_tree(context: TreeContext) -> Behaviour:
    """Build the tree that clears one blocked path. Planning another path is left to Nav2."""
    tick = context.tick
    failure_report = create_sequence(
        "Report failure",
        PruneUnobservedPoints(tick, context.local_map),
        ReportClosedPath(tick, context.freezes, context.task),
    )
    open_path = create_selector(
        "Open the path",
        ReportOpenPath(tick, context.path, context.task),
        DriveToBlocker(tick, context.create_path_driver(), context.path),
        build_stall_recovery(context),
        build_blocker_recovery(context, IsBlockerPossiblyPerson(context.freezes, context.config.retry)),
        failure_report,
    )
    return create_reactive_sequence("Unfreeze", ReplanIfDue(tick, context.path), open_path)


def build_follow_path_tree(context: TreeContext, goal: FollowPathGoal) -> Behaviour:
    """Build the tree that follows an external path. Recoveries are left to Nav2."""
    driver = context.create_path_driver()
    return create_selector(
        "Follow path",
        FollowExternalPath(
            context.tick, goal, driver, context.pose_controller, context.head, context.path, context.task
        ),
        GiveUp(context.tick, context.task),
    )


def build_wander_tree(context: TreeContext, policy: WanderPolicy, beams: LaserBeams) -> Behaviour:
    """Build the tree that alternates between the wander policy and driving to unvisited floor."""
    tick = context.tick
    exploration = ExplorationState()
    controller = WanderController(policy, beams)
    # Without a goal there is no narrow gap that the robot has to pass.
    wander_driver = context.create_path_driver(controller, uses_narrow_passage_controller=False)
    wander_then_explore = create_sequence(
        "Wander, then explore",
        Wander(tick, controller, wander_driver, context.local_map, context.path, context.freezes, exploration),
        PlanToUnvisitedCells(tick, context.path, exploration),
        DriveToUnvisitedCells(tick, context.create_path_driver(), exploration),
    )
    return create_selector("Wander or recover", wander_then_explore, build_back_up_and_scan(context))


def build_idle_tree(context: TreeContext) -> Behaviour:
    """Build the tree that moves only the head."""
    return Idle(context.tick, context.head)
