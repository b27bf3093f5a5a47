"""Moving detections between two configurations of the robot."""

import numpy as np
import pytest
from pepper_model.geometry.se2 import Pose
from pepper_model.geometry.se3 import transform_to_local
from pepper_model.robot.joints import HEAD_PITCH, HEAD_YAW, STAND_POSITIONS_RAD
from pepper_model.robot.sensors import COLOR_CAMERA, compute_camera_frame, project_point
from pepper_perception.detection.types import Detection
from pepper_runtime.inputs.detection_reprojection import reproject_detections
from pepper_runtime.inputs.state_history import RobotConfiguration

BASE_POSE = Pose(2.0, 1.0, 0.5)
HAND_POSITION_ODOM = BASE_POSE.to_parent(np.array((0.8, 0.1, 1.0)))


def create_configuration(odom_pose=BASE_POSE, head_yaw_rad=0.0, head_pitch_rad=0.2):
    joint_positions = STAND_POSITIONS_RAD.copy()
    joint_positions[HEAD_YAW] = head_yaw_rad
    joint_positions[HEAD_PITCH] = head_pitch_rad
    return RobotConfiguration(odom_pose, joint_positions)


def detect_hand(configuration):
    hand_position_base = tuple(configuration.odom_pose.to_local(HAND_POSITION_ODOM))
    camera_frame = compute_camera_frame(COLOR_CAMERA, configuration.joint_positions)
    return Detection("hand", *project_point(COLOR_CAMERA, transform_to_local(camera_frame, hand_position_base)))


@pytest.mark.parametrize(
    "target",
    [
        create_configuration(),
        create_configuration(head_yaw_rad=0.3),
        create_configuration(head_pitch_rad=0.4),
        create_configuration(BASE_POSE._replace(yaw=0.3)),
    ],
)
def test_reproject_detections_small_motion_matches_detection_in_target(target):
    source = create_configuration()
    (reprojected,) = reproject_detections([detect_hand(source)], COLOR_CAMERA, source, target)
    expected = detect_hand(target)
    assert reprojected.limb_type == "hand"
    assert (reprojected.u, reprojected.v) == pytest.approx((expected.u, expected.v), abs=2.0)


def test_reproject_detections_camera_translated_drops_all():
    source = create_configuration()
    target = create_configuration(BASE_POSE._replace(x=BASE_POSE.x + 0.1))
    assert reproject_detections([detect_hand(source)], COLOR_CAMERA, source, target) == ()
