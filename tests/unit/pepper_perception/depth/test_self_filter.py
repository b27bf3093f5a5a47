from pepper_model.geometry.se2 import IDENTITY_POSE
from pepper_model.geometry.se3 import transform_to_local
from pepper_model.robot.joints import RIGHT_ARM, SHOULDER_PITCH, SHOULDER_ROLL
from pepper_model.robot.kinematics import compute_fingertip_position
from pepper_model.robot.sensors import COLOR_CAMERA, DEPTH_CAMERA, compute_camera_frame, project_point
from pepper_perception.depth.self_filter import compute_arm_mask
from pepper_perception.detection.types import Detection
from pepper_perception.people.point_cloud import create_point_cloud
from support.point_clouds import PERSON_POSITION, create_people_simulator
from support.scenes import create_gaze_positions, hold_command


def test_arm_mask_raised_arm_covers_its_depth_pixels_and_its_detection():
    simulator = create_people_simulator(camera_name="d435")
    joint_positions = create_gaze_positions(-0.5, 0.5)
    joint_positions[RIGHT_ARM + SHOULDER_PITCH] = 0.5
    joint_positions[RIGHT_ARM + SHOULDER_ROLL] = -0.2
    hold_command(simulator, joint_positions, 8)
    depth_mm = simulator.render_depth_image()
    is_arm_pixel = (depth_mm > 0) & (depth_mm < 600)
    assert is_arm_pixel.any()
    assert compute_arm_mask(simulator.camera, joint_positions)[is_arm_pixel].all()

    fingertip_base = compute_fingertip_position(joint_positions, RIGHT_ARM)
    fingertip_camera = transform_to_local(compute_camera_frame(COLOR_CAMERA, joint_positions), fingertip_base)
    u, v = project_point(COLOR_CAMERA, fingertip_camera)
    detections = [Detection("hand", u, v), Detection("hand", u, 10.0)]
    cloud = create_point_cloud(
        0.0, depth_mm, simulator.camera, joint_positions, IDENTITY_POSE, detections, PERSON_POSITION, 0.0
    )
    assert len(cloud.detection_rays) == 1


def test_arm_mask_arms_at_rest_is_none():
    assert compute_arm_mask(DEPTH_CAMERA, create_gaze_positions(-0.5, 0.5)) is None
