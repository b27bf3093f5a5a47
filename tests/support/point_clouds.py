"""Point clouds of simulated people, for tests of pepper_perception.people."""

import numpy as np
from pepper_model.geometry.se3 import transform_to_local
from pepper_model.robot.sensors import compute_camera_frame, get_detection_camera, project_point
from pepper_perception.detection.types import Detection
from pepper_perception.people.person_segmentation import segment_persons
from pepper_perception.people.point_cloud import create_point_cloud
from pepper_perception.people.touch_eligibility import TouchEligibilityConfig
from pepper_perception.people.voxel_grid import VoxelGrid
from pepper_sim.physics.primitives import BodyPart
from pepper_sim.simulator import Simulator, get_rendered_camera
from support.scenes import DRIFT_FREE_PARAMETERS, create_gaze_positions, create_room_scene, hold_command

PERSON_POSITION = np.array((3.1, 3.0))
DEFAULT_ELIGIBILITY = TouchEligibilityConfig()


def create_people_simulator(people=(), obstacles=(), camera_name="stock", robot_x_m=2.0):
    """Return a simulator in which the robot faces `PERSON_POSITION`."""
    scene = create_room_scene(start=(robot_x_m, 3, 0), people=people, obstacles=obstacles)
    return Simulator(scene, 0, DRIFT_FREE_PARAMETERS, get_rendered_camera(camera_name))


def capture_cloud(simulator, joint_positions, *hand_positions, step_count=4):
    """Hold a posture and return the point cloud in the map frame, with a detection at each of `hand_positions`."""
    hold_command(simulator, joint_positions, step_count)
    color_camera = get_detection_camera(simulator.camera)
    color_frame = compute_camera_frame(color_camera, joint_positions)
    detections = []
    for position in hand_positions:
        position_camera = transform_to_local(color_frame, tuple(simulator.pose.to_local(position)))
        detections.append(Detection("hand", *project_point(color_camera, position_camera)))
    depth_mm = simulator.render_depth_image()
    return create_point_cloud(
        simulator.time_s, depth_mm, simulator.camera, joint_positions, simulator.pose, detections, PERSON_POSITION, 0.0
    )


def scan_persons(simulator, config=DEFAULT_ELIGIBILITY):
    """Sweep the head from the floor upward, and return the persons around `PERSON_POSITION`."""
    grid = VoxelGrid(PERSON_POSITION)
    for pitch_rad in (0.55, 0.2, -0.15, -0.5):
        cloud = capture_cloud(simulator, create_gaze_positions(pitch=pitch_rad))
        grid.add_points(cloud.points_odom)
    return segment_persons(grid.get_occupied_centers(), cloud, config)


def get_hand_position(simulator):
    """Return the true center of the first person's hand that is nearer to the robot."""
    solids = simulator.solids
    hands = solids[(solids["body_part"] == BodyPart.HAND) & (solids["owner_index"] == 0)]
    hand = hands[np.argmin(hands["x"] + 0.01 * hands["y"])]
    return np.array((hand.x, hand.y, (hand.bottom + hand.top) / 2))
