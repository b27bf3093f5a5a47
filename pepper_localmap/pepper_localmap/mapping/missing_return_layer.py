"""The sensor model of missing depth returns: the surface is at the nearest position that no view has refuted.

A point starts on a ray through the lower edge of a dark region, where that ray leaves the free volume. Whenever the
camera measures through the point, it moves farther along its ray. As the base moves, it therefore converges on the
surface from the near side, at the resolution of the image.
"""

import math

from pepper_model.geometry.se2 import Pose, compose_pose, compute_norm, rotate_vector
from pepper_model.geometry.se3 import (
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO_VECTOR,
    Frame,
    add_scaled,
    apply_yaw,
    compute_distance,
    transform_to_parent,
)
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_model.robot.sensors import Camera
from pepper_perception.depth.depth_scan import TALL_OBSTACLE_HEIGHT_M, DepthScan
from pepper_perception.depth.return_image import (
    CELL_COLUMN_COUNT,
    MAX_EDGE_COUNT,
    ReturnImage,
    compute_cell_ray,
    project_to_cell,
    update_return_image,
)

from pepper_localmap.mapping.free_volume import carve_free_volume, is_voxel_free
from pepper_localmap.mapping.inferred_points import (
    Evidence,
    InferredPoint,
    add_inferred_point,
    record_inferred_hit,
    remove_inferred_point,
)
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.observed_grid import move_window
from pepper_localmap.mapping.point_buffer import CONFIRMED_HIT_COUNT, INFERRED_POINT_SPACING_M, has_point_near
from pepper_localmap.tracking.pedestrian_tracker import compute_column_span

START_RANGE_M = BASE_RADIUS_M + 0.27  # From the center of the base. It leaves space for the motion that gives parallax.
MATCH_ROWS = 3  # A point that projects this near an edge explains it.
INHERITED_DEPTH_FRACTION = 0.9  # Of a point's depth. It bounds the depth of the adjacent part of its edge.
MAX_UNPROVEN_DEPTH_M = 1.4  # The largest depth that a point without parallax passes on.
MIN_PARALLAX_RAD = 0.06  # A view at a more similar elevation does not confirm a point.
SUPPORT_RADIUS_M = 0.15  # A measured point this near a ray may belong to the dark surface.


class EdgeDepths(Record):
    """Work arrays, with one element for each edge of a return image."""

    is_explained: Array = array_field("u1", MAX_EDGE_COUNT)  # Whether a stored point projects onto the edge.
    depth_m: Array = array_field("f8", MAX_EDGE_COUNT)  # A lower bound, or 0.


class ImageScratch(Record):
    """The work arrays of `integrate_depth_image`."""

    image: ReturnImage
    edge_depths: EdgeDepths


@kernel
def integrate_depth_image(
    local_map: LocalMap,
    scratch: ImageScratch,
    depth_mm: Array,
    camera: Camera,
    camera_frame: Frame,
    depth_scan: DepthScan,
    pose_odom: Pose,
) -> None:
    """Update the free volume and the points on dark surfaces. Call it before `integrate_depth_scan`.

    Args:
        local_map: Modified in place.
        scratch: Pass the same record for every image of one camera.
        depth_mm: Depth along the optical axis, with 0 for invalid pixels. Shape (camera.height, camera.width).
        camera: The camera model of the image.
        camera_frame: The calibrated camera frame in the base frame.
        depth_scan: The scan of the same image. Its ranges are shortened to the dark surfaces.
        pose_odom: The base pose.
    """
    base_frame = apply_yaw(Frame((pose_odom.x, pose_odom.y, 0.0), X_AXIS, Y_AXIS, Z_AXIS), pose_odom.yaw)
    base_axes = Frame(ZERO_VECTOR, base_frame.forward, base_frame.left, base_frame.up)
    camera_frame_odom = Frame(
        transform_to_parent(base_frame, camera_frame.origin),
        transform_to_parent(base_axes, camera_frame.forward),
        transform_to_parent(base_axes, camera_frame.left),
        transform_to_parent(base_axes, camera_frame.up),
    )
    move_window(local_map.observed_grid, pose_odom)
    update_return_image(scratch.image, depth_mm, camera, camera_frame_odom)
    carve_free_volume(local_map.observed_grid, scratch.image, camera_frame_odom)
    _update_dark_points(local_map, scratch.edge_depths, scratch.image, camera_frame_odom)
    _limit_scan_ranges(local_map, depth_scan, pose_odom)
    _block_unbounded_columns(depth_scan, scratch.image, camera_frame)


@kernel
def _update_dark_points(local_map: LocalMap, edge_depths: EdgeDepths, image: ReturnImage, camera_frame: Frame) -> None:
    """Advance, confirm or remove the stored points, and start one on each edge that none explains."""
    for edge_index in range(image.edge_count):
        edge_depths.is_explained[edge_index] = False
        edge_depths.depth_m[edge_index] = 0.0
    buffer = local_map.inferred_points
    for index in range(buffer.count - 1, -1, -1):
        point = buffer.points[index]
        if point.evidence != Evidence.MISSING_RETURN.value:
            continue
        _advance_refuted_point(point, image, camera_frame)
        if point.remaining_ray_m < 0.0:
            remove_inferred_point(buffer, index)
        elif _match_edges(point, edge_depths, image, camera_frame) and _has_parallax(point, camera_frame):
            record_inferred_hit(buffer, point)
    # A depth propagates along an edge in the order of the visits, so both directions are visited.
    for edge_index in range(image.edge_count - 1, -1, -1):
        _inherit_depth(edge_depths, image, edge_index)
    for edge_index in range(image.edge_count):
        if _inherit_depth(edge_depths, image, edge_index):
            _start_point(local_map, image, camera_frame, edge_index, edge_depths.depth_m[edge_index])


@kernel
def _limit_scan_ranges(local_map: LocalMap, depth_scan: DepthScan, pose_odom: Pose) -> None:
    """End each column's free and clearing ranges at its nearest point on a dark surface.

    Observed floor says nothing about the space above tables, so an unconfirmed point counts from that height down.
    """
    camera_pose = compose_pose(pose_odom, depth_scan.pose.x, depth_scan.pose.y, depth_scan.pose.yaw)
    cos = math.cos(camera_pose.yaw)
    sin = math.sin(camera_pose.yaw)
    buffer = local_map.inferred_points
    for index in range(buffer.count):
        point = buffer.points[index]
        forward_m, left_m = rotate_vector(point.x - camera_pose.x, point.y - camera_pose.y, cos, -sin)
        if point.evidence == Evidence.MISSING_RETURN.value and forward_m > 0.0:
            first_column, end_column = compute_column_span(depth_scan, forward_m, left_m, INFERRED_POINT_SPACING_M)
            if point.hit_count < CONFIRMED_HIT_COUNT:
                forward_m += max(point.z - TALL_OBSTACLE_HEIGHT_M, 0.0) / -point.ray_z
            for column in range(first_column, end_column):
                depth_scan.free_range_m[column] = min(depth_scan.free_range_m[column], forward_m)
                depth_scan.clearing_range_m[column] = min(depth_scan.clearing_range_m[column], forward_m)


@kernel
def _block_unbounded_columns(depth_scan: DepthScan, image: ReturnImage, camera_frame_base: Frame) -> None:
    """Give no free range to the columns whose dark region extends below the image, since nothing bounds its range."""
    cos = math.cos(depth_scan.pose.yaw)
    sin = math.sin(depth_scan.pose.yaw)
    for cell_column in range(CELL_COLUMN_COUNT):
        if image.is_dark[image.row_count - 1, cell_column]:
            ray_x, ray_y, _ = compute_cell_ray(image, camera_frame_base, cell_column, image.row_count - 1)
            forward, left = rotate_vector(ray_x, ray_y, cos, -sin)
            first_column, end_column = compute_column_span(depth_scan, forward, left, 0.5 / image.fx)
            for column in range(first_column, end_column):
                depth_scan.free_range_m[column] = 0.0


@kernel
def _project_point(point: InferredPoint, image: ReturnImage, camera_frame: Frame) -> tuple[float, float, float]:
    return project_to_cell(image, camera_frame, (float(point.x), float(point.y), float(point.z)))


@kernel
def _advance_refuted_point(point: InferredPoint, image: ReturnImage, camera_frame: Frame) -> None:
    """Move a point along its ray until the image no longer refutes it, or the ray ends."""
    tolerance_m = INFERRED_POINT_SPACING_M / 2 if point.hit_count >= CONFIRMED_HIT_COUNT else 0.0  # For drift.
    while point.remaining_ray_m >= 0.0 and _is_refuted(image, _project_point(point, image, camera_frame), tolerance_m):
        point.x += INFERRED_POINT_SPACING_M * point.ray_x
        point.y += INFERRED_POINT_SPACING_M * point.ray_y
        point.z += INFERRED_POINT_SPACING_M * point.ray_z
        point.remaining_ray_m -= INFERRED_POINT_SPACING_M
        point.hit_count = max(point.hit_count - 1, 1)


@kernel
def _is_refuted(image: ReturnImage, projection: tuple[float, float, float], tolerance_m: float) -> bool:
    """Return whether a point's cell returns from beyond it, and no cell next to it or within `tolerance_m` is dark."""
    column, row, depth_m = projection
    if not (depth_m > 0.0 and 1 <= column < CELL_COLUMN_COUNT - 1 and 1 <= row < image.row_count - 1):
        return False
    row_radius = max(int(tolerance_m * image.fy / depth_m), 1)
    for neighbor_row in range(max(int(row) - row_radius, 0), min(int(row) + row_radius + 1, image.row_count)):
        for neighbor_column in range(int(column) - 1, int(column) + 2):
            if image.is_dark[neighbor_row, neighbor_column]:
                return False
    return depth_m - SUPPORT_RADIUS_M < image.depth_m[int(row), int(column)] < math.inf


@kernel
def _match_edges(point: InferredPoint, edge_depths: EdgeDepths, image: ReturnImage, camera_frame: Frame) -> bool:
    """Bound the depths of the edges near a point's projection, and return whether the point explains one."""
    column, row, depth_m = _project_point(point, image, camera_frame)
    if depth_m <= 0.0:
        return False
    column_tolerance = max(INFERRED_POINT_SPACING_M * image.fx / depth_m, 1.0)
    # Without parallax, a point beyond the surface would project onto the edge too.
    depth_bound_m = INHERITED_DEPTH_FRACTION * (depth_m if point.hit_count > 1 else min(depth_m, MAX_UNPROVEN_DEPTH_M))
    has_match = False
    for index in range(image.edge_count):
        edge = image.edges[index]
        offset = max(abs(edge.column + 0.5 - column) / column_tolerance, abs(edge.row + 1 - row) / MATCH_ROWS)
        if offset < 2.0 and depth_m < edge.max_depth_m + SUPPORT_RADIUS_M:
            edge_depths.depth_m[index] = min(edge_depths.depth_m[index] or math.inf, depth_bound_m)
            if offset < 1.0:
                edge_depths.is_explained[index] = True
                has_match = True
    return has_match


@kernel
def _has_parallax(point: InferredPoint, camera_frame: Frame) -> bool:
    """Return whether the camera now observes a point at another elevation. Motion along an edge gives no range."""
    position = (float(point.x), float(point.y), float(point.z))
    elevation_sin = (position[2] - camera_frame.origin[2]) / compute_distance(position, camera_frame.origin)
    return abs(elevation_sin - point.ray_z) > MIN_PARALLAX_RAD


@kernel
def _inherit_depth(edge_depths: EdgeDepths, image: ReturnImage, edge_index: int) -> bool:
    """Give an unexplained edge the depth of its neighbors. Return whether it needs a point.

    An edge without a neighbor at a similar row is the side of a region, and needs none.
    """
    if edge_depths.is_explained[edge_index]:
        return False
    edge = image.edges[edge_index]
    has_neighbor = False
    for index in range(image.edge_count):
        other = image.edges[index]
        if abs(other.column - edge.column) == 1 and abs(other.row - edge.row) < 2 * MATCH_ROWS:
            has_neighbor = True
            inherited_depth_m = edge_depths.depth_m[index] - INFERRED_POINT_SPACING_M / 2
            edge_depths.depth_m[edge_index] = max(edge_depths.depth_m[edge_index], inherited_depth_m)
    return has_neighbor


@kernel
def _start_point(
    local_map: LocalMap, image: ReturnImage, camera_frame: Frame, edge_index: int, min_depth_m: float
) -> None:
    """Add a point on an edge's ray, at the first position beyond `min_depth_m` that is not known to be free."""
    edge = image.edges[edge_index]
    grid = local_map.observed_grid
    origin = camera_frame.origin
    ray = compute_cell_ray(image, camera_frame, edge.column, edge.row)
    blind_x, blind_y, _ = add_scaled(origin, ray, image.min_depth_m - SUPPORT_RADIUS_M / 2)
    if has_point_near(local_map.depth_points, blind_x, blind_y, SUPPORT_RADIUS_M, 0):
        return  # The ray ends on a known surface in the blind zone.
    ray_length = compute_distance(ray, ZERO_VECTOR)
    depth_m = min(min_depth_m, edge.max_depth_m)
    end_x, end_y, end_z = add_scaled(origin, ray, edge.max_depth_m)
    if end_z < SUPPORT_RADIUS_M and has_point_near(local_map.laser_points, end_x, end_y, SUPPORT_RADIUS_M, 0):
        depth_m = edge.max_depth_m  # A laser has hit the foot of the object.
    position = add_scaled(origin, ray, depth_m)
    while depth_m < edge.max_depth_m and (
        compute_norm(position[0] - grid.pose.x, position[1] - grid.pose.y) < START_RANGE_M
        or is_voxel_free(grid, position)
    ):
        depth_m += INFERRED_POINT_SPACING_M / 2
        position = add_scaled(origin, ray, depth_m)
    direction = add_scaled(ZERO_VECTOR, ray, 1.0 / ray_length)
    remaining_ray_m = (edge.max_depth_m - depth_m) * ray_length + SUPPORT_RADIUS_M
    add_inferred_point(local_map.inferred_points, position, direction, remaining_ray_m, Evidence.MISSING_RETURN)
