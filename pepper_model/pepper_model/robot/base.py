"""The omnidirectional base: its dimensions, its velocity and acceleration limits, and the control timing."""

import math

from pepper_model.geometry.se2 import Twist, clamp, compute_norm
from pepper_model.jit.kernel import kernel

BASE_RADIUS_M = 0.28
ROBOT_HEIGHT_M = 1.21
ROBOT_MASS_KG = 28.7

MAX_FORWARD_SPEED_MPS = 0.5
MAX_BACKWARD_SPEED_MPS = 0.2
MAX_LATERAL_SPEED_MPS = 0.3
MAX_ANGULAR_SPEED_RADPS = 0.5
MAX_SPEED_NEAR_PEOPLE_MPS = 0.25
NEAR_PEOPLE_CLEARANCE_M = 0.5  # Measured from the edge of the footprint.

# NAOqi's defaults.
MAX_ACCELERATION_MPS2 = 0.3
MAX_ANGULAR_ACCELERATION_RADPS2 = 0.75

PERIOD_S = 0.1  # The control period.
LATENCY_S = 0.1  # From sensing to wheel motion, on a good network link.
HARDWARE_LATENCY_S = 2 * LATENCY_S  # An estimate for the physical robot.


@kernel
def limit_twist(twist: Twist, max_speed_mps: float) -> Twist:
    """Limit `twist` to the velocity limits of the base and to a linear speed of `max_speed_mps`.

    The linear velocity is scaled, so it keeps its direction. The angular velocity is clamped independently.
    """
    longitudinal_ratio = twist.vx / (MAX_FORWARD_SPEED_MPS if twist.vx > 0.0 else MAX_BACKWARD_SPEED_MPS)
    base_limit_ratio = compute_norm(longitudinal_ratio, twist.vy / MAX_LATERAL_SPEED_MPS)
    speed_limit_ratio = compute_norm(twist.vx, twist.vy) / max(max_speed_mps, 1e-9)
    divisor = max(1.0, base_limit_ratio, speed_limit_ratio)
    wz = clamp(twist.wz, -MAX_ANGULAR_SPEED_RADPS, MAX_ANGULAR_SPEED_RADPS)
    return Twist(twist.vx / divisor, twist.vy / divisor, wz)


@kernel
def apply_acceleration_limits(twist: Twist, command: Twist, duration_s: float) -> Twist:
    """Return the velocity after accelerating from `twist` toward `command` for `duration_s`, within the limits."""
    dvx = command.vx - twist.vx
    dvy = command.vy - twist.vy
    fraction = min(1.0, MAX_ACCELERATION_MPS2 * duration_s / max(compute_norm(dvx, dvy), 1e-12))
    max_dwz = MAX_ANGULAR_ACCELERATION_RADPS2 * duration_s
    dwz = clamp(command.wz - twist.wz, -max_dwz, max_dwz)
    return Twist(twist.vx + fraction * dvx, twist.vy + fraction * dvy, twist.wz + dwz)


@kernel
def compute_approach_speed(distance_m: float, final_speed_mps: float) -> float:
    """Return the speed, in m/s, from which the base slows to `final_speed_mps` within `distance_m`.

    It assumes half of the maximum deceleration, which leaves a margin for latency.
    """
    return math.sqrt(final_speed_mps**2 + MAX_ACCELERATION_MPS2 * max(distance_m, 0.0))
