"""The simulated Pepper: command latency, base and joint dynamics, odometry drift and localization error."""

import math

import numpy as np
from pepper_model.geometry.se2 import (
    Pose,
    PoseRecord,
    Twist,
    TwistRecord,
    clamp,
    compute_norm,
    get_pose,
    get_twist,
    integrate_twist,
    interpolate_linear,
    interpolate_twist,
    set_pose,
    set_twist,
)
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field
from pepper_model.robot.base import PERIOD_S, apply_acceleration_limits, limit_twist
from pepper_model.robot.joints import (
    JOINT_COUNT,
    JOINT_LOWER_LIMITS_RAD,
    JOINT_MAX_SPEEDS_RADPS,
    JOINT_UPPER_LIMITS_RAD,
    STAND_POSITIONS_RAD,
)

from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.rng import RngState, sample_normal, sample_uniform

COMMAND_QUEUE_LENGTH = 8  # The latency must be less than COMMAND_QUEUE_LENGTH - 1 control periods.
ENCODER_NOISE_STD_RAD = 0.001
VELOCITY_NOISE_STD = 0.005  # In m/s and in rad/s.
MAX_CAMERA_PITCH_ERROR_RAD = 0.008  # The mounting error at the nominal sensor noise.
MAX_HEADING_DRIFT_RADPM = 0.5  # Per unit of `odometry_drift`.
MAX_INITIAL_ODOMETRY = 3.0  # In m and in rad. The driver does not reset its odometry to zero.
LOCALIZATION_TIME_CONSTANT_S = 10.0
LOCALIZATION_SMOOTHING_GAIN = 0.2  # Per control period, which gives a time constant of about 0.5 s.


class RobotState(Record):
    """The true state of the robot, its systematic errors, and the measurements that it reports."""

    parameters: SimulationParameters
    rng_state: RngState
    step_count: int

    # Ground truth. Poses are in the map frame; `previous_` fields are one control period old.
    pose: PoseRecord
    previous_pose: PoseRecord
    velocity: TwistRecord
    joint_positions: Array = array_field("f8", JOINT_COUNT)
    previous_joint_positions: Array = array_field("f8", JOINT_COUNT)

    # Ring buffers of commands in transit, indexed by step.
    queued_twists: RecordArray[TwistRecord] = array_field(TwistRecord, COMMAND_QUEUE_LENGTH)
    queued_joint_positions: Array = array_field("f8", (COMMAND_QUEUE_LENGTH, JOINT_COUNT))

    # Errors.
    distance_error_fraction: float
    rotation_error_fraction: float
    heading_drift_radpm: float
    camera_pitch_error_rad: float
    localization_error: PoseRecord
    unsmoothed_localization_error: PoseRecord

    # Measurements.
    odom: PoseRecord
    map_pose: PoseRecord
    measured_velocity: TwistRecord
    measured_joint_positions: Array = array_field("f8", JOINT_COUNT)


def initialize_robot(robot: RobotState, pose: Pose, parameters: SimulationParameters, rng: np.random.Generator) -> None:
    """Set a zeroed `robot` to the standing posture at `pose`, in the map frame, and sample its systematic errors."""
    robot["parameters"] = tuple(vars(parameters).values())
    robot.rng_state["state"] = rng.integers(1, 2**63)
    for name in ("pose", "previous_pose"):
        robot[name] = tuple(pose)
    for name in ("joint_positions", "previous_joint_positions", "queued_joint_positions", "measured_joint_positions"):
        robot[name] = STAND_POSITIONS_RAD

    drift = parameters.odometry_drift
    robot.distance_error_fraction, robot.rotation_error_fraction = rng.choice((-1.0, 1.0), 2) * drift
    robot.heading_drift_radpm = rng.uniform(-MAX_HEADING_DRIFT_RADPM, MAX_HEADING_DRIFT_RADPM) * drift
    pitch_error_rad = rng.uniform(-MAX_CAMERA_PITCH_ERROR_RAD, MAX_CAMERA_PITCH_ERROR_RAD)
    robot.camera_pitch_error_rad = pitch_error_rad * parameters.sensor_noise_scale

    axis_std_m = parameters.localization_error_m / math.sqrt(2)
    localization_error = rng.normal(0.0, (axis_std_m, axis_std_m, parameters.localization_error_rad))
    for name in ("localization_error", "unsmoothed_localization_error"):
        robot[name] = tuple(localization_error)
    robot["map_pose"] = tuple(localization_error + pose)
    robot["odom"] = tuple(rng.uniform(-MAX_INITIAL_ODOMETRY, MAX_INITIAL_ODOMETRY, 3))


@kernel
def step_robot(robot: RobotState, twist: Twist, joint_targets: Array) -> None:
    """Queue a command, and simulate one control period with the commands whose latency has elapsed.

    Args:
        robot: Updated in place.
        twist: The commanded velocity in the base frame.
        joint_targets: The commanded joint positions in rad. Shape (JOINT_COUNT,).
    """
    queue_index = robot.step_count % COMMAND_QUEUE_LENGTH
    set_twist(robot.queued_twists[queue_index], limit_twist(twist, robot.parameters.max_speed_mps))
    for joint in range(JOINT_COUNT):
        robot.queued_joint_positions[queue_index, joint] = clamp(
            joint_targets[joint], JOINT_LOWER_LIMITS_RAD[joint], JOINT_UPPER_LIMITS_RAD[joint]
        )

    # A delay that is not a whole number of periods blends two consecutive commands.
    jitter_s = robot.parameters.latency_jitter_s * (2.0 * sample_uniform(robot.rng_state) - 1.0)
    delay_periods = (robot.parameters.latency_s + jitter_s) / PERIOD_S
    whole_periods = int(delay_periods + 1e-9)
    newer_index = (queue_index - whole_periods) % COMMAND_QUEUE_LENGTH
    older_index = (queue_index - whole_periods - 1) % COMMAND_QUEUE_LENGTH
    older_fraction = max(delay_periods - whole_periods, 0.0)

    newer_twist = get_twist(robot.queued_twists[newer_index])
    older_twist = get_twist(robot.queued_twists[older_index])
    _move_base(robot, interpolate_twist(newer_twist, older_twist, older_fraction))
    _move_joints(robot, newer_index, older_index, older_fraction)
    update_localization(robot)
    robot.step_count += 1


@kernel
def integrate_odometry(robot: RobotState, mean_twist: Twist, duration_s: float) -> None:
    """Update `robot.odom` and `robot.measured_velocity`, with their errors, after the base has moved.

    Args:
        robot: Its `velocity` must already be that at the end of the motion.
        mean_twist: The true mean velocity during the motion, in the base frame.
        duration_s: The duration of the motion.
    """
    distance_scale = 1.0 + robot.distance_error_fraction
    drift_radps = robot.heading_drift_radpm * compute_norm(mean_twist.vx, mean_twist.vy)
    odometry_wz = mean_twist.wz * (1.0 + robot.rotation_error_fraction) + drift_radps
    odometry_twist = Twist(mean_twist.vx * distance_scale, mean_twist.vy * distance_scale, odometry_wz)
    set_pose(robot.odom, integrate_twist(get_pose(robot.odom), odometry_twist, duration_s))

    velocity = get_twist(robot.velocity)
    is_moving = compute_norm(velocity.vx, velocity.vy) + abs(velocity.wz) > 1e-6
    noise_std = VELOCITY_NOISE_STD if is_moving else 0.0
    robot.measured_velocity.vx = velocity.vx * distance_scale + noise_std * sample_normal(robot.rng_state)
    robot.measured_velocity.vy = velocity.vy * distance_scale + noise_std * sample_normal(robot.rng_state)
    robot.measured_velocity.wz = velocity.wz + noise_std * sample_normal(robot.rng_state)


@kernel
def update_localization(robot: RobotState) -> None:
    """Advance the localization error by one control period, and update `robot.map_pose`.

    The error is an Ornstein-Uhlenbeck process (a mean-reverting random walk) followed by a low-pass filter.
    """
    decay = PERIOD_S / LOCALIZATION_TIME_CONSTANT_S
    diffusion = math.sqrt(2 * decay)
    step_std_m = diffusion * robot.parameters.localization_error_m / math.sqrt(2.0)
    step_std_rad = diffusion * robot.parameters.localization_error_rad
    unsmoothed = robot.unsmoothed_localization_error
    unsmoothed.x += step_std_m * sample_normal(robot.rng_state) - decay * unsmoothed.x
    unsmoothed.y += step_std_m * sample_normal(robot.rng_state) - decay * unsmoothed.y
    unsmoothed.yaw += step_std_rad * sample_normal(robot.rng_state) - decay * unsmoothed.yaw

    error = robot.localization_error
    error.x = interpolate_linear(error.x, unsmoothed.x, LOCALIZATION_SMOOTHING_GAIN)
    error.y = interpolate_linear(error.y, unsmoothed.y, LOCALIZATION_SMOOTHING_GAIN)
    error.yaw = interpolate_linear(error.yaw, unsmoothed.yaw, LOCALIZATION_SMOOTHING_GAIN)
    set_pose(robot.map_pose, Pose(robot.pose.x + error.x, robot.pose.y + error.y, robot.pose.yaw + error.yaw))


@kernel
def _move_base(robot: RobotState, command: Twist) -> None:
    """Accelerate toward `command` for one control period, and integrate the true pose and the odometry."""
    initial_twist = get_twist(robot.velocity)
    final_twist = apply_acceleration_limits(initial_twist, command, PERIOD_S * robot.parameters.acceleration_scale)
    mean_twist = interpolate_twist(initial_twist, final_twist, 0.5)
    set_twist(robot.velocity, final_twist)
    set_pose(robot.previous_pose, get_pose(robot.pose))
    set_pose(robot.pose, integrate_twist(get_pose(robot.pose), mean_twist, PERIOD_S))
    integrate_odometry(robot, mean_twist, PERIOD_S)


@kernel
def _move_joints(robot: RobotState, newer_index: int, older_index: int, older_fraction: float) -> None:
    """Move each joint toward a blend of two queued commands, within its speed limit, and read its encoder."""
    gain = min(robot.parameters.acceleration_scale, 1.0)
    for joint in range(JOINT_COUNT):
        newer_target_rad = robot.queued_joint_positions[newer_index, joint]
        older_target_rad = robot.queued_joint_positions[older_index, joint]
        target_rad = interpolate_linear(newer_target_rad, older_target_rad, older_fraction)
        max_step_rad = JOINT_MAX_SPEEDS_RADPS[joint] * PERIOD_S
        position_rad = robot.joint_positions[joint]
        robot.previous_joint_positions[joint] = position_rad
        robot.joint_positions[joint] += clamp((target_rad - position_rad) * gain, -max_step_rad, max_step_rad)
        noise_rad = ENCODER_NOISE_STD_RAD * sample_normal(robot.rng_state)
        robot.measured_joint_positions[joint] = robot.joint_positions[joint] + noise_rad
