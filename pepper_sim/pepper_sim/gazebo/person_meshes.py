"""The visual meshes of people.

Each mesh faces along x and spans about -1 to 1 on every axis, so the half extents of a body solid scale it to fit.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pepper_model.geometry.se3 import Vector

from pepper_sim.gazebo.meshes import Ellipse, Mesh, create_loft, merge_meshes
from pepper_sim.physics.primitives import BodySegment, Solid

# RGB palettes, indexed by the number of the actor.
SKIN_COLORS = ((0.87, 0.64, 0.5), (0.72, 0.5, 0.36), (0.93, 0.73, 0.62), (0.5, 0.33, 0.23), (0.8, 0.58, 0.42))
SHIRT_COLORS = (
    (0.2, 0.4, 0.7),
    (0.7, 0.2, 0.2),
    (0.2, 0.5, 0.35),
    (0.85, 0.85, 0.85),
    (0.45, 0.3, 0.6),
    (0.9, 0.7, 0.2),
)
TROUSER_COLORS = ((0.15, 0.2, 0.33), (0.2, 0.2, 0.22), (0.25, 0.33, 0.45), (0.3, 0.33, 0.28))
HAIR_COLORS = ((0.12, 0.08, 0.05), (0.35, 0.2, 0.1), (0.6, 0.5, 0.3))
SHOE_COLORS = ((0.12, 0.1, 0.1),)

_FACE = (
    Ellipse(-1.1, 0.55, 0.55),
    Ellipse(-0.6, 0.52, 0.52),
    Ellipse(-0.5, 0.8, 0.62, x=0.15),
    Ellipse(-0.1, 1.0, 0.8, x=0.05),
    Ellipse(0.45, 1.0, 0.85),
    Ellipse(0.8, 0.7, 0.6),
    Ellipse(0.9),
)
_NOSE = (Ellipse(-0.12, x=1.0), Ellipse(-0.08, 0.2, 0.17, x=1.02), Ellipse(0.3, x=0.98))
_EYE = (Ellipse(0.2, x=0.9), Ellipse(0.27, 0.1, 0.12, x=0.88), Ellipse(0.34, x=0.9))
_EYE_Y_OFFSETS = (-0.35, 0.35)
_HAIR = (
    Ellipse(-0.2, 0.6, 0.6, x=-0.35),
    Ellipse(0.25, 0.9, 0.92, x=-0.18),
    Ellipse(0.55, 1.06, 0.9, x=-0.02),
    Ellipse(0.85, 0.78, 0.68),
    Ellipse(1.0),
)
_SHIRT = (
    Ellipse(-0.72),
    Ellipse(-0.7, 1.02, 0.99),
    Ellipse(-0.25, 0.92, 0.88),
    Ellipse(0.45, 1.0, 1.0),
    Ellipse(0.78, 0.85, 1.2),
    Ellipse(0.92, 0.6, 1.0),
    Ellipse(1.02, 0.4, 0.3),
)
_HIPS = (Ellipse(-1.15), Ellipse(-1.05, 0.8, 0.9), Ellipse(-0.85, 0.98, 0.97), Ellipse(-0.65, 0.92, 0.9))
_SLEEVE = (Ellipse(-0.25), Ellipse(-0.24, 1.1, 1.05), Ellipse(0.6, 1.2, 1.1), Ellipse(0.95, 0.9, 0.8), Ellipse(1.1))
_UPPER_ARM = (Ellipse(-1.2), Ellipse(-1.1, 0.7, 0.7), Ellipse(-0.9, 0.85, 0.8), Ellipse(-0.2, 1.0, 0.95))
_FOREARM = (
    Ellipse(-1.1),
    Ellipse(-1.0, 0.68, 0.52),
    Ellipse(-0.6, 0.72, 0.58),
    Ellipse(0.35, 1.05, 0.95),
    Ellipse(0.7, 1.05, 0.98),
    Ellipse(1.1, 0.9, 0.85),
)
_PALM = (
    Ellipse(-0.14),
    Ellipse(-0.08, 0.98, 0.3, x=-0.1, y=0.2),
    Ellipse(0.1, 1.05, 0.42, x=-0.08, y=0.2),
    Ellipse(0.5, 1.0, 0.5, y=0.1),
    Ellipse(0.85, 0.72, 0.52),
    Ellipse(1.1, 0.68, 0.52),
)
_LEG = (
    Ellipse(-1.02),
    Ellipse(-1.0, 0.72, 0.68),
    Ellipse(-0.4, 0.85, 0.8),
    Ellipse(0.05, 0.85, 0.82),
    Ellipse(0.8, 1.1, 1.05),
    Ellipse(1.05, 1.0, 1.0),
    Ellipse(1.1),
)
_SHOE = (
    Ellipse(-1.0),
    Ellipse(-0.99, 1.0, 1.0),
    Ellipse(-0.1, 1.0, 1.0),
    Ellipse(0.4, 0.75, 0.9, x=-0.2),
    Ellipse(1.0, 0.4, 0.8, x=-0.45),
    Ellipse(1.1, x=-0.45),
)

# From the tip to the base of a finger: the fraction of its length, and the relative radius there.
_FINGER_PROFILE = ((1.0, 0.0), (0.97, 0.55), (0.88, 0.8), (0.65, 0.88), (0.35, 1.0), (0.0, 1.05), (-0.15, 0.6))
_FINGER_ASPECT_RATIO = 1.1
_FINGER_CURL = 0.55  # The displacement of the tip toward the thigh, which is at negative y.


class _Finger(NamedTuple):
    """A finger of the left hand, which points down from (x, y, base_z). `splay_x` displaces its tip along x."""

    x: float
    tip_z: float
    splay_x: float
    y: float = 0.2
    base_z: float = -0.02
    radius: float = 0.24


_FINGERS = (
    _Finger(x=-0.88, tip_z=-0.66, splay_x=-0.12),
    _Finger(x=-0.37, tip_z=-0.9, splay_x=-0.05),
    _Finger(x=0.15, tip_z=-1.0, splay_x=0.04),
    _Finger(x=0.66, tip_z=-0.9, splay_x=0.16),
    _Finger(x=0.6, tip_z=-0.25, splay_x=0.85, y=-0.05, base_z=0.62, radius=0.32),  # The thumb.
)


class MeshVisual(NamedTuple):
    """An instance of a mesh of `build_person_meshes`, centered on a body solid."""

    mesh_name: str
    color: Vector
    scale: Vector
    pitch_rad: float


def build_person_meshes() -> dict[str, Mesh]:
    """Return the meshes of all body segments, keyed by the stem of their OBJ file."""
    eyes = [create_loft([section._replace(y=y) for section in _EYE], side_count=6) for y in _EYE_Y_OFFSETS]
    left_hand = merge_meshes([create_loft(_PALM), *map(_create_finger_mesh, _FINGERS)])
    return {
        "head": merge_meshes([create_loft(_FACE), create_loft(_NOSE, side_count=6)]),
        "hair": merge_meshes([create_loft(_HAIR), *eyes]),
        "shirt": create_loft(_SHIRT, side_count=16),
        "hips": create_loft(_HIPS, side_count=16),
        "sleeve": create_loft(_SLEEVE),
        "upper_arm": create_loft(_UPPER_ARM),
        "forearm": create_loft(_FOREARM),
        "left_hand": left_hand,
        "right_hand": Mesh(left_hand.vertices * (1.0, -1.0, 1.0), left_hand.triangles[:, ::-1]),
        "leg": create_loft(_LEG),
        "shoe": create_loft(_SHOE),
    }


def iter_mesh_visuals(solid: Solid, actor_index: int) -> Iterator[MeshVisual]:
    """Yield the meshes that display a body solid, in the colors of one actor. A seat has none."""
    segment = BodySegment(solid.body_segment)
    meshes_by_segment: dict[BodySegment, dict[str, tuple[Vector, ...]]] = {
        BodySegment.HEAD: {"head": SKIN_COLORS, "hair": HAIR_COLORS},
        BodySegment.TORSO: {"shirt": SHIRT_COLORS, "hips": TROUSER_COLORS},
        BodySegment.UPPER_ARM: {"sleeve": SHIRT_COLORS, "upper_arm": SKIN_COLORS},
        BodySegment.LOWER_ARM: {"forearm": SKIN_COLORS},
        BodySegment.PALM: {"left_hand" if solid.left > 0 else "right_hand": SKIN_COLORS},
        BodySegment.LEG: {"leg": TROUSER_COLORS},
        BodySegment.FOOT: {"shoe": SHOE_COLORS},
    }
    half_x = solid.half_x + solid.radius
    half_y = solid.half_y + solid.radius
    half_z = (solid.top - solid.bottom) / 2
    if segment is BodySegment.PALM and half_z > half_x:
        half_y = half_x  # The mesh of a hanging hand is already flat.
    # A thigh or a forearm that points forward, or a segment of a person who is lying down.
    is_horizontal = half_x > half_z and segment not in (BodySegment.FOOT, BodySegment.HEAD)
    scale = (half_z, half_y, half_x) if is_horizontal else (half_x, half_y, half_z)
    pitch_rad = -math.pi / 2 if is_horizontal else 0.0
    for mesh_name, palette in meshes_by_segment.get(segment, {}).items():
        yield MeshVisual(mesh_name, palette[actor_index % len(palette)], scale, pitch_rad)


def _create_finger_mesh(finger: _Finger) -> Mesh:
    cross_sections = [
        Ellipse(
            z=finger.base_z + fraction * (finger.tip_z - finger.base_z),
            radius_x=finger.radius * relative_radius,
            radius_y=_FINGER_ASPECT_RATIO * finger.radius * relative_radius,
            x=finger.x + finger.splay_x * fraction,
            y=finger.y - _FINGER_CURL * fraction * abs(fraction),
        )
        for fraction, relative_radius in _FINGER_PROFILE
    ]
    return create_loft(cross_sections, side_count=8)
