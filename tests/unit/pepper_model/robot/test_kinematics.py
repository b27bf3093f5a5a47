import math
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from pepper_model.geometry.se3 import transform_to_parent
from pepper_model.robot.joints import (
    HIP_ROLL,
    JOINT_COUNT,
    JOINT_LOWER_LIMITS_RAD,
    JOINT_NAMES,
    JOINT_UPPER_LIMITS_RAD,
    LEFT_ARM,
    RIGHT_ARM,
)
from pepper_model.robot.kinematics import (
    GRIPPER_OFFSET_M,
    HAND_BACK_OFFSET_M,
    compute_arm_frames,
    compute_fingertip_position,
    compute_torso_frame,
)
from pepper_model.robot.sensors import COLOR_CAMERA, DEPTH_CAMERA, compute_camera_frame
from pytransform3d.urdf import UrdfTransformManager
from support.strategies import JOINT_POSITIONS

REACHING_ANGLES_RAD = {
    "HipPitch": -0.2,
    "RShoulderPitch": 0.5,
    "RShoulderRoll": -0.3,
    "RElbowYaw": 1.2,
    "RElbowRoll": 0.5,
    "HeadYaw": -0.3,
    "HeadPitch": 0.3,
}


def compute_frame_positions(joint_positions):
    """Return the positions of several frames in `base_footprint`, keyed by their names in the URDF."""
    positions = {
        "CameraTop_frame": compute_camera_frame(COLOR_CAMERA, joint_positions).origin,
        "CameraDepth_frame": compute_camera_frame(DEPTH_CAMERA, joint_positions).origin,
    }
    for side, arm, finger_y_m in (("R", RIGHT_ARM, 0.0268), ("L", LEFT_ARM, -0.0268)):
        frames = compute_arm_frames(joint_positions, arm)
        positions[f"{side}Elbow"] = frames.elbow
        positions[f"{side.lower()}_wrist"] = frames.wrist.origin
        positions[f"{side}Finger11_link"] = transform_to_parent(frames.wrist, (0.0821, finger_y_m, 0.004))
        positions[f"{side}HandTouchBack_frame"] = transform_to_parent(frames.wrist, HAND_BACK_OFFSET_M)
    return positions


@pytest.mark.parametrize(
    ("angles_rad", "expected_torso", "expected_camera", "expected_gripper"),
    [
        ({}, (0, 0, 0.82), (0.0134, 0.039, 1.1093), (0.2970, -0.1647, 0.9343)),
        ({"HipPitch": -0.4}, (0.0849, 0, 0.8028), (0.2099, 0.039, 1.0641), (0.4030, -0.1647, 0.7924)),
        (REACHING_ANGLES_RAD, (0.0433, 0, 0.8157), (0.1497, 0.0123, 1.0683), (0.3078, -0.2298, 0.7893)),
    ],
)
def test_forward_kinematics_reference_postures_match_driver_urdf(
    angles_rad, expected_torso, expected_camera, expected_gripper
):
    joint_positions = np.array([angles_rad.get(name, 0.0) for name in JOINT_NAMES])
    wrist = compute_arm_frames(joint_positions, RIGHT_ARM).wrist
    assert_allclose(compute_torso_frame(joint_positions).origin, expected_torso, atol=1e-4)
    assert_allclose(compute_camera_frame(DEPTH_CAMERA, joint_positions).origin, expected_camera, atol=1e-4)
    assert_allclose(transform_to_parent(wrist, GRIPPER_OFFSET_M), expected_gripper, atol=1e-4)


def test_forward_kinematics_random_postures_match_qibullet_urdf_within_1_mm():
    wheel_paths = list(Path(sys.prefix, "qibullet").glob("*.whl"))
    if not wheel_paths:
        pytest.skip("`make test` downloads the qibullet wheel")
    reference = UrdfTransformManager()
    reference.load_urdf(zipfile.ZipFile(wheel_paths[0]).read("qibullet/robot_data/pepper.urdf").decode())
    rng = np.random.default_rng(0)
    for joint_positions in rng.uniform(JOINT_LOWER_LIMITS_RAD, JOINT_UPPER_LIMITS_RAD, (100, JOINT_COUNT)):
        for name, angle_rad in zip(JOINT_NAMES, joint_positions, strict=True):
            reference.set_joint(name, angle_rad)
        for name, position in compute_frame_positions(joint_positions).items():
            assert math.dist(position, reference.get_transform(name, "base_footprint")[:3, 3]) < 0.001, name


@given(JOINT_POSITIONS)
def test_fingertip_position_mirrored_joints_is_mirrored(joint_positions):
    joint_positions[HIP_ROLL] = 0.0
    joint_positions[LEFT_ARM:] = joint_positions[RIGHT_ARM:LEFT_ARM] * (1, -1, -1, -1, -1)
    expected = np.multiply(compute_fingertip_position(joint_positions, RIGHT_ARM), (1, -1, 1))
    assert_allclose(compute_fingertip_position(joint_positions, LEFT_ARM), expected, atol=1e-9)
