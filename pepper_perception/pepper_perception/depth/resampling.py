"""The accepted image sizes, and rescaling of depth images to the resolution at which they are processed."""

import math

from pepper_model.errors import InputError
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import Camera

from pepper_perception.depth.depth_scan import ROW_COUNT

MIN_IMAGE_WIDTH = 40
MIN_IMAGE_HEIGHT = 30
MAX_IMAGE_SIDE = 4096

# A larger image is subsampled to no less than this resolution.
WORKING_WIDTH = 160
WORKING_HEIGHT = 2 * ROW_COUNT

METERS_PER_MILLIMETER = 0.001


def check_image_size(width: int, height: int) -> None:
    """Raise `InputError` for an unsupported size, in pixels. The caller prefixes the message with the image's name."""
    if not (MIN_IMAGE_WIDTH <= width <= MAX_IMAGE_SIDE and MIN_IMAGE_HEIGHT <= height <= MAX_IMAGE_SIDE):
        raise InputError(
            f"is {width}x{height}, but images must be from {MIN_IMAGE_WIDTH}x{MIN_IMAGE_HEIGHT} "
            f"to {MAX_IMAGE_SIDE}x{MAX_IMAGE_SIDE}"
        )


@kernel
def compute_pixel_stride(camera: Camera) -> int:
    """Return the step between the rows and columns that are processed in an image of `camera`."""
    return max(1, min(camera.width // WORKING_WIDTH, camera.height // WORKING_HEIGHT))


def upsample_depth(depth_mm: Array, camera: Camera) -> tuple[Array, Camera]:
    """Repeat the pixels of an image below the working resolution, and return it with its adjusted camera model.

    Without this, a block that contains no pixel would count as invalid depth.
    """
    factor = math.ceil(max(WORKING_WIDTH / camera.width, WORKING_HEIGHT / camera.height))
    if factor == 1:
        return depth_mm, camera
    upsampled_mm = depth_mm.repeat(factor, axis=0).repeat(factor, axis=1)
    return upsampled_mm, _scale_camera(camera, upsampled_mm, factor, (factor - 1) / 2)


def downsample_depth(depth_mm: Array, camera: Camera) -> tuple[Array, Camera]:
    """Return a view of only the pixels that obstacle extraction reads, with the adjusted camera model."""
    stride = compute_pixel_stride(camera)
    downsampled_mm = depth_mm[::stride, ::stride]
    return downsampled_mm, _scale_camera(camera, downsampled_mm, 1 / stride, 0.0)


def _scale_camera(camera: Camera, image: Array, scale: float, shift_px: float) -> Camera:
    """Return the camera model of `image`, whose pixel coordinates are `scale * original + shift_px`."""
    return camera._replace(
        width=image.shape[1],
        height=image.shape[0],
        fx=scale * camera.fx,
        fy=scale * camera.fy,
        cx=scale * camera.cx + shift_px,
        cy=scale * camera.cy + shift_px,
    )
