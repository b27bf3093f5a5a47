"""Analytic depth images of a floor, and helpers that process depth images, for tests of pepper_perception."""

import numpy as np
from pepper_model.robot.sensors import DEPTH_CAMERA
from pepper_perception.depth.depth_scan import DepthScan
from pepper_perception.depth.obstacle_extraction import DepthAccumulator, extract_depth_scan
from pepper_perception.depth.pitch_calibration import compute_calibrated_camera_frame


def render_floor(joint_positions, pitch_error_rad=0.0, cliff_x_m=np.inf):
    """Return the noise-free image of `DEPTH_CAMERA` of a floor that is 0.3 m lower beyond `cliff_x_m`."""
    camera = DEPTH_CAMERA
    frame = compute_calibrated_camera_frame(camera, joint_positions, pitch_error_rad)
    v, u = np.mgrid[: camera.height, : camera.width]
    rays_camera = np.dstack([np.ones_like(u), (camera.cx - u) / camera.fx, (camera.cy - v) / camera.fy])
    rays_base = rays_camera @ np.array(frame[1:])
    descents = np.maximum(-rays_base[..., 2], 1e-6)
    depth_m = frame.origin[2] / descents
    is_beyond_cliff = frame.origin[0] + depth_m * rays_base[..., 0] > cliff_x_m
    depth_m[is_beyond_cliff] += 0.3 / descents[is_beyond_cliff]
    return np.where(depth_m < camera.max_depth_m, 1000 * depth_m, 0).round().astype(np.uint16)


def process_depth_image(depth_mm, joint_positions, camera=DEPTH_CAMERA, frame_count=1):
    """Pass one image `frame_count` times to a new accumulator. Return the depth scan and the accumulator."""
    depth_scan = DepthScan.create()
    accumulator = DepthAccumulator.create()
    for _ in range(frame_count):
        extract_depth_scan(depth_mm, camera, joint_positions, accumulator, depth_scan)
    return depth_scan, accumulator
