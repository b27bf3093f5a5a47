"""Head control. The depth camera's field of view is narrow, so the head sweeps while the base moves.

The `compute_*_target` functions return where the head should point. The owner of the commanded joint positions moves
them toward that with `step_head`.
"""

import math
from typing import NamedTuple

from pepper_localmap.mapping.egocentric_view import OBSTACLE_SECTOR_COUNT, EgocentricView
from pepper_model.config import Config
from pepper_model.geometry.se2 import Twist, clamp, compute_norm, rotate_vector
from pepper_model.geometry.se3 import Vector, transform_to_local
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M, PERIOD_S
from pepper_model.robot.joints import HEAD_PITCH, HEAD_YAW, JOINT_LOWER_LIMITS_RAD, JOINT_UPPER_LIMITS_RAD
from pepper_model.robot.sensors import COLOR_CAMERA, DEPTH_CAMERA, compute_camera_frame
from pepper_perception.depth.depth_scan import LOW_OBSTACLE_HEIGHT_M
from pydantic import Field

GAZE_LOOKAHEAD_M = 1.0  # The point of the path about which the head sweeps.
MAX_SWEEP_PERIOD_S = 2.1  # The base shield and the tracker assume that every direction is observed this often.
# The sectors between the front laser and a side laser, from 37 to 75 degrees, counted from straight ahead.
LASER_GAP_FIRST_SECTOR = 5
LASER_GAP_END_SECTOR = 10
# At startup, the base cannot move until the unobserved floor right beside it has been observed.
STARTUP_DURATION_S = 1.0
STARTUP_FRONTIER_RANGE_M = 0.55
STARTUP_YAW_RAD = 0.6
FRONTIER_LEAD_M = 0.2  # The camera is ahead of the center of the base, and the base moves while the head turns.
NOD_RAISED_PITCH_RAD = -0.05
AIM_ITERATION_COUNT = 8
AIM_GAIN = 0.6

_CAMERA_HEIGHT_M = 1.1
_HALF_VERTICAL_FOV_RAD = math.atan(DEPTH_CAMERA.cy / DEPTH_CAMERA.fy)
_MAX_PITCH_RAD = float(JOINT_UPPER_LIMITS_RAD[HEAD_PITCH])


class GazeConfig(Config):
    """The head's speed and its sweeping pattern. Positive pitch is downward."""

    head_speed_radps: float = Field(default=2.5, ge=1.0, le=7.0, description="Speed of each head joint, in rad/s")
    driving_pitch_rad: float = Field(
        default=0.26,
        ge=0.1,
        le=0.4,
        description="Pitch while driving; the default shows a table from 0.5 m and the robot's height from 1 m, in rad",
    )
    sweep_period_s: float = Field(
        default=MAX_SWEEP_PERIOD_S, ge=1.0, le=MAX_SWEEP_PERIOD_S, description="Period of the yaw sweep, in s"
    )
    narrow_sweep_rad: float = Field(
        default=0.35, ge=0.1, le=0.7, description="Amplitude of a sweep that covers only the path, in rad"
    )
    wide_sweep_rad: float = Field(
        default=0.95, ge=0.8, le=1.5, description="Amplitude of a sweep that covers the gap between lasers, in rad"
    )
    open_side_range_m: float = Field(
        default=1.5, ge=0.5, le=2.5, description="Free range in a laser gap above which the sweep is wide, in m"
    )
    slow_speed_mps: float = Field(
        default=0.12, ge=0.02, le=0.25, description="Base speed below which the head sweeps wide and nods, in m/s"
    )
    nod_period_s: float = Field(
        default=2.9,
        ge=1.0,
        le=10.0,
        description="Period of the pitch cycle; must differ from the sweep's to show every yaw at every pitch, in s",
    )


class HeadTarget(NamedTuple):
    """The angles toward which the head's joints are to move."""

    yaw_rad: float
    pitch_rad: float


@kernel
def step_head(joint_positions: Array, target: HeadTarget, config: GazeConfig) -> None:
    """Move the head's joints in `joint_positions`, in place, toward `target` for one control period."""
    max_step_rad = config.head_speed_radps * PERIOD_S
    _step_joint(joint_positions, HEAD_YAW, target.yaw_rad, max_step_rad)
    _step_joint(joint_positions, HEAD_PITCH, target.pitch_rad, max_step_rad)


@kernel
def compute_gaze_error(joint_positions: Array, target_base: Vector) -> tuple[float, float]:
    """Return the yaw and pitch, in rad, from the color camera's axis to a point in the base frame."""
    forward_m, left_m, up_m = transform_to_local(compute_camera_frame(COLOR_CAMERA, joint_positions), target_base)
    return math.atan2(left_m, forward_m), math.atan2(-up_m, compute_norm(forward_m, left_m))


@kernel
def aim_head(joint_positions: Array, target_base: Vector) -> None:
    """Set the head's joints, in place, to point the color camera at a base-frame point, within their limits."""
    joint_positions[HEAD_YAW] = _clamp_to_limits(HEAD_YAW, math.atan2(target_base[1], target_base[0]))
    for _ in range(AIM_ITERATION_COUNT):
        yaw_error_rad, pitch_error_rad = compute_gaze_error(joint_positions, target_base)
        for joint, error_rad in ((HEAD_YAW, yaw_error_rad), (HEAD_PITCH, pitch_error_rad)):
            joint_positions[joint] = _clamp_to_limits(joint, joint_positions[joint] + AIM_GAIN * error_rad)


def compute_aim_target(joint_positions: Array, target_base: Vector) -> HeadTarget:
    """Return the head angles that `aim_head` would set, without modifying `joint_positions`."""
    aimed_positions = joint_positions.copy()
    aim_head(aimed_positions, target_base)
    return HeadTarget(aimed_positions[HEAD_YAW], aimed_positions[HEAD_PITCH])


@kernel
def compute_sweep_target(
    view: EgocentricView, lookahead_base: tuple[float, float], velocity: Twist, time_s: float, config: GazeConfig
) -> HeadTarget:
    """Return the current angles of a sweep about a point, low enough to show any unobserved floor on the line to it.

    The sweep is wide toward a side from which a pedestrian could come. At low speed it is wide on both sides and,
    unless there are pedestrians, the head also nods, to clear stored points at every height.

    Args:
        view: Obstacles, frontier and pedestrians.
        lookahead_base: The point about which to sweep, in the base frame, in m.
        velocity: The measured base velocity.
        time_s: Sets the phases of the sweep and the nod.
        config: As a record.
    """
    is_slow = compute_norm(velocity.vx, velocity.vy) < config.slow_speed_mps
    bearing_rad = math.atan2(lookahead_base[1], lookahead_base[0])
    frontier_range_m, frontier_left_m = _find_frontier_ahead(view, lookahead_base)
    if view.map_age_s < STARTUP_DURATION_S and frontier_range_m < STARTUP_FRONTIER_RANGE_M:
        yaw_rad = bearing_rad + math.copysign(STARTUP_YAW_RAD, frontier_left_m)
    else:
        yaw_rad = _compute_sweep_yaw(view, bearing_rad, is_slow, time_s, config)
    pitch_rad = config.driving_pitch_rad
    if is_slow and view.pedestrian_count == 0:
        nod_pitches_rad = (_MAX_PITCH_RAD, _MAX_PITCH_RAD, config.driving_pitch_rad, NOD_RAISED_PITCH_RAD)
        pitch_rad = nod_pitches_rad[int(len(nod_pitches_rad) * time_s / config.nod_period_s) % len(nod_pitches_rad)]
    frontier_angle_rad = math.atan2(_CAMERA_HEIGHT_M - LOW_OBSTACLE_HEIGHT_M, frontier_range_m - FRONTIER_LEAD_M)
    required_pitch_rad = frontier_angle_rad - _HALF_VERTICAL_FOV_RAD
    if required_pitch_rad > config.driving_pitch_rad:
        pitch_rad = max(pitch_rad, required_pitch_rad)
    return HeadTarget(yaw_rad, pitch_rad)


@kernel
def _compute_sweep_yaw(
    view: EgocentricView, bearing_rad: float, is_slow: bool, time_s: float, config: GazeConfig
) -> float:
    deflection = math.sin(math.tau * time_s / config.sweep_period_s)
    if abs(bearing_rad) < config.wide_sweep_rad and _is_laser_gap_open(view, deflection > 0.0, config):
        narrow_limit_rad = bearing_rad * math.copysign(1.0, deflection) + config.narrow_sweep_rad
        limit_rad = math.copysign(max(config.wide_sweep_rad, narrow_limit_rad), deflection)
        return bearing_rad + abs(deflection) * (limit_rad - bearing_rad)
    return bearing_rad + deflection * (config.wide_sweep_rad if is_slow else config.narrow_sweep_rad)


@kernel
def _is_laser_gap_open(view: EgocentricView, is_left: bool, config: GazeConfig) -> bool:
    """Return whether the gap between the front laser and one side laser has free space."""
    forward_sector = OBSTACLE_SECTOR_COUNT // 2
    for offset in range(LASER_GAP_FIRST_SECTOR, LASER_GAP_END_SECTOR):
        sector = forward_sector + offset if is_left else forward_sector - 1 - offset
        if view.obstacle_ranges_m[sector] > config.open_side_range_m:
            return True
    return False


@kernel
def _find_frontier_ahead(view: EgocentricView, point_base: tuple[float, float]) -> tuple[float, float]:
    """Return the range and the lateral offset of the first unobserved floor that the base meets toward a point."""
    length_m = max(compute_norm(*point_base), 1e-6)
    cos = point_base[0] / length_m
    sin = point_base[1] / length_m
    min_range_m = math.inf
    offset_m = 0.0
    for index in range(view.obstacle_count, view.point_count):
        forward_m, left_m = rotate_vector(view.x[index], view.y[index], cos, -sin)
        if forward_m > 0.0 and abs(left_m) < BASE_RADIUS_M and compute_norm(forward_m, left_m) < min_range_m:
            min_range_m = compute_norm(forward_m, left_m)
            offset_m = left_m
    return min_range_m, offset_m


@kernel
def _clamp_to_limits(joint: int, angle_rad: float) -> float:
    return clamp(angle_rad, JOINT_LOWER_LIMITS_RAD[joint], JOINT_UPPER_LIMITS_RAD[joint])


@kernel
def _step_joint(joint_positions: Array, joint: int, target_rad: float, max_step_rad: float) -> None:
    error_rad = _clamp_to_limits(joint, target_rad) - joint_positions[joint]
    joint_positions[joint] += clamp(error_rad, -max_step_rad, max_step_rad)
