"""Creates the occupancy grids that map_server would publish for a scene."""

import array

import cv2
import geometry_msgs.msg
import numpy as np
from nav_msgs.msg import OccupancyGrid
from pepper_localmap.grid import Grid
from pepper_model.geometry.se2 import Pose
from pepper_runtime.message_fields import build_yaw_quaternion_fields

MAP_FRAME = "map"
FREE = 0
OCCUPIED = 100
UNKNOWN = -1
WALL_THICKNESS_M = 0.05  # cells deeper inside an obstacle are unknown, as on a map that a robot has built


def create_map_message(obstacles: Grid) -> OccupancyGrid:
    """Return the map of a boolean obstacle grid."""
    kernel_size = 2 * max(round(WALL_THICKNESS_M / obstacles.resolution_m), 1) + 1
    is_near_floor = cv2.dilate((~obstacles.cells).view(np.uint8), np.ones((kernel_size, kernel_size), np.uint8))
    values = np.where(obstacles.cells, np.where(is_near_floor, OCCUPIED, UNKNOWN), FREE)
    return _create_grid_message(obstacles.with_cells(values))


def create_mask_message(keep_out: Grid) -> OccupancyGrid:
    """Return the costmap filter mask of a boolean keep-out grid."""
    return _create_grid_message(keep_out.with_cells(np.where(keep_out.cells, OCCUPIED, FREE)))


def create_pose_message(pose: Pose) -> geometry_msgs.msg.Pose:
    """Convert a planar pose to a 3D pose on the floor."""
    return geometry_msgs.msg.Pose(
        position=geometry_msgs.msg.Point(x=float(pose.x), y=float(pose.y)),
        orientation=geometry_msgs.msg.Quaternion(**build_yaw_quaternion_fields(pose.yaw)),
    )


def _create_grid_message(occupancy: Grid) -> OccupancyGrid:
    message = OccupancyGrid(data=array.array("b", occupancy.cells.astype(np.int8).tobytes()))
    message.header.frame_id = MAP_FRAME
    message.info.resolution = occupancy.resolution_m
    message.info.height, message.info.width = occupancy.cells.shape
    message.info.origin = create_pose_message(occupancy.origin)
    return message
