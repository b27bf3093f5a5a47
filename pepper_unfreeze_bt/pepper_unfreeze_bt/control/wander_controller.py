"""Runs the wander policy, which has a longer period than the control step."""

import math

import numpy as np
from pepper_localmap.planning.path_tracker import TrackedPath
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.jit.record import Array
from pepper_perception.laser.beams import LaserBeams
from pepper_policies.learned.virtual_depth import render_virtual_depth
from pepper_policies.learned.wander import WanderPolicy, create_wander_observation, decode_wander_action

from pepper_unfreeze_bt.blackboard import TickInput

PREDICTED_PATH_LENGTH_M = 2.5
PREDICTED_TURN_DURATION_S = 1.0


class WanderController:
    """A `DriveController` that ignores the path and holds the velocity of the policy's last step."""

    def __init__(self, policy: WanderPolicy, beams: LaserBeams) -> None:
        self._policy = policy
        self._beams = beams
        self._velocity = ZERO_TWIST

    def reset_policy(self) -> None:
        """Clear the policy's recurrent state."""
        self._policy.reset_state()

    def step_policy(self, obstacles_base: Array, measured_velocity: Twist) -> None:
        """Compute a new velocity. `obstacles_base` has shape (n, 2)."""
        observation = create_wander_observation(obstacles_base, self._beams, measured_velocity)
        observation["depth"] = render_virtual_depth(obstacles_base)
        self._velocity = decode_wander_action(self._policy.compute_action(observation))

    def predict_path_base(self) -> Array:
        """Return the two ends of the straight path, in the base frame, over which the head sweeps. Shape (2, 2)."""
        bearing_rad = PREDICTED_TURN_DURATION_S * self._velocity.wz
        return PREDICTED_PATH_LENGTH_M * np.array([(0.0, 0.0), (math.cos(bearing_rad), math.sin(bearing_rad))])

    def compute_velocity(self, tick_input: TickInput, tracked_path: TrackedPath, remaining_distance_m: float) -> Twist:
        """Return the velocity of the last `step_policy`."""
        return self._velocity
