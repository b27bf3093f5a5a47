"""Planar poses and twists. Axes follow REP 103: x forward, y left, yaw counterclockwise."""

import math
from typing import NamedTuple

import numpy as np

from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record

# Polynomial approximation of the arctangent on [0, 1], with a maximum error of 0.002 rad.
_ARCTAN_CONSTANT_TERM = 0.2447
_ARCTAN_LINEAR_TERM = 0.0663


class Pose(NamedTuple):
    """The position, in m, and the yaw, in rad, of a local frame in its parent frame."""

    x: float
    y: float
    yaw: float

    def to_parent(self, points: Array) -> Array:
        """Transform points from the local frame to the parent frame.

        Args:
            points: Shape (..., 2) or (..., 3), in m. A z coordinate is copied unchanged.

        Returns:
            A new float array of the same shape.
        """
        cos = math.cos(self.yaw)
        sin = math.sin(self.yaw)
        transformed = np.array(points, float)
        transformed[..., :2] = transformed[..., :2] @ ((cos, sin), (-sin, cos)) + (self.x, self.y)
        return transformed

    def to_local(self, points: Array) -> Array:
        """Transform points from the parent frame to the local frame. This is the inverse of `to_parent`."""
        cos = math.cos(self.yaw)
        sin = math.sin(self.yaw)
        transformed = np.array(points, float)
        transformed[..., :2] = (transformed[..., :2] - (self.x, self.y)) @ ((cos, -sin), (sin, cos))
        return transformed

    def to_local_pose(self, pose: "Pose") -> "Pose":
        """Transform `pose` from the parent frame to the local frame. The resulting yaw is not wrapped."""
        cos = math.cos(self.yaw)
        sin = math.sin(self.yaw)
        dx = pose.x - self.x
        dy = pose.y - self.y
        return Pose(cos * dx + sin * dy, cos * dy - sin * dx, pose.yaw - self.yaw)

    @property
    def xy(self) -> Array:
        """The position as a new array of shape (2,)."""
        return np.array((self.x, self.y))


class Twist(NamedTuple):
    """A velocity in the base frame: `vx` and `vy` in m/s, `wz` in rad/s."""

    vx: float
    vy: float
    wz: float


class PoseRecord(Record):
    """Mutable storage for a `Pose` inside another record."""

    x: float
    y: float
    yaw: float


class TwistRecord(Record):
    """Mutable storage for a `Twist` inside another record."""

    vx: float
    vy: float
    wz: float


IDENTITY_POSE = Pose(0.0, 0.0, 0.0)
ZERO_TWIST = Twist(0.0, 0.0, 0.0)


@kernel
def clamp(value: float, lower: float, upper: float) -> float:
    """Limit `value` to the interval [`lower`, `upper`]."""
    return min(max(value, lower), upper)


@kernel
def interpolate_linear(start: float, end: float, fraction: float) -> float:
    """Return `start` at fraction 0 and `end` at fraction 1. The fraction is not clamped."""
    return start + fraction * (end - start)


@kernel
def interpolate_twist(start: Twist, end: Twist, fraction: float) -> Twist:
    """Interpolate each component linearly from `start`, at fraction 0, to `end`, at fraction 1."""
    return Twist(
        interpolate_linear(start.vx, end.vx, fraction),
        interpolate_linear(start.vy, end.vy, fraction),
        interpolate_linear(start.wz, end.wz, fraction),
    )


@kernel
def compute_norm(x: float, y: float) -> float:
    """Return the Euclidean norm of (x, y). It is faster than `math.hypot`, which guards against overflow."""
    return math.sqrt(x * x + y * y)


@kernel
def wrap_angle(angle_rad: float) -> float:
    """Return the equivalent angle in [-pi, pi)."""
    return (angle_rad + math.pi) % math.tau - math.pi


@kernel
def rotate_vector(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    """Rotate (x, y) counterclockwise by the angle whose cosine and sine are given."""
    return cos * x - sin * y, sin * x + cos * y


@kernel
def estimate_bearing(x: float, y: float) -> float:
    """Return `atan2(y, x)` to within 0.002 rad, several times faster than the exact function."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-12)
    angle_rad = ratio * (math.pi / 4 + (1.0 - ratio) * (_ARCTAN_CONSTANT_TERM + _ARCTAN_LINEAR_TERM * ratio))
    if abs(y) > abs(x):
        angle_rad = math.pi / 2 - angle_rad
    if x < 0.0:
        angle_rad = math.pi - angle_rad
    return -angle_rad if y < 0.0 else angle_rad


@kernel
def compose_pose(pose: Pose, x: float, y: float, yaw: float) -> Pose:
    """Transform the pose (x, y, yaw) from the local frame of `pose` to its parent frame, and wrap the yaw."""
    dx, dy = rotate_vector(x, y, math.cos(pose.yaw), math.sin(pose.yaw))
    return Pose(pose.x + dx, pose.y + dy, wrap_angle(pose.yaw + yaw))


@kernel
def integrate_twist(pose: Pose, twist: Twist, duration_s: float) -> Pose:
    """Return the pose after moving at a constant `twist`.

    The displacement is rotated by half of the yaw change with a small-angle approximation, so `duration_s` must be
    short.
    """
    yaw_change_rad = twist.wz * duration_s
    half_angle_cos = 1.0 - yaw_change_rad * yaw_change_rad / 8
    half_angle_sin = yaw_change_rad / 2
    dx, dy = rotate_vector(twist.vx * duration_s, twist.vy * duration_s, half_angle_cos, half_angle_sin)
    return compose_pose(pose, dx, dy, yaw_change_rad)


@kernel
def get_pose(record: PoseRecord) -> Pose:
    """Return the value of `record` as an immutable `Pose`."""
    return Pose(record.x, record.y, record.yaw)


@kernel
def set_pose(record: PoseRecord, pose: Pose) -> None:
    """Store `pose` in `record`."""
    record.x = pose.x
    record.y = pose.y
    record.yaw = pose.yaw


@kernel
def get_twist(record: TwistRecord) -> Twist:
    """Return the value of `record` as an immutable `Twist`."""
    return Twist(record.vx, record.vy, record.wz)


@kernel
def set_twist(record: TwistRecord, twist: Twist) -> None:
    """Store `twist` in `record`."""
    record.vx = twist.vx
    record.vy = twist.vy
    record.wz = twist.wz
