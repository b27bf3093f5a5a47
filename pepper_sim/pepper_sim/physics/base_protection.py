"""NAOqi's external collision protection of the base, with its default security distances.

NAOqi stops a move without telling the driver, so to the stack a command simply has no effect.
"""

import math

from pepper_model.geometry.se2 import Twist, compute_norm, interpolate_linear, rotate_vector
from pepper_model.jit.kernel import kernel
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_model.robot.sensors import FRONT_SONAR, SONAR_HEIGHT_M

from pepper_sim.physics.parameters import NAOQI_DEFAULT_SPEED_MPS
from pepper_sim.physics.primitives import Solid, Solids, compute_distance_to_solid
from pepper_sim.physics.robot import RobotState

ALL_ROUND_DISTANCE_M = 0.1  # From the rim of the base, at any speed.
FULL_SPEED_DISTANCE_M = 0.4  # In the direction of travel, at NAOqi's default top speed.
PATH_SAMPLE_SPACING_M = 0.05
APPROACH_PROBE_M = 0.001


@kernel
def apply_base_protection(robot: RobotState, solids: Solids, twist: Twist) -> Twist:
    """Return `twist`, or a stop if it translates the base toward a solid that is within a security distance.

    NAOqi is assumed to detect every solid that begins below its front sonar, and no cliff.
    """
    commanded_speed_mps = compute_norm(twist.vx, twist.vy)
    if commanded_speed_mps == 0.0:
        return twist
    cos = math.cos(robot.pose.yaw)
    sin = math.sin(robot.pose.yaw)
    direction = rotate_vector(twist.vx / commanded_speed_mps, twist.vy / commanded_speed_mps, cos, sin)
    speed_fraction = min(compute_norm(robot.velocity.vx, robot.velocity.vy) / NAOQI_DEFAULT_SPEED_MPS, 1.0)
    lookahead_m = interpolate_linear(ALL_ROUND_DISTANCE_M, FULL_SPEED_DISTANCE_M, speed_fraction)
    for index in range(len(solids)):
        solid = solids[index]
        is_detected = solid.top > 0.0 and solid.bottom < SONAR_HEIGHT_M[FRONT_SONAR]
        if is_detected and _is_within_security_distance(solid, robot.pose.x, robot.pose.y, direction, lookahead_m):
            return Twist(0.0, 0.0, 0.0)
    return twist


@kernel
def _is_within_security_distance(
    solid: Solid, x: float, y: float, direction: tuple[float, float], lookahead_m: float
) -> bool:
    """Return whether the base approaches `solid` from `ALL_ROUND_DISTANCE_M`, or would hit it within `lookahead_m`."""
    distance_m = compute_distance_to_solid(solid, x, y)
    if distance_m > BASE_RADIUS_M + lookahead_m:
        return False
    if _compute_distance_ahead(solid, x, y, direction, APPROACH_PROBE_M) >= distance_m:
        return False
    if distance_m < BASE_RADIUS_M + ALL_ROUND_DISTANCE_M:
        return True
    for sample in range(int(lookahead_m / PATH_SAMPLE_SPACING_M) + 1):
        travel_m = lookahead_m - sample * PATH_SAMPLE_SPACING_M
        if _compute_distance_ahead(solid, x, y, direction, travel_m) < BASE_RADIUS_M:
            return True
    return False


@kernel
def _compute_distance_ahead(solid: Solid, x: float, y: float, direction: tuple[float, float], travel_m: float) -> float:
    return compute_distance_to_solid(solid, x + travel_m * direction[0], y + travel_m * direction[1])
