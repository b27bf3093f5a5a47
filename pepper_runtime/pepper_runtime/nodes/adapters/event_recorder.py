"""Feeds the navigator's `RecordingBuffer`, which saves the last minute before each abort, stop or touch."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from pepper_model.errors import InputError
from pepper_model.robot.sensors import COLOR_CAMERA
from pepper_perception.readings import SensorReadings
from platformdirs import user_state_path
from pydantic import Field

from pepper_runtime.command import Command
from pepper_runtime.inputs.message_conversion import parse_color_image, to_seconds
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.nodes.adapters.sensor_subscriber import SupervisorParameters
from pepper_runtime.nodes.common import topics
from pepper_runtime.nodes.common.lifecycle_node import PepperNode
from pepper_runtime.nodes.common.polling import read_messages
from pepper_runtime.nodes.common.qos import create_best_effort_qos
from pepper_runtime.nodes.common.twists import parse_twist
from pepper_runtime.recording.ring_buffer import EventType, RecordingBuffer
from pepper_runtime.recording.schema import COLOR_TOPIC, COMMAND_TOPIC

NAV2_ACTIONS = ("navigate_to_pose", "navigate_through_poses")
SLOW_POLL_PERIOD_STEPS = 5
BYTES_PER_MB = 1e6


class RecorderParameters(SupervisorParameters):
    """The ROS parameters of the recorder."""

    recording_directory: str = Field(
        default="",
        alias="recording_folder",
        description="The directory for the last minute before each abort, stop or touch",
    )
    recording_limit_mb: float = Field(
        default=500.0, ge=0, le=1e7, description="The oldest recordings are deleted above this size; 0 records nothing"
    )
    record_color: bool = Field(default=False, alias="record_colour", description="Also record color images, at 2 Hz")


class EventRecorder:
    """Records the navigator's inputs and outputs, the gate's velocity, Nav2's aborts and, optionally, color images."""

    def __init__(self, node: PepperNode[Any], config: RecorderParameters) -> None:
        self._node = node
        directory = Path(config.recording_directory or user_state_path("pepper-nav") / "recordings").expanduser()
        replay_metadata = {"camera": config.camera, "latency_s": config.latency_s}
        self._buffer = RecordingBuffer(directory, round(BYTES_PER_MB * config.recording_limit_mb), replay_metadata)
        self._velocity_subscription = node.subscribe_polled(*topics.VELOCITY._replace(qos=create_best_effort_qos(1)))
        self._goal_status_subscriptions = [
            node.subscribe_polled(GoalStatusArray, f"{action}/_action/status", 10) for action in NAV2_ACTIONS
        ]
        self._color_subscription = node.subscribe_polled(*topics.COLOR) if config.record_color else None
        self._step_count = 0
        self._last_aborted_goal_stamp_s = 0.0

    def record_readings(self, readings: SensorReadings) -> None:
        """Record readings that arrived between two control steps."""
        self._buffer.add_readings(readings)

    def record_step(
        self,
        readings: SensorReadings | None,
        command: Command,
        stack: NavigationStack,
        stop_cause: str | None,
        now_s: float,
    ) -> None:
        """Record one control step, and start saving if a recording is due."""
        self._step_count += 1
        for velocity in read_messages(self._velocity_subscription):
            self._buffer.add_entry(now_s, COMMAND_TOPIC, parse_twist(velocity))
        self._buffer.add_step(command, stack, stop_cause, now_s)
        if readings is not None:
            self._buffer.add_readings(readings)
        if self._step_count % SLOW_POLL_PERIOD_STEPS == 0:
            self._record_nav2_aborts()
            self._record_color_image(now_s)
            self._log_saved_recording()
        if self._buffer.is_save_due(now_s):
            self._buffer.save(now_s, to_seconds(self._node.get_stamp()))

    def record_abort(self, cause: str) -> None:
        """Record that a goal was aborted, which schedules a save."""
        self._buffer.mark_event(EventType.ABORT, cause, self._node.get_time_s())

    def close(self) -> None:
        """Save a scheduled recording now, in a process that outlives this one."""
        self._buffer.close(self._node.get_time_s(), to_seconds(self._node.get_stamp()))

    def _record_nav2_aborts(self) -> None:
        """Only the newest goal counts, because Nav2 also aborts a goal that a newer one preempts."""
        for subscription in self._goal_status_subscriptions:
            for message in read_messages(subscription):
                goals = [(to_seconds(goal.goal_info.stamp), goal.status) for goal in message.status_list]
                goal_stamp_s, status = max(goals, default=(0.0, GoalStatus.STATUS_UNKNOWN))
                if status == GoalStatus.STATUS_ABORTED and goal_stamp_s != self._last_aborted_goal_stamp_s:
                    self._last_aborted_goal_stamp_s = goal_stamp_s
                    self.record_abort("Nav2 gave up its goal")

    def _record_color_image(self, now_s: float) -> None:
        if self._color_subscription is None:
            return
        for image in read_messages(self._color_subscription):
            with suppress(InputError):  # the detector reports invalid images
                stride = max(image.width // COLOR_CAMERA.width, 1)
                self._buffer.add_entry(now_s, COLOR_TOPIC, parse_color_image(image)[::stride, ::stride])

    def _log_saved_recording(self) -> None:
        try:
            path = self._buffer.poll_saved_path()
        except OSError as error:
            self._node.get_logger().warning(f"could not save the last minute: {error}")
            return
        if path:
            self._node.get_logger().info(f"saved the last minute as {path}")
