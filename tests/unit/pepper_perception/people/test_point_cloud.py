import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pepper_model.geometry.se2 import IDENTITY_POSE
from pepper_model.robot.sensors import DEPTH_CAMERA, DEPTH_CAMERAS
from pepper_perception.detection.types import Detection
from pepper_perception.people.point_cloud import create_point_cloud
from support.depth_images import process_depth_image, render_floor
from support.scenes import create_gaze_positions

GAZE = create_gaze_positions()
CENTER = np.array((2.0, 0.0))


def create_cloud(depth_mm, pitch_error_rad=0.0, camera=DEPTH_CAMERA):
    detections = [Detection("hand", 160.0, 120.0)]
    return create_point_cloud(0.0, depth_mm, camera, GAZE, IDENTITY_POSE, detections, CENTER, pitch_error_rad)


def test_point_cloud_tilted_camera_has_the_calibrated_frame_of_depth_extraction():
    depth_mm = render_floor(GAZE, math.radians(2.5))
    depth_scan, accumulator = process_depth_image(depth_mm, GAZE, frame_count=20)
    cloud = create_cloud(depth_mm, accumulator.calibration.pitch_error_rad)
    assert -cloud.camera_frame.forward[2] == pytest.approx(depth_scan.pitch_sin, abs=1e-3)
    assert len(cloud.points_odom) == 0
    assert len(create_cloud(depth_mm).points_odom) > 1000  # Without calibration, the floor appears raised.


@pytest.mark.parametrize(("camera_name", "expected_rad"), [("stock", 0.0), ("d435", 0.0), ("d435_rgbd", 0.05)])
def test_point_cloud_pitch_error_rotates_rays_only_of_integrated_color_camera(camera_name, expected_rad):
    camera = DEPTH_CAMERAS[camera_name]
    depth_mm = np.zeros((camera.height, camera.width), np.uint16)
    (nominal_ray,) = create_cloud(depth_mm, 0.0, camera).detection_rays
    (calibrated_ray,) = create_cloud(depth_mm, 0.05, camera).detection_rays
    assert math.dist(nominal_ray.direction_odom, calibrated_ray.direction_odom) == pytest.approx(expected_rad, abs=1e-3)


@pytest.mark.parametrize(
    ("point", "is_in_blind_zone", "is_in_view"),
    [((1.0, 0.0, 0.9), False, True), ((0.3, 0.0, 1.0), True, False), ((1.0, 0.0, 2.0), False, False)],
    ids=["ahead", "too near", "above the image"],
)
def test_point_cloud_visibility_depends_on_depth_and_image_bounds(point, is_in_blind_zone, is_in_view):
    cloud = create_cloud(render_floor(GAZE))
    assert cloud.is_in_blind_zone(np.array(point)) == is_in_blind_zone
    assert cloud.is_in_view(np.array(point)) == is_in_view


def test_find_ray_intersection_surface_returns_point_on_ray():
    cloud = create_cloud(np.full((120, 160), 1500, np.uint16))
    (ray,) = cloud.detection_rays
    offset = cloud.find_ray_intersection(ray) - ray.origin_odom
    assert_allclose(offset / np.linalg.norm(offset), ray.direction_odom, atol=0.005)


def test_find_ray_intersection_invalid_depth_returns_none():
    cloud = create_cloud(np.zeros((120, 160), np.uint16))
    assert cloud.find_ray_intersection(cloud.detection_rays[0]) is None
    assert cloud.has_invalid_depth_at(np.array((1.0, 0.0, 0.9)))
