"""The navigation stack: one step from sensor readings to a command. `NavigationStack.step` is the whole algorithm."""

import math
from functools import lru_cache, partial

from pepper_localmap.mapping.local_map import prune_unobserved_points
from pepper_localmap.planning.global_planner import GlobalPlanner, Plan
from pepper_localmap.static_map import StaticMap
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST, Twist
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_model.robot.joints import HEAD_PITCH, HEAD_YAW, STAND_POSITIONS_RAD
from pepper_perception.readings import SensorReadings
from pepper_policies.controllers.arm_trajectory import ArmTrajectory, ReachGoal, simulate_reach
from pepper_policies.learned.drive import DRIVE_SPEC
from pepper_policies.learned.onnx_policy import OnnxPolicy
from pepper_policies.learned.reach import REACH_SPEC, create_reach_controller
from pepper_policies.learned.wander import WanderPolicy
from pepper_policies.safety.command_filter import CommandFilter
from pepper_policies.safety.speed_limits import SpeedLimit
from pepper_unfreeze_bt.blackboard import MotionRequest, TickInput, is_base_still
from pepper_unfreeze_bt.control.drive_controllers import LearnedDriveController, PurePursuitController
from pepper_unfreeze_bt.executor import BehaviorExecutor
from pepper_unfreeze_bt.recovery_planners import select_recovery_planner
from pepper_unfreeze_bt.reference_path import FollowPathGoal
from pepper_unfreeze_bt.status import BehaviorState, TaskOutcome
from pepper_unfreeze_bt.trees import (
    Task,
    create_follow_path_task,
    create_idle_task,
    create_navigation_task,
    create_recovery_task,
    create_wander_task,
)

from pepper_runtime.base_controller import BaseController
from pepper_runtime.command import Command
from pepper_runtime.inputs.depth_correction import DepthCorrector
from pepper_runtime.inputs.odometry_correction import OdometryCorrector
from pepper_runtime.joint_controller import JointController
from pepper_runtime.monitors.command_tracking import BaseTrackingMonitor, JointTrackingMonitor
from pepper_runtime.options import StackOptions
from pepper_runtime.status import (
    Fault,
    FaultStatus,
    InhibitStatus,
    StackWarning,
    Status,
    WarningStatus,
    describe_invalid_output,
)
from pepper_runtime.world_model import WorldModel, get_limit_warning

REACH_SIMULATION_CACHE_SIZE = 512
# NAOqi's base protection refuses a move toward anything within 0.1 m. The margin that avoids it allows for map errors.
PROTECTION_MARGIN_M = 0.14
PROTECTION_SUSPECT_CLEARANCE_M = 0.2  # A base that does not move this near to an obstacle may be held by it.


class NavigationStack:
    """Connects the world model, the behavior tree, the policies and the shields. It starts in the idle task.

    Attributes:
        options: What the stack was built from.
        world_model: The local map and the safe speed.
        depth_corrector: The depth camera's calibration.
        executor: Runs the behavior tree. It is public for tests and benchmarks; nodes use the stack's methods.
    """

    def __init__(self, static_map: StaticMap, options: StackOptions | None = None) -> None:
        """Load the drive and reach policies.

        Raises:
            InputError: A model file is unusable, or scan registration is requested without kiss-icp.
        """
        options = options or StackOptions()
        config = options.config
        self.options = options
        self.world_model = WorldModel(static_map, options.latency_s, config, options.required_sensors)
        self._odometry_corrector = OdometryCorrector() if options.register_scans else None
        self.depth_corrector = DepthCorrector(config.depth_calibration)
        self._drive_policy = OnnxPolicy(DRIVE_SPEC, options.drive_model)
        self._reach_policy = OnnxPolicy(REACH_SPEC, options.reach_model)
        self._wander_policy: WanderPolicy | None = None
        reach_controller = create_reach_controller(self._reach_policy)
        simulate_shielded_reach = partial(simulate_reach, reach_controller, shield_config=config.arm_shield)
        self.executor = BehaviorExecutor(
            self.world_model.local_map,
            config,
            LearnedDriveController(self._drive_policy) if options.use_drive_policy else PurePursuitController(),
            lru_cache(REACH_SIMULATION_CACHE_SIZE)(simulate_shielded_reach),
            options.base_placement,
        )
        command_filter = CommandFilter(config.base_shield, options.latency_s, options.shield)
        self._base = BaseController(command_filter, self.world_model.egocentric_view)
        self._joints = JointController(ArmTrajectory(reach_controller, config.arm_shield))
        self._readings = SensorReadings(-math.inf, IDENTITY_POSE, IDENTITY_POSE, ZERO_TWIST, STAND_POSITIONS_RAD.copy())
        self._request = MotionRequest()
        self._last_motion_time_s = -math.inf
        self._is_touch_allowed = True
        self.start_idle()

    def step(self, readings: SensorReadings, inhibit: InhibitStatus | None = None) -> Command:
        """Run one control step. Call it once every `PERIOD_S`.

        Args:
            readings: The odometry and the joints, with any scan, depth frame and detections that are new.
            inhibit: A reason not to drive. The stack then only moves the head and updates the map.
        """
        self._readings = self._preprocess_readings(readings)
        self._request = MotionRequest()
        sensor_fault = self._update_world_model(self._readings)
        if sensor_fault:
            return self.halt(sensor_fault)
        calibration_fault = self.depth_corrector.find_fault()
        if calibration_fault:
            self._sweep_head()  # The calibration needs new views to recover.
            return self.halt(calibration_fault)
        speed_limit = self.depth_corrector.limit_speed(self.world_model.compute_speed_limit())
        if inhibit:
            return self._step_inhibited(inhibit, speed_limit)
        self._update_standstill()
        self._request = self.executor.tick(self._create_tick_input())
        self._apply_head_targets()
        joint_trajectory = self._joints.move_arm(self._request, self._readings.joint_positions)
        policy_fault = self._check_policy_outputs()
        if policy_fault:
            return self.halt(policy_fault)
        limit_reason = self._base.update_command(self._request, self._readings, speed_limit, self.is_arm_extended)
        warning = self._check_command_tracking() or self._find_warning(speed_limit)
        return Command(
            velocity=self._base.command,
            joint_positions=self.joint_positions,
            state=self._request.state,
            speech=self._request.speech,
            needs_detections=self._request.needs_detections,
            outcome=self.executor.outcome,
            safe_speed_mps=speed_limit.speed_mps,
            warning=warning,
            joint_trajectory=joint_trajectory,
            limit_reason=limit_reason,
        )

    def refilter_command(self, readings: SensorReadings) -> Twist:
        """Integrate readings that arrived between two steps, and return the last velocity or a safer one."""
        if self._update_world_model(self._preprocess_readings(readings)):
            self._base.stop()
        else:
            self._base.recheck_command(readings.twist)
        return self._base.command

    def halt(self, fault: FaultStatus) -> Command:
        """Replace one step: stop the base, retract the arm, and restart the task's tree at the next step."""
        return self._stop_motion(fault=fault)

    def start_task(self, task: Task) -> None:
        """Replace the running task. An extended arm is retracted before the base moves again."""
        self.executor.start(task, self._readings.time_s)
        self._set_protection_margin(False)
        self._joint_monitor = JointTrackingMonitor(self.options.config.command_tracking)

    def start_idle(self) -> None:
        """Stand still, and move only the head."""
        self.start_task(create_idle_task())

    def start_navigation(self, goal_map: Array) -> None:
        """Plan and drive to a position in the map frame, without Nav2. `goal_map` is in m, shape (2,)."""
        planner = GlobalPlanner(self.world_model.static_map, goal_map, self.options.config.planner)
        self.start_task(create_navigation_task(planner))

    def start_path_following(self, goal: FollowPathGoal) -> None:
        """Follow an external planner's path. The caller may replace `goal.path` at any time."""
        self.start_task(create_follow_path_task(goal))

    def start_recovery(self, path_odom: Array | None, goal_odom: Array) -> None:
        """Drive up to the person who blocks the path, and run the recovery steps until the path is clear.

        Args:
            path_odom: The rest of the blocked path, in m. Shape (n, 2). None needs a static map to plan on.
            goal_odom: The goal position, in m. Shape (2,).
        """
        planner = select_recovery_planner(
            self.executor.freezes,
            self.world_model.local_map,
            self.world_model.static_map,
            path_odom,
            goal_odom,
            self.options.config.planner,
        )
        self.start_task(create_recovery_task(planner))

    def start_wandering(self) -> None:
        """Drive towards open space without a goal. The first call loads the wander policy."""
        if self._wander_policy is None:
            self._wander_policy = WanderPolicy(self.options.wander_model)
        self.start_task(create_wander_task(self._wander_policy, self.world_model.beams))

    def set_speed_limit(self, speed_mps: float) -> None:
        """Set the operator's limit on the base's translational speed."""
        self._base.operator_limit_mps = speed_mps

    def set_touch_allowed(self, is_allowed: bool) -> None:
        """Allow or forbid the recovery step that touches a person's hand."""
        self._is_touch_allowed = is_allowed

    def set_head_positions(self, head_positions: Array) -> None:
        """Overwrite the commanded (yaw, pitch) of the head, in rad, after another node has moved it."""
        self._joints.positions[[HEAD_YAW, HEAD_PITCH]] = head_positions

    def abort_gesture(self) -> None:
        """Command the arm's rest position without retracing the gesture, because something else may have moved it."""
        self._joints.abort_gesture()

    def clear_unconfirmed_points(self) -> None:
        """Remove the points that border no observed floor, which drift may have misplaced. All others stay."""
        prune_unobserved_points(self.world_model.local_map)

    @property
    def readings(self) -> SensorReadings:
        """The preprocessed readings of the last `step`."""
        return self._readings

    @property
    def joint_positions(self) -> Array:
        """A copy of the commanded joint positions, in rad. Shape (JOINT_COUNT,)."""
        return self._joints.positions.copy()

    @property
    def active_arm(self) -> int | None:
        """The arm that is in a gesture, `RIGHT_ARM` or `LEFT_ARM`."""
        return self._joints.active_arm

    @property
    def is_gesture_retraced(self) -> bool:
        """Whether the commanded positions have retraced the whole gesture. The joints may still be on their way."""
        return self._joints.is_gesture_retraced

    @property
    def is_arm_extended(self) -> bool:
        """Whether a gesture is active, or an arm is measured outside the base's footprint."""
        return self._joints.is_arm_extended

    @property
    def reach_goal(self) -> ReachGoal | None:
        """What the arm was reaching for in the last step."""
        return self._request.reach_goal

    @property
    def plan(self) -> Plan | None:
        """The path that is being followed."""
        return self.executor.plan

    @property
    def plan_time_s(self) -> float:
        """When `plan` was last replaced."""
        return self.executor.plan_time_s

    @property
    def freeze_position_odom(self) -> Array | None:
        """The position of the most recent blocker or stall, in m. Shape (2,)."""
        freezes = self.executor.freezes
        return freezes[-1].position_odom if freezes else None

    def _preprocess_readings(self, readings: SensorReadings) -> SensorReadings:
        if self._odometry_corrector:
            readings = self._odometry_corrector.correct_odometry(readings)
        readings = self.depth_corrector.correct_readings(readings)
        if self.depth_corrector.pop_map_invalidation():
            self.world_model.local_map.clear_camera_evidence()
        return readings

    def _update_world_model(self, readings: SensorReadings) -> FaultStatus | None:
        """Integrate `readings`. An odometry jump also ends the task, whose positions are then invalid."""
        fault = self.world_model.update(readings)
        if fault and fault.code is Fault.ODOMETRY_JUMP:
            self.executor.handle_odometry_jump()
        return fault

    def _update_standstill(self) -> None:
        """Record when the base last moved. At a standstill, make sure that the shield lets it leave."""
        if is_base_still(self._readings.twist, self._base.command):
            self.world_model.mark_footprint_observed()
        else:
            self._last_motion_time_s = self._readings.time_s

    def _create_tick_input(self) -> TickInput:
        return TickInput(
            readings=self._readings,
            view=self.world_model.egocentric_view,
            joint_positions=self._joints.positions,
            previous_command=self._base.command,
            last_motion_time_s=self._last_motion_time_s,
            is_arm_extended=self._joints.is_arm_extended,
            is_touch_allowed=self._is_touch_allowed,
            is_camera_calibrated=self.depth_corrector.is_calibrated,
        )

    def _step_inhibited(self, inhibit: InhibitStatus, speed_limit: SpeedLimit) -> Command:
        """Keep the head sweeping and report the safe speed, which whoever else drives the base still needs."""
        self._sweep_head()
        return self._stop_motion(inhibit=inhibit, safe_speed_mps=speed_limit.speed_mps)

    def _sweep_head(self) -> None:
        self._request = self.executor.tick_idle(self._create_tick_input())
        self._apply_head_targets()

    def _apply_head_targets(self) -> None:
        """Move the head. Its sweep is adjusted to the calibration, whichever controller drives the base."""
        request = self._request
        if request.state is BehaviorState.DRIVE or (request.state is BehaviorState.IDLE and request.head_targets):
            request.head_targets = self.depth_corrector.adjust_sweep(request.head_targets, self._readings.time_s)
        self.executor.apply_head_targets(request, self._joints.positions)

    def _stop_motion(
        self, *, fault: FaultStatus | None = None, inhibit: InhibitStatus | None = None, safe_speed_mps: float = 0.0
    ) -> Command:
        """Stop the base, interrupt the tree and retract the arm by one period."""
        self._base.stop()
        self.executor.interrupt()
        joint_trajectory = self._joints.move_arm(MotionRequest(), self._readings.joint_positions)
        return Command(
            velocity=ZERO_TWIST,
            joint_positions=self.joint_positions,
            state=BehaviorState.NO_DATA,
            outcome=self.executor.outcome,
            safe_speed_mps=safe_speed_mps,
            fault=fault,
            inhibit=inhibit,
            joint_trajectory=joint_trajectory,
        )

    def _check_policy_outputs(self) -> FaultStatus | None:
        """End the task and return a fault if a policy has produced a non-finite action since the last check."""
        policies = (self._drive_policy, self._reach_policy, self._wander_policy)
        model_paths = [policy.pop_invalid_output() for policy in policies if policy]
        if not any(model_paths):
            return None
        self.executor.set_outcome(TaskOutcome.POLICY_FAULT)
        details = (describe_invalid_output(path) for path in model_paths if path)
        return Status(Fault.POLICY_FAILURE, "; ".join(details))

    def _check_command_tracking(self) -> WarningStatus | None:
        """Warn if the base or a joint does not follow its commands. The base and the arm also end the task."""
        self._base_monitor.update(self._base.command, self._readings.odom_pose)
        if self._base_monitor.is_base_unresponsive() and self._may_be_held_by_protection():
            self._base.stop()
            self._set_protection_margin(True)
        if self._base_monitor.is_base_unresponsive():
            self._base.stop()
            self.executor.set_outcome(TaskOutcome.BASE_UNRESPONSIVE)
            return Status(StackWarning.BASE_NOT_MOVING)
        self._joint_monitor.update(self._joints.positions, self._readings.joint_positions, self.active_arm is not None)
        warning = self._joint_monitor.get_warning()
        if warning is StackWarning.ARM_NOT_FOLLOWING:
            self.executor.set_outcome(TaskOutcome.ARM_STUCK)
        return None if warning is None else Status(warning)

    def _may_be_held_by_protection(self) -> bool:
        clearance_m = self.world_model.egocentric_view.get_nearest_obstacle_range_m() - BASE_RADIUS_M
        return not self._has_protection_margin and clearance_m < PROTECTION_SUSPECT_CLEARANCE_M

    def _set_protection_margin(self, is_enabled: bool) -> None:
        """Widen the shield's margins to avoid NAOqi's base protection, or restore them. Restart the base's monitor."""
        self._has_protection_margin = is_enabled
        options = self.options
        margins = {"margin_m": PROTECTION_MARGIN_M, "narrow_gap_margin_m": PROTECTION_MARGIN_M} if is_enabled else {}
        shield_config = options.config.base_shield.model_copy(update=margins)
        self._base.set_command_filter(CommandFilter(shield_config, options.latency_s, options.shield))
        self._base_monitor = BaseTrackingMonitor(options.config.command_tracking)

    def _find_warning(self, speed_limit: SpeedLimit) -> WarningStatus | None:
        """Return a warning about degraded depth, or else about why a blocker is not touched."""
        # During a gesture the person is inside the camera's blind zone, so invalid depth is expected.
        depth_warning = None if self.is_arm_extended else get_limit_warning(speed_limit)
        if depth_warning:
            return depth_warning
        touch_refusal = self.executor.touch_refusal
        if touch_refusal and self._request.state is not BehaviorState.DRIVE:
            return Status(StackWarning.TOUCH_REJECTED, touch_refusal.value)
        return None
