"""The navigator: runs the `NavigationStack` on the driver's topics, and serves `FollowPath` and `Unfreeze`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from naoqi_bridge_msgs.msg import HandTouch
from nav2_msgs.action import FollowPath
from nav2_msgs.msg import SpeedLimit
from nav2_msgs.srv import ClearEntireCostmap
from pepper_localmap.static_map import StaticMap
from pepper_model.robot.base import MAX_FORWARD_SPEED_MPS, PERIOD_S
from pepper_perception.readings import SensorReadings
from pepper_unfreeze_bt.status import BehaviorState
from pydantic import Field
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from std_msgs.msg import String

from pepper_interfaces.action import Unfreeze
from pepper_runtime.command import Command
from pepper_runtime.config import StackConfig
from pepper_runtime.control_loop import ControlLoop, step_stack
from pepper_runtime.kernel_warmup import compile_in_subprocess, warm_up_kernels
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.nodes.actions.goal_manager import GoalManager, GoalParameters
from pepper_runtime.nodes.adapters.detection_client import DetectionClient
from pepper_runtime.nodes.adapters.event_recorder import EventRecorder, RecorderParameters
from pepper_runtime.nodes.adapters.gate_monitor import GATE_TIMEOUT_S, GateMonitor
from pepper_runtime.nodes.adapters.joint_ownership import JointOwnership
from pepper_runtime.nodes.adapters.joint_publisher import HEAD_JOINT_INDICES, JointPublisher
from pepper_runtime.nodes.adapters.map_subscriber import MapSubscriber
from pepper_runtime.nodes.adapters.marker_publisher import MarkerPublisher
from pepper_runtime.nodes.adapters.obstacle_publisher import ObstaclePublisher
from pepper_runtime.nodes.adapters.sensor_subscriber import SensorSubscriber
from pepper_runtime.nodes.adapters.supervision_publisher import SupervisionPublisher
from pepper_runtime.nodes.common import topics
from pepper_runtime.nodes.common.executor import freeze_gc, run_node
from pepper_runtime.nodes.common.lifecycle_node import ERROR, OK, WARN, PepperNode
from pepper_runtime.nodes.common.polling import read_messages
from pepper_runtime.nodes.common.qos import LATCHED_QOS
from pepper_runtime.options import StackOptions
from pepper_runtime.status import Fault, InhibitReason, InhibitStatus, StackWarning, Status
from pepper_runtime.timed_value import TimedValue

RESULT_RETENTION_S = 5  # short, because every status message of an action lists all retained goals
REST_COMMAND_PERIOD_STEPS = 10
MARKER_PERIOD_STEPS = 5
MIN_TIMER_PERIOD_S = 0.005


class NavigatorParameters(GoalParameters, RecorderParameters):
    """The navigator's ROS parameters. Each field of `stack` is one, named `section.key`, or `key` for `unfreeze`."""

    serve_follow_path: bool = Field(
        default=True, description="Act as Nav2's controller; false leaves that to controller_server"
    )
    touch: bool = Field(default=False, description="Allow touching the hand of a person who blocks the path")
    sonars: bool = Field(default=True, description="Treat sonar echoes that no other sensor explains as obstacles")
    drive_model: str = Field(default="", description="An ONNX file that replaces the default drive policy")
    reach_model: str = Field(default="", description="An ONNX file that replaces the default reach policy")
    wander_model: str = Field(default="", description="An ONNX file that replaces the default wander policy")
    stack: StackConfig = StackConfig()

    def to_stack_options(self) -> StackOptions:
        """Return the options of the `NavigationStack`."""
        return StackOptions(
            config=self.stack,
            latency_s=self.latency_s,
            drive_model=Path(self.drive_model) if self.drive_model else None,
            reach_model=Path(self.reach_model) if self.reach_model else None,
            wander_model=Path(self.wander_model) if self.wander_model else None,
        )


class NavigatorNode(PepperNode[NavigatorParameters]):
    """Connects the `NavigationStack` to ROS. `_run_step` is the control step, and runs once per `PERIOD_S`."""

    NAME = "navigator"
    PARAMETERS = NavigatorParameters

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._supervision = SupervisionPublisher(self)
        self._speech_publisher = self.create_publisher(*topics.SPEECH)
        self._state_publisher = self.create_publisher(String, "~/state", LATCHED_QOS)
        self._marker_publisher = MarkerPublisher(self)
        self._obstacle_publisher = ObstaclePublisher(self, self.config.base_frame)
        self._joint_publisher = JointPublisher(self)
        self._ownership = JointOwnership(self, self._joint_publisher, self.config.touch, self._is_gesture_active)
        # The servers exist before any model is loaded, because Nav2's behavior trees wait only briefly for them.
        self._action_servers = [
            self._create_action_server(Unfreeze, "~/unfreeze", lambda handle: self._goals.start_unfreeze(handle))
        ]
        if self.config.serve_follow_path:
            self._action_servers.append(
                self._create_action_server(
                    FollowPath, "follow_path", lambda handle: self._goals.start_follow_path(handle)
                )
            )
            self.create_service(ClearEntireCostmap, "local_costmap/clear_entirely_local_costmap", self._clear_costmap)

    def prepare(self) -> None:
        """Load the models and compile the kernels."""
        compile_in_subprocess()
        warm_up_kernels(self.config.to_stack_options())
        freeze_gc()

    def start(self) -> None:
        """Create a new stack and its inputs, and start the control loop."""
        static_map = StaticMap()
        self._stack = NavigationStack(static_map, self.config.to_stack_options())
        self._control_loop = ControlLoop(self._read_robot_state, self._run_step, self._refilter_command)
        self._sensors: SensorSubscriber = SensorSubscriber(
            self,
            self.config.stack.sensor_health,
            on_scan=self._control_loop.handle_readings,
            on_depth=self._control_loop.handle_readings,
            use_sonars=self.config.sonars,
        )
        self._map_subscriber = MapSubscriber(self, self._sensors, static_map)
        self._goals = GoalManager(self, self.config, self._stack, self._map_subscriber, self._record_abort)
        self._gate = GateMonitor(self)
        self._detections = DetectionClient(self, self._sensors)
        self._recorder = EventRecorder(self, self.config) if self.config.recording_limit_mb else None
        self._hand_touch_subscription = self.subscribe_polled(*topics.HAND_TOUCH)
        self.subscribe(SpeedLimit, "speed_limit", 10, self._handle_speed_limit)
        self._joint_publisher.start()
        self._supervision.reset()
        self._published_state: BehaviorState | None = None
        self._last_step = TimedValue(None)
        self._step_count = 0
        self._step_timer = self.create_periodic_timer(PERIOD_S, self._handle_step_timer)

    def stop(self) -> None:
        """Stop the base, retract the arm, abort the goal and save a pending recording."""
        shutdown = Status(Fault.NAVIGATOR_SHUTDOWN)
        self._supervision.publish_fault(shutdown)
        if self._stack.active_arm is not None:
            self._joint_publisher.move_to_rest()
        self._detections.request_detections(False)
        if self._goals.has_goal:
            self._goals.abort_goal(shutdown.text)
            self._record_abort(shutdown.text)
        if self._recorder is not None:
            self._recorder.close()

    def destroy_node(self) -> None:
        """Destroy the action servers too, which rclpy would leave in the graph."""
        for server in self._action_servers:
            server.destroy()
        super().destroy_node()

    def _create_action_server(
        self, action_type: type, name: str, on_accepted: Callable[[ServerGoalHandle], None]
    ) -> ActionServer:
        return ActionServer(
            self,
            action_type,
            name,
            execute_callback=lambda _: None,  # unused: `ActiveGoal.send_result` passes its own
            goal_callback=lambda _: GoalResponse.ACCEPT if self.is_active else GoalResponse.REJECT,
            handle_accepted_callback=on_accepted,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=RESULT_RETENTION_S,
        )

    def _run_step(self, readings: SensorReadings | None) -> Command:
        """Run one control step. `readings` is None if odometry or the joint states are stale."""
        now_s = self.get_time_s() if readings is None else readings.time_s
        self._gate.update(now_s)
        if readings is not None:
            readings = self._add_polled_inputs(self._add_map_pose(readings))
        goal_inhibit = self._goals.check_goal(self._gate, now_s)
        gesture_inhibit = self._check_gesture(readings is not None, now_s)
        self._apply_joint_ownership(readings)
        inhibit = gesture_inhibit or goal_inhibit or self._gate.inhibit
        command = step_stack(self._stack, self._sensors.synchronizer, readings, now_s, inhibit)
        self._publish_motion(command)
        self._schedule_step_timer(now_s)
        self._goals.update_goal(command, now_s)
        self._step_count += 1
        self._publish_outputs(command, readings is not None)
        self._report_command(command, now_s)
        if self._recorder is not None:
            self._recorder.record_step(readings, command, self._stack, self._gate.retained_stop_cause, now_s)
        return command

    def _refilter_command(self, readings: SensorReadings) -> None:
        """Integrate readings that arrive between two steps, and reduce the velocity at once if they require it."""
        self._supervision.publish_velocity_correction(self._stack.refilter_command(self._add_map_pose(readings)))
        if self._recorder is not None:
            self._recorder.record_readings(readings)

    def _handle_step_timer(self) -> None:
        now_s = self.get_time_s()
        if self._control_loop.handle_timer(now_s) is None:
            self._schedule_step_timer(now_s)

    def _schedule_step_timer(self, now_s: float) -> None:
        """Set the timer to the time at which the next step runs even without a depth frame."""
        wait_time_s = max(self._control_loop.get_wait_time_s(now_s), MIN_TIMER_PERIOD_S)
        self._step_timer.timer_period_ns = int(1e9 * wait_time_s)
        self._step_timer.reset()

    def _read_robot_state(self) -> SensorReadings | None:
        return self._sensors.read_robot_state()

    def _add_map_pose(self, readings: SensorReadings) -> SensorReadings:
        return self._map_subscriber.add_map_pose(readings, is_map_locked=self._goals.has_goal)

    def _add_polled_inputs(self, readings: SensorReadings) -> SensorReadings:
        hand_touches = read_messages(self._hand_touch_subscription)
        return replace(
            readings,
            detections=self._detections.read_detections(readings),
            sonar_ranges_m=self._sensors.read_sonar_ranges(readings.time_s),
            is_hand_touched=any(touch.state == HandTouch.STATE_PRESSED for touch in hand_touches),
            is_externally_driven=self._gate.is_externally_driven,
        )

    def _is_gesture_active(self) -> bool:
        return self.is_active and self._stack.active_arm is not None

    def _check_gesture(self, has_readings: bool, now_s: float) -> InhibitStatus | None:
        """Abort a gesture whose control was interrupted, and repeat the rest command until the arm is measured back.

        After an interruption, the gate or the dead-man is already retracting the arm, and commands may have been lost.
        """
        is_step_on_time = self._last_step.is_fresh(GATE_TIMEOUT_S, now_s) and not self._joint_publisher.has_process_hung
        self._last_step.update(None, now_s)
        if self._stack.active_arm is None:
            return None
        is_interrupted = not (has_readings and self._gate.is_driver_reachable and is_step_on_time)
        is_rest_command_due = self._stack.is_gesture_retraced and self._step_count % REST_COMMAND_PERIOD_STEPS == 0
        if is_interrupted or is_rest_command_due:
            self._stack.abort_gesture()
            self._joint_publisher.move_to_rest()
        return Status(InhibitReason.GESTURE_INTERRUPTED) if is_interrupted else None

    def _apply_joint_ownership(self, readings: SensorReadings | None) -> None:
        """Tell the stack whether it may touch, and adopt the measured head pose unless the stack controls the gaze."""
        self._stack.set_touch_allowed(self._ownership.is_touch_allowed)
        if readings is None:
            return
        is_base_driven = self._supervision.is_driving or readings.is_externally_driven
        if self._ownership.is_head_released or not is_base_driven:
            head_positions = readings.joint_positions[HEAD_JOINT_INDICES]
            self._joint_publisher.set_head_positions(head_positions)
            self._stack.set_head_positions(head_positions)

    def _publish_motion(self, command: Command) -> None:
        has_task = self._goals.has_goal or self.config.wander
        self._supervision.publish_command(command, has_task, self._stack.active_arm, self._gate.retained_stop_cause)
        self._joint_publisher.publish_positions(
            command.joint_positions, command.joint_trajectory, controls_head=not self._ownership.is_head_released
        )

    def _publish_outputs(self, command: Command, has_readings: bool) -> None:
        """Publish everything that is not time-critical."""
        odom_frame = self._sensors.odom_frame
        self._detections.request_detections(command.needs_detections)
        if command.speech:
            self._speech_publisher.publish(String(data=command.speech))
        if command.state is not self._published_state:
            self._published_state = command.state
            self._state_publisher.publish(String(data=command.state.value))
        if has_readings and command.fault is None:
            self._obstacle_publisher.publish_obstacles(self._stack.world_model, odom_frame, self._sensors.stamp_s)
        if self._step_count % MARKER_PERIOD_STEPS == 0 and command.hold_status is None:
            self._marker_publisher.publish_navigation(self._stack, command.state, odom_frame)

    def _report_command(self, command: Command, now_s: float) -> None:
        if command.fault is not None:
            self.report_status(ERROR, command.fault.text)
        elif command.inhibit is not None:
            self.report_status(WARN, command.inhibit.text)
        elif command.warning is not None:
            self.report_status(WARN, command.warning.text)
        elif self._ownership.is_touch_allowed and not self._detections.is_detector_alive(now_s):
            self.report_status(WARN, Status(StackWarning.NO_DETECTOR).text)
        else:
            self.report_status(OK, command.state.value)

    def _record_abort(self, cause: str) -> None:
        if self._recorder is not None:
            self._recorder.record_abort(cause)

    def _handle_speed_limit(self, message: SpeedLimit) -> None:
        """As in Nav2, a limit of zero removes the limit."""
        limit_mps = message.speed_limit * (MAX_FORWARD_SPEED_MPS / 100) if message.percentage else message.speed_limit
        self._stack.set_speed_limit(limit_mps if limit_mps > 0.0 else MAX_FORWARD_SPEED_MPS)

    def _clear_costmap(
        self, _: ClearEntireCostmap.Request, response: ClearEntireCostmap.Response
    ) -> ClearEntireCostmap.Response:
        """Serve Nav2's recovery. Only unconfirmed points are removed, because a table outside the view must stay."""
        if self.is_active:
            self._stack.clear_unconfirmed_points()
        return response


def main() -> None:
    """Run the `navigator` executable."""
    run_node(NavigatorNode)
