import re
import sqlite3
import struct
from contextlib import closing

import numpy as np
import pytest
from mcap.writer import CompressionType, Writer
from pepper_evaluation.replay.bag_reader import BagReader, decode_message
from pepper_model.errors import InputError
from support.bags import NON_IMAGE_TOPICS, filter_entries, get_storage_file, write_test_bag

UNCOMPRESSED_FORMATS = ("ros1", "mcap", "sqlite3")
FORMATS = (
    *UNCOMPRESSED_FORMATS,
    "ros1-bz2",
    "ros1-lz4",
    "mcap-storage",
    "mcap-file",
    "sqlite3-file",
    "sqlite3-message",
)


def read_bag(path, scratch_directory):
    """Return the reader, and the time, topic and data of every message."""
    bag = BagReader(path, scratch_directory)
    return bag, [(message.time_s, message.channel.topic, message.data) for message in bag.read_messages(bag.topics)]


def create_long_recording():
    entries = filter_entries(*NON_IMAGE_TOPICS)
    return [entry._replace(time_s=entry.time_s + 4 * repeat) for repeat in range(6) for entry in entries]


@pytest.mark.parametrize("bag_format", FORMATS)
def test_bag_reader_any_format_reads_same_messages_from_directory_or_file(tmp_path, bag_format):
    entries = create_long_recording()
    path = write_test_bag(tmp_path, entries, bag_format)
    bag, messages = read_bag(path, tmp_path)
    assert bag.damaged_files == []
    assert read_bag(get_storage_file(path), tmp_path)[1] == messages
    assert [topic for _, topic, _ in messages] == [entry.topic for entry in entries]
    assert list(decode_message(bag.topics["/laser"].samples[0]).ranges) == list(filter_entries("laser")[0].value.ranges)


@pytest.mark.parametrize("bag_format", FORMATS)
def test_bag_reader_truncated_file_recovers_leading_messages(tmp_path, bag_format):
    path = write_test_bag(tmp_path, create_long_recording(), bag_format)
    _, all_messages = read_bag(path, tmp_path)
    file = get_storage_file(path)
    content = file.read_bytes()
    message_counts = []
    for fraction in (0.0, 0.001, 0.3, 0.6, 0.9):
        file.write_bytes(content[: round(fraction * len(content))])
        try:
            bag, messages = read_bag(path, tmp_path)
        except InputError as error:
            assert re.search("damaged|not a ROS 1 bag", str(error))
            continue
        assert messages[:-1] == all_messages[: len(messages) - 1]
        assert bag.damaged_files == [file.name]
        message_counts.append(len(messages))
    assert message_counts == sorted(message_counts)
    if bag_format in UNCOMPRESSED_FORMATS:
        assert message_counts[-2] > 0.4 * len(all_messages)


@pytest.mark.parametrize(
    "writer_options",
    [{"use_chunking": False}, *({"compression": compression} for compression in CompressionType)],
    ids=str,
)
def test_bag_reader_mcap_truncated_inside_record_returns_only_complete_messages(tmp_path, writer_options):
    rng = np.random.default_rng(0)
    payloads = [b"\0" + rng.bytes(9_999) for _ in range(80)]
    path = tmp_path / "recording.mcap"
    with path.open("wb") as file:
        writer = Writer(file, **writer_options)
        writer.start()
        channel_id = writer.register_channel("/data", "cdr", writer.register_schema("test/msg/Data", "ros2msg", b""))
        for time_ns, payload in enumerate(payloads):
            writer.add_message(channel_id, time_ns, payload, time_ns)
        writer.finish()
    path.write_bytes(path.read_bytes()[:405_000])
    bag, messages = read_bag(path, tmp_path)
    assert bag.damaged_files == [path.name]
    assert len(messages) >= 25
    assert [data for _, _, data in messages] == payloads[: len(messages)]


def test_bag_reader_ros1_bag_of_killed_recorder_is_read_completely(tmp_path):
    entries = filter_entries(*NON_IMAGE_TOPICS)
    content = write_test_bag(tmp_path, entries, "ros1").read_bytes()
    field_offset = content.index(b"index_pos=") + len(b"index_pos=")
    (index_offset,) = struct.unpack_from("<Q", content, field_offset)
    path = tmp_path / "run.bag.active"
    path.write_bytes(content[:field_offset] + bytes(8) + content[field_offset + 8 : index_offset])
    bag, messages = read_bag(path, tmp_path)
    assert bag.damaged_files == [path.name]
    assert len(messages) == len(entries)


def test_bag_reader_humble_database_of_killed_recorder_includes_write_ahead_log(tmp_path):
    entries = filter_entries(*NON_IMAGE_TOPICS)
    directory = write_test_bag(tmp_path, entries, "sqlite3", "run").rename(tmp_path / "run #1, 100%?")
    (directory / "metadata.yaml").unlink()
    with closing(sqlite3.connect(get_storage_file(directory))) as database:
        database.executescript("DROP TABLE message_definitions; PRAGMA journal_mode=WAL")
        database.execute(
            "INSERT INTO messages SELECT id + 9999, topic_id, timestamp, data FROM messages ORDER BY id DESC LIMIT 1"
        )
        database.commit()
        bag, messages = read_bag(directory, tmp_path)
    assert len(messages) == len(entries) + 1
    assert decode_message(bag.topics["/odom"].samples[0]).child_frame_id == "base_footprint"


def test_bag_reader_directory_of_two_recordings_lists_them(tmp_path):
    for name in ("run_2019-03-01-10-00-08_8", "other"):
        write_test_bag(tmp_path, filter_entries("laser")[:9], "ros1", name)
    with pytest.raises(InputError, match=r"name one of:\n.*other\.bag"):
        BagReader(tmp_path, tmp_path)
