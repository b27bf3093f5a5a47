"""Follows the current plan until the robot freezes."""

from pepper_localmap.planning.path_tracker import update_path_progress

from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.control.freeze_detector import DetectedFreeze, FreezeDetector
from pepper_unfreeze_bt.control.path_follower import PathFollower
from pepper_unfreeze_bt.control.progress_checker import ProgressChecker
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory
from pepper_unfreeze_bt.state.path_state import PathState


class PathDriver:
    """Composes a path follower, a progress checker and a freeze detector. Each leaf that drives has its own."""

    def __init__(
        self,
        tick: CurrentTick,
        path: PathState,
        freezes: FreezeHistory,
        follower: PathFollower,
        progress_checker: ProgressChecker,
        freeze_detector: FreezeDetector,
    ) -> None:
        self.progress_checker = progress_checker
        self._tick = tick
        self._path = path
        self._freezes = freezes
        self._follower = follower
        self._freeze_detector = freeze_detector

    def reset(self) -> None:
        """Restart the progress check. A leaf calls this when it starts."""
        self.progress_checker.reset_baseline(self._tick.input)

    def try_follow_plan(self) -> bool:
        """Request one control period of motion along the plan or, if the robot is frozen, record the freeze.

        Returns:
            False if the robot is frozen. Having no plan counts as a freeze at the robot's position.
        """
        tick_input = self._tick.input
        plan = self._path.plan
        if plan is None:
            self.record_freeze(DetectedFreeze(tick_input.odom_pose.xy, is_blocked=False))
            return False
        tracked_path = self._path.tracked_path
        detector = self._freeze_detector
        remaining_distance_m = update_path_progress(tracked_path, tick_input.odom_pose)
        standoff_distance_m = detector.compute_standoff_distance_m(tick_input, plan, tracked_path)
        is_standstill_timed_out = detector.is_standstill_timed_out(tick_input)
        self.progress_checker.update_stall_timer(tick_input)
        freeze = detector.detect_freeze(tick_input, plan, tracked_path, standoff_distance_m, is_standstill_timed_out)
        if freeze is not None:
            self.record_freeze(freeze)
            return False
        time_since_progress_s = self.progress_checker.get_time_since_progress_s(tick_input.time_s)
        self._follower.request_motion(tracked_path, remaining_distance_m, standoff_distance_m, time_since_progress_s)
        return True

    def record_freeze(self, freeze: DetectedFreeze) -> None:
        """Make `freeze` the current event of the freeze history."""
        self._freezes.record_freeze(freeze.position_odom, self._tick.input.time_s, freeze.is_blocked)
