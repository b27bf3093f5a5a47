"""The depth corruption and inpainting of section 4.1 of the wander paper (see docs/papers.md).

Depth images are in millimeters, with 0 for an invalid pixel.
"""

import math

import cv2
import numpy as np
from pepper_model.jit.record import Array

POLICY_IMAGE_HEIGHT = 60
POLICY_IMAGE_WIDTH = 80
MAX_POLICY_DEPTH_MM = 5000  # Maps to gray level 255 in the policy's input.

# The paper specifies none of the values below. Lengths refer to an image of `REFERENCE_WIDTH`, and scale with it.
REFERENCE_WIDTH = 160
DEPTH_CANNY_THRESHOLDS = (12, 24)
COLOR_CANNY_THRESHOLDS = (60, 120)
INVERSE_DEPTH_SCALE_MM = 100_000  # Divided by a depth, it gives gray levels in which every plane is a linear ramp.
HOUGH_ANGLE_STEP_RAD = math.radians(3)
HOUGH_MIN_VOTES = 12
HOUGH_MAX_GAP_PX = 2
LINE_SAMPLE_COUNT = 8
LINE_SIDE_OFFSET_PX = 2  # The distance from a line at which its two sides are compared.
MAX_SAME_SURFACE_DIFFERENCE = 4.0  # In gray levels of inverse depth.
LINE_ERASE_THICKNESS_PX = 2
EDGE_DILATION_PX = 2
PATCH_PROBABILITY = 0.02  # Per edge pixel.
MAX_PATCH_EXTENT_PX = 3  # From the edge pixel, in each direction.
INPAINTING_RADIUS_PX = 2  # Not scaled.


def add_edge_dropout(depth_mm: Array, gray_image: Array, rng: np.random.Generator) -> Array:
    """Invalidate pixels of an ideal depth image where a real camera would: at object edges, but not at texture edges.

    Args:
        depth_mm: The ideal depth image. Shape (height, width).
        gray_image: The 8-bit intensity image of the same view and size.
        rng: The source of the random patches.

    Returns:
        A new uint16 depth image.
    """
    scale = depth_mm.shape[1] / REFERENCE_WIDTH
    inverse_depth = np.minimum(INVERSE_DEPTH_SCALE_MM / np.maximum(depth_mm, 1, dtype=np.float32), 255).astype(np.uint8)
    depth_edges = cv2.Canny(inverse_depth, *DEPTH_CANNY_THRESHOLDS)
    edges = cv2.bitwise_or(depth_edges, cv2.Canny(gray_image, *COLOR_CANNY_THRESHOLDS))
    remove_texture_edges(edges, inverse_depth)
    dilation_px = round(EDGE_DILATION_PX * scale)
    dropout_mask = cv2.dilate(edges, np.ones((dilation_px, dilation_px), np.uint8))
    edge_pixels = np.argwhere(edges)
    for row, column in edge_pixels[rng.random(len(edge_pixels)) < PATCH_PROBABILITY / scale]:
        up, down, left, right = rng.integers(round(MAX_PATCH_EXTENT_PX * scale) + 1, size=4)
        dropout_mask[max(row - up, 0) : row + down + 1, max(column - left, 0) : column + right + 1] = 1
    return np.where(dropout_mask, 0, depth_mm).astype(np.uint16)


def remove_texture_edges(edges: Array, inverse_depth: Array) -> None:
    """Erase from the edge image `edges`, in place, each straight line with similar `inverse_depth` on both sides."""
    scale = edges.shape[1] / REFERENCE_WIDTH
    min_votes = round(HOUGH_MIN_VOTES * scale)
    hough_lines = cv2.HoughLinesP(
        edges, 1, HOUGH_ANGLE_STEP_RAD, min_votes, minLineLength=min_votes / 2, maxLineGap=HOUGH_MAX_GAP_PX * scale
    )
    if hough_lines is None:
        return
    lines = hough_lines.reshape(-1, 2, 2)  # Indexed by [line, end point, (u, v)].
    directions = lines[:, 1] - lines[:, 0]
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    side_offsets = directions[:, ::-1] * (1, -1) * LINE_SIDE_OFFSET_PX * scale / lengths
    line_samples = np.linspace(lines[:, 0], lines[:, 1], LINE_SAMPLE_COUNT)
    side_samples = line_samples + np.array([side_offsets, -side_offsets])[:, None]
    columns, rows = np.clip(np.rint(side_samples).astype(int), 0, np.subtract(edges.shape[::-1], 1)).T
    first_side, second_side = inverse_depth[rows, columns].mean(axis=1).T
    texture_lines = lines[np.abs(first_side - second_side) < MAX_SAME_SURFACE_DIFFERENCE]
    cv2.polylines(edges, list(texture_lines), False, (0,), round(LINE_ERASE_THICKNESS_PX * scale))


def preprocess_depth(depth_mm: Array) -> Array:
    """Convert a real or corrupted depth image to the policy's input: inpaint it by Telea's method, and downsample it.

    Returns:
        An 8-bit image of shape (POLICY_IMAGE_HEIGHT, POLICY_IMAGE_WIDTH).
    """
    inpainted_mm = cv2.inpaint(depth_mm, (depth_mm == 0).view(np.uint8), INPAINTING_RADIUS_PX, cv2.INPAINT_TELEA)
    clipped_mm = np.minimum(inpainted_mm, MAX_POLICY_DEPTH_MM)
    resized_mm = cv2.resize(clipped_mm, (POLICY_IMAGE_WIDTH, POLICY_IMAGE_HEIGHT), interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(resized_mm, alpha=255 / MAX_POLICY_DEPTH_MM)
