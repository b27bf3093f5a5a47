"""The recent base poses and joint positions, for a message that arrives long after its stamp."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pepper_model.errors import InputError
from pepper_model.geometry.se2 import Pose, integrate_twist
from pepper_model.jit.record import Array

from pepper_runtime.inputs.message_conversion import Message, parse_joint_positions, parse_odometry, to_seconds

JOINT_CAPACITY = 150  # 3 s at the driver's 50 Hz
ODOMETRY_CAPACITY = 45  # 3 s at the driver's 15 Hz
MAX_JOINT_EXTRAPOLATION_S = 0.12  # just over one interval of a slow driver
MAX_ODOMETRY_EXTRAPOLATION_S = 0.5


class RobotConfiguration(NamedTuple):
    """The base pose in the odometry frame and the joint positions, in rad, at one instant."""

    odom_pose: Pose
    joint_positions: Array


class StateHistory:
    """Stores `JointState` and `Odometry` messages as received, and decodes them only for a lookup."""

    def __init__(self, decode_joints: Callable[[Message], Message]) -> None:
        """Create an empty history. `decode_joints` deserializes a stored joint message, or returns it unchanged."""
        self._decode_joints = decode_joints
        self._stamped_joints: deque[tuple[float, Message]] = deque(maxlen=JOINT_CAPACITY)
        self._odometry: deque[Message] = deque(maxlen=ODOMETRY_CAPACITY)

    def add_joint_states(self, stamped_messages: Sequence[tuple[float, Message]]) -> None:
        """Append (stamp in s, message) pairs. A stamp that runs backwards clears the history first."""
        if self._stamped_joints and stamped_messages[0][0] < self._stamped_joints[-1][0]:
            self._stamped_joints.clear()
            self._odometry.clear()
        self._stamped_joints.extend(stamped_messages)

    def add_odometry(self, odometry: Message) -> None:
        """Append an `Odometry` message."""
        self._odometry.append(odometry)

    def find_configuration(self, stamp_s: float) -> RobotConfiguration | None:
        """Return the configuration at `stamp_s`, or None if the history has no valid messages near that stamp."""
        if not self._stamped_joints or not self._odometry:
            return None
        joint_extrapolation_s = max(self._stamped_joints[0][0] - stamp_s, stamp_s - self._stamped_joints[-1][0])
        odometry = min(self._odometry, key=lambda message: abs(to_seconds(message.header.stamp) - stamp_s))
        odometry_stamp_s = to_seconds(odometry.header.stamp)
        elapsed_s = stamp_s - odometry_stamp_s
        if joint_extrapolation_s > MAX_JOINT_EXTRAPOLATION_S or abs(elapsed_s) > MAX_ODOMETRY_EXTRAPOLATION_S:
            return None
        try:
            odom_pose, twist = parse_odometry(odometry, self._interpolate_joints(odometry_stamp_s))
            return RobotConfiguration(integrate_twist(odom_pose, twist, elapsed_s), self._interpolate_joints(stamp_s))
        except InputError:
            return None

    def _interpolate_joints(self, stamp_s: float) -> Array:
        """Interpolate between the messages before and after `stamp_s`. Outside the history, use the nearest one."""
        entries = self._stamped_joints
        before_stamp_s, before = next((entry for entry in reversed(entries) if entry[0] <= stamp_s), entries[0])
        after_stamp_s, after = next((entry for entry in entries if entry[0] >= stamp_s), entries[-1])
        before_positions = parse_joint_positions(self._decode_joints(before))
        if after_stamp_s <= before_stamp_s:
            return before_positions
        fraction = (stamp_s - before_stamp_s) / (after_stamp_s - before_stamp_s)
        return before_positions + fraction * (parse_joint_positions(self._decode_joints(after)) - before_positions)
