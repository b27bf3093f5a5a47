"""The subtrees that recover from a freeze. Each succeeds when there is a path to try again."""

from py_trees.behaviour import Behaviour

from pepper_unfreeze_bt.behaviors.back_up import BackUp, PositionSelector
from pepper_unfreeze_bt.behaviors.inspect_blocker import (
    IdentifyPerson,
    RemoveDepartedPerson,
    RequestFaceView,
    ResetFreezeAfterDeparture,
    StartInspection,
    WaitAndInspect,
    WaitForDeparture,
)
from pepper_unfreeze_bt.behaviors.retry import PenalizeGap, ScanSurroundings
from pepper_unfreeze_bt.behaviors.select_touch_target import SelectTouchTarget
from pepper_unfreeze_bt.behaviors.speak import AnnounceTouch, AskToPass, ThankPerson, WaitForResponse
from pepper_unfreeze_bt.behaviors.touch import ApproachLimb, ReachForLimb, RetractArm
from pepper_unfreeze_bt.behaviors.yield_to_pedestrian import (
    DriveToWaitingPosition,
    PlanToWaitingPosition,
    RecordStoppedPedestrian,
    RecordWalkingBlocker,
    WaitForPedestrians,
)
from pepper_unfreeze_bt.blockers.standoff_pose import select_new_viewpoint, select_retreat_position
from pepper_unfreeze_bt.composites import (
    create_reactive_selector,
    create_reactive_sequence,
    create_selector,
    create_sequence,
)
from pepper_unfreeze_bt.conditions import (
    HasRequestsLeft,
    IsArmRetracted,
    IsBlockedWithRetriesLeft,
    IsBlockingPedestrian,
    IsPathClear,
    IsPedestrianPossiblyTrapped,
    IsStalledWithRetriesLeft,
    IsTouchAllowed,
    IsTouchRefused,
)
from pepper_unfreeze_bt.touch.attempt import TouchAttempt
from pepper_unfreeze_bt.touch.target_selection import TargetSelector
from pepper_unfreeze_bt.tree_context import TreeContext


def build_walking_pedestrian_recovery(context: TreeContext) -> Behaviour:
    """Pull aside for a person who keeps walking back and forth in front of the robot."""
    return create_sequence(
        "Yield to walking pedestrian",
        RecordWalkingBlocker(context.tick, context.local_map, context.freezes, context.config.yielding),
        IsBlockingPedestrian(context.freezes, context.config.retry),
        _build_pull_aside(context),
    )


def build_trapped_pedestrian_recovery(context: TreeContext) -> Behaviour:
    """Pull aside, once, for a person who has not moved when asked and may have no space to."""
    return create_sequence(
        "Yield to trapped pedestrian",
        RecordStoppedPedestrian(context.tick, context.local_map, context.freezes, context.config.yielding),
        IsPedestrianPossiblyTrapped(context.freezes),
        _build_pull_aside(context),
    )


def build_stall_recovery(context: TreeContext) -> Behaviour:
    """Penalize a gap that the planner considers open and the robot could not pass, and observe it again."""
    return create_sequence(
        "Recover from stall",
        IsStalledWithRetriesLeft(context.path, context.freezes, context.config.retry),
        PenalizeGap(context.tick, context.path, context.freezes),
        build_back_up_and_scan(context),
    )


def build_back_up_and_scan(context: TreeContext) -> Behaviour:
    """Back up from a stall, and clear stale points around it."""
    return create_sequence(
        "Back up and scan",
        _create_back_up(context, "BackUp", select_retreat_position, context.config.back_up.stall_distance_m),
        ScanSurroundings(context.tick, context.head, context.freezes, context.config.gaze),
    )


def build_blocker_recovery(context: TreeContext, *preconditions: Behaviour) -> Behaviour:
    """Wait, ask and touch, in that order, and stop at whichever step the path clears."""
    tick = context.tick
    clearance_check = create_reactive_sequence(
        "Check path",
        IsArmRetracted(tick),
        RemoveDepartedPerson(tick, context.local_map, context.path, context.interaction),
        IsPathClear(context.path, context.freezes, context.interaction),
    )
    recovery_steps = create_selector("Recovery steps", _build_person_interaction(context), _build_make_space(context))
    return create_sequence(
        "Recover from blocker",
        IsBlockedWithRetriesLeft(context.path, context.freezes, context.config.retry),
        *preconditions,
        StartInspection(tick, context.path, context.freezes, context.interaction),
        create_reactive_selector("Until path is clear", clearance_check, recovery_steps),
        ResetFreezeAfterDeparture(tick, context.freezes, context.interaction),
        ThankPerson(tick, context.path, context.freezes, context.interaction, context.config.unfreeze),
    )


def _build_pull_aside(context: TreeContext) -> Behaviour:
    return create_sequence(
        "Pull aside",
        PlanToWaitingPosition(context.tick, context.local_map, context.path, context.freezes),
        DriveToWaitingPosition(context.tick, context.create_path_driver(), context.path),
        WaitForPedestrians(context.tick, context.pose_controller, context.head, context.path, context.config.yielding),
    )


def _build_person_interaction(context: TreeContext) -> Behaviour:
    """Every branch of this subtree ends in a wait that fails, unless the clearance check preempts it."""
    tick = context.tick
    config = context.config
    request = create_sequence(
        "Ask",
        RequestFaceView(tick, context.interaction),
        HasRequestsLeft(context.freezes, config.unfreeze),
        AskToPass(tick, context.freezes, config.unfreeze),
        WaitForResponse(tick, context.inspector, config.unfreeze.answer_s),
    )
    touch_attempts = [_build_touch_attempt(context, index) for index in range(config.touch_gesture.max_attempt_count)]
    return create_sequence(
        "Interact with person",
        _create_back_up(context, "BackUp", select_retreat_position, config.unfreeze.room_m),
        WaitAndInspect(tick, context.inspector, config.unfreeze.wait_s),
        IdentifyPerson(
            tick, context.inspector, context.local_map, context.freezes, context.interaction, config.inspection
        ),
        create_selector("Ask, then touch", request, *touch_attempts),
    )


def _build_touch_attempt(context: TreeContext, attempt_index: int) -> Behaviour:
    tick = context.tick
    config = context.config
    interaction = context.interaction
    attempt = TouchAttempt()
    repositioning = [_build_repositioning(context)] if attempt_index > 0 else []
    return create_sequence(
        f"Touch attempt {attempt_index + 1}",
        IsTouchAllowed(tick, context.path, interaction, config.unfreeze),
        *repositioning,
        _create_target_selection(context, attempt),
        AnnounceTouch(tick, context.freezes, config.unfreeze),
        ApproachLimb(
            tick,
            context.pose_controller,
            context.head,
            context.base_placement,
            attempt,
            interaction,
            config.touch_gesture,
        ),
        ReachForLimb(tick, context.head, context.local_map, attempt, interaction, config.touch_gesture),
        RetractArm(tick, context.head, context.local_map, attempt, interaction, config.touch_gesture),
        _build_make_space(context),
    )


def _build_repositioning(context: TreeContext) -> Behaviour:
    """Move around the blocker if no limb was visible or reachable from the last position. Otherwise only back up."""
    distance_m = context.config.unfreeze.room_m
    viewpoint_change = create_sequence(
        "Change viewpoint",
        IsTouchRefused(context.interaction),
        _create_back_up(context, "MoveToNewViewpoint", select_new_viewpoint, distance_m),
    )
    back_up = _create_back_up(context, "BackUp", select_retreat_position, distance_m)
    return create_selector("Reposition", viewpoint_change, back_up)


def _build_make_space(context: TreeContext) -> Behaviour:
    return create_sequence(
        "Make space",
        _create_back_up(context, "BackUp", select_retreat_position, context.config.unfreeze.room_m),
        WaitForDeparture(context.tick, context.inspector, context.config.unfreeze.move_s),
    )


def _create_back_up(context: TreeContext, name: str, select_position: PositionSelector, distance_m: float) -> BackUp:
    return BackUp(
        name,
        context.tick,
        context.pose_controller,
        context.head,
        context.inspector,
        context.local_map,
        context.freezes,
        select_position,
        distance_m,
        context.config.back_up,
    )


def _create_target_selection(context: TreeContext, attempt: TouchAttempt) -> SelectTouchTarget:
    config = context.config
    selector = TargetSelector(
        context.local_map, context.base_placement, config.unfreeze.arms, config.touch_gesture, config.base_placement
    )
    return SelectTouchTarget(
        context.tick,
        context.inspector,
        selector,
        attempt,
        context.path,
        context.freezes,
        context.interaction,
        config.unfreeze.max_touches,
        config.touch_gesture,
        config.touch_eligibility,
    )
