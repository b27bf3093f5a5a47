"""A recording's odometry, read ahead of the replay so that the path which the robot took next is known."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from pepper_model.geometry.se2 import ZERO_TWIST, Pose, Twist, wrap_angle
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S
from pepper_runtime.inputs.message_conversion import Message, normalize_frame_id, parse_planar_pose, to_seconds
from pepper_runtime.recording.message_factory import create_odometry

from pepper_evaluation.replay.bag_formats import RawMessage
from pepper_evaluation.replay.bag_reader import BagReader, TopicInfo

LOOKAHEAD_DURATION_S = 30.0
LOOKAHEAD_DISTANCE_M = 6.0
PATH_EXTENSION_M = 2.0  # The path continues straight ahead, so that the stack never brakes for its end.
WAYPOINT_SPACING_M = 0.1
MAX_WAYPOINT_GAP_M = 1.0  # A larger gap is an odometry jump, and ends the path.
MIN_ODOMETRY_RATE_HZ = 4.0  # Slower odometry would time out most of the time, so it is interpolated.
MAX_INTERPOLATED_GAP_S = 10.0
ODOM_FRAMES = ("odom", "odom_combined")

TimedMessage = tuple[float, Message]  # The recording time in s, and an `Odometry` message.


class _PoseSample(NamedTuple):
    recording_time_s: float
    stamp_s: float
    pose: Pose
    child_frame_id: str


class OdometrySource:
    """Buffers odometry messages for `LOOKAHEAD_DURATION_S` beyond the replay's time."""

    def __init__(self, messages: Iterator[TimedMessage]) -> None:
        self._messages = messages
        self._buffered_messages: deque[TimedMessage] = deque()
        self._waypoints: deque[tuple[float, Pose]] = deque()

    def read_until(self, time_s: float) -> Iterator[TimedMessage]:
        """Yield the messages that were recorded up to `time_s`, each once, and refill the buffer."""
        while True:
            while self._buffered_messages and self._buffered_messages[0][0] <= time_s:
                yield self._buffered_messages.popleft()
            while self._waypoints and self._waypoints[0][0] <= time_s:
                self._waypoints.popleft()
            is_full = self._buffered_messages and self._buffered_messages[-1][0] > time_s + LOOKAHEAD_DURATION_S
            if is_full or not self._read_next_message():
                return

    def get_future_path(self, pose_odom: Pose) -> Array:
        """Return the path that the robot took from `pose_odom` on, in the odometry frame, in m. Shape (n, 2)."""
        poses = [pose_odom]
        length_m = 0.0
        for _, pose in self._waypoints:
            gap_m = math.dist(poses[-1][:2], pose[:2])
            length_m += gap_m
            if gap_m > MAX_WAYPOINT_GAP_M or length_m > LOOKAHEAD_DISTANCE_M:
                break
            poses.append(pose)
        return np.array([*(pose[:2] for pose in poses), poses[-1].to_parent(np.array((PATH_EXTENSION_M, 0.0)))])

    def _read_next_message(self) -> bool:
        """Buffer one more message, and return False at the end of the recording."""
        timed_message = next(self._messages, None)
        if timed_message is None:
            return False
        self._buffered_messages.append(timed_message)
        time_s, message = timed_message
        pose = _parse_pose(message)
        has_moved = not self._waypoints or math.dist(self._waypoints[-1][1][:2], pose[:2]) > WAYPOINT_SPACING_M
        if has_moved and all(map(math.isfinite, pose)):
            self._waypoints.append((time_s, pose))
        return True


def read_odometry_topic(bag: BagReader, topic: TopicInfo) -> Iterator[TimedMessage]:
    """Yield the messages of an `Odometry` topic, interpolated if its rate is below `MIN_ODOMETRY_RATE_HZ`."""
    messages = _decode_messages(bag, bag.read_odometry(topic.name))
    if topic.rate_hz >= MIN_ODOMETRY_RATE_HZ:
        return messages
    return _resample_poses(
        _PoseSample(time_s, to_seconds(message.header.stamp), _parse_pose(message), message.child_frame_id)
        for time_s, message in messages
    )


def read_odometry_transforms(bag: BagReader, topic: TopicInfo) -> Iterator[TimedMessage]:
    """Yield `Odometry` messages that are derived from the odometry transform on a TF topic."""
    return _resample_poses(
        _create_transform_sample(transform, time_s)
        for time_s, message in _decode_messages(bag, bag.read_messages([topic.name]))
        for transform in message.transforms
        if is_odometry_transform(transform)
    )


def is_odometry_transform(transform: Message) -> bool:
    """Return whether a `TransformStamped` goes from an odometry frame to a base frame."""
    return normalize_frame_id(transform.header.frame_id).endswith(ODOM_FRAMES) and "base" in transform.child_frame_id


def _decode_messages(bag: BagReader, raw_messages: Iterable[RawMessage]) -> Iterator[TimedMessage]:
    for raw_message in raw_messages:
        message = bag.decode_or_reject(raw_message)
        if message:
            yield raw_message.time_s, message


def _parse_pose(odometry: Message) -> Pose:
    return parse_planar_pose(odometry.pose.pose.position, odometry.pose.pose.orientation)


def _create_transform_sample(transform: Message, recording_time_s: float) -> _PoseSample:
    pose = parse_planar_pose(transform.transform.translation, transform.transform.rotation)
    return _PoseSample(recording_time_s, to_seconds(transform.header.stamp), pose, transform.child_frame_id)


def _resample_poses(samples: Iterable[_PoseSample]) -> Iterator[TimedMessage]:
    """Yield about one message per control period. A sample less than half a period after the last is dropped."""
    previous = None
    velocity = ZERO_TWIST
    for sample in samples:
        if previous and sample.recording_time_s < previous.recording_time_s + PERIOD_S / 2:
            continue
        if previous:
            for offset_s, pose, velocity in _interpolate_poses(previous, sample):
                message = create_odometry(previous.stamp_s + offset_s, pose, velocity, previous.child_frame_id)
                yield previous.recording_time_s + offset_s, message
        previous = sample
    if previous:
        message = create_odometry(previous.stamp_s, previous.pose, velocity, previous.child_frame_id)
        yield previous.recording_time_s, message


def _interpolate_poses(start: _PoseSample, end: _PoseSample) -> Iterator[tuple[float, Pose, Twist]]:
    """Yield the time since `start`, the pose and the base-frame velocity, at a constant velocity towards `end`."""
    duration_s = end.stamp_s - start.stamp_s
    if duration_s <= PERIOD_S / 4:  # The poses have no stamps, or the clock was reset.
        duration_s = end.recording_time_s - start.recording_time_s
    displacement = np.array((*(end.pose.xy - start.pose.xy), wrap_angle(end.pose.yaw - start.pose.yaw)))
    velocity_odom = displacement / duration_s
    offsets_s = [0.0]
    if duration_s < MAX_INTERPOLATED_GAP_S:
        offsets_s = np.arange(0.0, duration_s - PERIOD_S / 4, PERIOD_S).tolist()
    for offset_s in offsets_s:
        pose = Pose(*(start.pose + offset_s * velocity_odom).tolist())
        yield offset_s, pose, Twist(*Pose(0.0, 0.0, pose.yaw).to_local(velocity_odom).tolist())
