"""Steps the navigation stack through a recording, as the navigator would.

Its commands move nothing, so the stack is given the path that the recorded robot took.
"""

import math
from collections.abc import Iterator

from pepper_localmap.static_map import StaticMap
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import Pose
from pepper_perception.detection.detector import Detector
from pepper_perception.readings import SensorReadings
from pepper_runtime.command import Command
from pepper_runtime.control_loop import ControlLoop, step_stack
from pepper_runtime.monitors.sensor_health import Sensor
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.options import StackOptions
from pepper_unfreeze_bt.reference_path import FollowPathGoal, ReferencePath

from pepper_evaluation.replay.bag_formats import RawMessage
from pepper_evaluation.replay.bag_reader import BagReader, TopicInfo
from pepper_evaluation.replay.config import ReplayConfig
from pepper_evaluation.replay.odometry_source import MAX_INTERPOLATED_GAP_S
from pepper_evaluation.replay.recorded_outputs import OUTPUT_ROLES, RecordedOutputs
from pepper_evaluation.replay.sensor_source import SensorSource

PATH_UPDATE_PERIOD_S = 1.0  # The rate at which Nav2's default tree sends a new path.
FINAL_STEP_MARGIN_S = 1e-3
MISSING_SENSOR_WARNINGS = {
    Sensor.SCAN: "There is no laser scan, without which a robot would not move. The replay goes by depth alone.",
    Sensor.DEPTH: (
        "There is no depth, without which a robot would not move. The replay takes all floor to have been seen."
    ),
}


class Player:
    """One replay of a recording. Its times count from the first scan or depth frame.

    Attributes:
        bag: The recording.
        topics: The selected topics, by role.
        duration_s: The time of the last message on any of `topics`.
        stack: The stack that is replayed.
        recorded: What the recorded robot did.
        has_sensor_data: Whether any scan or depth frame has been usable so far.
        last_depth_readings: The last readings that had a depth frame.
    """

    def __init__(self, bag: BagReader, topics: dict[str, TopicInfo], config: ReplayConfig) -> None:
        """Create the stack and the detector. `topics` must include "scan" or "depth".

        Raises:
            InputError: A model file is unusable, or the depth images have an unsupported size.
        """
        sensors = frozenset(sensor for sensor in Sensor if sensor in topics)
        for sensor, warning in MISSING_SENSOR_WARNINGS.items():
            if sensor not in sensors:
                bag.add_warning(warning)
        self.bag = bag
        self.topics = topics
        self._start_time_s = min(topics[sensor].first_time_s for sensor in sensors)
        self.duration_s = max(topic.last_time_s for topic in topics.values()) - self._start_time_s
        self._source = SensorSource(bag, topics, config, self._start_time_s)
        options = StackOptions(
            config=config.stack_config,
            latency_s=config.latency_s,
            drive_model=config.drive_model,
            required_sensors=sensors,
        )
        self.stack = NavigationStack(StaticMap(), options)
        self.recorded = RecordedOutputs(self._load_detector(config))
        self.has_sensor_data = False
        self.last_depth_readings: SensorReadings | None = None
        self._control_loop = ControlLoop(self._source.read_body_state, self._run_step, self.stack.refilter_command)
        self._last_message_time_s = 0.0
        self._goal: FollowPathGoal | None = None
        self._path_time_s = -math.inf

    @property
    def now_s(self) -> float:
        """The replay's time."""
        return self._source.now_s

    def play(self) -> Iterator[Command]:
        """Yield the command of each control step. The player's attributes describe that step until the next."""
        roles_by_topic = {
            self.topics[role].name: role for role in (*OUTPUT_ROLES, *self._source.roles) if role in self.topics
        }
        for raw_message in self.bag.read_messages(roles_by_topic):
            yield from self._run_timer_until(raw_message.time_s - self._start_time_s)
            readings = self._process_message(roles_by_topic[raw_message.channel.topic], raw_message)
            command = self._handle_readings(readings) if readings else None
            if command:
                yield command
        yield from self._run_timer_until(
            self.now_s + self._control_loop.get_wait_time_s(self.now_s) + FINAL_STEP_MARGIN_S
        )

    def _process_message(self, role: str, raw_message: RawMessage) -> SensorReadings | None:
        """Decode and deliver a message, and return the readings that it completes. An invalid one is counted."""
        if self.recorded.should_skip(role, self.now_s):
            return None
        message = self.bag.decode_or_reject(raw_message)
        if message is None:
            return None
        try:
            if role not in OUTPUT_ROLES:
                return self._source.process_message(role, message)
            self.recorded.process_message(role, message, self.now_s)
        except InputError as error:
            self.bag.reject(raw_message.channel.topic, str(error))
        return None

    def _handle_readings(self, readings: SensorReadings) -> Command | None:
        self.has_sensor_data = True
        if readings.depth_mm is not None:
            self.last_depth_readings = readings
        return self._control_loop.handle_readings(readings)

    def _run_timer_until(self, time_s: float) -> Iterator[Command]:
        """Run the steps that are due before `time_s`. Of a long gap between messages, only the start is stepped."""
        while True:
            due_time_s = self.now_s + max(self._control_loop.get_wait_time_s(self.now_s), 0.0)
            if due_time_s >= time_s:
                break
            is_long_gap = due_time_s >= self._last_message_time_s + MAX_INTERPOLATED_GAP_S
            self._source.advance_time(time_s if is_long_gap else due_time_s)
            command = self._control_loop.handle_timer(self.now_s)
            if command:
                yield command
        self._source.advance_time(max(time_s, self.now_s))
        self._last_message_time_s = self.now_s

    def _run_step(self, readings: SensorReadings | None) -> Command:
        if readings:
            self._update_goal(readings.odom_pose)
            readings = self._source.attach_sonar_ranges(readings)
        command = step_stack(self.stack, self._source.synchronizer, readings, self.now_s)
        if command.outcome:
            self._goal = None
        return command

    def _update_goal(self, pose_odom: Pose) -> None:
        """Replace the path every `PATH_UPDATE_PERIOD_S`, and start a new task if the last one has ended."""
        if self._goal and self.now_s - self._path_time_s < PATH_UPDATE_PERIOD_S:
            return
        self._path_time_s = self.now_s
        path = ReferencePath(self._source.get_future_path(pose_odom), 0.0)
        if self._goal:
            self._goal.path = path
        else:
            self._goal = FollowPathGoal(path, xy_tolerance_m=0.0, yaw_tolerance_rad=0.0)
            self.stack.start_path_following(self._goal)

    def _load_detector(self, config: ReplayConfig) -> Detector | None:
        """Load a detector if there are color images. A default detector that is not installed is only a warning."""
        if "colour" not in self.topics:
            return None
        try:
            return Detector(config.detector_model)
        except InputError as error:
            if config.detector_model:
                raise
            self.bag.add_warning(f"No hands were looked for: {error}.")
            return None
