"""A path follower that ignores obstacles: the baseline against which the drive policy is measured."""

import math

from pepper_localmap.planning.path_tracker import TrackedPath, get_lookahead_point
from pepper_model.geometry.se2 import Pose, Twist
from pepper_model.jit.kernel import kernel
from pepper_model.robot.base import MAX_FORWARD_SPEED_MPS

LOOKAHEAD_M = 0.5
HEADING_GAIN_PER_S = 1.5


@kernel
def compute_pure_pursuit_twist(path: TrackedPath, pose: Pose) -> Twist:
    """Return a velocity toward the lookahead point, slower as its bearing grows. `pose` is in the path's frame."""
    x, y = get_lookahead_point(path, pose, LOOKAHEAD_M)
    bearing_rad = math.atan2(y, x)
    speed_mps = MAX_FORWARD_SPEED_MPS * max(math.cos(bearing_rad), 0.0) ** 2
    return Twist(speed_mps * math.cos(bearing_rad), speed_mps * math.sin(bearing_rad), HEADING_GAIN_PER_S * bearing_rad)
