import numpy as np
from numpy.testing import assert_allclose
from pepper_model.description.urdf import build_urdf, format_numbers
from pepper_model.description.visuals import build_link_spheres
from pepper_model.robot.collision_geometry import compute_link_centers
from pepper_model.robot.joints import ARM_NAMES, JOINT_LOWER_LIMITS_RAD, JOINT_NAMES, JOINT_UPPER_LIMITS_RAD
from pytransform3d.urdf import UrdfTransformManager


def test_urdf_random_posture_positions_link_spheres_as_kinematics_do():
    joint_positions = np.random.default_rng(0).uniform(JOINT_LOWER_LIMITS_RAD, JOINT_UPPER_LIMITS_RAD)
    transforms = UrdfTransformManager()
    transforms.load_urdf(build_urdf())
    for name, angle_rad in zip(JOINT_NAMES, joint_positions, strict=True):
        transforms.set_joint(name, angle_rad)
    for arm in ARM_NAMES:
        for sphere, expected in zip(build_link_spheres(arm), compute_link_centers(joint_positions, arm), strict=True):
            center = transforms.get_transform(sphere.link_name, "base_footprint") @ (*sphere.center_m, 1.0)
            assert_allclose(center[:3], expected, atol=1e-6)


def test_format_numbers_sequence_has_nine_digits_and_no_negative_zero():
    assert format_numbers((1 / 3, -0.0, 2)) == "0.333333333 0 2"
