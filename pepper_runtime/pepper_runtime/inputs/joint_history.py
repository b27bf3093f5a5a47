"""The recent joint states, for looking up the joint positions at a sensor's stamp."""

from collections import deque
from collections.abc import Callable, Sequence

from pepper_model.errors import InputError
from pepper_model.jit.record import Array
from pepper_model.robot.joints import HEAD_PITCH, STAND_POSITIONS_RAD

from pepper_runtime.inputs.message_conversion import Message, parse_joint_positions

JOINT_HISTORY_LENGTH = 25  # Half a second at the driver's 50 Hz.
SAME_STAMP_TOLERANCE_S = 0.004
HEAD_PITCH_SPEED_RADPS = 2.5  # Of the default sweep.


class JointHistory:
    """Stores `JointState` messages as received, and decodes one only when a lookup needs it."""

    def __init__(self, decode_message: Callable[[Message], Message]) -> None:
        """Create an empty history. `decode_message` deserializes a stored message, or returns it unchanged."""
        self._decode_message = decode_message
        self._stamped_messages: deque[tuple[float, Message]] = deque(maxlen=JOINT_HISTORY_LENGTH)
        self._last_decoded_message: Message = None
        self._last_decoded_positions = STAND_POSITIONS_RAD.copy()

    @property
    def latest_stamp_s(self) -> float | None:
        """The stamp of the newest message, or None before the first."""
        return self._stamped_messages[-1][0] if self._stamped_messages else None

    def add_messages(self, stamped_messages: Sequence[tuple[float, Message]]) -> None:
        """Append (stamp in s, message) pairs. A stamp that runs backwards clears the history first.

        Raises:
            InputError: The newest message lacks a joint. It is stored nevertheless.
        """
        if self._stamped_messages and stamped_messages[0][0] < self._stamped_messages[-1][0]:
            self._stamped_messages.clear()
        self._stamped_messages.extend(stamped_messages)
        self._decode_positions(stamped_messages[-1][1])

    def interpolate_positions(self, stamp_s: float) -> Array:
        """Return the joint positions at `stamp_s`, in rad, or the last valid ones if a message is invalid.

        The head sweeps fast, so the result lies on the line through the two nearest messages. It is extrapolated by at
        most the interval between them.
        """
        (near_stamp_s, near_message), (far_stamp_s, far_message) = self._find_nearest_pair(stamp_s)
        try:
            near_positions = self._decode_positions(near_message)
            if min(abs(stamp_s - near_stamp_s), abs(far_stamp_s - near_stamp_s)) < SAME_STAMP_TOLERANCE_S:
                return near_positions
            fraction = max((stamp_s - near_stamp_s) / (far_stamp_s - near_stamp_s), -1.0)
            return near_positions + fraction * (self._decode_positions(far_message) - near_positions)
        except InputError:
            return self._last_decoded_positions

    def compute_pitch_uncertainty(self, stamp_s: float) -> float:
        """Return how far the interpolated head pitch at `stamp_s` may be wrong, in rad.

        The head may have made its whole motion between two messages at any time, but no faster than it sweeps.
        """
        (near_stamp_s, near_message), (_, far_message) = self._find_nearest_pair(stamp_s)
        offset_s = abs(stamp_s - near_stamp_s)
        if offset_s < SAME_STAMP_TOLERANCE_S:
            return 0.0
        try:
            motion_rad = self._decode_positions(far_message) - self._decode_positions(near_message)
        except InputError:
            return 0.0
        return min(abs(float(motion_rad[HEAD_PITCH])), HEAD_PITCH_SPEED_RADPS * offset_s)

    def _find_nearest_pair(self, stamp_s: float) -> tuple[tuple[float, Message], tuple[float, Message]]:
        """Return the nearest and the second nearest entry, which are the same if there is only one."""
        nearest = sorted(self._stamped_messages, key=lambda entry: abs(entry[0] - stamp_s))[:2]
        return nearest[0], nearest[-1]

    def _decode_positions(self, message: Message) -> Array:
        if message is not self._last_decoded_message:
            self._last_decoded_positions = parse_joint_positions(self._decode_message(message))
            self._last_decoded_message = message
        return self._last_decoded_positions
