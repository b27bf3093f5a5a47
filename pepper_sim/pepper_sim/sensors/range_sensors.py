"""The lasers and the sonars, as the driver reports them."""

import math

from pepper_model.geometry.se2 import (
    Pose,
    clamp,
    compose_pose,
    compute_norm,
    get_pose,
    get_twist,
    integrate_twist,
    rotate_vector,
)
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.sensors import (
    BEAM_COS,
    BEAM_COUNT,
    BEAM_SCAN_INDICES,
    BEAM_SIN,
    BEAM_X_M,
    BEAM_Y_M,
    DRIVER_SCAN_SIZE,
    LASER_HEIGHT_M,
    LASER_MAX_RANGE_M,
    LASER_PERIOD_S,
    NOT_OBSERVED,
    SONAR_CONE_RAD,
    SONAR_HEIGHT_M,
    SONAR_MAX_RANGE_M,
    SONAR_MIN_RANGE_M,
    SONAR_X_M,
    SONAR_YAW_RAD,
)
from pepper_perception.laser.beams import compute_beam_point

from pepper_sim.physics.primitives import Solids, SurfaceType
from pepper_sim.physics.rng import sample_normal, sample_uniform
from pepper_sim.physics.robot import RobotState
from pepper_sim.sensors.ray_casting import RayBundle, create_ray_bundle_field, intersect_rays, set_ray

RAY_COUNT = 48  # BEAM_COUNT, rounded up to a whole number of SIMD vectors.
MAX_LASER_OFFSET_M = 0.1  # From the center of the base to a laser.
NO_RETURN_RANGE_M = 5.6
MISSED_RETURN_PROBABILITY = 0.02
FALSE_RETURN_PROBABILITY = 0.0002
FALSE_RETURN_RANGE_M = 1.35  # The driver converts an unreadable value to a plausible range.
LASER_NOISE_STD_M = 0.005
LASER_NOISE_RANGE_FRACTION = 0.008
SONAR_NOISE_STD_M = 0.02


class RangeSensorState(Record):
    """The latest laser scan, and scratch space that the lasers and the sonars share."""

    rays: RayBundle = create_ray_bundle_field(RAY_COUNT)
    true_ranges_m: Array = array_field("f8", RAY_COUNT)
    next_scan_time_s: float
    scan: Array = array_field("f8", DRIVER_SCAN_SIZE)  # Ranges in m, in the driver's layout.


@kernel
def update_laser_scan(range_sensors: RangeSensorState, robot: RobotState, solids: Solids, time_s: float) -> None:
    """Update `range_sensors.scan` if the lasers have measured since the last call. Otherwise the scan repeats."""
    if time_s < range_sensors.next_scan_time_s - 1e-9:
        return
    scan_age_s = min(time_s - range_sensors.next_scan_time_s, PERIOD_S)
    pose = integrate_twist(get_pose(robot.pose), get_twist(robot.velocity), -scan_age_s)
    range_sensors.next_scan_time_s += LASER_PERIOD_S
    cos = math.cos(pose.yaw)
    sin = math.sin(pose.yaw)
    for ray in range(RAY_COUNT):
        beam = min(ray, BEAM_COUNT - 1)
        offset_x, offset_y = rotate_vector(BEAM_X_M[beam], BEAM_Y_M[beam], cos, sin)
        direction = rotate_vector(BEAM_COS[beam], BEAM_SIN[beam], cos, sin)
        set_ray(range_sensors.rays, ray, pose.x + offset_x, pose.y + offset_y, direction)
    _cast_rays(range_sensors, solids, pose, LASER_HEIGHT_M, LASER_MAX_RANGE_M + MAX_LASER_OFFSET_M, SurfaceType.GLASS)
    encode_laser_scan(range_sensors, robot)


@kernel
def encode_laser_scan(range_sensors: RangeSensorState, robot: RobotState) -> None:
    """Convert the beams' `true_ranges_m` to the driver's `scan`, with noise, missed returns and false returns."""
    noise_scale = robot.parameters.sensor_noise_scale
    for scan_index in range(DRIVER_SCAN_SIZE):
        range_sensors.scan[scan_index] = NOT_OBSERVED
    for beam in range(BEAM_COUNT):
        range_m = range_sensors.true_ranges_m[beam]
        failure_sample = sample_uniform(robot.rng_state) / noise_scale
        if failure_sample < FALSE_RETURN_PROBABILITY:
            range_m = FALSE_RETURN_RANGE_M
        elif failure_sample < MISSED_RETURN_PROBABILITY or range_m > LASER_MAX_RANGE_M:
            range_m = NO_RETURN_RANGE_M
        else:
            noise_std_m = (LASER_NOISE_STD_M + LASER_NOISE_RANGE_FRACTION * range_m) * noise_scale
            range_m += noise_std_m * sample_normal(robot.rng_state)
        # The driver reports the distance from the center of the base, not from the laser.
        range_sensors.scan[BEAM_SCAN_INDICES[beam]] = compute_norm(*compute_beam_point(beam, range_m))


@kernel
def measure_sonar_ranges(range_sensors: RangeSensorState, robot: RobotState, solids: Solids, ranges_m: Array) -> None:
    """Write each sonar's nearest echo into `ranges_m`, shape (2,). The cone is modeled as a horizontal sector."""
    for sonar in range(len(SONAR_X_M)):
        pose = compose_pose(get_pose(robot.pose), SONAR_X_M[sonar], 0.0, SONAR_YAW_RAD[sonar])
        for ray in range(RAY_COUNT):
            angle_rad = pose.yaw + SONAR_CONE_RAD * (ray / (RAY_COUNT - 1) - 0.5)
            set_ray(range_sensors.rays, ray, pose.x, pose.y, (math.cos(angle_rad), math.sin(angle_rad)))
        _cast_rays(range_sensors, solids, pose, SONAR_HEIGHT_M[sonar], SONAR_MAX_RANGE_M, SurfaceType.SUNLIGHT)
        min_range_m = math.inf
        for ray in range(RAY_COUNT):
            min_range_m = min(min_range_m, range_sensors.true_ranges_m[ray])
        ranges_m[sonar] = apply_sonar_noise(robot, min_range_m)


@kernel
def apply_sonar_noise(robot: RobotState, true_range_m: float) -> float:
    """Return the range that a sonar reports: `true_range_m` with noise, limited to the sonar's range."""
    noise_m = SONAR_NOISE_STD_M * robot.parameters.sensor_noise_scale * sample_normal(robot.rng_state)
    return clamp(true_range_m + noise_m, SONAR_MIN_RANGE_M, SONAR_MAX_RANGE_M)


@kernel
def _cast_rays(
    range_sensors: RangeSensorState,
    solids: Solids,
    pose: Pose,
    height_m: float,
    max_range_m: float,
    invisible_surface: SurfaceType,
) -> None:
    """Set `true_ranges_m` to each ray's first hit at `height_m`, among the solids within `max_range_m` of `pose`."""
    for ray in range(RAY_COUNT):
        range_sensors.true_ranges_m[ray] = math.inf
    for index in range(len(solids)):
        solid = solids[index]
        is_in_range = (solid.x - pose.x) ** 2 + (solid.y - pose.y) ** 2 < (max_range_m + solid.bounding_radius) ** 2
        if is_in_range and solid.bottom <= height_m <= solid.top and solid.surface_type != invisible_surface:
            intersect_rays(range_sensors.rays, solid)
            for ray in range(RAY_COUNT):
                range_m = range_sensors.rays.t_enter[ray]
                range_sensors.true_ranges_m[ray] = min(range_sensors.true_ranges_m[ray], range_m)
