"""The TF tree that naoqi_driver2 publishes, whose root is at the torso.

Frames that this project does not use, such as those of the fingers, keep their names but coincide with their parents.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pepper_model.geometry.se3 import X_AXIS, Y_AXIS, Z_AXIS, ZERO_VECTOR, Vector
from pepper_model.robot.joints import ARM_NAMES
from pepper_model.robot.kinematics import (
    ELBOW_OFFSET_M,
    ELBOW_PITCH_RAD,
    GRIPPER_OFFSET_M,
    HAND_BACK_OFFSET_M,
    HIP_PITCH_OFFSET_M,
    HIP_ROLL_OFFSET_M,
    KNEE_OFFSET_M,
    NECK_OFFSET_M,
    SHOULDER_OFFSET_M,
    TORSO_OFFSET_M,
    WRIST_OFFSET_M,
    apply_side_sign,
)
from pepper_model.robot.sensors import (
    COLOR_CAMERA,
    DEPTH_CAMERA,
    LASER_X_M,
    LASER_Y_M,
    LASER_YAW_RAD,
    SONAR_HEIGHT_M,
    SONAR_X_M,
    SONAR_YAW_RAD,
)

ROOT_LINK = "base_link"
OPTICAL_RPY_RAD = (-math.pi / 2, 0.0, -math.pi / 2)  # From a camera frame to its optical frame (REP 103).

_BOTTOM_CAMERA_OFFSET_M = (0.0936, 0.0, 0.0616)
_BOTTOM_CAMERA_PITCH_RAD = 0.698132
_HAND_BACK_RPY_RAD = (math.pi / 2, -math.pi / 2, -math.pi)
_FINGER_SEGMENT_COUNTS = {"Finger1": 3, "Finger2": 3, "Finger3": 3, "Finger4": 3, "Thumb": 2}
_UNUSED_FRAMES_BY_PARENT = {
    "Head": ("HeadTouchFront", "HeadTouchMiddle", "HeadTouchRear", "LSpeaker", "RSpeaker"),
    "torso": ("ChestButton", "ImuTorsoAccelerometer", "ImuTorsoGyrometer", "Tablet"),
    "Tibia": (
        "BumperB",
        "BumperFL",
        "BumperFR",
        "ImuBaseAccelerometer",
        "ImuBaseGyrometer",
        "ShovelLaser",
        "VerticalLeftLaser",
        "VerticalRightLaser",
    ),
}


class Link(NamedTuple):
    """A link and the joint that attaches it to its parent.

    Attributes:
        parent: Name of the parent link.
        name: Name of this link.
        offset_m: Position in the parent link.
        rpy_rad: Roll, pitch and yaw in the parent link, at a joint position of zero.
        joint_name: Name of the revolute joint, or an empty string for a fixed joint.
        axis: Rotation axis of the revolute joint, in this link's frame.
    """

    parent: str
    name: str
    offset_m: Vector = ZERO_VECTOR
    rpy_rad: Vector = ZERO_VECTOR
    joint_name: str = ""
    axis: Vector = ZERO_VECTOR


def build_link_tree() -> list[Link]:
    """Return every link except `ROOT_LINK`. A parent precedes its children."""
    arm_links = [link for arm in ARM_NAMES for link in _iter_arm_links(arm)]
    return [*_iter_trunk_links(), *arm_links, *_iter_sensor_links(), *_iter_unused_links()]


def _invert_offset(offset: Vector) -> Vector:
    return -offset[0], -offset[1], -offset[2]


def _iter_trunk_links() -> Iterator[Link]:
    """Yield the leg chain, which runs from the torso down to the floor, and then the neck chain."""
    yield Link(ROOT_LINK, "torso")
    yield Link("torso", "Hip", _invert_offset(TORSO_OFFSET_M), joint_name="HipRoll", axis=X_AXIS)
    yield Link("Hip", "Pelvis", _invert_offset(HIP_ROLL_OFFSET_M), joint_name="HipPitch", axis=Y_AXIS)
    yield Link("Pelvis", "Tibia", _invert_offset(HIP_PITCH_OFFSET_M), joint_name="KneePitch", axis=Y_AXIS)
    yield Link("Tibia", "base_footprint", _invert_offset(KNEE_OFFSET_M))
    yield Link("torso", "Neck", NECK_OFFSET_M, joint_name="HeadYaw", axis=Z_AXIS)
    yield Link("Neck", "Head", joint_name="HeadPitch", axis=Y_AXIS)


def _iter_arm_links(arm: int) -> Iterator[Link]:
    side = ARM_NAMES[arm][0]
    wrist = f"{side.lower()}_wrist"
    shoulder_offset_m = apply_side_sign(SHOULDER_OFFSET_M, arm)
    elbow_offset_m = apply_side_sign(ELBOW_OFFSET_M, arm)
    elbow_rpy_rad = (0.0, ELBOW_PITCH_RAD, 0.0)
    yield Link("torso", f"{side}Shoulder", shoulder_offset_m, joint_name=f"{side}ShoulderPitch", axis=Y_AXIS)
    yield Link(f"{side}Shoulder", f"{side}Bicep", joint_name=f"{side}ShoulderRoll", axis=Z_AXIS)
    yield Link(f"{side}Bicep", f"{side}Elbow", elbow_offset_m, elbow_rpy_rad, joint_name=f"{side}ElbowYaw", axis=X_AXIS)
    yield Link(f"{side}Elbow", f"{side}ForeArm", joint_name=f"{side}ElbowRoll", axis=Z_AXIS)
    yield Link(f"{side}ForeArm", wrist, WRIST_OFFSET_M, joint_name=f"{side}WristYaw", axis=X_AXIS)
    yield Link(wrist, f"{side.lower()}_gripper", GRIPPER_OFFSET_M)
    yield Link(wrist, f"{side}HandTouchBack_frame", HAND_BACK_OFFSET_M, _HAND_BACK_RPY_RAD)
    for finger, segment_count in _FINGER_SEGMENT_COUNTS.items():
        segment_names = [f"{side}{finger}{index + 1}_link" for index in range(segment_count)]
        for parent, name in pairwise([wrist, *segment_names]):
            yield Link(parent, name)


def _iter_sensor_links() -> Iterator[Link]:
    floor_z_m = -KNEE_OFFSET_M[2]  # In the frame of the tibia.
    cameras = (
        ("Top", COLOR_CAMERA.mount_offset_m, 0.0),
        ("Depth", DEPTH_CAMERA.mount_offset_m, 0.0),
        ("Bottom", _BOTTOM_CAMERA_OFFSET_M, _BOTTOM_CAMERA_PITCH_RAD),
    )
    for name, offset_m, pitch_rad in cameras:
        yield Link("Head", f"Camera{name}_frame", offset_m, (0.0, pitch_rad, 0.0))
        yield Link(f"Camera{name}_frame", f"Camera{name}_optical_frame", rpy_rad=OPTICAL_RPY_RAD)
    for name, x, y, yaw in zip(("Right", "Front", "Left"), LASER_X_M, LASER_Y_M, LASER_YAW_RAD, strict=True):
        yield Link("Tibia", f"Surrounding{name}Laser_frame", (x, y, floor_z_m), (0.0, 0.0, yaw))
        yield Link("Tibia", f"Surrounding{name}Laser_device_frame")
    for name, x, height_m, yaw in zip(("Front", "Back"), SONAR_X_M, SONAR_HEIGHT_M, SONAR_YAW_RAD, strict=True):
        yield Link("Tibia", f"Sonar{name}_frame", (x, 0.0, height_m + floor_z_m), (0.0, 0.0, yaw))


def _iter_unused_links() -> Iterator[Link]:
    for parent, names in _UNUSED_FRAMES_BY_PARENT.items():
        for name in names:
            yield Link(parent, f"{name}_frame")
    for name in ("B", "FL", "FR"):
        yield Link("Tibia", f"Wheel{name}_link")
