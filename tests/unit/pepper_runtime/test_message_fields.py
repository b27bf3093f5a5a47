import numpy as np
import pytest
from pepper_model.robot.sensors import DEPTH_CAMERA, DRIVER_SCAN_HALF_ANGLE_RAD, DRIVER_SCAN_SIZE
from pepper_runtime.message_fields import build_camera_info_fields, build_driver_scan_fields, build_image_fields


def test_build_driver_scan_fields_one_extra_ray_spans_whole_fan():
    fields = build_driver_scan_fields(DRIVER_SCAN_SIZE + 1)
    assert fields["angle_min"] == -DRIVER_SCAN_HALF_ANGLE_RAD
    assert fields["angle_max"] == pytest.approx(DRIVER_SCAN_HALF_ANGLE_RAD)


@pytest.mark.parametrize(
    ("pixels", "encoding", "step"),
    [(np.zeros((3, 4), np.uint16), "16UC1", 8), (np.zeros((3, 4, 3), np.uint8), "rgb8", 12)],
)
def test_build_image_fields_default_encoding_follows_shape(pixels, encoding, step):
    assert build_image_fields(pixels) == {"height": 3, "width": 4, "step": step, "encoding": encoding}


def test_build_camera_info_fields_projection_extends_intrinsics():
    fields = build_camera_info_fields(DEPTH_CAMERA)
    assert fields["k"][[0, 2, 4, 5]].tolist() == [DEPTH_CAMERA.fx, DEPTH_CAMERA.cx, DEPTH_CAMERA.fy, DEPTH_CAMERA.cy]
    assert fields["p"].reshape(3, 4)[:, :3].ravel().tolist() == fields["k"].tolist()
