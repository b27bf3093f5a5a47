"""Constraints that pedestrians put on the base: where it must be at rest, and in which directions it may move."""

import math

from pepper_localmap.mapping.egocentric_view import EgocentricView, Pedestrian, is_traffic_possible
from pepper_localmap.tracking.pedestrian_tracker import MAX_APPARENT_STANDING_SPEED_MPS
from pepper_model.geometry.se2 import ZERO_TWIST, Pose, Twist, clamp, compute_norm, interpolate_linear
from pepper_model.jit.kernel import kernel
from pepper_model.robot.base import BASE_RADIUS_M, MAX_ACCELERATION_MPS2, PERIOD_S

from pepper_policies.controllers.gaze import MAX_SWEEP_PERIOD_S

CONTACT_DISTANCE_M = BASE_RADIUS_M + 0.35  # Between the centers of the base and a person in mid-stride.
NEGLIGIBLE_SPEED_MPS = 0.035  # A slower base counts as stationary.
# The margin for a track's errors, in standard deviations.
POSITION_SIGMAS = 1.6
VELOCITY_SIGMAS = 1.4
MAX_POSITION_MARGIN_M = 2.0
ENCLOSED_MARGIN_FACTOR = 0.3  # Between walls, people have few possible paths and there is no space for the margin.
RECEDING_COSINE = -0.5  # The base recedes from a person who is more than 120 degrees from its direction of travel.
# In traffic, the lateral speed is limited to a constant plus a fraction of the forward speed.
MAX_LATERAL_DRIFT_MPS = 0.04
MAX_LATERAL_RATIO = 0.3
EVASION_VELOCITY_FACTOR = 0.7  # The fraction of its velocity that an evading base keeps.
EVASION_HORIZON_MARGIN_S = 0.2  # Added to the stopping time.


@kernel
def has_pedestrian_conflict(view: EgocentricView, previous_pose: Pose, pose: Pose, time_s: float) -> bool:
    """Return whether the base is moving where a pedestrian may be, other than clearly away from them.

    Args:
        view: The pedestrians.
        previous_pose: The predicted base pose one period before `time_s`, in the frame of `view`.
        pose: The predicted base pose at `time_s`.
        time_s: The time from now.
    """
    step_x = pose.x - previous_pose.x
    step_y = pose.y - previous_pose.y
    if compute_norm(step_x, step_y) < NEGLIGIBLE_SPEED_MPS * PERIOD_S:
        return False
    margin_factor = interpolate_linear(1.0, ENCLOSED_MARGIN_FACTOR, view.enclosure_ratio)
    for index in range(view.pedestrian_count):
        pedestrian = view.pedestrians[index]
        dx = pedestrian.x + pedestrian.vx * time_s - pose.x
        dy = pedestrian.y + pedestrian.vy * time_s - pose.y
        margin_m = 0.0
        if not _is_receding(dx, dy, step_x, step_y):
            margin_m = _compute_uncertainty_m(pedestrian, time_s) * margin_factor
        if compute_norm(dx, dy) < CONTACT_DISTANCE_M + margin_m:
            return True
        if _has_standing_conflict(pedestrian, pose, step_x, step_y):
            return True
    return False


@kernel
def limit_reverse_and_lateral(view: EgocentricView, velocity: Twist) -> Twist:
    """In possible traffic, remove reverse motion and most lateral motion, since a person may approach unobserved."""
    if not is_traffic_possible(view):
        return velocity
    vx = max(velocity.vx, 0.0)
    max_lateral_mps = MAX_LATERAL_DRIFT_MPS + MAX_LATERAL_RATIO * vx
    return Twist(vx, clamp(velocity.vy, -max_lateral_mps, max_lateral_mps), velocity.wz)


@kernel
def compute_evasive_twist(view: EgocentricView, velocity: Twist) -> Twist:
    """Return the velocity to accelerate toward when it is too late to stop.

    It removes the speed toward the first pedestrian to be met sooner than braking would. It is zero if the base is
    not approaching one.
    """
    min_time_s = compute_norm(velocity.vx, velocity.vy) / MAX_ACCELERATION_MPS2 + EVASION_HORIZON_MARGIN_S
    contact_x = 0.0
    contact_y = 0.0
    for index in range(view.pedestrian_count):
        pedestrian = view.pedestrians[index]
        relative_vx = pedestrian.vx - velocity.vx / 2  # A braking base averages half of its velocity.
        relative_vy = pedestrian.vy - velocity.vy / 2
        time_s = _compute_time_to_contact_s(pedestrian.x, pedestrian.y, relative_vx, relative_vy)
        if time_s < min_time_s:
            min_time_s = time_s
            contact_x = pedestrian.x + relative_vx * time_s
            contact_y = pedestrian.y + relative_vy * time_s
    squared_distance = max(contact_x * contact_x + contact_y * contact_y, 1e-6)
    closing_rate_per_s = (velocity.vx * contact_x + velocity.vy * contact_y) / squared_distance
    if not closing_rate_per_s > 0.0:
        return ZERO_TWIST
    vx = EVASION_VELOCITY_FACTOR * velocity.vx - closing_rate_per_s * contact_x
    vy = EVASION_VELOCITY_FACTOR * velocity.vy - closing_rate_per_s * contact_y
    return Twist(vx, vy, 0.0)


@kernel
def _compute_uncertainty_m(pedestrian: Pedestrian, time_s: float) -> float:
    position_margin_m = min(POSITION_SIGMAS * pedestrian.position_std_m, MAX_POSITION_MARGIN_M)
    return position_margin_m + VELOCITY_SIGMAS * pedestrian.velocity_std_mps * time_s


@kernel
def _has_standing_conflict(pedestrian: Pedestrian, pose: Pose, step_x: float, step_y: float) -> bool:
    """Return whether the base approaches the last observed position of a pedestrian who may really be standing."""
    age_s = pedestrian.time_since_observation_s
    is_slow = compute_norm(pedestrian.vx, pedestrian.vy) < MAX_APPARENT_STANDING_SPEED_MPS
    if not (is_slow and age_s < MAX_SWEEP_PERIOD_S):
        return False
    dx = pedestrian.x - pedestrian.vx * age_s - pose.x
    dy = pedestrian.y - pedestrian.vy * age_s - pose.y
    return compute_norm(dx, dy) < CONTACT_DISTANCE_M and not _is_receding(dx, dy, step_x, step_y)


@kernel
def _is_receding(dx: float, dy: float, step_x: float, step_y: float) -> bool:
    """Return whether a step leads clearly away from a person at the offset (dx, dy)."""
    return dx * step_x + dy * step_y < RECEDING_COSINE * compute_norm(dx, dy) * compute_norm(step_x, step_y)


@kernel
def _compute_time_to_contact_s(x: float, y: float, vx: float, vy: float) -> float:
    """Return when a point with this relative position and velocity comes within `CONTACT_DISTANCE_M`, or infinity."""
    squared_speed = max(vx * vx + vy * vy, 1e-6)
    closest_time_s = -(x * vx + y * vy) / squared_speed
    squared_half_chord = CONTACT_DISTANCE_M**2 - (x + vx * closest_time_s) ** 2 - (y + vy * closest_time_s) ** 2
    if squared_half_chord > 0.0 and closest_time_s > 0.0:
        return max(closest_time_s - math.sqrt(squared_half_chord / squared_speed), 0.0)
    return math.inf
