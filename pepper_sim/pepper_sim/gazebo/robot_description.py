"""Conversion of the robot description in `pepper_model` to the data that `templates/pepper.sdf` renders."""

from typing import NamedTuple

import numpy as np
from pepper_model.description.link_tree import ROOT_LINK, Link, build_link_tree
from pepper_model.description.visuals import Shape, build_link_spheres, build_visual_shapes
from pepper_model.geometry.se3 import Vector
from pepper_model.robot.collision_geometry import HEAD_LINK, LINK_COUNT
from pepper_model.robot.joints import ARM_NAMES, JOINT_NAMES, JOINTS, STAND_POSITIONS_RAD, Joint
from pepper_model.robot.kinematics import compute_torso_frame
from pepper_model.robot.sensors import COLOR_CAMERA, Camera, get_detection_camera
from scipy.spatial.transform import Rotation

from pepper_sim.gazebo.bridge_config import COLOR_CAMERA_FRAMES

BASE_LINK = "Tibia"


class RevoluteJoint(NamedTuple):
    """A joint of the Gazebo model.

    The root of the driver's TF tree is at the torso, but that of the Gazebo model must be at the base. For the joints
    of the leg, `parent`, `child` and `axis` are therefore the reverse of those of `link`.

    Attributes:
        joint: The name and the limits.
        link: The link that the joint moves in the driver's tree.
        link_quaternion: Orientation (x, y, z, w) of `link` in its TF parent, in the standing posture.
        parent: The parent link in the Gazebo model.
        child: The child link in the Gazebo model.
        axis: The rotation axis in the frame of `link`.
    """

    joint: Joint
    link: Link
    link_quaternion: list[float]
    parent: str
    child: str
    axis: Vector


class RobotDescription(NamedTuple):
    """Pepper in the standing posture.

    Attributes:
        torso_pose: Position and quaternion (x, y, z, w) of the torso in `base_footprint`.
        base_link: The link that the planar joints move.
        joints: All revolute joints.
        visual_shapes: The visible shapes.
        collision_spheres: The link spheres, keyed by their row in the result of `compute_all_link_centers`.
        depth_camera: The depth camera.
        color_cameras: The model and the TF link of each color camera, keyed by its name in topics.
    """

    torso_pose: list[float]
    base_link: str
    joints: list[RevoluteJoint]
    visual_shapes: list[Shape]
    collision_spheres: dict[int, Shape]
    depth_camera: Camera
    color_cameras: dict[str, tuple[Camera, Link]]


def build_robot_description(depth_camera: Camera) -> RobotDescription:
    """Return the description of a Pepper that has `depth_camera`."""
    links = {link.name: link for link in build_link_tree()}
    leg_link_names = _list_leg_links(links)
    torso = compute_torso_frame(STAND_POSITIONS_RAD)
    spheres = dict(enumerate(sphere for arm in ARM_NAMES for sphere in build_link_spheres(arm)))
    del spheres[LINK_COUNT + HEAD_LINK]  # The list of each arm includes the head.
    front_link = links[f"{COLOR_CAMERA_FRAMES['front']}_frame"]
    bottom_link = links[f"{COLOR_CAMERA_FRAMES['bottom']}_frame"]
    return RobotDescription(
        torso_pose=[*torso.origin, *Rotation.from_matrix(np.transpose(torso[1:])).as_quat()],
        base_link=BASE_LINK,
        joints=[_create_joint(link, link.name in leg_link_names) for link in links.values() if link.joint_name],
        visual_shapes=build_visual_shapes(),
        collision_spheres=spheres,
        depth_camera=depth_camera,
        color_cameras={
            "front": (get_detection_camera(depth_camera), front_link),
            "bottom": (COLOR_CAMERA._replace(mount_offset_m=bottom_link.offset_m), bottom_link),
        },
    )


def _create_joint(link: Link, is_reversed: bool) -> RevoluteJoint:
    joint = JOINTS[JOINT_NAMES.index(link.joint_name)]
    joint_rotation = Rotation.from_rotvec(joint.stand_position_rad * np.array(link.axis))
    quaternion = (Rotation.from_euler("xyz", link.rpy_rad) * joint_rotation).as_quat().tolist()
    if is_reversed:
        x, y, z = link.axis
        return RevoluteJoint(joint, link, quaternion, parent=link.name, child=link.parent, axis=(-x, -y, -z))
    return RevoluteJoint(joint, link, quaternion, parent=link.parent, child=link.name, axis=link.axis)


def _list_leg_links(links: dict[str, Link]) -> list[str]:
    """Return the names of the links from `BASE_LINK` up to the torso."""
    names = [BASE_LINK]
    while links[names[-1]].parent != ROOT_LINK:
        names.append(links[names[-1]].parent)
    return names
