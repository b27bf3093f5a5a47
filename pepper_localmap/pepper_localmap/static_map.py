"""The building's walls and keep-out zones, and the alignment of the odometry frame with them."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from pepper_model.geometry.se2 import IDENTITY_POSE, Pose, clamp, compute_norm, rotate_vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from scipy.ndimage import binary_erosion
from scipy.spatial import KDTree

from pepper_localmap.grid import MAX_FIELD_DISTANCE_M, Grid, compute_distance_field
from pepper_localmap.planning.costmap import RESOLUTION_M

WALL_BORDER_CELLS = 5  # Occupied cells that are kept around the free area of the map.
KEEP_OUT_MARGIN_M = 0.1  # Inflation of a keep-out zone, for localization error.
KEEP_OUT_RANGE_M = 4.6  # The range within which Nav2's costmaps accept the published obstacles.
CORRIDOR_PADDING_M = 0.2  # Extent of a corridor's grid beyond its virtual walls.
# A point this near a wall belongs to it. The tolerance grows with range, as the effect of a heading error does.
WALL_TOLERANCE_M = 0.13
WALL_TOLERANCE_PER_M = 0.05


class MapAlignment(NamedTuple):
    """The transform between the odometry and map frames, given as the robot's pose in each."""

    pose_odom: Pose
    pose_map: Pose

    def to_map(self, points_odom: Array) -> Array:
        """Transform points (..., 2 or 3) from the odometry frame to the map frame."""
        return self.pose_map.to_parent(self.pose_odom.to_local(points_odom))

    def to_odom(self, points_map: Array) -> Array:
        """Transform points (..., 2 or 3) from the map frame to the odometry frame."""
        return self.pose_odom.to_parent(self.pose_map.to_local(points_map))


class StaticMap:
    """Distance fields of the mapped walls and keep-out zones.

    Attributes:
        has_map: Whether an occupancy grid has been set.
        wall_distance: Signed distance to the nearest wall face, in m; negative inside a wall.
        clearance: The same, but to the nearest wall or inflated keep-out zone.
        alignment: The transform that queries use. Only `set_alignment` changes it.
    """

    def __init__(self, occupancy: Grid | None = None, keep_out: Grid | None = None) -> None:
        self.alignment = MapAlignment(IDENTITY_POSE, IDENTITY_POSE)
        self._keep_out_mask = keep_out
        self.set_map(occupancy)

    def set_alignment(self, alignment: MapAlignment) -> None:
        """Set the transform between the odometry and map frames."""
        self.alignment = alignment

    def set_map(self, occupancy: Grid | None) -> None:
        """Set the walls from a boolean occupancy grid. With None, no point is known to be a wall."""
        self.has_map = occupancy is not None
        if occupancy is None:
            self.wall_distance = Grid(np.full((1, 1), MAX_FIELD_DISTANCE_M, np.float32), RESOLUTION_M, IDENTITY_POSE)
        else:
            self.wall_distance = _compute_wall_distance(occupancy)
        self.set_keep_out(self._keep_out_mask)

    def set_keep_out(self, mask: Grid | None) -> None:
        """Set the keep-out zones from a boolean mask in the map frame. A mask has no effect without a map."""
        self._keep_out_mask = mask
        self.clearance = self.wall_distance
        self._zone_boundaries: dict[float, KDTree] = {}  # By margin, largest first.
        if mask is None or not self.has_map:
            return
        zone_cells = _resample_mask(mask, self.wall_distance)
        zone_distance_m = compute_distance_field(zone_cells, RESOLUTION_M)
        self._zone_distance = self.wall_distance.with_cells(zone_distance_m)
        clearance_m = np.minimum(self.wall_distance.cells, zone_distance_m - KEEP_OUT_MARGIN_M)
        self.clearance = self.wall_distance.with_cells(clearance_m)
        for margin_m in (KEEP_OUT_MARGIN_M, 0.0):
            is_inside = zone_distance_m <= margin_m
            is_boundary = is_inside & ~binary_erosion(is_inside, border_value=1)
            self._zone_boundaries[margin_m] = KDTree(self._zone_distance.get_centers(*np.nonzero(is_boundary)))

    def get_keep_out_boundary(self, max_point_count: int | None = None) -> Array:
        """Return the zones' boundary points (n, 2) within `KEEP_OUT_RANGE_M`, nearest first, in the odometry frame.

        So that the robot can leave, the boundary excludes the margin while the robot is inside that, and the result
        is empty while it is inside a zone.
        """
        position_map = self.alignment.pose_map.xy
        for margin_m, boundary in self._zone_boundaries.items():
            if self._zone_distance.get_values(position_map) > margin_m:
                points_map = boundary.data[boundary.query_ball_point(position_map, KEEP_OUT_RANGE_M)]
                nearest_first = np.argsort(np.hypot(*(points_map - position_map).T))
                return self.alignment.to_odom(points_map[nearest_first[:max_point_count]])
        return np.empty((0, 2))

    def filter_unmapped(self, points_odom: Array) -> Array:
        """Return those of `points_odom` (n, 2 or 3) that belong to no mapped wall."""
        pose_odom, pose_map = self.alignment
        pose_grid = self.wall_distance.origin.to_local_pose(pose_map)
        planar_points_odom = np.ascontiguousarray(points_odom[:, :2], float)
        is_unmapped = np.empty(len(points_odom), bool)
        _mark_unmapped_points(planar_points_odom, pose_odom, pose_grid, self.wall_distance.cells, is_unmapped)
        return points_odom.compress(is_unmapped, axis=0)

    def create_corridor(self, path_odom: Array, half_width_m: float) -> Grid:
        """Return the clearance around a path (n, 2), with virtual walls `half_width_m` to each side of it."""
        path_map = self.alignment.to_map(path_odom)
        min_corner = path_map.min(axis=0) - half_width_m - CORRIDOR_PADDING_M
        max_corner = path_map.max(axis=0) + half_width_m + CORRIDOR_PADDING_M
        column_count, row_count = np.ceil((max_corner - min_corner) / RESOLUTION_M).astype(int)
        corridor = Grid(np.empty((row_count, column_count)), RESOLUTION_M, Pose(min_corner[0], min_corner[1], 0.0))
        centers_map = corridor.get_centers(*np.indices((row_count, column_count)))
        path_distances_m, _ = KDTree(path_map).query(centers_map)
        return corridor.with_cells(np.minimum(self.clearance.get_values(centers_map), half_width_m - path_distances_m))


@kernel
def _mark_unmapped_points(
    points_odom: Array, pose_odom: Pose, pose_grid: Pose, wall_distances_m: Array, is_unmapped: Array
) -> None:
    """Fill `is_unmapped`. `pose_grid` is the robot's pose relative to the origin of `wall_distances_m`."""
    cos = math.cos(pose_grid.yaw - pose_odom.yaw)
    sin = math.sin(pose_grid.yaw - pose_odom.yaw)
    for index in range(len(points_odom)):
        dx, dy = rotate_vector(points_odom[index, 0] - pose_odom.x, points_odom[index, 1] - pose_odom.y, cos, sin)
        row = int(clamp((pose_grid.y + dy) / RESOLUTION_M, 0.0, wall_distances_m.shape[0] - 1.0))
        column = int(clamp((pose_grid.x + dx) / RESOLUTION_M, 0.0, wall_distances_m.shape[1] - 1.0))
        tolerance_m = WALL_TOLERANCE_M + WALL_TOLERANCE_PER_M * compute_norm(dx, dy)
        is_unmapped[index] = wall_distances_m[row, column] > tolerance_m


def _resample_mask(mask: Grid, target: Grid) -> Array:
    """Return which cells of `target` the mask overlaps, whether the mask is coarser or finer."""
    target_centers = target.get_centers(*np.indices(target.cells.shape))
    is_covered = mask.get_values(target_centers) & mask.contains(target_centers)
    masked_centers = mask.get_centers(*mask.cells.nonzero())
    is_covered[target.get_indices(masked_centers[target.contains(masked_centers)])] = True
    return is_covered


def _compute_wall_distance(occupancy: Grid) -> Grid:
    """Return the signed distance to the nearest wall face, over the part of the map that has free cells."""
    column, row, width, height = cv2.boundingRect((~occupancy.cells).view(np.uint8))
    window = occupancy.extract_window(row, row + height, column, column + width).pad(WALL_BORDER_CELLS, True)
    # Interpolating between the centers of coarse cells would flatten the maximum in the middle of a door.
    factor = math.ceil(round(window.resolution_m / RESOLUTION_M, 3))
    window = Grid(window.cells.repeat(factor, 0).repeat(factor, 1), window.resolution_m / factor, window.origin)
    outside_distances_m = compute_distance_field(window.cells, window.resolution_m)
    inside_distances_m = compute_distance_field(~window.cells, window.resolution_m)
    distances_m = outside_distances_m - inside_distances_m
    distances_m -= np.sign(distances_m) * window.resolution_m / 2
    scale = window.resolution_m / RESOLUTION_M
    return Grid(cv2.resize(distances_m, None, fx=scale, fy=scale), RESOLUTION_M, window.origin)
