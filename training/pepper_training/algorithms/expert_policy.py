"""A privileged expert for the wander task. It reads the true scene, and steers toward the most open direction."""

import math

import numpy as np
from pepper_model.geometry.se2 import Pose, clamp, get_pose
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.base import MAX_ANGULAR_SPEED_RADPS, MAX_FORWARD_SPEED_MPS
from pepper_sim.episodes.wander_task import WanderEpisode
from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.primitives import NO_OWNER, Solids
from pepper_sim.physics.robot import RobotState

DIRECTION_COUNT = 48
RAY_LENGTH_M = 4.0
RAY_STEP_M = 0.1
# Clearances of the base's center at which a ray is completely blocked, and completely free.
BLOCKED_CLEARANCE_M = 0.34
FREE_CLEARANCE_M = 0.6

# Fractions of a direction's score, per radian of bearing. A learner cannot imitate an expert that oscillates or that
# breaks ties at random, so the expert prefers the left side, and the side to which it is already turning.
TURN_PENALTY = 0.31
LEFT_BIAS = 0.02
TURN_HYSTERESIS_S = 0.1  # Multiplies the angular velocity.
MIN_SCORE_FACTOR = 0.02  # Positive, so that a free direction behind the robot outscores a blocked one.

STEERING_GAIN_PER_S = 1.2
SPEED_GAIN_PER_S = 0.45
STANDOFF_DISTANCE_M = 0.3
TURN_LOOKAHEAD_S = 0.8
MAX_REVERSE_ACTION = 0.1


def compute_expert_label(episode: WanderEpisode) -> Array:
    """Return the expert's action followed by the free fraction of each direction. Shape (3 + DIRECTION_COUNT,)."""
    free_fractions = np.empty(DIRECTION_COUNT, np.float32)
    action = compute_expert_action(episode.world.robot, episode.solids, free_fractions)
    return np.concatenate([np.array(action, np.float32), free_fractions])


@kernel
def compute_expert_action(robot: RobotState, solids: Solids, free_fractions: Array) -> tuple[float, float, float]:
    """Return (vx, vy, wz) as fractions of the base's speed limits.

    Args:
        robot: The true state of the robot.
        solids: All obstacles and people of the scene.
        free_fractions: Receives the free length of each direction as a fraction of `RAY_LENGTH_M`. The bearings are
            evenly spaced in (-pi, pi], in the base frame. Shape (DIRECTION_COUNT,).
    """
    pose = get_pose(robot.pose)
    angular_speed_radps = robot.velocity.wz
    side_bias = LEFT_BIAS + TURN_HYSTERESIS_S * angular_speed_radps
    best_bearing_rad = 0.0
    best_score = -math.inf
    for index in range(DIRECTION_COUNT):
        bearing_rad = math.tau * (index + 1) / DIRECTION_COUNT - math.pi
        free_length_m = _compute_free_length_m(solids, pose, bearing_rad)
        free_fractions[index] = free_length_m / RAY_LENGTH_M
        score_factor = 1.0 - TURN_PENALTY * abs(bearing_rad) + side_bias * bearing_rad
        score = (free_length_m - 2.0 * STANDOFF_DISTANCE_M) * max(score_factor, MIN_SCORE_FACTOR)
        if score > best_score:
            best_bearing_rad = bearing_rad
            best_score = score
    free_ahead_m = min(
        _compute_free_length_m(solids, pose, 0.0),
        _compute_free_length_m(solids, pose, TURN_LOOKAHEAD_S * angular_speed_radps),
    )
    forward_action = SPEED_GAIN_PER_S * (free_ahead_m - STANDOFF_DISTANCE_M) / MAX_FORWARD_SPEED_MPS
    turn_action = STEERING_GAIN_PER_S * best_bearing_rad / MAX_ANGULAR_SPEED_RADPS
    return clamp(forward_action, -MAX_REVERSE_ACTION, 1.0), 0.0, clamp(turn_action, -1.0, 1.0)


@kernel
def _compute_free_length_m(solids: Solids, pose: Pose, bearing_rad: float) -> float:
    """Return the length of a ray, with each step weighted by the lowest clearance up to it.

    Only a decreasing clearance lowers the weight, so a ray that leaves a narrow passage is not penalized.
    """
    step_x = RAY_STEP_M * math.cos(pose.yaw + bearing_rad)
    step_y = RAY_STEP_M * math.sin(pose.yaw + bearing_rad)
    previous_clearance_m = compute_clearance(solids, pose.x, pose.y, FREE_CLEARANCE_M, NO_OWNER)
    weight = 1.0
    free_length_m = 0.0
    for step in range(1, round(RAY_LENGTH_M / RAY_STEP_M) + 1):
        x = pose.x + step * step_x
        y = pose.y + step * step_y
        clearance_m = compute_clearance(solids, x, y, FREE_CLEARANCE_M, NO_OWNER)
        if clearance_m < previous_clearance_m:
            weight = min(weight, (clearance_m - BLOCKED_CLEARANCE_M) / (FREE_CLEARANCE_M - BLOCKED_CLEARANCE_M))
        if weight <= 0.0:
            break
        previous_clearance_m = clearance_m
        free_length_m += weight * RAY_STEP_M
    return free_length_m
