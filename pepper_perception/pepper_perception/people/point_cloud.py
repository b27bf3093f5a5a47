"""The point cloud of one depth image around a position of interest, with the rays of that image's detections.

Points are in the odometry frame, in m, with z measured from the floor.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pepper_model.geometry.se2 import Pose, compute_norm
from pepper_model.geometry.se3 import ZERO_VECTOR, Frame, Vector, add_scaled, transform_to_local, transform_to_parent
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import Camera, compute_pixel_ray, get_detection_camera, project_point

from pepper_perception.depth.pitch_calibration import compute_calibrated_camera_frame
from pepper_perception.depth.resampling import METERS_PER_MILLIMETER, compute_pixel_stride
from pepper_perception.depth.self_filter import compute_arm_mask
from pepper_perception.detection.types import Detection, LimbType
from pepper_perception.people.voxel_grid import GRID_HALF_WIDTH_M

CROP_RADIUS_M = GRID_HALF_WIDTH_M
MIN_POINT_HEIGHT_M = 0.045  # Removes the floor, but keeps shoes.
MIN_SURFACE_POINTS = 4  # Fewer points may be noise.
RAY_RADIUS_M = 0.025
SURFACE_THICKNESS_M = 0.04  # Points within this distance along a ray belong to one surface.
BLIND_ZONE_MARGIN_M = 0.015


class DetectionRay(NamedTuple):
    """The ray from the color camera through a detection. `direction_odom` is a unit vector."""

    limb_type: LimbType
    origin_odom: Array
    direction_odom: Array


@dataclass(frozen=True)
class PointCloudFrame:
    """One depth image as a cropped point cloud.

    Attributes:
        time_s: Time of the image.
        camera: Model of the depth camera.
        camera_frame: Calibrated frame of the depth camera, in the odometry frame.
        depth_mm: The uncropped depth image.
        points_odom: The points within `CROP_RADIUS_M` of the position of interest, without the floor. Shape (n, 3).
        detection_rays: One ray for each detection.
    """

    time_s: float
    camera: Camera
    camera_frame: Frame
    depth_mm: Array
    points_odom: Array
    detection_rays: tuple[DetectionRay, ...]

    @property
    def camera_position_odom(self) -> Array:
        """The position of the depth camera. Shape (3,)."""
        return np.array(self.camera_frame.origin)

    def is_in_blind_zone(self, point_odom: Array) -> bool:
        """Return True if a point is too near to the camera to be measured, or is behind it."""
        return self._transform_to_camera(point_odom)[0] < self.camera.min_depth_m + BLIND_ZONE_MARGIN_M

    def is_in_view(self, point_odom: Array) -> bool:
        """Return True if a point is inside the image and outside the blind zone. Occlusion is not considered."""
        if self.is_in_blind_zone(point_odom):
            return False
        u, v = project_point(self.camera, self._transform_to_camera(point_odom))
        return 0 <= u < self.camera.width and 0 <= v < self.camera.height

    def has_invalid_depth_at(self, point_odom: Array) -> bool:
        """Return True if the pixel of a point and its left and right neighbors are all invalid or outside the image.

        This is the case where the robot's own fingers have been masked.
        """
        u, v = project_point(self.camera, self._transform_to_camera(point_odom))
        column = round(u)
        row = round(v)
        return not self.depth_mm[max(row, 0) : max(row + 1, 0), max(column - 1, 0) : max(column + 2, 0)].any()

    def select_cylinder(self, center_odom: Array, radius_m: float, min_height_m: float, max_height_m: float) -> Array:
        """Return the points, shape (n, 3), inside a vertical cylinder. Only x and y of `center_odom` are used."""
        selected = np.empty_like(self.points_odom)
        x = float(center_odom[0])
        y = float(center_odom[1])
        count = _select_cylinder(self.points_odom, x, y, radius_m, float(min_height_m), float(max_height_m), selected)
        return selected[:count]

    def find_ray_intersection(self, ray: DetectionRay) -> Array | None:
        """Return the centroid, shape (3,), of the nearest surface on `ray`, or None if the ray meets no surface.

        The ray need not start at the depth camera, so the depth image need not be registered to the color image.
        """
        offsets = self.points_odom - ray.origin_odom
        ranges_m = offsets @ ray.direction_odom
        is_on_ray = (ranges_m > 0) & (np.einsum("ij,ij->i", offsets, offsets) - ranges_m**2 < RAY_RADIUS_M**2)
        if is_on_ray.sum() < MIN_SURFACE_POINTS:
            return None
        surface_range_m = np.sort(ranges_m[is_on_ray])[MIN_SURFACE_POINTS // 2]  # Skips the nearest outliers.
        return self.points_odom[is_on_ray & (np.abs(ranges_m - surface_range_m) < SURFACE_THICKNESS_M)].mean(axis=0)

    def _transform_to_camera(self, point_odom: Array) -> Vector:
        return transform_to_local(self.camera_frame, (point_odom[0], point_odom[1], point_odom[2]))


def create_point_cloud(
    time_s: float,
    depth_mm: Array,
    camera: Camera,
    joint_positions: Array,
    base_pose: Pose,
    detections: Iterable[Detection],
    center_odom: Array,
    pitch_error_rad: float,
) -> PointCloudFrame:
    """Create the point cloud of an image from the robot's head. Detections on the robot's own arms are discarded.

    Args:
        time_s: Time of the image.
        depth_mm: Depth image, with 0 for invalid pixels. Shape (camera.height, camera.width).
        camera: Model of the depth camera.
        joint_positions: Joint positions at the time of the image.
        base_pose: Pose of the base in the odometry frame at the time of the image.
        detections: In the pixel coordinates of `get_detection_camera(camera)`.
        center_odom: Center of the crop. Only x and y are used.
        pitch_error_rad: `PitchCalibration.pitch_error_rad` of the depth camera. It also applies to a color camera in
            the same housing.
    """
    color_camera = get_detection_camera(camera)
    arm_mask = compute_arm_mask(color_camera, joint_positions)
    if arm_mask is not None:
        detections = [detection for detection in detections if not _is_masked(arm_mask, detection)]
    color_pitch_error_rad = pitch_error_rad if camera.has_color else 0.0
    depth_frame_base = compute_calibrated_camera_frame(camera, joint_positions, pitch_error_rad)
    color_frame_base = compute_calibrated_camera_frame(color_camera, joint_positions, color_pitch_error_rad)
    return create_point_cloud_from_frames(
        time_s,
        depth_mm,
        (camera, _transform_to_odom(depth_frame_base, base_pose)),
        (color_camera, _transform_to_odom(color_frame_base, base_pose)),
        detections,
        center_odom,
    )


def create_point_cloud_from_frames(
    time_s: float,
    depth_mm: Array,
    depth_sensor: tuple[Camera, Frame],
    color_sensor: tuple[Camera, Frame],
    detections: Iterable[Detection],
    center_odom: Array,
) -> PointCloudFrame:
    """Create a point cloud as `create_point_cloud` does, for two cameras with arbitrary frames.

    `depth_sensor` and `color_sensor` are each a camera model and its frame in the odometry frame.
    """
    depth_camera, depth_frame = depth_sensor
    color_camera, color_frame = color_sensor
    points_odom = np.empty((depth_mm.size, 3))
    point_count = _unproject_depth(
        depth_mm, depth_camera, depth_frame, float(center_odom[0]), float(center_odom[1]), points_odom
    )
    origin_odom = np.array(color_frame.origin)
    rays = []
    for detection in detections:
        ray_camera = compute_pixel_ray(color_camera, float(detection.u), float(detection.v))
        direction_odom = transform_to_parent(color_frame, ray_camera) - origin_odom
        rays.append(DetectionRay(detection.limb_type, origin_odom, direction_odom / np.linalg.norm(direction_odom)))
    return PointCloudFrame(time_s, depth_camera, depth_frame, depth_mm, points_odom[:point_count], tuple(rays))


def _is_masked(mask: Array, detection: Detection) -> bool:
    height, width = mask.shape
    return 0 <= detection.v < height and 0 <= detection.u < width and bool(mask[int(detection.v), int(detection.u)])


def _transform_to_odom(frame_base: Frame, base_pose: Pose) -> Frame:
    origin = base_pose.to_parent(np.array(frame_base.origin)).tolist()
    forward, left, up = Pose(0.0, 0.0, base_pose.yaw).to_parent(np.array(frame_base[1:])).tolist()
    return Frame(tuple(origin), tuple(forward), tuple(left), tuple(up))


@kernel
def _select_cylinder(
    points: Array, x: float, y: float, radius_m: float, min_height_m: float, max_height_m: float, selected: Array
) -> int:
    """Copy the points inside a vertical cylinder at (x, y) to the first rows of `selected`, and return their count."""
    count = 0
    for index in range(len(points)):
        is_in_height_range = min_height_m < points[index, 2] < max_height_m
        if is_in_height_range and compute_norm(points[index, 0] - x, points[index, 1] - y) < radius_m:
            for axis in range(3):
                selected[count, axis] = points[index, axis]
            count += 1
    return count


@kernel
def _unproject_depth(depth_mm: Array, camera: Camera, camera_frame: Frame, x: float, y: float, points: Array) -> int:
    """Write the points within `CROP_RADIUS_M` of (x, y) to the first rows of `points`, and return their count."""
    count = 0
    stride = compute_pixel_stride(camera)
    for v in range(0, camera.height, stride):
        for u in range(0, camera.width, stride):
            depth_m = depth_mm[v, u] * METERS_PER_MILLIMETER
            point_camera = add_scaled(ZERO_VECTOR, compute_pixel_ray(camera, float(u), float(v)), depth_m)
            point = transform_to_parent(camera_frame, point_camera)
            is_above_floor = 0.0 < depth_m < math.inf and point[2] > MIN_POINT_HEIGHT_M
            if is_above_floor and compute_norm(point[0] - x, point[1] - y) < CROP_RADIUS_M:
                for axis in range(3):
                    points[count, axis] = point[axis]
                count += 1
    return count
