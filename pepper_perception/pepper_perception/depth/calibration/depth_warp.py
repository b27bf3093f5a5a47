"""The model of depth warp: an error of inverse depth, in 1/m, that is a quadratic polynomial over the image."""

from functools import lru_cache

import numpy as np
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import Camera

from pepper_perception.depth.resampling import METERS_PER_MILLIMETER

WARP_TERM_COUNT = 6
MAX_CORRECTED_DEPTH_MM = 10_000  # The correction of a larger depth could exceed the depth itself.


def compute_warp_terms(camera: Camera, left_tans: Array, up_tans: Array) -> Array:
    """Return the polynomial's terms for n rays, shape (n, WARP_TERM_COUNT). Each is about 1 at an image corner."""
    x = left_tans * (2.0 * camera.fx / camera.width)
    y = up_tans * (2.0 * camera.fy / camera.height)
    return np.array([np.ones_like(x), x, y, x * x, x * y, y * y]).T


def compute_max_warp(coefficients_per_m: Array) -> float:
    """Return the largest magnitude of the warp, in 1/m, at the corners, the edges and the center of the image."""
    return float(np.abs(_OUTLINE_TERMS @ coefficients_per_m).max())


def compute_warp_image(camera: Camera, coefficients_per_m: Array) -> Array:
    """Return the warp of each pixel, in 1/mm. Shape (camera.height, camera.width)."""
    coefficients_per_mm = (coefficients_per_m * METERS_PER_MILLIMETER).astype(np.float32)
    pixel_terms = _compute_pixel_terms(camera._replace(pitch_uncertainty_rad=0.0))  # One cache key for all images.
    return (coefficients_per_mm @ pixel_terms).reshape(camera.height, camera.width)


def remove_warp(depth_mm: Array, warp_image_per_mm: Array) -> Array:
    """Return a corrected copy of `depth_mm`, with the same dtype. Invalid pixels stay 0."""
    limited_mm = np.minimum(depth_mm, MAX_CORRECTED_DEPTH_MM).astype(np.float32)
    return np.rint(limited_mm / (1.0 - limited_mm * warp_image_per_mm)).astype(depth_mm.dtype)


@lru_cache(1)
def _compute_pixel_terms(camera: Camera) -> Array:
    v, u = np.indices((camera.height, camera.width)).reshape(2, -1)
    terms = compute_warp_terms(camera, (camera.cx - u) / camera.fx, (camera.cy - v) / camera.fy)
    return np.ascontiguousarray(terms.T, np.float32)


_UNIT_CAMERA = Camera((0.0, 0.0, 0.0), width=2, height=2, fx=1.0, fy=1.0, cx=0.5, cy=0.5)
_OUTLINE_TERMS = compute_warp_terms(_UNIT_CAMERA, *(np.indices((3, 3)).reshape(2, -1) - 1.0))
