"""Plans where a person walks after agreeing to let the robot pass."""

import numpy as np
from pepper_localmap.planning.costmap import RESOLUTION_M
from pepper_localmap.planning.path_tracker import resample_path
from pepper_model.jit.record import Array
from scipy.spatial import KDTree
from skimage.graph import MCP_Geometric

from pepper_sim.people.motion import BODY_RADIUS_M, MAX_WAYPOINTS, PERSONAL_SPACE_M
from pepper_sim.physics.clearance import compute_clearance_grid, plan_ground_truth_path
from pepper_sim.physics.primitives import NO_OWNER, Solids
from pepper_sim.scenarios.scene import Scene

YIELD_SPEED_MPS = 0.6
SEARCH_RANGE_M = 8.0
TARGET_ROUTE_DISTANCE_M = 0.9  # From the robot's route.
MIN_PASSAGE_CLEARANCE_M = 0.2  # A person passes through this by turning sideways.
WAYPOINT_SPACING_M = 0.25

# Added to a cost of 1 for each meter walked.
NARROW_PASSAGE_COST = 2
NEAR_ROBOT_COST = 20  # Passing close to the robot is a last resort, because the robot blocks that gap as it backs up.

# Added to the cost of a destination.
ROUTE_INTRUSION_COST_PER_M = 100
NARROW_DESTINATION_COST = 10


def plan_yield_path(
    scene: Scene, solids: Solids, person_index: int, person_position: Array, robot_position: Array
) -> Array:
    """Return waypoints to the nearest position that is clear of the robot's route or, if none is, to the clearest.

    Args:
        scene: Supplies the map's bounds and the robot's goal.
        solids: The current solids of the world.
        person_index: The person who yields.
        person_position: In the map frame. Shape (2,).
        robot_position: In the map frame. Shape (2,).

    Returns:
        Waypoints in the map frame, starting at `person_position`. Shape (n, 2).
    """
    obstacles = solids[solids["owner_index"] != person_index]
    map_lower_corner, map_upper_corner = scene.map.bounds
    lower_corner = np.maximum(person_position - SEARCH_RANGE_M, map_lower_corner)
    upper_corner = np.minimum(person_position + SEARCH_RANGE_M, map_upper_corner)
    grid = compute_clearance_grid(obstacles, lower_corner, upper_corner, RESOLUTION_M)
    cell_centers = grid.get_centers(*np.indices(grid.cells.shape))
    robot_distances_m = np.linalg.norm(cell_centers - robot_position, axis=-1)
    person_distances_m = np.linalg.norm(cell_centers - person_position, axis=-1)

    # Each limit is relaxed to the person's current value, so that the start is always connected.
    min_clearance_m = min(MIN_PASSAGE_CLEARANCE_M, grid.get_values(person_position) - 1e-3)
    min_robot_distance_m = min(PERSONAL_SPACE_M, float(np.linalg.norm(person_position - robot_position)))
    is_walkable = (grid.cells > min_clearance_m) & (grid.cells > 0) & (robot_distances_m > min_robot_distance_m)
    is_walkable |= person_distances_m < 2 * RESOLUTION_M
    is_narrow = grid.cells < BODY_RADIUS_M
    is_near_robot = robot_distances_m < PERSONAL_SPACE_M
    step_costs = 1 + np.where(is_narrow, NARROW_PASSAGE_COST, 0) + np.where(is_near_robot, NEAR_ROBOT_COST, 0)
    search = MCP_Geometric(np.where(is_walkable, step_costs, np.inf))
    path_costs, _ = search.find_costs([tuple(map(int, grid.get_indices(person_position)))])

    route = _predict_robot_route(scene, obstacles, robot_position, person_position)
    route_distances_m, _ = KDTree(route).query(cell_centers, distance_upper_bound=TARGET_ROUTE_DISTANCE_M)
    intrusions_m = TARGET_ROUTE_DISTANCE_M - np.minimum(route_distances_m, TARGET_ROUTE_DISTANCE_M)
    total_costs = path_costs * RESOLUTION_M + ROUTE_INTRUSION_COST_PER_M * intrusions_m
    total_costs += np.where(is_narrow, NARROW_DESTINATION_COST, 0)

    destination_cell = np.unravel_index(np.argmin(total_costs), total_costs.shape)
    path = grid.get_centers(*np.transpose(search.traceback(destination_cell)))
    # The last point is repeated so that a path of one cell still has two points.
    return resample_path(np.vstack([person_position, path[1:], path[-1]]), WAYPOINT_SPACING_M)[:MAX_WAYPOINTS]


def _predict_robot_route(scene: Scene, obstacles: Solids, robot_position: Array, person_position: Array) -> Array:
    """Return points on the line from the robot to the person, and on the robot's path to its goal."""
    path = plan_ground_truth_path(obstacles, scene.map.bounds, robot_position, scene.goal)
    if path is None:  # Other people block the path too.
        static_obstacles = obstacles[obstacles["owner_index"] == NO_OWNER]
        path = plan_ground_truth_path(static_obstacles, scene.map.bounds, robot_position, scene.goal)
    line = resample_path(np.array([robot_position, person_position]))
    return line if path is None else np.vstack([line, path])
