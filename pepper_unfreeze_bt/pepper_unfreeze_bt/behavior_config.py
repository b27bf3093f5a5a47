"""All configuration sections that the behavior trees read."""

from pepper_model.config import Config
from pepper_perception.people.touch_eligibility import TouchEligibilityConfig
from pepper_policies.controllers.gaze import GazeConfig
from pepper_policies.safety.arm_shield import ArmShieldConfig

from pepper_unfreeze_bt.behaviors.back_up import BackUpConfig
from pepper_unfreeze_bt.blockers.inspection import InspectionConfig
from pepper_unfreeze_bt.config import RetryConfig, UnfreezeConfig, YieldingConfig
from pepper_unfreeze_bt.control.freeze_detector import FreezeDetectorConfig
from pepper_unfreeze_bt.control.path_follower import PathFollowerConfig
from pepper_unfreeze_bt.control.pose_controller import PoseControllerConfig
from pepper_unfreeze_bt.control.progress_checker import ProgressCheckerConfig
from pepper_unfreeze_bt.touch.config import BasePlacementConfig, TouchConfig


class BehaviorConfig(Config):
    """One section per component. The navigation stack's configuration extends this class."""

    unfreeze: UnfreezeConfig = UnfreezeConfig()
    path_follower: PathFollowerConfig = PathFollowerConfig()
    progress_checker: ProgressCheckerConfig = ProgressCheckerConfig()
    freeze_detector: FreezeDetectorConfig = FreezeDetectorConfig()
    pose_controller: PoseControllerConfig = PoseControllerConfig()
    back_up: BackUpConfig = BackUpConfig()
    inspection: InspectionConfig = InspectionConfig()
    retry: RetryConfig = RetryConfig()
    yielding: YieldingConfig = YieldingConfig()
    touch_gesture: TouchConfig = TouchConfig()
    touch_eligibility: TouchEligibilityConfig = TouchEligibilityConfig()
    base_placement: BasePlacementConfig = BasePlacementConfig()
    gaze: GazeConfig = GazeConfig()
    arm_shield: ArmShieldConfig = ArmShieldConfig()
