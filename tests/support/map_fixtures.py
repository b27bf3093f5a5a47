"""Hand-built local maps, egocentric views and static maps, for tests that need no simulator."""

import math

import numpy as np
from pepper_localmap.grid import Grid
from pepper_localmap.mapping.egocentric_view import (
    NEAR_RANGE_M,
    OBSTACLE_RANGE_M,
    OBSTACLE_SECTOR_COUNT,
    EgocentricView,
)
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.point_buffer import CONFIRMED_HIT_COUNT, PointType, add_point
from pepper_localmap.planning.path_tracker import TrackedPath
from pepper_localmap.static_map import MapAlignment, StaticMap
from pepper_model.geometry.se2 import IDENTITY_POSE, Pose

MAP_RESOLUTION_M = 0.05


def create_egocentric_view(obstacle_points=(), unobserved_points=(), pedestrians=(), **fields):
    """Return a view of base-frame points. `pedestrians` are dictionaries of fields, and `fields` are the view's."""
    view = EgocentricView.create()
    obstacles = _select_near_points(obstacle_points)
    points = np.vstack([obstacles, _select_near_points(unobserved_points)])
    view.obstacle_count = len(obstacles)
    view.point_count = len(points)
    view.x[: len(points)] = points[:, 0]
    view.y[: len(points)] = points[:, 1]
    turn_fractions = np.arctan2(obstacles[:, 1], obstacles[:, 0]) / math.tau + 0.5
    sectors = (turn_fractions * OBSTACLE_SECTOR_COUNT).astype(int) % OBSTACLE_SECTOR_COUNT
    view.obstacle_ranges_m = OBSTACLE_RANGE_M
    np.minimum.at(view.obstacle_ranges_m, sectors, np.hypot(*obstacles.T))
    view.pedestrian_count = len(pedestrians)
    for index, pedestrian_fields in enumerate(pedestrians):
        for name, value in pedestrian_fields.items():
            view.pedestrians[index][name] = value
    for name, value in fields.items():
        view[name] = value
    return view


def add_confirmed_points(buffer, points_odom, height_m=1.0, point_type=PointType.DEPTH, is_moving=False):
    """Append confirmed points (n, 2) to a point buffer."""
    for x, y in points_odom:
        add_point(buffer, float(x), float(y), height_m, point_type, is_moving)
        buffer.hit_count[buffer.count - 1] = CONFIRMED_HIT_COUNT


def create_local_map(points_odom=(), **point_fields):
    """Return a local map with confirmed depth points, and a tracker that has never observed traffic."""
    local_map = LocalMap.create()
    add_confirmed_points(local_map.depth_points, points_odom, **point_fields)
    local_map.tracker.last_traffic_time_s = -math.inf
    return local_map


def create_static_map(walls=(), position=(1.0, 3.0), size_m=(8, 6)):
    """Return a room whose odometry and map frames coincide. `walls` are (min_x, min_y, max_x, max_y) rectangles."""
    cells = np.zeros((round(size_m[1] / MAP_RESOLUTION_M), round(size_m[0] / MAP_RESOLUTION_M)), bool)
    for wall in walls:
        first_column, first_row, end_column, end_row = np.rint(np.divide(wall, MAP_RESOLUTION_M)).astype(int)
        cells[first_row:end_row, first_column:end_column] = True
    static_map = StaticMap(Grid(cells, MAP_RESOLUTION_M, IDENTITY_POSE))
    pose = Pose(*position, 0.0)
    static_map.set_alignment(MapAlignment(pose, pose))
    return static_map


def create_tracked_path(*waypoints):
    """Return a tracked path through `waypoints`."""
    path = TrackedPath.create()
    path.set_path(np.array(waypoints, float))
    return path


def _select_near_points(points):
    points = np.reshape(np.asarray(points, float), (-1, 2))
    return points[np.hypot(*points.T) < NEAR_RANGE_M]
