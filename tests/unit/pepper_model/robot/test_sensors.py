import pytest
from hypothesis import given
from hypothesis import strategies as st
from pepper_model.geometry.se3 import transform_to_local, transform_to_parent
from pepper_model.robot.sensors import (
    COLOR_CAMERA,
    D435_COLOR_CAMERA,
    DEPTH_CAMERAS,
    compute_camera_frame,
    compute_pixel_ray,
    get_detection_camera,
    project_point,
)
from support.strategies import JOINT_POSITIONS


@given(JOINT_POSITIONS, st.floats(0, 319), st.floats(0, 239))
def test_project_point_round_trip_through_base_frame_returns_pixel(joint_positions, u, v):
    frame = compute_camera_frame(COLOR_CAMERA, joint_positions)
    point_base = transform_to_parent(frame, compute_pixel_ray(COLOR_CAMERA, u, v))
    assert project_point(COLOR_CAMERA, transform_to_local(frame, point_base)) == pytest.approx((u, v), abs=1e-6)


@pytest.mark.parametrize(
    ("camera_name", "expected"), [("stock", COLOR_CAMERA), ("d435", COLOR_CAMERA), ("d435_rgbd", D435_COLOR_CAMERA)]
)
def test_detection_camera_is_front_camera_unless_depth_camera_has_color(camera_name, expected):
    assert get_detection_camera(DEPTH_CAMERAS[camera_name]) == expected
