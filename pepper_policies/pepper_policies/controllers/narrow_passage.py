"""Centers the base in a gap with centimeters of clearance, for which the drive policy's 48 ranges are too coarse."""

import math

from pepper_localmap.mapping.egocentric_view import EgocentricView
from pepper_localmap.planning.path_tracker import TrackedPath, get_lookahead_point
from pepper_model.geometry.se2 import Pose, Twist, compute_norm
from pepper_model.jit.kernel import kernel
from pepper_model.robot.base import BASE_RADIUS_M

PASSAGE_SPEED_MPS = 0.14
TRAVEL_LOOKAHEAD_M = 0.35  # Gives the nominal direction of travel.
HEADING_LOOKAHEAD_M = 0.5  # Gives the direction to face.
HEADING_GAIN_PER_S = 1.5
DIRECTION_COUNT = 61  # Candidates within 90 degrees of the nominal direction.
SAMPLE_COUNT = 3  # Along each candidate.
SAMPLE_SPACING_M = 0.05
SUFFICIENT_CLEARANCE_M = BASE_RADIUS_M + 0.08
DEVIATION_PENALTY_M_PER_RAD2 = 0.035  # The clearance that a deviation of 1 rad must gain.


@kernel
def compute_narrow_passage_twist(view: EgocentricView, path: TrackedPath, pose: Pose) -> Twist:
    """Return a slow velocity along the line, near the path's direction, that has the most clearance.

    `pose` is the base pose in the path's frame.
    """
    x, y = get_lookahead_point(path, pose, TRAVEL_LOOKAHEAD_M)
    direction_rad = _find_best_direction(view, math.atan2(y, x))
    x, y = get_lookahead_point(path, pose, HEADING_LOOKAHEAD_M)
    heading_error_rad = math.atan2(y, x)
    speed_mps = PASSAGE_SPEED_MPS * max(math.cos(heading_error_rad), 0.0)
    wz = HEADING_GAIN_PER_S * heading_error_rad
    return Twist(speed_mps * math.cos(direction_rad), speed_mps * math.sin(direction_rad), wz)


@kernel
def _find_best_direction(view: EgocentricView, nominal_direction_rad: float) -> float:
    best_direction_rad = 0.0
    best_score = -math.inf
    for index in range(DIRECTION_COUNT):
        deviation_rad = math.pi * (index / (DIRECTION_COUNT - 1) - 0.5)
        direction_rad = nominal_direction_rad + deviation_rad
        penalty_m = DEVIATION_PENALTY_M_PER_RAD2 * deviation_rad * deviation_rad
        score = _compute_mean_clearance_m(view, direction_rad) - penalty_m
        if score > best_score:
            best_score = score
            best_direction_rad = direction_rad
    return best_direction_rad


@kernel
def _compute_mean_clearance_m(view: EgocentricView, direction_rad: float) -> float:
    total_m = 0.0
    for sample in range(1, SAMPLE_COUNT + 1):
        x = sample * SAMPLE_SPACING_M * math.cos(direction_rad)
        y = sample * SAMPLE_SPACING_M * math.sin(direction_rad)
        clearance_m = SUFFICIENT_CLEARANCE_M
        for index in range(view.obstacle_count):
            clearance_m = min(clearance_m, compute_norm(view.x[index] - x, view.y[index] - y))
        total_m += clearance_m
    return total_m / SAMPLE_COUNT
