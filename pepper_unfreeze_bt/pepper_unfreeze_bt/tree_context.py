"""The state and the components from which the tree builders give each leaf the ones that it uses."""

from pepper_localmap.mapping.local_map import LocalMap

from pepper_unfreeze_bt.behavior_config import BehaviorConfig
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.blockers.inspector import BlockerInspector
from pepper_unfreeze_bt.control.drive_controllers import DriveController
from pepper_unfreeze_bt.control.freeze_detector import FreezeDetector
from pepper_unfreeze_bt.control.head_controller import HeadController
from pepper_unfreeze_bt.control.path_driver import PathDriver
from pepper_unfreeze_bt.control.path_follower import PathFollower
from pepper_unfreeze_bt.control.pose_controller import PoseController
from pepper_unfreeze_bt.control.progress_checker import ProgressChecker
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory
from pepper_unfreeze_bt.state.interaction_state import InteractionState
from pepper_unfreeze_bt.state.path_state import PathState
from pepper_unfreeze_bt.state.task_state import TaskState
from pepper_unfreeze_bt.touch.base_placement import BasePlacementStrategy


class TreeContext:
    """Constructs the objects that all trees of one robot share. Only builders receive it, never a leaf."""

    def __init__(
        self,
        local_map: LocalMap,
        config: BehaviorConfig,
        controller: DriveController,
        base_placement: BasePlacementStrategy,
    ) -> None:
        self.local_map = local_map
        self.config = config
        self.controller = controller
        self.base_placement = base_placement

        self.tick = CurrentTick()
        self.task = TaskState()
        self.path = PathState(local_map)
        self.freezes = FreezeHistory()
        self.interaction = InteractionState(config.inspection, config.touch_eligibility)

        self.head = HeadController(self.tick, config.gaze)
        self.pose_controller = PoseController(self.tick, config.pose_controller)
        self.inspector = BlockerInspector(self.tick, self.head, local_map, self.path, self.freezes, self.interaction)

    def create_path_driver(
        self, controller: DriveController | None = None, uses_narrow_passage_controller: bool = True
    ) -> PathDriver:
        """Return a new driver for one leaf. `controller` replaces the configured drive controller."""
        config = self.config
        follower = PathFollower(
            self.tick, self.head, controller or self.controller, config.path_follower, uses_narrow_passage_controller
        )
        progress_checker = ProgressChecker(config.progress_checker)
        freeze_detector = FreezeDetector(self.local_map, progress_checker, config.freeze_detector)
        return PathDriver(self.tick, self.path, self.freezes, follower, progress_checker, freeze_detector)
