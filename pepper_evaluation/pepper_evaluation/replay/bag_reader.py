"""A recording: an index of its topics, and its messages in time order."""

import heapq
import math
import pickle
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pepper_model.errors import InputError
from pepper_runtime.inputs.message_conversion import Message
from pepper_runtime.recording.message_factory import TYPESTORE
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from pepper_evaluation.replay.bag_files import extract_zstd_file, list_bag_files, read_leading_bytes
from pepper_evaluation.replay.bag_formats import (
    CORRUPTION_ERRORS,
    ZSTD_MAGIC,
    Channel,
    FileReader,
    RawMessage,
    decode_message_compression,
    select_file_reader,
)

ODOMETRY_TYPE = "nav_msgs/msg/Odometry"
TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
TF_SAMPLE_COUNT = 300  # Every frame is expected to appear within this many messages.
MAX_DISORDER_S = 0.2  # A file counts as sorted by time unless a message is older than this relative to an earlier one.


@dataclass
class TopicInfo:
    """What the first pass over a recording found on one topic.

    Attributes:
        samples: The first message, or the first `TF_SAMPLE_COUNT` of a TF topic.
    """

    name: str
    message_type: str
    message_count: int = 0
    first_time_s: float = math.inf
    last_time_s: float = -math.inf
    samples: list[RawMessage] = field(default_factory=list)

    @property
    def rate_hz(self) -> float:
        """The mean message rate."""
        return (self.message_count - 1) / max(self.last_time_s - self.first_time_s, 1e-9)


class BagReader:
    """Reads a recording, and collects the problems that a replay finds in it.

    Attributes:
        path: The recording's file or directory.
        topics: The index, by topic name.
        damaged_files: The names of the files that are truncated or corrupt.
        rejections: The number of unusable messages, by topic and reason.
        warnings: What a replay had to assume, in order and without repeats.
    """

    def __init__(self, path: Path, scratch_directory: Path) -> None:
        """Index the recording in one pass.

        Args:
            path: A ROS 1 bag, or a ROS 2 directory or file.
            scratch_directory: Receives a copy of the odometry, and of each file that is compressed as a whole.

        Raises:
            InputError: The recording cannot be read, or has no messages.
        """
        self.path = path
        self.topics: dict[str, TopicInfo] = {}
        self.damaged_files: list[str] = []
        self.rejections: Counter[tuple[str, str]] = Counter()
        self.warnings: list[str] = []
        self._files: list[tuple[FileReader, Path]] = []
        self._is_sorted_by_time = True
        self._latest_time_s = -math.inf
        try:
            with tempfile.NamedTemporaryFile(dir=scratch_directory, delete=False) as self._odometry_copy:
                for file in list_bag_files(path):
                    for raw_message in self._read_new_file(file, scratch_directory):
                        self._add_to_index(raw_message)
        except OSError as error:
            raise InputError(f"{error.filename or path}: {error.strerror}") from error
        if not self.topics and self.damaged_files:
            raise InputError(f"{path}: holds no message that can be read, since it is damaged")
        if not self.topics:
            raise InputError(f"{path}: holds no message")

    def read_messages(self, topics: Collection[str]) -> Iterator[RawMessage]:
        """Yield the messages of `topics` in time order.

        Converters often write one topic after another. Such a file is read once per topic, and the passes are merged.
        """
        topic_groups = [topics] if self._is_sorted_by_time else [[topic] for topic in topics]
        return heapq.merge(*map(self._read_in_file_order, topic_groups), key=lambda message: message.time_s)

    def read_odometry(self, topic: str) -> Iterator[RawMessage]:
        """Yield the messages of an odometry topic from their copy, which avoids reading all the images again."""
        channel = self.topics[topic].samples[0].channel
        with Path(self._odometry_copy.name).open("rb") as file:
            while file.peek(1):
                name, time_s, data = pickle.load(file)
                if name == topic:
                    yield RawMessage(time_s, channel, data)

    def decode_or_reject(self, raw_message: RawMessage) -> Message | None:
        """Return the decoded message, or count a rejection and return None."""
        message = decode_message(raw_message)
        if message is None:
            self.reject(raw_message.channel.topic, "cannot be decoded")
        return message

    def reject(self, topic: str, reason: str) -> None:
        """Count an unusable message. `reason` continues the name of the topic."""
        self.rejections[topic, reason] += 1

    def add_warning(self, text: str) -> None:
        """Append `text` to `warnings`, unless it is there already."""
        if text not in self.warnings:
            self.warnings.append(text)

    def _read_in_file_order(self, topics: Collection[str]) -> Iterator[RawMessage]:
        message_types = {topic: self.topics[topic].message_type for topic in topics}
        for read_file, file in self._files:
            with suppress(*CORRUPTION_ERRORS):  # The first pass has listed the file as damaged.
                for raw_message in read_file(file):
                    if message_types.get(raw_message.channel.topic) == raw_message.channel.message_type:
                        yield raw_message

    def _read_new_file(self, file: Path, scratch_directory: Path) -> Iterator[RawMessage]:
        """Yield the messages of a file, register it for later passes, and record whether it is damaged."""
        is_intact = True
        if read_leading_bytes(file).startswith(ZSTD_MAGIC):
            is_intact = extract_zstd_file(file, scratch_directory / file.name)
            file = scratch_directory / file.name
        leading_bytes = read_leading_bytes(file)
        read_file = select_file_reader(leading_bytes)
        if read_file:
            self._files.append((read_file, file))
            try:
                yield from read_file(file)
            except CORRUPTION_ERRORS:
                is_intact = False
        elif leading_bytes:
            raise InputError(f"{file.name}: not a ROS 1 bag of version 2, an MCAP file or a ROS 2 sqlite3 file")
        if not (leading_bytes and is_intact):
            self.damaged_files.append(file.name)

    def _add_to_index(self, raw_message: RawMessage) -> None:
        time_s, channel, data = raw_message
        if channel.topic not in self.topics:
            self.topics[channel.topic] = TopicInfo(channel.topic, channel.message_type)
        topic = self.topics[channel.topic]
        topic.message_count += 1
        topic.first_time_s = min(topic.first_time_s, time_s)
        topic.last_time_s = max(topic.last_time_s, time_s)
        if len(topic.samples) < (TF_SAMPLE_COUNT if channel.message_type in TF_TYPES else 1):
            topic.samples.append(raw_message)
        if channel.message_type == ODOMETRY_TYPE:
            pickle.dump((channel.topic, time_s, data), self._odometry_copy)
        if time_s <= self._latest_time_s - MAX_DISORDER_S:
            self._is_sorted_by_time = False
        self._latest_time_s = max(self._latest_time_s, time_s)


def decode_message(raw_message: RawMessage) -> Message | None:
    """Return the deserialized message with ROS 2's field names, or None if it is corrupt or its type is unknown."""
    channel = raw_message.channel
    try:
        typestore = _get_channel_typestore(channel)
        deserialize = typestore.deserialize_ros1 if channel.is_ros1 else typestore.deserialize_cdr
        message = deserialize(decode_message_compression(raw_message.data), channel.message_type)
    except (SerdeError, TypesysError, *CORRUPTION_ERRORS):
        return None
    if channel.is_ros1 and channel.message_type.endswith("CameraInfo"):  # ROS 1 names the matrices in uppercase.
        vars(message).update({name.lower(): value for name, value in vars(message).items()})
    return message


@cache
def _get_channel_typestore(channel: Channel) -> Typestore:
    """Prefer the file's own definition, since messages differ between releases. ROS 2 stored none up to Humble."""
    if channel.definition:
        typestore = get_typestore(Stores.EMPTY)
        typestore.register(get_types_from_msg(channel.definition, channel.message_type))
        return typestore
    if channel.message_type.startswith("pepper_interfaces"):
        return TYPESTORE
    return get_typestore(Stores.ROS1_NOETIC if channel.is_ros1 else Stores.ROS2_HUMBLE)
