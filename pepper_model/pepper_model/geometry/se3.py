"""Three-dimensional vectors and coordinate frames. They are tuples, so kernels use them without allocating memory."""

import math
from typing import NamedTuple, TypeAlias

from pepper_model.geometry.se2 import rotate_vector
from pepper_model.jit.kernel import kernel

Vector: TypeAlias = tuple[float, float, float]

ZERO_VECTOR = (0.0, 0.0, 0.0)
X_AXIS = (1.0, 0.0, 0.0)
Y_AXIS = (0.0, 1.0, 0.0)
Z_AXIS = (0.0, 0.0, 1.0)


class Frame(NamedTuple):
    """A coordinate frame: its origin, in m, and its x, y and z unit vectors, all in the parent frame."""

    origin: Vector
    forward: Vector
    left: Vector
    up: Vector


@kernel
def add_scaled(base: Vector, direction: Vector, scale: float) -> Vector:
    """Return `base + scale * direction`."""
    return base[0] + scale * direction[0], base[1] + scale * direction[1], base[2] + scale * direction[2]


@kernel
def compute_dot_product(first: Vector, second: Vector) -> float:
    """Return the dot product of two vectors."""
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@kernel
def compute_distance(first: Vector, second: Vector) -> float:
    """Return the Euclidean distance between two points."""
    difference = add_scaled(first, second, -1.0)
    return math.sqrt(compute_dot_product(difference, difference))


@kernel
def interpolate_vector(start: Vector, end: Vector, fraction: float) -> Vector:
    """Return `start` at fraction 0 and `end` at fraction 1. The fraction is not clamped."""
    return add_scaled(start, add_scaled(end, start, -1.0), fraction)


@kernel
def transform_to_parent(frame: Frame, point_local: Vector) -> Vector:
    """Transform a point from `frame` to its parent frame."""
    point_parent = add_scaled(frame.origin, frame.forward, point_local[0])
    point_parent = add_scaled(point_parent, frame.left, point_local[1])
    return add_scaled(point_parent, frame.up, point_local[2])


@kernel
def transform_to_local(frame: Frame, point_parent: Vector) -> Vector:
    """Transform a point from the parent frame to `frame`. This is the inverse of `transform_to_parent`."""
    offset = add_scaled(point_parent, frame.origin, -1.0)
    return (
        compute_dot_product(offset, frame.forward),
        compute_dot_product(offset, frame.left),
        compute_dot_product(offset, frame.up),
    )


@kernel
def translate_frame(frame: Frame, offset_local: Vector) -> Frame:
    """Return `frame` with its origin moved by an offset along its own axes."""
    return Frame(transform_to_parent(frame, offset_local), frame.forward, frame.left, frame.up)


@kernel
def _rotate_axis_pair(first: Vector, second: Vector, angle_rad: float) -> tuple[Vector, Vector]:
    """Rotate two orthogonal axes in their common plane. A positive angle turns `first` toward `second`."""
    cos = math.cos(angle_rad)
    sin = math.sin(angle_rad)
    rotated_first = add_scaled(add_scaled(first, first, cos - 1.0), second, sin)
    rotated_second = add_scaled(add_scaled(second, second, cos - 1.0), first, -sin)
    return rotated_first, rotated_second


@kernel
def apply_roll(frame: Frame, angle_rad: float) -> Frame:
    """Return `frame` rotated about its own x axis."""
    left, up = _rotate_axis_pair(frame.left, frame.up, angle_rad)
    return Frame(frame.origin, frame.forward, left, up)


@kernel
def apply_pitch(frame: Frame, angle_rad: float) -> Frame:
    """Return `frame` rotated about its own y axis. A positive angle tilts the x axis down."""
    up, forward = _rotate_axis_pair(frame.up, frame.forward, angle_rad)
    return Frame(frame.origin, forward, frame.left, up)


@kernel
def apply_yaw(frame: Frame, angle_rad: float) -> Frame:
    """Return `frame` rotated about its own z axis."""
    forward, left = _rotate_axis_pair(frame.forward, frame.left, angle_rad)
    return Frame(frame.origin, forward, left, frame.up)


@kernel
def compute_heading(frame: Frame) -> float:
    """Return the yaw of `frame`, in rad. It is read from the y axis, which stays horizontal at any pitch."""
    return math.atan2(-frame.left[0], frame.left[1])


@kernel
def _remove_yaw(axis: Vector, yaw_rad: float) -> Vector:
    """Rotate `axis` by `-yaw_rad` about the vertical."""
    x, y = rotate_vector(axis[0], axis[1], math.cos(yaw_rad), -math.sin(yaw_rad))
    return x, y, axis[2]


@kernel
def remove_heading(frame: Frame) -> Frame:
    """Return a frame at the origin with the roll and pitch of `frame` and zero yaw."""
    yaw_rad = compute_heading(frame)
    return Frame(
        ZERO_VECTOR,
        _remove_yaw(frame.forward, yaw_rad),
        _remove_yaw(frame.left, yaw_rad),
        _remove_yaw(frame.up, yaw_rad),
    )
