import cv2
import numpy as np
import pytest
from pepper_perception.depth.augmentation import add_edge_dropout, preprocess_depth


def create_images(scale):
    """Return a depth image with an edge at column 50, and its copy with dropout for a texture edge at column 110."""
    depth_mm = np.full((120, 160), 3000, np.uint16)
    depth_mm[:, :50] = 1000
    gray_image = np.full((120, 160), 200, np.uint8)
    gray_image[:, 110:] = 50
    depth_mm = cv2.resize(depth_mm, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    gray_image = cv2.resize(gray_image, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    return depth_mm, add_edge_dropout(depth_mm, gray_image, np.random.default_rng(0))


@pytest.mark.parametrize("scale", [1, 4])
def test_add_edge_dropout_affects_depth_edges_but_not_texture_edges(scale):
    _, corrupted_mm = create_images(scale)
    invalid_fractions = (corrupted_mm == 0).mean(axis=0)
    assert invalid_fractions[48 * scale : 52 * scale].max() > 0.95
    assert invalid_fractions[60 * scale :].max() < 0.03


@pytest.mark.parametrize("scale", [1, 4])
def test_preprocess_depth_inpaints_the_dropout(scale):
    depth_mm, corrupted_mm = create_images(scale)
    image = preprocess_depth(corrupted_mm)
    assert image.shape == (60, 80)
    assert np.abs(image.astype(int) - preprocess_depth(depth_mm))[:, np.r_[:22, 28:80]].max() <= 2
    assert image.min() >= 50
