"""The observation and the action of the drive policy, which training and the robot share.

The constants in this module define the policy's input. Changing one invalidates every trained model.
"""

import math

from pepper_localmap.mapping.egocentric_view import OBSTACLE_SECTOR_COUNT, UNOBSERVED_SECTOR_COUNT, EgocentricView
from pepper_localmap.planning.path_tracker import TrackedPath, get_lookahead_point
from pepper_model.geometry.se2 import Pose, Twist, clamp, compute_norm, interpolate_twist
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.base import (
    BASE_RADIUS_M,
    MAX_ACCELERATION_MPS2,
    MAX_ANGULAR_SPEED_RADPS,
    MAX_BACKWARD_SPEED_MPS,
    MAX_FORWARD_SPEED_MPS,
    MAX_LATERAL_SPEED_MPS,
)

from pepper_policies.learned.observation import write_values
from pepper_policies.learned.onnx_policy import PolicySpec

# Proximity is a hyperbola of the clearance, so it is steepest where centimeters matter.
PROXIMITY_GAIN_M = 0.6
PROXIMITY_CLEARANCE_OFFSET_M = 0.25
PROXIMITY_OFFSET = 0.5
LOOKAHEADS_M = (0.3, 0.6, 1.0, 1.6, 2.5)
LOOKAHEAD_FEATURE_SCALE = 1.5
MAX_REMAINING_DISTANCE_M = 3.0
VELOCITY_SCALES = Twist(0.25, 0.15, 0.3)

# The policy receives the closest approach of any pedestrian for each of these candidate (vx, vy).
_STRAIGHT_VELOCITIES_MPS = tuple((vx, 0.0) for vx in (-MAX_BACKWARD_SPEED_MPS, 0.0, 0.25, MAX_FORWARD_SPEED_MPS))
_LEFT_VELOCITIES_MPS = ((0.45, 0.13), (0.33, 0.22), (0.17, 0.28), (0.0, MAX_LATERAL_SPEED_MPS), (-0.14, 0.2))
_RIGHT_VELOCITIES_MPS = tuple((vx, -vy) for vx, vy in _LEFT_VELOCITIES_MPS)
CANDIDATE_VELOCITIES_MPS = _STRAIGHT_VELOCITIES_MPS + _LEFT_VELOCITIES_MPS + _RIGHT_VELOCITIES_MPS
MIN_PREDICTION_S = 0.5
MAX_PREDICTION_S = 4.0
APPROACH_DISCOUNT_MPS = 0.08  # A closest approach counts as this much farther for each second until it occurs.
APPROACH_RANGE_M = 1.6  # The feature is zero beyond this distance.

OBSERVED_PEDESTRIAN_COUNT = 2
PEDESTRIAN_RANGE_M = 4.0  # A pedestrian's features fade to zero at this distance.
PEDESTRIAN_FEATURE_SCALE = 2.0
ACTION_SMOOTHING = 0.3  # The fraction of the change from the previous command that one action makes.

DRIVE_SPEC = PolicySpec(
    name="drive",
    input_sizes={
        "obstacle_closeness": OBSTACLE_SECTOR_COUNT,
        "unseen_closeness": UNOBSERVED_SECTOR_COUNT,
        "path_ahead": 2 * len(LOOKAHEADS_M),
        "distance_left": 1,
        "measured_velocity": 3,
        "previous_command": 3,
        "walker_closeness": len(CANDIDATE_VELOCITIES_MPS),
        "nearest_walkers": 4 * OBSERVED_PEDESTRIAN_COUNT,
    },
    output_limits={"vx": MAX_FORWARD_SPEED_MPS, "vy": MAX_LATERAL_SPEED_MPS, "wz": MAX_ANGULAR_SPEED_RADPS},
)


@kernel
def fill_drive_observation(
    view: EgocentricView,
    path: TrackedPath,
    pose: Pose,
    remaining_distance_m: float,
    measured: Twist,
    previous: Twist,
    observation: Array,
) -> None:
    """Write the inputs of `DRIVE_SPEC` to `observation`.

    Args:
        view: Obstacles and pedestrians.
        path: The path to follow.
        pose: The base pose, in the path's frame.
        remaining_distance_m: From `update_path_progress`.
        measured: The measured base velocity.
        previous: The previous command.
        observation: Receives the result. Shape (DRIVE_SPEC.observation_size,).
    """
    offset = 0
    for sector in range(OBSTACLE_SECTOR_COUNT):
        offset = write_values(observation, offset, (_compute_proximity(view.obstacle_ranges_m[sector]),))
    for sector in range(UNOBSERVED_SECTOR_COUNT):
        offset = write_values(observation, offset, (_compute_proximity(view.unobserved_ranges_m[sector]),))
    for lookahead_m in LOOKAHEADS_M:
        x, y = get_lookahead_point(path, pose, lookahead_m)
        scale = LOOKAHEAD_FEATURE_SCALE / max(lookahead_m, compute_norm(x, y) / 2)
        offset = write_values(observation, offset, (x * scale, y * scale))
    distance_feature = min(remaining_distance_m, MAX_REMAINING_DISTANCE_M) / (MAX_REMAINING_DISTANCE_M / 2) - 1.0
    offset = write_values(observation, offset, (distance_feature,))
    for twist in (measured, previous):
        features = (twist.vx / VELOCITY_SCALES.vx, twist.vy / VELOCITY_SCALES.vy, twist.wz / VELOCITY_SCALES.wz)
        offset = write_values(observation, offset, features)
    for vx, vy in CANDIDATE_VELOCITIES_MPS:
        offset = write_values(observation, offset, (_compute_approach_feature(view, previous, vx, vy),))
    distance_m = 0.0
    for _ in range(OBSERVED_PEDESTRIAN_COUNT):
        pedestrian_features, distance_m = _find_next_pedestrian(view, distance_m)
        offset = write_values(observation, offset, pedestrian_features)


@kernel
def decode_drive_action(action: Array, previous: Twist) -> Twist:
    """Return the velocity that `action` (3,) requests, low-pass filtered with the `previous` command."""
    forward_fraction = clamp(float(action[0]), -1.0, 1.0)
    vx = forward_fraction * (MAX_FORWARD_SPEED_MPS if forward_fraction > 0.0 else MAX_BACKWARD_SPEED_MPS)
    vy = clamp(float(action[1]), -1.0, 1.0) * MAX_LATERAL_SPEED_MPS
    wz = clamp(float(action[2]), -1.0, 1.0) * MAX_ANGULAR_SPEED_RADPS
    return interpolate_twist(previous, Twist(vx, vy, wz), ACTION_SMOOTHING)


@kernel
def _compute_proximity(range_m: float) -> float:
    clearance_m = max(range_m - BASE_RADIUS_M, 0.0)
    return PROXIMITY_GAIN_M / (PROXIMITY_CLEARANCE_OFFSET_M + clearance_m) - PROXIMITY_OFFSET


@kernel
def _compute_approach_feature(view: EgocentricView, current: Twist, vx: float, vy: float) -> float:
    """Return how near any pedestrian would come if the base accelerated to (vx, vy) and kept that velocity."""
    lag_s = compute_norm(current.vx - vx, current.vy - vy) / (2.0 * MAX_ACCELERATION_MPS2)
    min_distance_m = math.inf
    for index in range(view.pedestrian_count):
        pedestrian = view.pedestrians[index]
        x = pedestrian.x - (current.vx - vx) * lag_s
        y = pedestrian.y - (current.vy - vy) * lag_s
        relative_vx = pedestrian.vx - vx
        relative_vy = pedestrian.vy - vy
        squared_speed = max(relative_vx * relative_vx + relative_vy * relative_vy, 1e-6)
        time_s = clamp(-(x * relative_vx + y * relative_vy) / squared_speed, MIN_PREDICTION_S, MAX_PREDICTION_S)
        distance_m = compute_norm(x + relative_vx * time_s, y + relative_vy * time_s)
        min_distance_m = min(min_distance_m, distance_m + APPROACH_DISCOUNT_MPS * time_s)
    return PEDESTRIAN_FEATURE_SCALE * max(1.0 - min_distance_m / APPROACH_RANGE_M, 0.0)


@kernel
def _find_next_pedestrian(view: EgocentricView, beyond_m: float) -> tuple[tuple[float, float, float, float], float]:
    """Return the weighted direction and velocity of the nearest pedestrian beyond `beyond_m`, and their distance."""
    min_distance_m = math.inf
    features = (0.0, 0.0, 0.0, 0.0)
    for index in range(view.pedestrian_count):
        pedestrian = view.pedestrians[index]
        distance_m = compute_norm(pedestrian.x, pedestrian.y)
        if beyond_m < distance_m < min_distance_m:
            min_distance_m = distance_m
            weight = PEDESTRIAN_FEATURE_SCALE * max(1.0 - distance_m / PEDESTRIAN_RANGE_M, 0.0)
            features = (
                weight * pedestrian.x / distance_m,
                weight * pedestrian.y / distance_m,
                weight * pedestrian.vx,
                weight * pedestrian.vy,
            )
    return features, min_distance_m
