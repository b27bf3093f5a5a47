"""Pepper's appearance as geometric primitives. The license of the original meshes prohibits their redistribution."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pepper_model.geometry.se3 import ZERO_VECTOR, Vector
from pepper_model.robot.collision_geometry import (
    ELBOW_LINK,
    FINGERS_LINK,
    FOREARM_LINK,
    HEAD_CENTER_OFFSET_M,
    HEAD_LINK,
    LINK_RADII_M,
    LINK_SEGMENT_FRACTIONS,
    PALM_LINK,
    TRUNK_RADIUS_M,
    UPPER_ARM_LINK,
)
from pepper_model.robot.joints import ARM_NAMES
from pepper_model.robot.kinematics import (
    ELBOW_OFFSET_M,
    FINGERTIP_OFFSET_M,
    HIP_PITCH_OFFSET_M,
    KNEE_OFFSET_M,
    WRIST_OFFSET_M,
    apply_side_sign,
)

WHITE = (0.95, 0.95, 0.95)
GRAY = (0.55, 0.57, 0.6)
BLACK = (0.03, 0.03, 0.04)
BLUE = (0.3, 0.7, 1.0)

# The axis of a cylinder is z unless it is rotated.
_X_ALIGNED_RPY_RAD = (0.0, math.pi / 2, 0.0)
_Y_ALIGNED_RPY_RAD = (math.pi / 2, 0.0, 0.0)
_TABLET_RPY_RAD = (0.0, -math.pi / 6, 0.0)
_WHEEL_POSITIONS_M = ((0.085, 0.145), (0.085, -0.145), (-0.165, 0.0))


class Shape(NamedTuple):
    """A sphere, cylinder or box that is attached to a link.

    Attributes:
        link_name: The link in whose frame `center_m` and `rpy_rad` are given.
        center_m: Position of the center.
        dimensions: The URDF geometry attributes, in m: `radius` (sphere), `radius` and `length` (cylinder) or
            `size` (box).
        color: Red, green and blue, each from 0 to 1.
        rpy_rad: Roll, pitch and yaw.
    """

    link_name: str
    center_m: Vector
    dimensions: dict[str, float | Vector]
    color: Vector = WHITE
    rpy_rad: Vector = ZERO_VECTOR

    @property
    def geometry_type(self) -> str:
        """The name of the geometry element in URDF and SDF."""
        if "size" in self.dimensions:
            return "box"
        return "cylinder" if "length" in self.dimensions else "sphere"


def build_link_spheres(arm: int) -> list[Shape]:
    """Return the collision spheres of the head and of `arm`, in the order of `LINK_RADII_M`, each on its link."""
    side = ARM_NAMES[arm][0]
    upper_arm = (f"{side}Bicep", apply_side_sign(ELBOW_OFFSET_M, arm))
    forearm = (f"{side}ForeArm", WRIST_OFFSET_M)
    hand = (f"{side.lower()}_wrist", FINGERTIP_OFFSET_M)
    segments = (upper_arm, forearm, forearm, hand, hand, hand, hand)
    spheres = [Shape("Head", HEAD_CENTER_OFFSET_M, {"radius": LINK_RADII_M[HEAD_LINK]})]
    for link, (link_name, (x, y, z)) in enumerate(segments, start=UPPER_ARM_LINK):
        fraction = LINK_SEGMENT_FRACTIONS[link]
        spheres.append(Shape(link_name, (fraction * x, fraction * y, fraction * z), {"radius": LINK_RADII_M[link]}))
    return spheres


def build_visual_shapes() -> list[Shape]:
    """Return the shapes that RViz and Gazebo display."""
    arm_shapes = [shape for arm in ARM_NAMES for shape in _iter_arm_shapes(arm)]
    return [*_iter_base_shapes(), *_iter_trunk_shapes(), *_iter_head_shapes(), *arm_shapes]


def _iter_base_shapes() -> Iterator[Shape]:
    floor_z_m = -KNEE_OFFSET_M[2]
    for x, y in _WHEEL_POSITIONS_M:
        yield Shape("Tibia", (x, y, floor_z_m + 0.105), {"radius": 0.1})
    yield Shape("Tibia", (0.0, 0.0, floor_z_m + 0.065), {"radius": 0.225, "length": 0.03}, GRAY)
    yield Shape("Tibia", (0.0, 0.0, floor_z_m + 0.13), {"radius": 0.19, "length": 0.1})
    yield Shape("Tibia", (0.0, 0.0, floor_z_m + 0.17), {"radius": 0.15})
    yield Shape("Tibia", ZERO_VECTOR, {"radius": 0.085}, GRAY)


def _iter_trunk_shapes() -> Iterator[Shape]:
    thigh_length_m = HIP_PITCH_OFFSET_M[2]
    yield Shape("Pelvis", (0.0, 0.0, -thigh_length_m / 2), {"radius": 0.08, "length": thigh_length_m})
    yield Shape("Pelvis", ZERO_VECTOR, {"radius": TRUNK_RADIUS_M})
    yield Shape("Hip", (0.0, 0.0, 0.02), {"radius": 0.075, "length": 0.12}, GRAY)
    yield Shape("torso", (-0.02, 0.0, 0.02), {"radius": TRUNK_RADIUS_M})
    yield Shape("torso", (-0.045, 0.0, 0.075), {"radius": 0.07, "length": 0.22}, WHITE, _Y_ALIGNED_RPY_RAD)
    yield Shape("torso", (0.088, 0.0, 0.06), {"size": (0.014, 0.246, 0.175)}, WHITE, _TABLET_RPY_RAD)
    yield Shape("torso", (0.095, 0.0, 0.064), {"size": (0.004, 0.218, 0.138)}, BLACK, _TABLET_RPY_RAD)
    yield Shape("Neck", ZERO_VECTOR, {"radius": 0.035, "length": 0.08}, GRAY)


def _iter_head_shapes() -> Iterator[Shape]:
    """Yield the skull, the mouth, the ears and the eyes."""
    yield Shape("Head", HEAD_CENTER_OFFSET_M, {"radius": LINK_RADII_M[HEAD_LINK]})
    yield Shape("Head", (0.093, 0.0, 0.058), {"size": (0.01, 0.026, 0.006)}, BLACK)
    yield Shape("Head", (0.0, 0.0, 0.11), {"radius": 0.045, "length": 0.222}, GRAY, _Y_ALIGNED_RPY_RAD)
    for side_sign in (-1.0, 1.0):
        yield Shape("Head", (0.069, 0.032 * side_sign, 0.117), {"radius": 0.04}, BLUE)
        yield Shape("Head", (0.085, 0.039 * side_sign, 0.119), {"radius": 0.025}, BLACK)


def _iter_arm_shapes(arm: int) -> Iterator[Shape]:
    """Yield the shoulder, and then shapes that are centered on the collision spheres of `arm`."""
    spheres = build_link_spheres(arm)
    yield Shape(spheres[UPPER_ARM_LINK].link_name, ZERO_VECTOR, {"radius": 0.05})
    yield spheres[UPPER_ARM_LINK]._replace(dimensions={"radius": 0.04, "length": 0.15}, rpy_rad=_X_ALIGNED_RPY_RAD)
    yield spheres[ELBOW_LINK]._replace(color=GRAY)
    yield spheres[FOREARM_LINK]._replace(dimensions={"radius": 0.03, "length": 0.15}, rpy_rad=_X_ALIGNED_RPY_RAD)
    yield spheres[PALM_LINK]._replace(dimensions={"size": (0.06, 0.05, 0.03)})
    yield spheres[FINGERS_LINK]._replace(dimensions={"size": (0.06, 0.03, 0.016)}, color=GRAY)
