"""Decides from true geometry whether any sensor had evidence of an object in time to avoid it.

Evidence is in time if it existed at a pose on the driven path from which the base could still have braked. The decision
uses only the simulator's geometry and sensor models, and no code of the navigation stack.
"""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.jit.record import Array, Record
from pepper_model.robot.base import MAX_ACCELERATION_MPS2, PERIOD_S, ROBOT_HEIGHT_M
from pepper_model.robot.joints import (
    HEAD_PITCH,
    HEAD_YAW,
    JOINT_LOWER_LIMITS_RAD,
    JOINT_UPPER_LIMITS_RAD,
    STAND_POSITIONS_RAD,
)
from pepper_model.robot.sensors import (
    BEAM_COS,
    BEAM_COUNT,
    BEAM_SIN,
    BEAM_X_M,
    BEAM_Y_M,
    LASER_HEIGHT_M,
    LASER_MAX_RANGE_M,
    SONAR_CONE_RAD,
    SONAR_HEIGHT_M,
    SONAR_MAX_RANGE_M,
    SONAR_X_M,
    SONAR_YAW_RAD,
    Camera,
    compute_camera_frame,
)

from pepper_sim.physics.primitives import Solid, Solids, SurfaceType, compute_distance_to_solid, get_solid_pose
from pepper_sim.physics.robot import RobotState
from pepper_sim.scenarios.scene import Scene, create_obstacle_solids
from pepper_sim.sensors.depth_renderer import DepthRenderer, render_depth
from pepper_sim.sensors.ray_casting import RayBundle, create_ray_bundle_field, intersect_rays
from pepper_sim.simulator import Simulator

VIEWPOINT_SPACING_M = 0.2  # The depth camera is tested at poses that are at least this far apart.
FRAME_COUNT = 16  # The frames from which each pixel's noise and dropout rate are estimated.
MIN_VALID_FRAME_COUNT = 12  # A pixel that is valid in fewer frames is unreliable.
MIN_CHANGE_STD_COUNT = 3.0  # A depth has changed if it differs by this many standard deviations of one frame's noise.
MIN_CHANGED_PIXEL_COUNT = 10


class EvidenceSource(StrEnum):
    """A type of sensor. The values are written to the benchmark's output."""

    LASER = "laser"
    SONAR = "sonar"
    DEPTH = "depth"


class PathSample(NamedTuple):
    """The true pose of the base in the map frame, and its speed, in one control step."""

    pose: Pose
    speed_mps: float


class _RangeSensor(NamedTuple):
    """BEAM_COUNT horizontal rays. `origins` and `directions` are in the base frame, with the shape (BEAM_COUNT, 2)."""

    source: EvidenceSource
    origins: Array
    directions: Array
    height_m: float
    max_range_m: float


class _RayCaster(Record):
    rays: RayBundle = create_ray_bundle_field(BEAM_COUNT)


def _create_sonar(x_m: float, yaw_rad: float, height_m: float) -> _RangeSensor:
    angles_rad = yaw_rad + np.linspace(-SONAR_CONE_RAD / 2, SONAR_CONE_RAD / 2, BEAM_COUNT)
    directions = np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
    origins = np.tile((x_m, 0.0), (BEAM_COUNT, 1))
    return _RangeSensor(EvidenceSource.SONAR, origins, directions, height_m, SONAR_MAX_RANGE_M)


_RANGE_SENSORS = (
    _RangeSensor(
        EvidenceSource.LASER,
        np.column_stack([BEAM_X_M, BEAM_Y_M]),
        np.column_stack([BEAM_COS, BEAM_SIN]),
        LASER_HEIGHT_M,
        LASER_MAX_RANGE_M,
    ),
    *map(_create_sonar, SONAR_X_M, SONAR_YAW_RAD, SONAR_HEIGHT_M),
)


def find_contact_evidence(simulator: Simulator, path: Sequence[PathSample]) -> tuple[EvidenceSource, ...]:
    """Return the sensors that had evidence in time of the static object that the base touches at the end of `path`.

    The object is a whole entry of the scenario's `obstacles`, or one wall. People are not treated as occluders.

    Args:
        simulator: Supplies the scene, the camera and the conditions. It is not modified.
        path: One sample for each control step, from the start to the contact.
    """
    scene = simulator.scene
    solids = scene.solids[: len(scene.walls) + len(scene.furniture)]
    x, y, _ = path[-1].pose
    distances_m = [compute_distance_to_solid(solid, x, y) for solid in solids]
    touched_index = int(np.where(solids["bottom"] < ROBOT_HEIGHT_M, distances_m, math.inf).argmin())
    object_indices = _compute_object_indices(scene)
    is_object = object_indices == object_indices[touched_index]

    parameters = simulator.robot.parameters
    poses = _select_braking_poses(path, parameters.latency_s + parameters.latency_jitter_s + PERIOD_S)
    sources = [sensor.source for sensor in _RANGE_SENSORS if _has_ray_hit(sensor, poses, solids, is_object)]
    target_map = _compute_gaze_target(solids[touched_index], path[-1].pose)
    if _has_depth_change(simulator, poses, solids, is_object, target_map):
        sources.append(EvidenceSource.DEPTH)
    return tuple(dict.fromkeys(sources))


def _compute_object_indices(scene: Scene) -> Array:
    """Return, for each static solid, the index of the wall or of the scenario's obstacle to which it belongs."""
    solid_counts = [1] * len(scene.walls) + [len(create_obstacle_solids(entry)) for entry in scene.scenario.obstacles]
    return np.repeat(np.arange(len(solid_counts)), solid_counts)


def _select_braking_poses(path: Sequence[PathSample], reaction_time_s: float) -> list[Pose]:
    """Return the poses from which the base could have stopped before the end of `path`, latest first."""
    poses = []
    remaining_m = 0.0
    next_pose = path[-1].pose
    for pose, speed_mps in reversed(path):
        remaining_m += math.dist(pose[:2], next_pose[:2])
        if remaining_m > speed_mps * reaction_time_s + speed_mps**2 / (2 * MAX_ACCELERATION_MPS2):
            poses.append(pose)
        next_pose = pose
    return poses


def _has_ray_hit(sensor: _RangeSensor, poses: list[Pose], solids: Solids, is_object: Array) -> bool:
    """Return whether the object is the first hit of any ray of `sensor`, at any of `poses`."""
    is_detectable = (solids["bottom"] <= sensor.height_m) & (sensor.height_m <= solids["top"])
    if sensor.source is EvidenceSource.LASER:
        is_detectable &= solids["surface_type"] != SurfaceType.GLASS
    targets = solids[is_detectable & is_object]
    occluders = solids[is_detectable & ~is_object]
    rays = _RayCaster.create().rays
    for pose in poses if len(targets) else ():
        rays.x[:], rays.y[:] = pose.to_parent(sensor.origins).T
        rays.dx[:], rays.dy[:] = Pose(0.0, 0.0, pose.yaw).to_parent(sensor.directions).T
        ranges_m = _compute_first_hits(rays, targets)
        is_in_range = ranges_m <= sensor.max_range_m
        if is_in_range.any() and (is_in_range & (ranges_m < _compute_first_hits(rays, occluders))).any():
            return True
    return False


def _compute_first_hits(rays: RayBundle, solids: Solids) -> Array:
    """Return each ray's distance to the nearest of `solids` in m, or infinity."""
    ranges_m = np.full(len(rays.x), math.inf)
    for solid in solids:
        intersect_rays(rays, solid)
        ranges_m = np.minimum(ranges_m, rays.t_enter)
    return ranges_m


def _compute_gaze_target(solid: Solid, contact_pose: Pose) -> Array:
    """Return the point of `solid` near the contact at which to aim the camera, in the map frame. Shape (3,)."""
    solid_pose = get_solid_pose(solid)
    half_extents_m = np.array((solid.half_x, solid.half_y))
    nearest_local = np.clip(solid_pose.to_local(contact_pose.xy), -half_extents_m, half_extents_m)
    height_m = (max(solid.bottom, 0.0) + min(solid.top, ROBOT_HEIGHT_M)) / 2
    return np.append(solid_pose.to_parent(nearest_local), height_m)


def _has_depth_change(
    simulator: Simulator, poses: list[Pose], solids: Solids, is_object: Array, target_map: Array
) -> bool:
    """Return whether the object changes the depth image at any of `poses`, with the head aimed at `target_map`."""
    if (solids["surface_type"][is_object] == SurfaceType.GLASS).all():
        return False
    robots = RobotState.create_array(1)
    robots[0] = simulator.robot
    robot = robots[0]
    previous_position = (math.inf, math.inf)
    for pose in poses:
        if math.dist(pose[:2], previous_position) < VIEWPOINT_SPACING_M:
            continue
        previous_position = pose[:2]
        _set_viewpoint(robot, simulator.camera, pose, target_map)
        frames_mm = _render_frames(robot, solids, simulator.camera)
        background_frames_mm = _render_frames(robot, solids[~is_object], simulator.camera)
        if _count_changed_pixels(frames_mm, background_frames_mm) >= MIN_CHANGED_PIXEL_COUNT:
            return True
    return False


def _set_viewpoint(robot: RobotState, camera: Camera, pose: Pose, target_map: Array) -> None:
    """Set `robot` at rest at `pose`, with its head aimed at `target_map` as far as the joint limits permit."""
    x, y, z = pose.to_local(target_map)
    camera_height_m = compute_camera_frame(camera, STAND_POSITIONS_RAD).origin[2]
    joint_positions = STAND_POSITIONS_RAD.copy()
    joint_positions[HEAD_YAW] = math.atan2(y, x)
    joint_positions[HEAD_PITCH] = math.atan2(camera_height_m - z, math.hypot(x, y))
    for name in ("joint_positions", "previous_joint_positions"):
        robot[name] = np.clip(joint_positions, JOINT_LOWER_LIMITS_RAD, JOINT_UPPER_LIMITS_RAD)
    for name in ("pose", "previous_pose"):
        robot[name] = tuple(pose)
    robot["velocity"] = (0.0, 0.0, 0.0)


def _render_frames(robot: RobotState, solids: Solids, camera: Camera) -> Array:
    """Return noisy depth images in mm, shape (FRAME_COUNT, camera.height, camera.width). Invalid pixels are 0."""
    renderer = DepthRenderer.create()
    frames_mm = np.empty((FRAME_COUNT, camera.height, camera.width), np.uint16)
    for frame_mm in frames_mm:
        render_depth(renderer, robot, solids, camera, frame_mm)
    return frames_mm


def _count_changed_pixels(frames_mm: Array, background_frames_mm: Array) -> int:
    """Count the pixels whose depth differs by more than its noise, or that are valid in only one set of frames."""
    samples_mm = np.ma.masked_equal([frames_mm, background_frames_mm], 0)
    valid_counts = samples_mm.count(axis=1)
    is_reliable = valid_counts >= MIN_VALID_FRAME_COUNT
    has_validity_change = is_reliable.any(axis=0) & (valid_counts == 0).any(axis=0)
    means_mm = samples_mm.mean(axis=1).filled(0.0)
    noise_std_mm = np.maximum(samples_mm.std(axis=1).filled(0.0).max(axis=0), 1.0)  # Depth is quantized to 1 mm.
    has_depth_change = np.abs(means_mm[0] - means_mm[1]) > MIN_CHANGE_STD_COUNT * noise_std_mm
    return int(np.count_nonzero(has_validity_change | (is_reliable.all(axis=0) & has_depth_change)))
