"""The input and the output of one tick. State that outlives a tick is in `pepper_unfreeze_bt.state`."""

import math
from dataclasses import dataclass, field

from pepper_localmap.mapping.egocentric_view import EgocentricView
from pepper_model.geometry.se2 import ZERO_TWIST, Pose, Twist
from pepper_model.jit.record import Array, RecordArray
from pepper_model.robot.base import MAX_FORWARD_SPEED_MPS
from pepper_perception.people.point_cloud import PointCloudFrame, create_point_cloud
from pepper_perception.readings import SensorReadings
from pepper_policies.controllers.arm_trajectory import ReachGoal
from pepper_policies.controllers.gaze import HeadTarget
from pepper_policies.safety.arm_shield import Capsule

from pepper_unfreeze_bt.status import BehaviorState

STANDSTILL_VELOCITY = 0.02  # in m/s and rad/s; applies to each component of a twist


def is_base_still(measured_velocity: Twist, previous_command: Twist) -> bool:
    """Return whether the base neither moves nor has been commanded to."""
    return max(*map(abs, measured_velocity), *map(abs, previous_command)) < STANDSTILL_VELOCITY


@dataclass(frozen=True)
class TickInput:
    """What the navigation stack knows at the start of one control step. Leaves only read it.

    Attributes:
        readings: The sensor readings of this step.
        view: Obstacles, unobserved floor and pedestrians in the base frame.
        joint_positions: The joint positions that were last commanded, in rad. Shape (JOINT_COUNT,).
        previous_command: The base velocity that was last commanded.
        last_motion_time_s: The last time at which the base was not still.
        is_arm_extended: Whether a gesture is in progress or an arm is outside the footprint.
        is_touch_allowed: False while the operator has disabled touching or controls the head or the arms.
        camera_pitch_error_rad: The estimated mounting error of the depth camera.
    """

    readings: SensorReadings
    view: EgocentricView
    joint_positions: Array
    previous_command: Twist = ZERO_TWIST
    last_motion_time_s: float = -math.inf
    is_arm_extended: bool = False
    is_touch_allowed: bool = True
    camera_pitch_error_rad: float = 0.0

    @property
    def time_s(self) -> float:
        """The time on the robot's clock."""
        return self.readings.time_s

    @property
    def odom_pose(self) -> Pose:
        """The pose of the base in the odometry frame."""
        return self.readings.odom_pose

    @property
    def is_base_still(self) -> bool:
        """Whether the base neither moves nor has been commanded to."""
        return is_base_still(self.readings.twist, self.previous_command)

    @property
    def standstill_duration_s(self) -> float:
        """For how long the base has been still."""
        return self.time_s - self.last_motion_time_s

    def compute_distance_m(self, point_odom: Array) -> float:
        """Return the horizontal distance from the center of the base to `point_odom`, of shape (2,) or (3,)."""
        pose = self.readings.odom_pose
        return math.hypot(point_odom[0] - pose.x, point_odom[1] - pose.y)

    def compute_bearing_rad(self, point_odom: Array) -> float:
        """Return the direction of `point_odom`, of shape (2,), in the base frame."""
        forward_m, left_m = self.odom_pose.to_local(point_odom)
        return math.atan2(left_m, forward_m)

    def create_point_cloud(self, center_odom: Array) -> PointCloudFrame | None:
        """Return the depth points and detections around `center_odom`, or None if this step has no depth image."""
        readings = self.readings
        if readings.depth_mm is None:
            return None
        return create_point_cloud(
            readings.time_s,
            readings.depth_mm,
            readings.depth_camera,
            readings.joint_positions,
            readings.odom_pose,
            readings.detections or (),
            center_odom,
            self.camera_pitch_error_rad,
        )


@dataclass
class MotionRequest:
    """What the tree requests for one control step. The stack applies the speed limits and the shields to it.

    Attributes:
        velocity: The base velocity.
        max_speed_mps: The limit on the linear speed.
        is_forward_only: Whether the command filter limits reverse and lateral motion where pedestrians may be near.
        head_targets: The head moves toward each in turn. There are several if one leaf ends and the next one starts.
        reach_goal: Extends an arm. While it is None, an extended arm retracts.
        retraction_obstacles: The capsules that a retracting arm passes slowly. None keeps the last ones.
        speech: The text to speak.
        needs_detections: Whether the hand detector must run.
        state: The state of the leaf that was ticked last.
    """

    velocity: Twist = ZERO_TWIST
    max_speed_mps: float = MAX_FORWARD_SPEED_MPS
    is_forward_only: bool = False
    head_targets: list[HeadTarget] = field(default_factory=list)
    reach_goal: ReachGoal | None = None
    retraction_obstacles: RecordArray[Capsule] | None = None
    speech: str | None = None
    needs_detections: bool = False
    state: BehaviorState = BehaviorState.IDLE


class CurrentTick:
    """Gives the leaves, which are constructed once, the input and the request of the tick in progress."""

    input: TickInput
    request: MotionRequest

    def start(self, tick_input: TickInput) -> None:
        """Replace the input, and create an empty request."""
        self.input = tick_input
        self.request = MotionRequest()
