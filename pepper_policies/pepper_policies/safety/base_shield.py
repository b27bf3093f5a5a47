"""The base shield: returns the nearest command from which the base can still brake in time.

It keeps the base clear of every stored point and of the frontier of unobserved floor, and has the base at rest before
it could meet a pedestrian who keeps their observed velocity.
"""

import math

from pepper_localmap.mapping.egocentric_view import OBSTACLE_SECTOR_COUNT, EgocentricView
from pepper_model.config import Config
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST, Pose, Twist, compute_norm, integrate_twist
from pepper_model.jit.kernel import kernel
from pepper_model.robot.base import BASE_RADIUS_M, MAX_ACCELERATION_MPS2, PERIOD_S, apply_acceleration_limits
from pydantic import Field

from pepper_policies.safety.pedestrian_constraints import compute_evasive_twist, has_pedestrian_conflict

CANDIDATE_DIRECTION_COUNT = 16  # Directions of acceleration that are tried when the proposal is unsafe.
NARROW_GAP_MARGINS = 3  # A gap is narrow if both of its sides are within this many margins of the base's rim.


class BaseShieldConfig(Config):
    """Margins and braking. The bounds keep the whole stopping distance inside the egocentric view's near range."""

    margin_m: float = Field(
        default=0.035, ge=0.035, le=0.1, description="Clearance from obstacles, for sensor noise and drift, in m"
    )
    narrow_gap_margin_m: float = Field(
        default=0.02, ge=0.02, le=0.1, description="Replaces margin_m between two near obstacles, in m"
    )
    speed_margin_s: float = Field(
        default=0.2,
        ge=0.2,
        le=1.0,
        description="Extra margin per unit of speed, since only the near side of a pole or leg is stored, in s",
    )
    max_speed_margin_m: float = Field(default=0.05, ge=0.05, le=0.1, description="Limit of the extra margin, in m")
    braking_fraction: float = Field(
        default=0.9, ge=0.75, le=0.9, description="Fraction of the nominal deceleration that the shield relies on"
    )


@kernel
def apply_base_shield(
    view: EgocentricView, proposed: Twist, previous: Twist, measured: Twist, latency_s: float, config: BaseShieldConfig
) -> Twist:
    """Return a safe command that is at most one period's acceleration from the previous one.

    Args:
        view: Obstacles, frontier and pedestrians.
        proposed: The requested velocity.
        previous: The previous command.
        measured: The measured base velocity.
        latency_s: The time from sensing to the wheels.
        config: As a record.
    """
    # During the latency, commands already sent take the base from its measured velocity to the previous command.
    mean_velocity = Twist(
        (measured.vx + previous.vx) / 2, (measured.vy + previous.vy) / 2, (measured.wz + previous.wz) / 2
    )
    start_pose = integrate_twist(IDENTITY_POSE, mean_velocity, latency_s)
    reachable = apply_acceleration_limits(previous, proposed, PERIOD_S)
    if _can_stop(view, start_pose, previous, reachable, latency_s, True, config):
        return reachable
    command = _select_fallback(view, start_pose, previous, reachable.wz, latency_s, config)
    max_speed_mps = max(_compute_speed_mps(previous), _compute_speed_mps(reachable))
    speed_step_mps = MAX_ACCELERATION_MPS2 * PERIOD_S
    for index in range(CANDIDATE_DIRECTION_COUNT):
        angle_rad = math.tau * index / CANDIDATE_DIRECTION_COUNT
        vx = previous.vx + speed_step_mps * math.cos(angle_rad)
        vy = previous.vy + speed_step_mps * math.sin(angle_rad)
        candidate = Twist(vx, vy, reachable.wz)
        if (
            _compute_difference_mps(candidate, proposed) < _compute_difference_mps(command, proposed)
            and _compute_speed_mps(candidate) <= max_speed_mps + 1e-9
            and _can_stop(view, start_pose, previous, candidate, latency_s, True, config)
        ):
            command = candidate
    return command


@kernel
def _select_fallback(
    view: EgocentricView, start_pose: Pose, previous: Twist, wz: float, latency_s: float, config: BaseShieldConfig
) -> Twist:
    """Return an evasive command if obstacles allow it, or else full braking. It rotates at `wz` if that is safe."""
    command = apply_acceleration_limits(previous, compute_evasive_twist(view, previous), PERIOD_S)
    if not _can_stop(view, start_pose, previous, command, latency_s, False, config):
        command = apply_acceleration_limits(previous, ZERO_TWIST, PERIOD_S)
    rotating = Twist(command.vx, command.vy, wz)
    return rotating if _can_stop(view, start_pose, previous, rotating, latency_s, True, config) else command


@kernel
def _can_stop(
    view: EgocentricView,
    start_pose: Pose,
    previous: Twist,
    command: Twist,
    latency_s: float,
    checks_pedestrians: bool,
    config: BaseShieldConfig,
) -> bool:
    """Return whether one period of `command`, followed by braking, keeps the base clear."""
    base_margin_m = config.narrow_gap_margin_m if _is_in_narrow_gap(view, config) else config.margin_m
    pose = start_pose
    time_s = latency_s
    start_velocity = previous
    end_velocity = command
    while max(_compute_speed_mps(start_velocity), _compute_speed_mps(end_velocity)) > 1e-6:
        is_slowing = _compute_speed_mps(start_velocity) > _compute_speed_mps(end_velocity)
        velocity = start_velocity if is_slowing else end_velocity  # The faster of the two, to be conservative.
        previous_pose = pose
        pose = integrate_twist(pose, velocity, PERIOD_S)
        time_s += PERIOD_S
        if checks_pedestrians and has_pedestrian_conflict(view, previous_pose, pose, time_s):
            return False
        margin_m = base_margin_m + min(config.speed_margin_s * _compute_speed_mps(velocity), config.max_speed_margin_m)
        if _has_intruding_point(view, 0, view.obstacle_count, BASE_RADIUS_M + margin_m, start_pose, pose):
            return False
        if _has_intruding_point(view, view.obstacle_count, view.point_count, BASE_RADIUS_M, start_pose, pose):
            return False
        start_velocity = end_velocity
        end_velocity = apply_acceleration_limits(end_velocity, ZERO_TWIST, config.braking_fraction * PERIOD_S)
    return True


@kernel
def _is_in_narrow_gap(view: EgocentricView, config: BaseShieldConfig) -> bool:
    """Return whether a near obstacle lies within 45 degrees of the direction opposite to the nearest one."""
    ranges_m = view.obstacle_ranges_m
    nearest_sector = 0
    for sector in range(OBSTACLE_SECTOR_COUNT):
        if ranges_m[sector] < ranges_m[nearest_sector]:
            nearest_sector = sector
    opposite_range_m = math.inf
    for offset in range(3 * OBSTACLE_SECTOR_COUNT // 8, 5 * OBSTACLE_SECTOR_COUNT // 8 + 1):
        opposite_range_m = min(opposite_range_m, ranges_m[(nearest_sector + offset) % OBSTACLE_SECTOR_COUNT])
    return opposite_range_m < BASE_RADIUS_M + NARROW_GAP_MARGINS * config.margin_m


@kernel
def _has_intruding_point(
    view: EgocentricView, first_index: int, end_index: int, radius_m: float, start_pose: Pose, pose: Pose
) -> bool:
    """Return whether a point is within `radius_m` of `pose`. A base that starts too near one may still move away."""
    intruder_count = 0
    for index in range(first_index, end_index):  # Without an early exit, the loop vectorizes.
        x = view.x[index]
        y = view.y[index]
        squared_start_distance = (x - start_pose.x) ** 2 + (y - start_pose.y) ** 2
        if (x - pose.x) ** 2 + (y - pose.y) ** 2 < min(radius_m * radius_m, squared_start_distance):
            intruder_count += 1
    return intruder_count > 0


@kernel
def _compute_speed_mps(twist: Twist) -> float:
    return compute_norm(twist.vx, twist.vy)


@kernel
def _compute_difference_mps(first_twist: Twist, second_twist: Twist) -> float:
    return compute_norm(first_twist.vx - second_twist.vx, first_twist.vy - second_twist.vy)
