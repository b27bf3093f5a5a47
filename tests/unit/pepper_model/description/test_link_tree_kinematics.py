import numpy as np
import pytest
from pepper_model.description.link_tree import ROOT_LINK, build_link_tree
from pepper_model.description.urdf import build_urdf
from pepper_model.geometry.se3 import transform_to_parent
from pepper_model.robot.joints import JOINT_LOWER_LIMITS_RAD, JOINT_NAMES, JOINT_UPPER_LIMITS_RAD, RIGHT_ARM
from pepper_model.robot.kinematics import GRIPPER_OFFSET_M, compute_arm_frames
from pepper_model.robot.sensors import DEPTH_CAMERA, compute_camera_frame
from scipy.spatial.transform import Rotation


def compute_link_origins(joint_positions):
    """Return the origin of every link in `base_footprint`, by chaining the transforms of the link tree."""
    frames = {ROOT_LINK: (np.zeros(3), Rotation.identity())}
    for link in build_link_tree():
        parent_origin, parent_rotation = frames[link.parent]
        angle_rad = joint_positions[JOINT_NAMES.index(link.joint_name)] if link.joint_name else 0.0
        rotation = Rotation.from_euler("xyz", link.rpy_rad) * Rotation.from_rotvec(np.multiply(link.axis, angle_rad))
        frames[link.name] = parent_origin + parent_rotation.apply(link.offset_m), parent_rotation * rotation
    base_origin, base_rotation = frames["base_footprint"]
    return {name: base_rotation.inv().apply(origin - base_origin) for name, (origin, _) in frames.items()}


def test_link_tree_random_joint_positions_agree_with_kinematics():
    joint_positions = np.random.default_rng(0).uniform(JOINT_LOWER_LIMITS_RAD, JOINT_UPPER_LIMITS_RAD)
    origins = compute_link_origins(joint_positions)
    gripper = transform_to_parent(compute_arm_frames(joint_positions, RIGHT_ARM).wrist, GRIPPER_OFFSET_M)
    camera = compute_camera_frame(DEPTH_CAMERA, joint_positions).origin
    assert origins["r_gripper"] == pytest.approx(gripper, abs=1e-6)
    assert origins["CameraDepth_optical_frame"] == pytest.approx(camera, abs=1e-6)


def test_link_tree_and_urdf_have_83_joints():
    assert len(build_link_tree()) == 83
    assert build_urdf().count("<joint ") == 83
