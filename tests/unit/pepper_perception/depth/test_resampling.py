import numpy as np
import pytest
from pepper_model.errors import InputError
from pepper_model.robot.sensors import DEPTH_CAMERA, DEPTH_CAMERAS, compute_pixel_ray
from pepper_perception.depth.resampling import check_image_size, downsample_depth, upsample_depth


@pytest.mark.parametrize(("width", "height"), [(39, 30), (40, 29), (4097, 30), (40, 4097)])
def test_check_image_size_outside_bounds_names_size_and_bounds(width, height):
    with pytest.raises(InputError, match=f"is {width}x{height}, but images must be from 40x30 to 4096x4096"):
        check_image_size(width, height)


def test_downsample_depth_large_image_preserves_pixel_rays():
    camera = DEPTH_CAMERAS["stock"]
    depth_mm, small_camera = downsample_depth(np.ones((240, 320), np.uint16), camera)
    assert depth_mm.shape == (120, 160)
    assert compute_pixel_ray(small_camera, 10.0, 20.0) == pytest.approx(compute_pixel_ray(camera, 20.0, 40.0))


def test_upsample_depth_small_image_preserves_pixel_rays():
    camera = DEPTH_CAMERA._replace(width=80, height=60)
    depth_mm, large_camera = upsample_depth(np.ones((60, 80), np.uint16), camera)
    assert depth_mm.shape == (120, 160)
    assert compute_pixel_ray(large_camera, 20.5, 40.5) == pytest.approx(compute_pixel_ray(camera, 10.0, 20.0))
