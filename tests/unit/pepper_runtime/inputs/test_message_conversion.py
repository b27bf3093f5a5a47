import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import ZERO_TWIST, Pose
from pepper_model.robot.joints import JOINT_NAMES, STAND_POSITIONS_RAD
from pepper_model.robot.sensors import DEPTH_CAMERA
from pepper_runtime.inputs.message_conversion import (
    parse_camera_info,
    parse_color_image,
    parse_depth_image,
    parse_joint_positions,
    parse_odometry,
    parse_path_points,
)
from pepper_runtime.recording.message_factory import (
    create_camera_info,
    create_header,
    create_image,
    create_message,
    create_odometry,
    create_pose,
)


@given(st.integers(40, 99), st.integers(30, 70), st.integers(0, 7), st.booleans(), st.booleans())
def test_parse_depth_image_any_encoding_byte_order_and_padding_gives_same_depth(
    width, height, padding_bytes, is_big_endian, is_float
):
    depth_mm = np.random.default_rng(width).integers(0, 9000, (height, width), np.uint16)
    depth_mm[0, :4] = 0
    pixels = depth_mm / 1000 if is_float else depth_mm.copy()
    pixels[0, :4] = (math.nan, math.inf, -math.inf, -1.0) if is_float else (0, 0, 0, 65535)
    rows = pixels.astype((">" if is_big_endian else "<") + ("f4" if is_float else "u2")).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding_bytes)), constant_values=255)
    image = create_image(create_header(0.0), rows, "32FC1" if is_float else "16UC1")
    image = replace(image, width=width, is_bigendian=is_big_endian)
    assert (parse_depth_image(image, DEPTH_CAMERA._replace(width=width, height=height)) == depth_mm).all()


@pytest.mark.parametrize(("width", "height"), [(4097, 480), (640, 2**31), (39, 30)])
def test_image_parsers_size_out_of_range_raises_before_reading_pixels(width, height):
    camera = DEPTH_CAMERA._replace(width=width, height=height, cx=10.0, cy=10.0)
    image = create_message("sensor_msgs/msg/Image", width=width, height=height, encoding="16UC1")
    expected_message = f"is {width}x{height}, but images must be from 40x30 to 4096x4096"
    with pytest.raises(InputError, match=expected_message):
        parse_depth_image(image, camera)
    with pytest.raises(InputError, match=expected_message):
        parse_color_image(replace(image, encoding="rgb8"))
    with pytest.raises(InputError, match=expected_message):
        parse_camera_info(create_camera_info(create_header(0.0), camera), camera)


@pytest.mark.parametrize(("encoding", "pixel"), [("rgb8", (1, 2, 3)), ("bgr8", (3, 2, 1)), ("bgra8", (3, 2, 1, 9))])
def test_parse_color_image_any_channel_order_returns_rgb(encoding, pixel):
    image = create_image(create_header(0.0), np.full((30, 40, len(pixel)), pixel, np.uint8), encoding)
    assert (parse_color_image(image) == (1, 2, 3)).all()


def test_parse_joint_positions_reversed_message_returns_model_order():
    message = create_message("sensor_msgs/msg/JointState", name=JOINT_NAMES[::-1], position=STAND_POSITIONS_RAD[::-1])
    assert parse_joint_positions(message).tolist() == STAND_POSITIONS_RAD.tolist()


def test_parse_joint_positions_missing_joint_is_named():
    message = create_message("sensor_msgs/msg/JointState", name=JOINT_NAMES, position=STAND_POSITIONS_RAD[:-1])
    with pytest.raises(InputError, match=JOINT_NAMES[-1]):
        parse_joint_positions(message)


def test_parse_odometry_footprint_frame_returns_its_pose():
    pose, _ = parse_odometry(create_odometry(0.0, Pose(1.0, 2.0, 3.0), ZERO_TWIST), STAND_POSITIONS_RAD)
    assert pose == pytest.approx((1.0, 2.0, 3.0))


def test_parse_odometry_non_finite_pose_raises():
    with pytest.raises(InputError, match="not a number"):
        parse_odometry(create_odometry(0.0, Pose(math.nan, 0.0, 0.0), ZERO_TWIST), STAND_POSITIONS_RAD)


@pytest.mark.parametrize(
    ("xs", "expected_message"), [((), "empty"), ((math.nan,), "not a number"), ((0, 2e4), "longer")]
)
def test_parse_path_points_invalid_path_raises(xs, expected_message):
    poses = [create_message("geometry_msgs/msg/PoseStamped", pose=create_pose(Pose(x, 0.0, 0.0))) for x in xs]
    with pytest.raises(InputError, match=expected_message):
        parse_path_points(create_message("nav_msgs/msg/Path", poses=poses))
