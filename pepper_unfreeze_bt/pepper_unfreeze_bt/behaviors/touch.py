"""The leaves of a touch: approach the limb, reach for it, and retract the arm."""

import math
from dataclasses import replace
from enum import Enum, auto

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_model.geometry.se2 import Pose
from pepper_model.geometry.se3 import Vector
from pepper_model.jit.record import Array
from pepper_model.robot.collision_geometry import FINGERTIP_LINK, LINK_RADII_M
from pepper_model.robot.joints import BODY_JOINT_INDICES
from pepper_model.robot.kinematics import compute_arm_frames, compute_fingertip_position
from pepper_perception.people.limb_fitting import LIMB_RADIUS_M
from pepper_perception.people.limb_tracker import MAX_STATIONARY_SPEED_MPS
from pepper_policies.controllers.arm_trajectory import ReachGoal
from pepper_policies.safety.arm_shield import compute_arm_clearance_m, create_capsules
from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.control.head_controller import HeadController
from pepper_unfreeze_bt.control.pose_controller import PoseController
from pepper_unfreeze_bt.state.interaction_state import InteractionState
from pepper_unfreeze_bt.status import BehaviorState, TouchRefusal
from pepper_unfreeze_bt.touch.attempt import LIMB_LENGTH_ABOVE_M, TouchAttempt
from pepper_unfreeze_bt.touch.base_placement import BasePlacementStrategy
from pepper_unfreeze_bt.touch.config import TouchConfig
from pepper_unfreeze_bt.touch.contact_estimator import ContactEstimator, ContactSample

# A standstill this long, once the base has had time to start, means that the shield has stopped the approach.
APPROACH_START_TIME_S = 1.0
APPROACH_STANDSTILL_TIMEOUT_S = 0.3

MIN_LIMB_LENGTH_BELOW_M = 0.06  # any limb extends at least this far below the point to touch
TARGET_OVERSHOOT_M = 0.025  # past the limb's surface, since the reach policy slows down at its target
LEVEL_TOLERANCE_M = 0.05  # the fingertip hovers until it is at most this far below the target
POSSIBLE_CONTACT_GAP_M = 0.015  # a reach that comes this near counts as a touch
MIN_ARM_MOTION_RAD = 0.02
MIN_REACH_PROGRESS_M = 0.01


class ApproachPhase(Enum):
    """The base moves to the placement, unless it is stopped early. It then waits for the standstill."""

    MOVING = auto()
    STOPPING = auto()


def get_next_phase(
    phase: ApproachPhase, elapsed_s: float, standstill_duration_s: float, config: TouchConfig
) -> ApproachPhase:
    """Return the phase of this tick. The approach stops for good at the timeout or when the shield has stopped it."""
    is_stopped_by_shield = elapsed_s > APPROACH_START_TIME_S and standstill_duration_s > APPROACH_STANDSTILL_TIMEOUT_S
    return ApproachPhase.STOPPING if is_stopped_by_shield or elapsed_s > config.approach_timeout_s else phase


class ApproachLimb(ActionLeaf):
    """Drives to the base placement while the head tracks the limb."""

    def __init__(
        self,
        tick: CurrentTick,
        pose_controller: PoseController,
        head: HeadController,
        strategy: BasePlacementStrategy,
        attempt: TouchAttempt,
        interaction: InteractionState,
        config: TouchConfig,
    ) -> None:
        super().__init__(tick, BehaviorState.APPROACH)
        self._pose_controller = pose_controller
        self._head = head
        self._strategy = strategy
        self._attempt = attempt
        self._interaction = interaction
        self._config = config

    def initialise(self) -> None:
        """Start moving, and remember the position of the limb for which the placement was planned."""
        super().initialise()
        self._phase = ApproachPhase.MOVING
        self._planned_target_odom = self._attempt.limb.center_odom.copy()

    def update(self) -> Status:
        """Succeed at rest with the limb in reach. Fail if the limb is lost or the base has stopped out of reach."""
        attempt = self._attempt
        attempt.track_limb(self.input, self._interaction.inspection)
        self.request.needs_detections = True
        self._interaction.joint_delay.add_sample(self.input)
        if not attempt.can_continue(self.input, self._config.approach_tracking_timeout_s):
            return Status.FAILURE
        self._head.track_point(attempt.limb.center_odom)
        self._update_placement()
        self._phase = get_next_phase(self._phase, self.elapsed_s, self.input.standstill_duration_s, self._config)
        if self._phase is ApproachPhase.MOVING:
            has_arrived = self._pose_controller.move_to_pose(
                attempt.placement.position_odom,
                attempt.placement.yaw_rad,
                self._config.approach_speed_mps,
                self._config.placement_tolerance_m,
            )
            return Status.SUCCESS if has_arrived else Status.RUNNING
        if not self.input.is_base_still:
            return Status.RUNNING
        should_reach = self._strategy.should_reach_from_here(self.input, attempt.limb.center_odom)
        return Status.SUCCESS if should_reach else Status.FAILURE

    def _update_placement(self) -> None:
        """Replan if the limb has moved, and stop translating if the base would get too near to feet."""
        attempt = self._attempt
        target_odom = attempt.limb.center_odom
        if math.dist(target_odom, self._planned_target_odom) > self._config.replan_distance_m:
            self._planned_target_odom = target_odom.copy()
            placement = self._strategy.update_placement(self.input, attempt.clearances, target_odom, attempt.placement)
            attempt.set_placement(placement)
        if attempt.clearances.is_approaching_feet(self.input):
            attempt.set_placement(replace(attempt.placement, position_odom=self.input.odom_pose.xy))


class ReachForLimb(ActionLeaf):
    """Extends the arm toward the limb until contact."""

    def __init__(
        self,
        tick: CurrentTick,
        head: HeadController,
        local_map: LocalMap,
        attempt: TouchAttempt,
        interaction: InteractionState,
        config: TouchConfig,
    ) -> None:
        super().__init__(tick, BehaviorState.REACH)
        self._head = head
        self._local_map = local_map
        self._attempt = attempt
        self._interaction = interaction
        self._config = config

    def initialise(self) -> None:
        """Reset the contact estimate and the progress check, and collect the obstacles in the arm's workspace."""
        super().initialise()
        fingertip_base = compute_fingertip_position(self.input.joint_positions, self._attempt.placement.arm)
        self._contact_estimator = ContactEstimator(np.array(fingertip_base[:2]), self._config)
        self._interaction.joint_delay.start_reach()
        self._start_positions = self.input.readings.joint_positions[BODY_JOINT_INDICES]
        self._progress_gap_m = math.inf
        self._progress_time_s = self.input.time_s
        self._attempt.store_workspace_points(self.input, self._interaction.inspection)

    def update(self) -> Status:
        """Succeed when the reach is over: on contact, at a timeout, if the limb is lost or if the joints lag."""
        attempt = self._attempt
        attempt.track_limb(self.input, self._interaction.inspection)
        self.request.needs_detections = True
        limb_base = self.input.odom_pose.to_local(attempt.limb.center_odom)
        sample = self._measure_gap(limb_base)
        self._contact_estimator.add_sample(sample)
        is_in_contact = self._contact_estimator.is_in_contact(sample) or self.input.readings.is_hand_touched
        uncertainty_m = attempt.compute_position_uncertainty_m(self.input.time_s)
        if is_in_contact or sample.commanded_gap_m < POSSIBLE_CONTACT_GAP_M + uncertainty_m:
            attempt.record_contact()
        self._update_progress(sample.commanded_gap_m)
        can_continue = attempt.can_continue(self.input, self._config.reach_tracking_timeout_s)
        self._interaction.joint_delay.add_sample(self.input)
        if self._interaction.joint_delay.delay_s > self._config.max_joint_delay_s and self._has_arm_moved():
            self._interaction.set_touch_refusal(TouchRefusal.JOINTS_TOO_SLOW)
            return Status.SUCCESS
        if is_in_contact or self._is_timed_out() or not can_continue:
            return Status.SUCCESS
        self.request.reach_goal = self._create_reach_goal(limb_base)
        return Status.RUNNING

    def _has_arm_moved(self) -> bool:
        """Return whether the arm is late rather than unresponsive, which the stack reports as a fault."""
        motion_rad = self.input.readings.joint_positions[BODY_JOINT_INDICES] - self._start_positions
        return bool(np.abs(motion_rad).max() > MIN_ARM_MOTION_RAD)

    def _measure_gap(self, limb_base: Array) -> ContactSample:
        """Measure the distance from the arm to the part of the limb that surely exists."""
        limb = self._attempt.limb
        arm = self._attempt.placement.arm
        joint_positions = self._head.predict_joint_positions()
        fingertip_base = np.array(compute_fingertip_position(joint_positions, arm))
        capsule = create_capsules(
            limb_base[None],
            limb_base[2] - MIN_LIMB_LENGTH_BELOW_M,
            limb_base[2] + LIMB_LENGTH_ABOVE_M,
            limb.estimate_radius_toward(self.input.odom_pose.to_parent(fingertip_base)),
            is_touchable=True,
        )
        is_stationary = bool(np.linalg.norm(limb.velocity_mps) < MAX_STATIONARY_SPEED_MPS)
        return ContactSample(
            fingertip_base=fingertip_base[:2],
            limb_base=np.array((capsule[0].x, capsule[0].y)),
            commanded_gap_m=compute_arm_clearance_m(joint_positions, arm, capsule, True),
            measured_gap_m=compute_arm_clearance_m(self.input.readings.joint_positions, arm, capsule, True),
            is_limb_position_reliable=is_stationary and not limb.is_extrapolated,
        )

    def _update_progress(self, gap_m: float) -> None:
        if gap_m < self._progress_gap_m - MIN_REACH_PROGRESS_M:
            self._progress_gap_m = gap_m
            self._progress_time_s = self.input.time_s

    def _is_timed_out(self) -> bool:
        is_stalled = self.input.time_s - self._progress_time_s > self._config.reach_stall_timeout_s
        return is_stalled or self.elapsed_s > self._config.reach_timeout_s

    def _create_reach_goal(self, limb_base: Array) -> ReachGoal:
        velocity_base = Pose(0.0, 0.0, self.input.odom_pose.yaw).to_local(self._attempt.limb.velocity_mps)
        obstacles = self._attempt.create_obstacle_capsules(
            self.input, self._local_map, LIMB_RADIUS_M, is_touchable=True, latency_s=self._config.reach_latency_s
        )
        return ReachGoal(
            self._attempt.placement.arm,
            self._compute_target_base(limb_base, velocity_base),
            (velocity_base[0], velocity_base[1], 0.0),
            obstacles,
            is_link_slow=self._interaction.joint_delay.is_link_slow(self._config.slow_link_delay_s),
        )

    def _compute_target_base(self, limb_base: Array, velocity_base: Array) -> Vector:
        """Return the fingertip's target, on the side of the limb that faces the shoulder.

        The target is past the surface only if the limb is stationary and the fingertip has risen to its height.
        """
        joint_positions = self.input.joint_positions
        arm = self._attempt.placement.arm
        to_shoulder = (compute_arm_frames(joint_positions, arm).shoulder - limb_base) * (1, 1, 0)
        is_level = limb_base[2] - compute_fingertip_position(joint_positions, arm)[2] < LEVEL_TOLERANCE_M
        is_stationary = np.linalg.norm(velocity_base) < MAX_STATIONARY_SPEED_MPS
        gap_m = -TARGET_OVERSHOOT_M if is_level and is_stationary else self._config.hover_distance_m
        offset_m = LIMB_RADIUS_M + LINK_RADII_M[FINGERTIP_LINK] + gap_m
        predicted_limb_base = limb_base + self._config.reach_latency_s * velocity_base
        x, y, z = predicted_limb_base + to_shoulder / np.linalg.norm(to_shoulder) * offset_m
        return x, y, z


class RetractArm(ActionLeaf):
    """Supplies the obstacles for the retraction, which the stack runs whenever no leaf requests a reach."""

    def __init__(
        self,
        tick: CurrentTick,
        head: HeadController,
        local_map: LocalMap,
        attempt: TouchAttempt,
        interaction: InteractionState,
        config: TouchConfig,
    ) -> None:
        super().__init__(tick, BehaviorState.RETRACT)
        self._head = head
        self._local_map = local_map
        self._attempt = attempt
        self._interaction = interaction
        self._config = config

    def update(self) -> Status:
        """Run until the arm is back or the timeout. Then succeed if the attempt made contact, and fail otherwise."""
        attempt = self._attempt
        self._head.track_point(attempt.limb.center_odom)
        attempt.track_limb(self.input, self._interaction.inspection)
        self.request.needs_detections = True
        # As a thin, untouchable capsule, the limb does not hold the departing arm to the contact speed.
        self.request.retraction_obstacles = attempt.create_obstacle_capsules(
            self.input, self._local_map, limb_radius_m=0.0, is_touchable=False, latency_s=self._config.reach_latency_s
        )
        if self.input.is_arm_extended and self.elapsed_s < self._config.retract_timeout_s:
            return Status.RUNNING
        return Status.SUCCESS if attempt.has_made_contact else Status.FAILURE
