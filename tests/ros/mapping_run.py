"""Drives the simulated robot through a building while slam_toolbox maps it, and compares the map with ground truth.

The world frame is the scenario's. The SLAM frame is that of the new map.
"""

import math

import cv2
import numpy as np
import yaml
from action_msgs.msg import GoalStatus
from harness import create_path
from nav2_msgs.action import FollowPath
from nav_msgs.msg import Odometry
from pepper_localmap.grid import Grid
from pepper_model.geometry.se2 import Pose
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_runtime.inputs.message_conversion import parse_odometry
from pepper_sim.physics.clearance import plan_ground_truth_path
from pepper_sim.scenarios.scene import Scene
from scipy.optimize import least_squares
from scipy.spatial import KDTree

OCCUPIED_PIXEL = 0
UNKNOWN_PIXEL = 205


def run_round_trip(launch, scenario_path):
    """Drive to the scenario's goal and back, and return the pose of the SLAM frame in the world frame."""
    scene = Scene.from_file(scenario_path)
    odometry = launch.collect_messages(Odometry, "odom", 1)
    launch.wait_until(lambda: odometry and "Registering sensor" in launch.log)
    launch.spin_for(2.0)
    start_world = Pose(*scene.scenario.robot.start)
    start_odom = parse_odometry(odometry[-1], STAND_POSITIONS_RAD.copy())[0]
    # slam_toolbox initializes its frame to the odometry frame.
    slam_origin = Pose(*start_world.to_parent(start_odom.to_local(np.zeros(2))), start_world.yaw - start_odom.yaw)
    path_world = plan_ground_truth_path(scene.solids, scene.map.bounds, start_world.xy, scene.goal)
    path_slam = slam_origin.to_local(path_world)
    for points_slam in (path_slam, path_slam[::-1]):
        goal = FollowPath.Goal(path=create_path(points_slam))
        goal_handle = launch.send_goal(FollowPath, "follow_path", goal, manager_count=1)
        assert launch.wait_for_goal_status(goal_handle) == GoalStatus.STATUS_SUCCEEDED
    launch.spin_for(3.0)
    return slam_origin


def fit_map_to_scenario(map_path, scenario_path, initial_origin):
    """Return the best-fitting pose of the SLAM frame, and each mapped wall cell's distance to a true wall, in m."""
    true_map = Scene.from_file(scenario_path).map
    slam_map = load_map_image(map_path)
    is_beside_free_cell = cv2.dilate((~true_map.cells).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    true_surfaces = KDTree(true_map.get_centers(*np.nonzero(true_map.cells & is_beside_free_cell)))
    walls_slam = slam_map.get_centers(*np.nonzero(slam_map.cells == OCCUPIED_PIXEL))

    def compute_errors(origin):
        return true_surfaces.query(Pose(*origin).to_parent(walls_slam))[0]

    fit = least_squares(compute_errors, initial_origin, loss="cauchy", f_scale=0.1)
    return Pose(*fit.x), fit.fun


def load_map_image(map_path):
    """Return the pixels of a map_server map as a grid, padded with one unknown cell."""
    metadata = yaml.safe_load(map_path.read_text())
    image = cv2.imread(str(map_path.with_name(metadata["image"])), cv2.IMREAD_GRAYSCALE)[::-1]
    resolution_m = metadata["resolution"]
    corner = np.subtract(metadata["origin"][:2], resolution_m)
    return Grid(np.pad(image, 1, constant_values=UNKNOWN_PIXEL), resolution_m, Pose(*corner, 0.0))


def transform_map_to_world(map_path, slam_origin):
    """Rewrite a map in the world frame, in which the episode supervisor gives the start and the goal.

    Nav2 ignores the yaw of a map's origin, so the image is resampled.
    """
    metadata = yaml.safe_load(map_path.read_text())
    slam_map = load_map_image(map_path)
    center_world = slam_origin.to_parent(np.mean(slam_map.bounds, axis=0))
    side_cells = math.ceil(math.hypot(*slam_map.cells.shape))
    corner_world = center_world - side_cells * slam_map.resolution_m / 2
    world_map = Grid(np.empty((side_cells, side_cells)), slam_map.resolution_m, Pose(*corner_world, 0.0))
    centers_world = world_map.get_centers(*np.indices((side_cells, side_cells)))
    pixels = slam_map.get_values(slam_origin.to_local(centers_world))
    cv2.imwrite(str(map_path.with_name(metadata["image"])), pixels[::-1])
    map_path.write_text(yaml.safe_dump(metadata | {"origin": [float(value) for value in world_map.origin]}))
