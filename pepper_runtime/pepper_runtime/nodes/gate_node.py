"""The gate: the only publisher of `cmd_vel`. It has its own process, so that the policies cannot delay a stop."""

from contextlib import suppress
from functools import partial
from typing import Any

import geometry_msgs.msg
import numpy as np
from action_msgs.srv import CancelGoal
from naoqi_bridge_msgs.msg import Bumper, HeadTouch
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.jit.record import Array
from pepper_model.robot.base import limit_twist
from pepper_model.robot.collision_geometry import is_outside_footprint
from pepper_model.robot.joints import BODY_JOINT_INDICES, STAND_POSITIONS_RAD
from pydantic import Field
from rclpy.qos import QoSProfile
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

import pepper_interfaces.msg
from pepper_interfaces.msg import GateState, LinkState
from pepper_runtime.inputs.message_conversion import parse_joint_positions
from pepper_runtime.nodes.adapters.joint_publisher import JointPublisher
from pepper_runtime.nodes.common import topics
from pepper_runtime.nodes.common.executor import freeze_gc, run_node
from pepper_runtime.nodes.common.lifecycle_node import ERROR, OK, WARN, PepperNode
from pepper_runtime.nodes.common.parameters import NodeParameters
from pepper_runtime.nodes.common.polling import NO_EVENT_CALLBACKS, read_latest_message, read_messages
from pepper_runtime.nodes.common.qos import LATCHED_QOS, create_best_effort_qos
from pepper_runtime.nodes.common.topic_names import LINK_STATE_TOPIC, SUPERVISION_TOPIC
from pepper_runtime.nodes.common.twists import parse_twist
from pepper_runtime.status import InhibitReason, Status, format_status
from pepper_runtime.timed_value import TimedValue
from pepper_runtime.velocity_gate import GateDecision, Supervision, VelocityGate
from pepper_runtime.velocity_output import REPEAT_PERIOD_S, VelocityOutput

WATCHDOG_PERIOD_S = 0.11  # with the gate's command timeout, this keeps a stop under 0.3 s
JOINT_CHANGE_TOLERANCE_RAD = 0.01  # 4 mm at a fingertip
CANCELED_ACTIONS = ("navigate_to_pose", "navigate_through_poses", "follow_waypoints", "follow_path")
UNCOMMANDED_MOTION_MESSAGE = "the base moved without a command from the gate, so it was stopped"


class GateParameters(NodeParameters):
    """The gate's ROS parameters."""

    require_dead_man: bool = Field(default=True, description="Hold the base unless robot_link reports no fault")
    driver_timeout_s: float = Field(
        default=0.25, ge=0.1, le=1, description="Hold the base after this long without valid joint_states, in s"
    )


class GateNode(PepperNode[GateParameters]):
    """Feeds a `VelocityGate` from its topics, and publishes the selected velocity and the heartbeat `gate/state`."""

    NAME = "gate"
    PARAMETERS = GateParameters

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._gate = VelocityGate(self.config.require_dead_man, self.config.driver_timeout_s)
        self._output = VelocityOutput(self._publish_velocity, self._read_measured_velocity)
        self._velocity_publisher = self.create_publisher(*topics.VELOCITY)
        self._velocity_message = geometry_msgs.msg.Twist()
        self._state_publisher = self.create_publisher(GateState, "~/state", 1)
        self._state_message = GateState()
        self._published_state: TimedValue[dict[str, str | bool]] = TimedValue({})
        self._joint_publisher = JointPublisher(self)
        self._cancel_clients = [
            self.create_client(CancelGoal, f"{action}/_action/cancel_goal") for action in CANCELED_ACTIONS
        ]
        self.create_service(Trigger, "~/reset", self._reset_stop)
        self._subscribe_to_stops()
        self._checked_joint_positions: Array | None = None
        self._is_arm_extended = True
        self._is_emergency_stop_on = False
        self._may_restore_stop = True  # until the first supervision or reset
        self._has_other_publishers = False

    def prepare(self) -> None:
        """Compile the kernels."""
        is_outside_footprint(STAND_POSITIONS_RAD.copy())
        limit_twist(ZERO_TWIST, 0.0)
        freeze_gc()

    def start(self) -> None:
        """Subscribe to the velocity sources and to the state of the driver and of robot_link."""
        qos = create_best_effort_qos(1)
        self._joint_subscription = self.subscribe_polled(*topics.JOINT_STATES)
        self._odometry_subscription = self.subscribe_polled(*topics.ODOMETRY)
        self._link_subscription = self.subscribe_polled(LinkState, LINK_STATE_TOPIC, qos)
        self.subscribe(pepper_interfaces.msg.Supervision, SUPERVISION_TOPIC, qos, self._handle_supervision)
        self.subscribe(
            geometry_msgs.msg.Twist, "cmd_vel_gate", qos, partial(self._handle_velocity, self._gate.controller)
        )
        self.subscribe(
            geometry_msgs.msg.Twist, "cmd_vel_teleop", qos, partial(self._handle_velocity, self._gate.teleop)
        )
        self._watchdog = self.create_periodic_timer(WATCHDOG_PERIOD_S, self._update_output)
        self._output.start_zero_repeat(self.get_time_s())

    def stop(self) -> None:
        """Stop the base and retract a gesturing arm."""
        self._output.halt(self.get_time_s())
        if self._state_message.arm:
            self._joint_publisher.move_to_rest()
        self._publish_inactive_state(InhibitReason.GATE_SHUTDOWN, is_halting=False)

    def check_health(self) -> None:
        """Look for other publishers of `cmd_vel`. A killed gate stays in the graph for a while, under this name."""
        publishers = self.get_publishers_info_by_topic(self._velocity_publisher.topic_name)
        self._has_other_publishers = any(publisher.node_name != self.get_name() for publisher in publishers)

    def _subscribe_to_stops(self) -> None:
        """These subscriptions are not scoped to an activation, because a stop must also work while inactive."""
        for topic, cause in ((topics.BUMPER, "a bumper"), (topics.HEAD_TOUCH, "a touch on the head")):
            self.create_subscription(topic.message_type, topic.name, partial(self._handle_touch, cause), topic.qos)
        # No single QoS profile is both reliable and compatible with every publisher.
        for qos in (QoSProfile(depth=10), create_best_effort_qos(10), LATCHED_QOS):
            self.create_subscription(
                Bool, "emergency_stop", self._handle_emergency_stop, qos, event_callbacks=NO_EVENT_CALLBACKS
            )

    def _handle_supervision(self, message: pepper_interfaces.msg.Supervision) -> None:
        if self._may_restore_stop:  # the navigator returns the stop that a previous gate process had latched
            self._gate.stop_cause = self._gate.stop_cause or message.stopped_by or None
            self._may_restore_stop = False
        supervision = Supervision(
            velocity=Twist(message.vx, message.vy, message.wz) if message.driving else None,
            safe_speed_mps=message.safe_speed,
            fault=message.fault or None,
            arm=message.arm or None,
        )
        self._gate.supervision.update(supervision, self.get_time_s())
        self._update_output()

    def _handle_velocity(self, source: TimedValue[Twist], message: geometry_msgs.msg.Twist) -> None:
        source.update(parse_twist(message), self.get_time_s())
        self._update_output()

    def _handle_touch(self, cause: str, message: Bumper | HeadTouch) -> None:
        if message.state == message.STATE_PRESSED:
            self._latch_stop(cause)

    def _handle_emergency_stop(self, message: Bool) -> None:
        self._is_emergency_stop_on = message.data
        if message.data:
            self._latch_stop("the emergency stop")

    def _latch_stop(self, cause: str) -> None:
        """Halt the base, even if a stop is already latched or the node is inactive, and hold it until a reset."""
        self._output.halt(self.get_time_s())
        is_first_stop = self._gate.stop_cause is None
        if is_first_stop:
            self._gate.stop_cause = cause
        if self.is_active:
            self._update_output()
        else:
            self._publish_inactive_state(InhibitReason.GATE_INACTIVE, is_halting=True)
        if is_first_stop:
            self._cancel_goals()

    def _reset_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._is_emergency_stop_on:
            response.message = "the emergency stop is still on; publish false on emergency_stop first"
            return response
        if self._gate.stop_cause is not None:
            self._cancel_goals()  # a goal sent during the stop must not start the robot beside the person who resets it
        self._gate.stop_cause = None
        self._may_restore_stop = False
        response.success = True
        return response

    def _cancel_goals(self) -> None:
        for client in self._cancel_clients:
            if client.service_is_ready():
                client.call_async(CancelGoal.Request())

    def _update_output(self) -> None:
        """Select the velocity and publish the results. Runs on every command, and on the watchdog if none arrives."""
        now_s = self.get_time_s()
        self._watchdog.reset()
        self._read_polled_inputs(now_s)
        decision = self._gate.select_velocity(now_s)
        self._output.update(decision.velocity, decision.hold_reason, now_s)
        self._retract_arm_if_navigator_died(now_s)
        self._publish_state(decision, now_s)
        self._report_decision(decision, now_s)

    def _read_polled_inputs(self, now_s: float) -> None:
        for link_state in read_messages(self._link_subscription):
            self._gate.link_fault.update(link_state.fault or None, now_s)
        for joint_states in read_messages(self._joint_subscription):
            with suppress(InputError):  # an invalid message counts as none, so the driver times out
                self._check_footprint(parse_joint_positions(joint_states))
                self._gate.arm_extended.update(self._is_arm_extended, now_s)

    def _check_footprint(self, joint_positions: Array) -> None:
        """Update `_is_arm_extended`. The forward kinematics run only if an arm, hip or knee joint has moved."""
        if self._checked_joint_positions is not None:
            max_change_rad = np.abs(joint_positions - self._checked_joint_positions)[BODY_JOINT_INDICES].max()
            if max_change_rad < JOINT_CHANGE_TOLERANCE_RAD:
                return
        self._checked_joint_positions = joint_positions
        self._is_arm_extended = is_outside_footprint(joint_positions)

    def _read_measured_velocity(self) -> Twist | None:
        odometry = read_latest_message(self._odometry_subscription)
        return None if odometry is None else parse_twist(odometry.twist.twist)

    def _publish_velocity(self, velocity: Twist) -> None:
        message = self._velocity_message
        message.linear.x = velocity.vx
        message.linear.y = velocity.vy
        message.angular.z = velocity.wz
        self._velocity_publisher.publish(message)

    def _retract_arm_if_navigator_died(self, now_s: float) -> None:
        """A gesture that ends by timeout, and not by a supervision without an arm, has left the arm extended."""
        has_gesture_ended = bool(self._state_message.arm) and self._gate.get_gesture_arm(now_s) is None
        if has_gesture_ended and self._gate.supervision.value.arm is not None:
            self._joint_publisher.move_to_rest()

    def _publish_state(self, decision: GateDecision, now_s: float) -> None:
        """Publish the heartbeat: immediately on a change, and otherwise at most once per `REPEAT_PERIOD_S`."""
        fields: dict[str, str | bool] = {
            "source": decision.source.value if decision.source else "",
            "veto": format_status(decision.inhibit),
            "stopped_by": self._gate.stop_cause or "",
            "controlled": self._gate.is_controller_active(now_s),
            "driver_alive": self._gate.is_driver_alive(now_s),
            "arm": self._gate.get_gesture_arm(now_s) or "",
            "halting": self._output.is_halting(now_s),
        }
        if fields != self._published_state.value:
            self._state_message = GateState(**fields)
        elif self._published_state.is_fresh(REPEAT_PERIOD_S, now_s):
            return
        self._published_state.update(fields, now_s)
        self._state_publisher.publish(self._state_message)

    def _publish_inactive_state(self, reason: InhibitReason, is_halting: bool) -> None:
        state = GateState(veto=Status(reason).text, stopped_by=self._gate.stop_cause or "", halting=is_halting)
        self._state_publisher.publish(state)

    def _report_decision(self, decision: GateDecision, now_s: float) -> None:
        is_latched = self._gate.stop_cause is not None
        hold_reason = decision.hold_reason
        if self._has_other_publishers:
            topic = self._velocity_publisher.topic_name
            self.report_status(ERROR, f"something else publishes on {topic}; remap it to cmd_vel_gate")
        elif self._output.has_uncommanded_motion(now_s) and not is_latched:
            self.report_status(WARN, UNCOMMANDED_MOTION_MESSAGE)
        elif hold_reason is None or hold_reason.code is InhibitReason.ARM_EXTENDED:
            self.report_status(OK, format_status(hold_reason or decision.inhibit) or "open")
        else:
            self.report_status(WARN if is_latched else ERROR, hold_reason.text)


def main() -> None:
    """Run the `gate` executable."""
    run_node(GateNode)
