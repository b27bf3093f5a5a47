"""The depth scan, a planar summary of a depth image, and its geometry.

The scan frame is horizontal, lies on the floor below the camera and has the camera's heading. Ranges are forward
distances along its x axis. The field of view is divided into columns, each an interval of the tangent `left / forward`.
A slope is the ratio `rise / forward` of a ray from the camera, so it is negative for a ray toward the floor.
"""

from pepper_model.geometry.se2 import Pose, PoseRecord, compute_norm, set_pose
from pepper_model.geometry.se3 import Frame, compute_heading
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field
from pepper_model.robot.base import ROBOT_HEIGHT_M
from pepper_model.robot.sensors import Camera, compute_pixel_ray

# A depth image is divided into blocks. Columns count from right to left, and rows from the bottom up.
COLUMN_COUNT = 48
ROW_COUNT = 40

MAX_DEPTH_RANGE_M = 4.0  # More distant points are too noisy to store.
MIN_OBSTACLE_HEIGHT_M = 0.10  # Lower obstacles are left to the lasers.
MAX_OBSTACLE_HEIGHT_M = ROBOT_HEIGHT_M + 0.03
LOW_OBSTACLE_HEIGHT_M = 0.2
TABLE_HEIGHT_M = 0.74
TALL_OBSTACLE_HEIGHT_M = 0.8  # A point above this height is not on a table.
# A vertical surface is reported at this height, where the camera can observe it again from a short distance.
PREFERRED_POINT_HEIGHT_M = 0.9
_FAR_RANGE_HEIGHT_MARGIN_M = 0.01  # At `far_range_m`, the image still covers this much above a tall obstacle.


class DepthScan(Record):
    """The nearest obstacle or cliff, and the observed free range, in each column of a depth image.

    Attributes:
        pose: The scan frame in the base frame.
        camera_height_m: Height of the camera above the floor.
        pitch_cos: Cosine of the camera's downward pitch.
        pitch_sin: Sine of the camera's downward pitch.
        min_depth_m: The camera's minimum depth.
        half_fov_tan: The largest value of `left / forward` that is in view in every image row.
        min_slope: Slope at the lower edge of the image.
        max_slope: Slope at the upper edge of the image.
        min_table_range_m: Range beyond which a table top is measurable.
        near_range_m: From this range to `far_range_m`, the image covers all heights from `LOW_OBSTACLE_HEIGHT_M` to
            `TALL_OBSTACLE_HEIGHT_M`.
        far_range_m: See `near_range_m`. More distant obstacles are not reported.
        free_range_m: Per column, the range up to which space was observed to be free.
        clearing_range_m: Per column, the range within which a stored point that was not observed again may be removed.
        is_hit: Per column, nonzero if there is an obstacle or a cliff. The fields below are meaningful only then.
        is_cliff: Per column, nonzero if the hit is the edge of a cliff, such as descending stairs.
        hit_forward_m: Per column, x of the hit in the scan frame.
        hit_left_m: Per column, y of the hit in the scan frame.
        hit_height_m: Per column, the height of the hit above the floor; 0 for a cliff.
    """

    pose: PoseRecord
    camera_height_m: float
    pitch_cos: float
    pitch_sin: float
    min_depth_m: float
    half_fov_tan: float
    min_slope: float
    max_slope: float
    min_table_range_m: float
    near_range_m: float
    far_range_m: float
    free_range_m: Array = array_field("f8", COLUMN_COUNT)
    clearing_range_m: Array = array_field("f8", COLUMN_COUNT)
    is_hit: Array = array_field("u1", COLUMN_COUNT)
    is_cliff: Array = array_field("u1", COLUMN_COUNT)
    hit_forward_m: Array = array_field("f8", COLUMN_COUNT)
    hit_left_m: Array = array_field("f8", COLUMN_COUNT)
    hit_height_m: Array = array_field("f8", COLUMN_COUNT)


@kernel
def set_scan_geometry(depth_scan: DepthScan, camera: Camera, camera_frame: Frame) -> None:
    """Set all fields of `depth_scan` except the per-column ones, for a camera at `camera_frame` in the base frame."""
    x, y, camera_height_m = camera_frame.origin
    set_pose(depth_scan.pose, Pose(x, y, compute_heading(camera_frame)))
    depth_scan.camera_height_m = camera_height_m
    depth_scan.pitch_sin = -camera_frame.forward[2]
    depth_scan.pitch_cos = compute_norm(camera_frame.forward[0], camera_frame.forward[1])
    depth_scan.min_depth_m = camera.min_depth_m

    _, left_tan, top_tan = compute_pixel_ray(camera, 0.0, 0.0)
    _, right_tan, bottom_tan = compute_pixel_ray(camera, camera.width - 1.0, camera.height - 1.0)
    depth_scan.max_slope = compute_ray_slope(depth_scan, top_tan)
    depth_scan.min_slope = compute_ray_slope(depth_scan, bottom_tan)
    max_ray_forward = depth_scan.pitch_cos + max(top_tan * depth_scan.pitch_sin, bottom_tan * depth_scan.pitch_sin)
    depth_scan.half_fov_tan = min(left_tan, -right_tan) / max_ray_forward

    depth_scan.min_table_range_m = max(
        compute_min_visible_range(depth_scan, TABLE_HEIGHT_M), compute_blind_zone_range(depth_scan, TABLE_HEIGHT_M)
    )
    depth_scan.near_range_m = compute_min_visible_range(depth_scan, LOW_OBSTACLE_HEIGHT_M)
    height_above_obstacle_m = max(camera_height_m - TALL_OBSTACLE_HEIGHT_M - _FAR_RANGE_HEIGHT_MARGIN_M, 0.0)
    depth_scan.far_range_m = min(MAX_DEPTH_RANGE_M, height_above_obstacle_m / max(-depth_scan.max_slope, 1e-6))


@kernel
def compute_ray_slope(depth_scan: DepthScan, elevation_tan: float) -> float:
    """Return the slope of the ray whose ratio `up / forward` in the camera frame is `elevation_tan`."""
    rise = elevation_tan * depth_scan.pitch_cos - depth_scan.pitch_sin
    return rise / max(depth_scan.pitch_cos + elevation_tan * depth_scan.pitch_sin, 1e-3)


@kernel
def compute_min_visible_range(depth_scan: DepthScan, height_m: float) -> float:
    """Return the range, in m, beyond which a point at `height_m` is above the lower edge of the image."""
    return (depth_scan.camera_height_m - height_m) / max(-depth_scan.min_slope, 1e-6)


@kernel
def compute_blind_zone_range(depth_scan: DepthScan, height_m: float) -> float:
    """Return the range, in m, beyond which a point at `height_m` exceeds the camera's minimum depth."""
    vertical_depth_m = (depth_scan.camera_height_m - height_m) * depth_scan.pitch_sin
    return (depth_scan.min_depth_m - vertical_depth_m) / depth_scan.pitch_cos


@kernel
def compute_column_coordinate(depth_scan: DepthScan, forward_m: float, left_m: float) -> float:
    """Return the continuous column coordinate of a point in the scan frame. Column `c` covers [c, c + 1)."""
    return (left_m / (forward_m * depth_scan.half_fov_tan) + 1.0) * (COLUMN_COUNT / 2)


@kernel
def compute_column_tangent(depth_scan: DepthScan, column: int) -> float:
    """Return `left / forward` at the center of `column`."""
    return ((column + 0.5) / (COLUMN_COUNT / 2) - 1.0) * depth_scan.half_fov_tan
