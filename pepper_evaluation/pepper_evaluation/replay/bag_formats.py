"""Sequential readers for ROS 1 bags, and for ROS 2's MCAP and sqlite3 files, that also recover truncated files.

The readers of `rosbags` need a file's index. They load it into memory, and a truncated recording has none.
"""

import bz2
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import lz4.frame
from mcap import records as mcap_records
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader
from rosbags.rosbag1.reader import Header, ReaderError, RecordType
from rosbags.typesys.msg import normalize_msgtype

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

ROS1_MAGIC = b"#ROSBAG V2.0\n"
MCAP_MAGIC = b"\x89MCAP0\r\n"
SQLITE_MAGIC = b"SQLite format 3\0"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ROS1_INDEX_ENTRY_BYTES = 12
MAX_RECORD_BYTES = 2**29  # Bounds the memory that a corrupt length field can claim.
DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {"bz2": bz2.open, "lz4": lz4.frame.open, "zstd": zstd.open}
UNCOMPRESSED = ("", "none")
# The exceptions that a truncated or corrupt file raises. lz4 raises RuntimeError, and bz2 raises OSError.
CORRUPTION_ERRORS = (
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    ValueError,
    McapError,
    ReaderError,
    sqlite3.Error,
    struct.error,
    zstd.ZstdError,
)


class Channel(NamedTuple):
    """A topic of one file.

    Attributes:
        topic: The name, with one leading slash.
        message_type: In ROS 2's form, such as "nav_msgs/msg/Odometry".
        is_ros1: Whether the messages use ROS 1's serialization. Otherwise they use CDR.
        definition: The type's .msg text. It is empty if the file has none.
    """

    topic: str
    message_type: str
    is_ros1: bool
    definition: str


class RawMessage(NamedTuple):
    """A serialized message, with the time at which it was recorded."""

    time_s: float
    channel: Channel
    data: bytes


# Yields every readable message in file order, and then raises one of `CORRUPTION_ERRORS` if the file is damaged.
FileReader = Callable[[Path], Iterator[RawMessage]]


def select_file_reader(leading_bytes: bytes) -> FileReader | None:
    """Return the reader for a file that starts with `leading_bytes`, or None if the format is unknown."""
    readers = {ROS1_MAGIC: _read_ros1_bag, MCAP_MAGIC: _read_mcap_file, SQLITE_MAGIC: _read_sqlite_file}
    return next((reader for magic, reader in readers.items() if leading_bytes.startswith(magic)), None)


def decode_message_compression(data: bytes) -> bytes:
    """Undo ROS 2's per-message compression, if it was applied. No serialized message starts with zstd's magic."""
    return zstd.open(BytesIO(data)).read(MAX_RECORD_BYTES) if data.startswith(ZSTD_MAGIC) else data


def _create_channel(topic: str, message_type: str, is_ros1: bool, definition: str) -> Channel:
    definition = definition.replace("roslib/Header", "std_msgs/Header")  # The name in ROS 1's first releases.
    return Channel("/" + topic.lstrip("/"), normalize_msgtype(message_type), is_ros1, definition)


def _open_chunk(data: bytes, compression: str) -> BufferedReader:
    """Return a stream that decompresses `data` incrementally, so that a truncated chunk yields its first records."""
    if compression in UNCOMPRESSED:
        return BufferedReader(BytesIO(data))
    return cast(BufferedReader, DECOMPRESSORS[compression](BytesIO(data)))


def _read_ros1_bag(path: Path) -> Iterator[RawMessage]:
    channels: dict[bytes, Channel] = {}
    with path.open("rb") as file:
        file.seek(len(ROS1_MAGIC))
        index_offset = _parse_ros1_header(_read_length_prefixed(file)).get_uint64("index_pos")
        _read_length_prefixed(file)  # The bag header's padding.
        for header, data in _iterate_ros1_records(file):
            operation = header.get_uint8("op")
            if operation == RecordType.MSGDATA:
                yield RawMessage(header.get_time("time") / 1e9, channels[header["conn"]], data)
            elif operation == RecordType.CONNECTION:
                connection = _parse_ros1_header(data)
                definition = connection["message_definition"].decode(errors="replace")
                topic = header.get_string("topic")
                channels[header["conn"]] = _create_channel(topic, connection.get_string("type"), True, definition)
        if not 0 < index_offset <= file.tell():
            raise EOFError


def _iterate_ros1_records(stream: BufferedReader) -> Iterator[tuple[Header, bytes]]:
    """Yield the header and the data of each record, including those inside chunks."""
    while stream.peek(1):
        header = _parse_ros1_header(_read_length_prefixed(stream))
        operation = header.get_uint8("op")
        if operation == RecordType.CHUNK:
            compression = header.get_string("compression")
            size_bytes = _read_length(stream)
            if compression not in UNCOMPRESSED:  # The records of an uncompressed chunk follow in `stream`.
                yield from _iterate_ros1_records(
                    _open_chunk(stream.read(min(size_bytes, MAX_RECORD_BYTES)), compression)
                )
        elif operation == RecordType.IDXDATA:  # Early releases wrote a wrong length for this record.
            _read_length(stream)
            _read_exactly(stream, ROS1_INDEX_ENTRY_BYTES * header.get_uint32("count"))
        else:
            yield header, _read_length_prefixed(stream)


def _parse_ros1_header(data: bytes) -> Header:
    return Header.read(BytesIO(struct.pack("<I", len(data)) + data))


def _read_length(stream: IO[bytes]) -> int:
    return int.from_bytes(_read_exactly(stream, 4), "little")


def _read_length_prefixed(stream: IO[bytes]) -> bytes:
    return _read_exactly(stream, _read_length(stream))


def _read_exactly(stream: IO[bytes], size_bytes: int) -> bytes:
    if size_bytes > MAX_RECORD_BYTES:
        raise EOFError
    data = stream.read(size_bytes)
    if len(data) < size_bytes:
        raise EOFError
    return data


class _PaddedStream:
    """Pads the first short read with zeros, and fails the next read.

    `mcap` discards a chunk that ends early, and accepts a message that does. With the padding it parses either one,
    and `padding_bytes` tells the caller how much of the record's end is missing.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self.padding_bytes = 0
        self._stream = stream

    def read(self, size_bytes: int) -> bytes:
        if self.padding_bytes or size_bytes > MAX_RECORD_BYTES:
            raise EOFError
        data = self._stream.read(size_bytes)
        self.padding_bytes = size_bytes - len(data)
        return data.ljust(size_bytes, b"\0")


def _read_mcap_file(path: Path) -> Iterator[RawMessage]:
    schemas = {0: mcap_records.Schema(id=0, name="unknown/Unknown", encoding="", data=b"")}
    channels: dict[int, Channel] = {}
    with path.open("rb") as file:
        file.seek(len(MCAP_MAGIC))
        for record in _iterate_mcap_records(file):
            match record:
                case mcap_records.Message():
                    yield RawMessage(record.log_time / 1e9, channels[record.channel_id], record.data)
                case mcap_records.Schema():
                    schemas[record.id] = record
                case mcap_records.Channel():
                    schema = schemas[record.schema_id]
                    is_msg_text = schema.encoding in ("ros1msg", "ros2msg")
                    definition = schema.data.decode(errors="replace") if is_msg_text else ""
                    is_ros1 = record.message_encoding == "ros1"
                    channels[record.id] = _create_channel(record.topic, schema.name, is_ros1, definition)
                case mcap_records.DataEnd() | mcap_records.Footer():
                    return
    raise EOFError


def _iterate_mcap_records(stream: BufferedReader) -> Iterator[mcap_records.McapRecord]:
    """Yield each complete record, including those inside chunks."""
    padded_stream = _PaddedStream(stream)
    records = StreamReader(cast(IO[bytes], padded_stream), skip_magic=True, emit_chunks=True).records
    while stream.peek(1):
        record = next(records)
        if isinstance(record, mcap_records.Chunk):
            data = record.data[: max(len(record.data) - padded_stream.padding_bytes, 0)]
            yield from _iterate_mcap_records(_open_chunk(data, record.compression))
        elif padded_stream.padding_bytes:
            raise EOFError
        else:
            yield record


def _read_sqlite_file(path: Path) -> Iterator[RawMessage]:
    # A recorder that was killed leaves its last messages in the write-ahead log, which immutable mode ignores.
    has_write_ahead_log = path.with_name(f"{path.name}-wal").exists()
    uri = f"{path.absolute().as_uri()}?{'mode=ro' if has_write_ahead_log else 'immutable=1'}"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        database.execute("PRAGMA writable_schema=ON")  # Otherwise a truncated file does not open.
        definitions = {}
        with suppress(sqlite3.OperationalError):  # The table was added after ROS 2 Humble.
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions WHERE encoding = 'ros2msg'"
            definitions = dict(database.execute(query))
        channels = {
            topic_id: _create_channel(name, message_type, False, definitions.get(message_type, ""))
            for topic_id, name, message_type in database.execute("SELECT id, name, type FROM topics")
        }
        for topic_id, time_ns, data in database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id"):
            if not (isinstance(time_ns, int) and isinstance(data, bytes)):
                raise EOFError
            yield RawMessage(time_ns / 1e9, channels[topic_id], data)
