import numpy as np
import pytest
from pepper_model.robot.sensors import DEPTH_CAMERA, compute_camera_frame
from pepper_perception.depth.return_image import ReturnImage, update_return_image
from support.depth_images import render_floor
from support.scenes import create_gaze_positions

GAZE = create_gaze_positions()


def find_edges(depth_mm):
    image = ReturnImage.create()
    update_return_image(image, depth_mm, DEPTH_CAMERA, compute_camera_frame(DEPTH_CAMERA, GAZE))
    return image.edges[: image.edge_count]


@pytest.mark.parametrize(
    "invalid_pixels",
    [np.s_[:0], np.s_[90], np.s_[60:110, 70:78], np.s_[100:, 60:100]],
    ids=["distant floor only", "one row", "shadow of an edge", "lower edge out of view"],
)
def test_update_return_image_expected_gap_has_no_edge(invalid_pixels):
    depth_mm = render_floor(GAZE)
    depth_mm[invalid_pixels] = 0
    assert len(find_edges(depth_mm)) == 0


@pytest.mark.parametrize("row_count", [2, 15])
def test_update_return_image_dark_region_has_edge_in_each_column(row_count):
    depth_mm = render_floor(GAZE)
    depth_mm[90 - row_count : 90, 60:100] = 0
    edges = find_edges(depth_mm)
    assert edges["column"].tolist() == list(range(15, 25))
    assert (edges["row"] == 89).all()


@pytest.mark.parametrize("dropout_probability", [0.05, 0.5, 0.8])
def test_update_return_image_speckle_has_no_edge(dropout_probability):
    depth_mm = render_floor(GAZE)
    depth_mm[np.random.default_rng(0).random(depth_mm.shape) < dropout_probability] = 0
    assert len(find_edges(depth_mm)) == 0
