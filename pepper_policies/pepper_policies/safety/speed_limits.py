"""The rules that limit the speed of the base. Each is a pure function, and the lowest limit applies."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from pepper_localmap.mapping.egocentric_view import EgocentricView, Pedestrian, is_traffic_possible
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.point_buffer import PointBuffer
from pepper_localmap.static_map import StaticMap
from pepper_model.config import Config
from pepper_model.geometry.se2 import Pose, Twist, clamp, compute_norm, interpolate_linear, rotate_vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.base import (
    BASE_RADIUS_M,
    MAX_ACCELERATION_MPS2,
    MAX_FORWARD_SPEED_MPS,
    MAX_SPEED_NEAR_PEOPLE_MPS,
    NEAR_PEOPLE_CLEARANCE_M,
    PERIOD_S,
    compute_approach_speed,
)
from pepper_model.robot.sensors import FRONT_SONAR, SONAR_X_M
from pepper_perception.depth.depth_scan import TALL_OBSTACLE_HEIGHT_M
from pydantic import Field

from pepper_policies.safety.base_shield import BaseShieldConfig
from pepper_policies.safety.pedestrian_constraints import CONTACT_DISTANCE_M, NEGLIGIBLE_SPEED_MPS

# `compute_approach_speed` plans for half of the nominal deceleration. These factors on the distance use more of it.
LATE_BRAKING_FACTOR = 1.4  # For the end of the path.
OBSTACLE_BRAKING_FACTOR = 1.5  # For an obstacle ahead of an external controller.
# A pedestrian needs up to `TURNING_TIME_S` to turn toward the robot. The fraction of it that counts is
# `CROSSING_TURN_FRACTION` for one who is crossing, plus the cosine of the angle at which they move away.
TURNING_TIME_S = 0.7
CROSSING_TURN_FRACTION = 0.7
ECHO_DELAY_S = 4 * PERIOD_S  # The lag of the median range, and the readings that make an echo an obstacle.
MIN_HEADING_SPEED_MPS = 0.3  # A slower pedestrian's heading is only partly trusted.


class SpeedLimitConfig(Config):
    """Speed limits near people and with degraded depth. The bounds allow only values at least as safe."""

    near_people_speed_mps: float = Field(
        default=MAX_SPEED_NEAR_PEOPLE_MPS,
        ge=0.05,
        le=MAX_SPEED_NEAR_PEOPLE_MPS,
        description="Speed near a possible person, and in open space with pedestrian traffic, in m/s",
    )
    near_people_clearance_m: float = Field(
        default=NEAR_PEOPLE_CLEARANCE_M,
        ge=NEAR_PEOPLE_CLEARANCE_M,
        le=3.0,
        description="Distance from the rim of the base within which near_people_speed_mps applies, in m",
    )
    crawl_speed_mps: float = Field(
        default=0.15,
        ge=0.04,
        le=0.15,
        description="Speed with degraded depth, and the lowest that an approaching pedestrian imposes, in m/s",
    )
    full_speed_depth_interval_s: float = Field(
        default=0.25, ge=0.05, le=0.25, description="Depth frame interval above which speed falls in proportion, in s"
    )
    max_degraded_depth_fraction: float = Field(
        default=0.6, ge=0.1, le=0.6, description="Fraction of depth columns with missing pixels that imposes a crawl"
    )
    max_invalid_depth_fraction: float = Field(
        default=0.97, ge=0.6, le=0.97, description="Fraction of depth columns without any depth that imposes a stop"
    )


class LimitReason(Enum):
    """What holds the speed down. Between equal limits, the earlier member is reported."""

    OPERATOR_LIMIT = auto()
    SLOW_DEPTH = auto()
    INVALID_DEPTH = auto()
    PEDESTRIANS = auto()
    OBSTACLE_AHEAD = auto()
    POSSIBLE_PERSON = auto()
    GOAL_APPROACH = auto()
    BASE_SHIELD = auto()
    ARM_EXTENDED = auto()
    UNCALIBRATED_DEPTH = auto()
    STARTUP_CALIBRATION = auto()


class SpeedLimit(NamedTuple):
    """A maximum linear speed. The reason is None for the base's own maximum."""

    speed_mps: float
    reason: LimitReason | None

    @property
    def is_sensor_degraded(self) -> bool:
        """Whether the limit is caused by the depth camera, and therefore merits a warning."""
        return self.reason in (LimitReason.SLOW_DEPTH, LimitReason.INVALID_DEPTH, LimitReason.UNCALIBRATED_DEPTH)


class DepthQuality(NamedTuple):
    """Recent statistics of the depth camera."""

    frame_interval_s: float = 0.0
    degraded_fraction: float = 0.0  # Of the columns that have many invalid pixels.
    invalid_fraction: float = 0.0  # Of the columns that show nothing.


BASE_SPEED_LIMIT = SpeedLimit(MAX_FORWARD_SPEED_MPS, None)


class SpeedLimiter:
    """Combines the rules that apply to every controller."""

    def __init__(self, config: SpeedLimitConfig, shield_config: BaseShieldConfig, latency_s: float) -> None:
        self._config = config
        self._config_record = config.to_record()
        self._shield_config = shield_config
        self._latency_s = latency_s

    def compute_safe_limit(
        self,
        view: EgocentricView,
        local_map: LocalMap,
        static_map: StaticMap,
        depth_quality: DepthQuality,
        external_velocity: Twist | None,
    ) -> SpeedLimit:
        """Return the lowest limit. While depth is degraded, the reason is always one of the two depth reasons.

        Args:
            view: Obstacles and pedestrians.
            local_map: Supplies the tall obstacles and the sonar ranges.
            static_map: Tells which of those are walls.
            depth_quality: Recent statistics of the depth camera.
            external_velocity: The measured velocity while a controller without the base shield drives; else None.
        """
        echo_range_m = local_map.echo_histories[FRONT_SONAR].get_free_range_m()
        limits = [
            BASE_SPEED_LIMIT,
            compute_possible_person_limit(compute_tall_obstacle_distance_m(local_map, static_map), self._config),
            compute_pedestrian_limit(view, self._latency_s, self._config_record),
            compute_echo_limit(echo_range_m, self._latency_s, self._shield_config, self._config),
        ]
        if external_velocity is not None:
            margin_m = self._shield_config.margin_m
            limits.append(compute_obstacle_limit(view, external_velocity, self._latency_s, margin_m))
        limit = select_lowest_limit(*limits)
        depth_limits = (
            compute_invalid_depth_limit(limit.speed_mps, depth_quality, self._config),
            compute_slow_depth_limit(limit.speed_mps, depth_quality, self._config),
        )
        return min(filter(None, depth_limits), key=lambda depth_limit: depth_limit.speed_mps, default=limit)


def select_lowest_limit(*limits: SpeedLimit) -> SpeedLimit:
    """Return the limit with the lowest speed. Ties go to no reason, and then follow the order of `LimitReason`."""
    return min(limits, key=lambda limit: (limit.speed_mps, 0 if limit.reason is None else limit.reason.value))


def compute_tall_obstacle_distance_m(local_map: LocalMap, static_map: StaticMap) -> float:
    """Return the distance from the center of the base to the nearest tall, unmapped depth point, or infinity."""
    points_odom = np.empty((local_map.depth_points.count, 2))
    tall_count = _collect_tall_points(local_map.depth_points, points_odom)
    return _compute_min_distance_m(static_map.filter_unmapped(points_odom[:tall_count]), static_map.alignment.pose_odom)


def compute_possible_person_limit(tall_obstacle_distance_m: float, config: SpeedLimitConfig) -> SpeedLimit:
    """Return the limit for approaching a tall, unmapped obstacle, which may be a person."""
    braking_distance_m = tall_obstacle_distance_m - BASE_RADIUS_M - config.near_people_clearance_m
    speed_mps = compute_approach_speed(braking_distance_m, config.near_people_speed_mps)
    return SpeedLimit(speed_mps, LimitReason.POSSIBLE_PERSON)


def compute_pedestrian_limit(view: EgocentricView, latency_s: float, config: SpeedLimitConfig) -> SpeedLimit:
    """Return `compute_pedestrian_speed_mps` with its reason. `config` must be a record."""
    return SpeedLimit(compute_pedestrian_speed_mps(view, latency_s, config), LimitReason.PEDESTRIANS)


def compute_obstacle_limit(view: EgocentricView, velocity: Twist, latency_s: float, margin_m: float) -> SpeedLimit:
    """Return the speed from which the base stops two margins before the first obstacle in its direction of travel."""
    latency_distance_m = compute_norm(velocity.vx, velocity.vy) * latency_s
    braking_distance_m = _compute_free_distance_m(view, velocity) - 2.0 * margin_m - latency_distance_m
    speed_mps = compute_approach_speed(OBSTACLE_BRAKING_FACTOR * braking_distance_m, NEGLIGIBLE_SPEED_MPS)
    return SpeedLimit(speed_mps, LimitReason.OBSTACLE_AHEAD)


def compute_echo_limit(
    echo_range_m: float, latency_s: float, shield_config: BaseShieldConfig, config: SpeedLimitConfig
) -> SpeedLimit:
    """Return the speed from which the base stops within the front sonar's range, but at least a crawl.

    The echo of a visible object, such as a door frame, masks that of any glass at the same or a larger range.
    """
    distance_m = max(echo_range_m + SONAR_X_M[FRONT_SONAR] - BASE_RADIUS_M - shield_config.margin_m, 0.0)
    deceleration_mps2 = shield_config.braking_fraction * MAX_ACCELERATION_MPS2
    delay_speed_mps = deceleration_mps2 * (latency_s + ECHO_DELAY_S)
    speed_mps = math.sqrt(delay_speed_mps**2 + 2.0 * deceleration_mps2 * distance_m) - delay_speed_mps
    return SpeedLimit(max(speed_mps, config.crawl_speed_mps), LimitReason.OBSTACLE_AHEAD)


def compute_invalid_depth_limit(speed_mps: float, quality: DepthQuality, config: SpeedLimitConfig) -> SpeedLimit | None:
    """Reduce `speed_mps` to a crawl or a stop if most of the image has no depth, as in sunlight; else return None."""
    if not quality.degraded_fraction > config.max_degraded_depth_fraction:
        return None
    max_speed_mps = config.crawl_speed_mps if quality.invalid_fraction < config.max_invalid_depth_fraction else 0.0
    return SpeedLimit(min(speed_mps, max_speed_mps), LimitReason.INVALID_DEPTH)


def compute_slow_depth_limit(speed_mps: float, quality: DepthQuality, config: SpeedLimitConfig) -> SpeedLimit | None:
    """Reduce `speed_mps` in proportion to the depth frame rate if that is too low; else return None."""
    if not is_depth_slow(quality.frame_interval_s, config):
        return None
    return SpeedLimit(speed_mps * config.full_speed_depth_interval_s / quality.frame_interval_s, LimitReason.SLOW_DEPTH)


def is_depth_slow(frame_interval_s: float, config: SpeedLimitConfig) -> bool:
    """Return whether depth frames are too infrequent for full speed."""
    return bool(frame_interval_s > config.full_speed_depth_interval_s)


@kernel
def compute_goal_approach_speed_mps(
    remaining_distance_m: float, standoff_distance_m: float, braking_distance_factor: float
) -> float:
    """Return the speed from which the base stops at the end of its path, or before a blocker.

    Args:
        remaining_distance_m: The distance to the end of the path.
        standoff_distance_m: The distance to where the base must stop before a blocker, or infinity.
        braking_distance_factor: Scales `remaining_distance_m`. The robot uses `LATE_BRAKING_FACTOR`, and training 1.
    """
    return compute_approach_speed(min(braking_distance_factor * remaining_distance_m, standoff_distance_m), 0.0)


@kernel
def compute_pedestrian_speed_mps(view: EgocentricView, latency_s: float, config: SpeedLimitConfig) -> float:
    """Return the speed from which the base could stop if a pedestrian turned straight toward it, or infinity.

    In open space with traffic, the next pedestrian may come from any direction, so the base must be able to stop
    within a second. `config` is a record.
    """
    speed_mps = math.inf
    if is_traffic_possible(view):
        speed_mps = interpolate_linear(config.near_people_speed_mps, MAX_FORWARD_SPEED_MPS, view.enclosure_ratio)
    for index in range(view.pedestrian_count):
        pedestrian = view.pedestrians[index]
        clearance_m = compute_norm(pedestrian.x, pedestrian.y) - CONTACT_DISTANCE_M
        braking_distance_m = clearance_m - config.near_people_clearance_m
        passing_speed_mps = compute_approach_speed(braking_distance_m, config.near_people_speed_mps)
        warning_time_s = clearance_m / pedestrian.walking_speed_mps + _compute_turning_time_s(pedestrian) - latency_s
        stoppable_speed_mps = max(MAX_ACCELERATION_MPS2 * warning_time_s, config.crawl_speed_mps)
        speed_mps = min(speed_mps, passing_speed_mps, stoppable_speed_mps)
    return speed_mps


@kernel
def _collect_tall_points(points: PointBuffer, tall_points_odom: Array) -> int:
    """Write the positions of the tall points to the first rows of `tall_points_odom`, and return their number."""
    tall_count = 0
    for index in range(points.count):
        if points.z[index] > TALL_OBSTACLE_HEIGHT_M:
            tall_points_odom[tall_count, 0] = points.x[index]
            tall_points_odom[tall_count, 1] = points.y[index]
            tall_count += 1
    return tall_count


@kernel
def _compute_min_distance_m(points: Array, pose: Pose) -> float:
    min_distance_m = math.inf
    for index in range(len(points)):
        min_distance_m = min(min_distance_m, math.hypot(points[index, 0] - pose.x, points[index, 1] - pose.y))
    return min_distance_m


@kernel
def _compute_turning_time_s(pedestrian: Pedestrian) -> float:
    """Return the time that a pedestrian needs to turn toward the robot."""
    distance_m = compute_norm(pedestrian.x, pedestrian.y)
    speed_mps = max(compute_norm(pedestrian.vx, pedestrian.vy), MIN_HEADING_SPEED_MPS)
    receding_cosine = (pedestrian.x * pedestrian.vx + pedestrian.y * pedestrian.vy) / (distance_m * speed_mps)
    return TURNING_TIME_S * clamp(CROSSING_TURN_FRACTION + receding_cosine, 0.0, 1.0)


@kernel
def _compute_free_distance_m(view: EgocentricView, velocity: Twist) -> float:
    """Return how far the base can move along `velocity` before it touches an obstacle; infinity if it is at rest."""
    speed_mps = compute_norm(velocity.vx, velocity.vy)
    distance_m = math.inf
    if not speed_mps > NEGLIGIBLE_SPEED_MPS / 2:
        return distance_m
    cos = velocity.vx / speed_mps
    sin = velocity.vy / speed_mps
    for index in range(view.obstacle_count):
        forward_m, left_m = rotate_vector(view.x[index], view.y[index], cos, -sin)
        if forward_m > 0.0 and abs(left_m) < BASE_RADIUS_M:
            distance_m = min(distance_m, forward_m - math.sqrt(BASE_RADIUS_M**2 - left_m**2))
    return distance_m
