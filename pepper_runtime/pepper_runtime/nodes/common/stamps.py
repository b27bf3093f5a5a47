"""Time stamp conversions that need ROS types. The ROS-free ones are in `pepper_runtime.inputs.message_conversion`."""

import struct

from builtin_interfaces.msg import Time

CDR_HEADER_SIZE = 4  # bytes; the lowest bit of the second one is set for little-endian data
STAMP_END_OFFSET = CDR_HEADER_SIZE + 8  # bytes; a stamp is an int32 and a uint32


def to_time_message(time_s: float) -> Time:
    """Convert seconds to a ROS time stamp, rounded to the nearest nanosecond."""
    seconds, nanoseconds = divmod(round(time_s * 1e9), 10**9)
    return Time(sec=seconds, nanosec=nanoseconds)


def parse_raw_stamp(data: bytes) -> float:
    """Return the stamp, in s, of a serialized message that begins with a header, without deserializing the rest."""
    is_little_endian = data[1] & 1
    seconds, nanoseconds = struct.unpack_from("<iI" if is_little_endian else ">iI", data, CDR_HEADER_SIZE)
    return float(seconds + nanoseconds * 1e-9)
