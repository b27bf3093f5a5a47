"""The geometric primitive of every world: an upright box or cylinder between two heights."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import TypeAlias, cast

import numpy as np
from pepper_model.geometry.se2 import Pose, compute_norm, rotate_vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, scalar_field

WALL_HEIGHT_M = 2.5
SUNLIGHT_HEIGHT_M = 100.0  # A patch of sunlight is stored at this height, where nothing can collide with it.
NO_OWNER = -1  # The `owner_index` of a solid that is not part of a person.


class SurfaceType(IntEnum):
    """How sensors perceive a solid."""

    MATTE = 0
    BLACK = 1  # Returns no depth.
    GLASS = 2  # Only sonars detect it.
    CLIFF = 3  # A hole in the floor: the solid extends from a negative height up to 0.
    SUNLIGHT = 4  # Not an obstacle; it invalidates a fraction of the depth pixels within its outline.


class BodyPart(IntEnum):
    """The class of a solid for hand detection and for touches."""

    OTHER = 0
    HAND = 1
    FOREARM = 2


class BodySegment(IntEnum):
    """The anatomical segment of a person's solid, which selects its mesh and its joint in Gazebo."""

    SEAT = 0
    HEAD = 1
    TORSO = 2
    UPPER_ARM = 3
    LOWER_ARM = 4
    PALM = 5
    LEG = 6
    FOOT = 7


BODY_PART_NAMES = tuple(body_part.name.lower() for body_part in BodyPart)


class Solid(Record):
    """An upright box or cylinder. Lengths are in m, and `x`, `y`, `cos` and `sin` are its pose in the map frame."""

    x: float
    y: float
    bounding_radius: float
    bottom: float
    top: float
    cos: float
    sin: float
    half_x: float  # A box has `half_x` and `half_y`, and a `radius` of 0. A cylinder has only `radius`.
    half_y: float
    radius: float
    surface_type: int = scalar_field("i4")
    depth_dropout: float = scalar_field("f4")  # The fraction of depth pixels that sunlight invalidates.
    owner_index: int = scalar_field("i4")  # The person to whom the solid belongs, or NO_OWNER.
    body_part: int = scalar_field("i4")
    body_segment: int = scalar_field("i4")
    mistaken_for: int = scalar_field("i4")  # The BodyPart that the detector always reports on this object.
    forward: float  # `forward` and `left` are the position in the owner's frame.
    left: float
    swing: float  # The amplitude of its forward motion during a stride.
    fidget_gain: float  # The fraction of its hand's fidgeting offset that it follows.


Solids: TypeAlias = RecordArray[Solid]


def create_solids(count: int, **fields: float | Array) -> Solids:
    """Return `count` solids with the given `Solid` fields. By default they have no rotation and no owner."""
    solids = Solid.create_array(count)
    for name, value in {"cos": 1.0, "owner_index": NO_OWNER, **fields}.items():
        solids[name] = value
    solids["bounding_radius"] = np.hypot(solids["half_x"], solids["half_y"]) + solids["radius"]
    return solids


def create_box(pose: Pose, size_m: tuple[float, float], top_m: float, bottom_m: float = 0.0, **fields: float) -> Solids:
    """Return an array of one box that is centered on `pose`. `size_m` is its length and width."""
    return create_solids(
        1,
        x=pose.x,
        y=pose.y,
        cos=math.cos(pose.yaw),
        sin=math.sin(pose.yaw),
        half_x=size_m[0] / 2,
        half_y=size_m[1] / 2,
        bottom=bottom_m,
        top=top_m,
        **fields,
    )


def concatenate_solids(arrays: Sequence[Solids]) -> Solids:
    """Return a new array with the solids of all `arrays`, in order."""
    if not arrays:
        return create_solids(0)
    return cast(Solids, np.concatenate(arrays, dtype=Solid.get_dtype()))


def get_solid_pose(solid: Solid) -> Pose:
    """Return the pose of the center of `solid` in the map frame."""
    return Pose(solid.x, solid.y, math.atan2(solid.sin, solid.cos))


@kernel
def compute_distance_to_solid(solid: Solid, x: float, y: float) -> float:
    """Return the horizontal distance in m from a point to the outline of `solid`. It is at most 0 inside."""
    local_x, local_y = rotate_vector(x - solid.x, y - solid.y, solid.cos, -solid.sin)
    outside_x = max(abs(local_x) - solid.half_x, 0.0)
    outside_y = max(abs(local_y) - solid.half_y, 0.0)
    return compute_norm(outside_x, outside_y) - solid.radius
