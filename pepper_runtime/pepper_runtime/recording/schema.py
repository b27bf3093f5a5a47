"""The topics of a saved recording: the driver's, as the stack received them, and the navigator's own."""

from typing import Any, NamedTuple

FORMAT_VERSION = 1

READINGS_KEY = "readings"  # Not a topic: `SensorReadings` are written as messages on the driver's topics.
COMMAND_TOPIC = "/cmd_vel"
SPEECH_TOPIC = "/speech"
DETECTIONS_TOPIC = "/detections"
COLOR_TOPIC = "/camera/front/image_raw"
STATE_TOPIC = "/navigator/state"
SLOWED_BY_TOPIC = "/navigator/slowed_by"
ROUTE_TOPIC = "/navigator/route"
EVENT_TOPIC = "/navigator/event"
METADATA_TOPIC = "/navigator/recording"  # JSON: the format version, and the settings that a replay needs.


class Entry(NamedTuple):
    """A value on a topic. It is one of the stack's types in the buffer, and a ROS message after conversion."""

    time_s: float
    topic: str
    value: Any
