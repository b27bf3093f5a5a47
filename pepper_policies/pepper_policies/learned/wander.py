"""The observation, the action and the recurrent ONNX runner of the wander paper's policy."""

from pathlib import Path

import numpy as np
from pepper_localmap.mapping.point_buffer import MEMORY_RADIUS_M
from pepper_model.geometry.se2 import Twist
from pepper_model.jit.record import Array
from pepper_model.robot.base import MAX_ANGULAR_SPEED_RADPS, MAX_FORWARD_SPEED_MPS, MAX_LATERAL_SPEED_MPS
from pepper_model.robot.joints import HEAD_PITCH, HEAD_YAW, STAND_POSITIONS_RAD
from pepper_model.robot.sensors import BEAM_COUNT, LASER_MAX_RANGE_M
from pepper_perception.depth.augmentation import POLICY_IMAGE_HEIGHT, POLICY_IMAGE_WIDTH
from pepper_perception.laser.beams import LaserBeams
from pepper_perception.people.voxel_grid import voxel_downsample

from pepper_policies.learned.onnx_policy import PolicyModel, PolicySpec

WANDER_PERIOD_S = 0.4
WANDER_JOINT_POSITIONS = STAND_POSITIONS_RAD.copy()
WANDER_JOINT_POSITIONS[HEAD_YAW] = 0.0
WANDER_JOINT_POSITIONS[HEAD_PITCH] = 0.6  # The paper gives no pose for the head.
POINT_CELL_SIZE_M = 0.3
LSTM_SIZE = 200
OUTPUT_LIMITS = {"vx": MAX_FORWARD_SPEED_MPS, "vy": MAX_LATERAL_SPEED_MPS, "wz": MAX_ANGULAR_SPEED_RADPS}
INPUT_SHAPES = {
    "depth": (POLICY_IMAGE_HEIGHT, POLICY_IMAGE_WIDTH),
    "points": (-1, 2),
    "ranges": (BEAM_COUNT,),
    "odometry": (3,),
}
EXPERIMENT_INPUTS = {1: ("points", "odometry"), 2: ("ranges", "odometry"), 3: ("depth", "points", "odometry")}
STATE_NAMES = ("hidden", "cell")

_VELOCITY_LIMITS = np.array(list(OUTPUT_LIMITS.values()))

Observation = dict[str, Array]


def create_wander_spec(experiment: int) -> PolicySpec:
    """Return the specification for one of the paper's experiments. An input's size is that of its last axis."""
    input_sizes = {name: INPUT_SHAPES[name][-1] for name in EXPERIMENT_INPUTS[experiment]}
    return PolicySpec("wander", input_sizes, dict(OUTPUT_LIMITS), WANDER_PERIOD_S)


def create_wander_observation(points_base: Array, beams: LaserBeams, velocity: Twist) -> Observation:
    """Return every input except the depth image, as float32.

    Args:
        points_base: Obstacle points in the base frame, in m. Shape (n, 2). If there are none, a distant one is
            substituted, because the point encoder needs at least one.
        beams: The last laser scan.
        velocity: The measured base velocity.
    """
    observation = {
        "points": downsample_points(points_base) if len(points_base) else np.array([(-MEMORY_RADIUS_M, 0.0)]),
        "ranges": np.where(beams.is_hit, beams.free_range_m / LASER_MAX_RANGE_M, 1.0),
        "odometry": np.clip(velocity / _VELOCITY_LIMITS, -1.0, 1.0),
    }
    return {name: np.asarray(values, np.float32) for name, values in observation.items()}


def downsample_points(points_base: Array) -> Array:
    """Keep the nearest of `points_base` (n, 2) in each cell, so that walls do not dominate a random sample."""
    nearest_first = points_base[np.argsort(np.hypot(*points_base.T))]
    return voxel_downsample(nearest_first, POINT_CELL_SIZE_M, axes=(1, 0))


def decode_wander_action(action: Array) -> Twist:
    """Return the velocity that `action` (3,) requests."""
    return Twist(*(np.clip(action, -1.0, 1.0) * _VELOCITY_LIMITS).tolist())


class WanderPolicy(PolicyModel):
    """A recurrent policy that keeps its LSTM state between actions.

    Attributes:
        experiment: The key of `EXPERIMENT_INPUTS` whose inputs the file names.
    """

    def __init__(self, path: Path | None = None) -> None:
        super().__init__("wander", path)
        self.experiment = self._find_experiment()
        expected = create_wander_spec(self.experiment).to_metadata()
        for key in ("limits", "rate_hz"):
            self._require_metadata(key, expected[key])
        self.reset_state()

    def reset_state(self) -> None:
        """Set the LSTM state to zero."""
        self._state = [np.zeros(LSTM_SIZE, np.float32) for _ in STATE_NAMES]

    def compute_action(self, observation: Observation) -> Array:
        """Return the next action (3,), as fractions of `OUTPUT_LIMITS`. Call it once every `WANDER_PERIOD_S`."""
        inputs = {name: observation[name] for name in EXPERIMENT_INPUTS[self.experiment]}
        action, *self._state = self._session.run(None, inputs | dict(zip(STATE_NAMES, self._state, strict=True)))
        return self._validate_action(action)

    def _find_experiment(self) -> int:
        input_sizes = self._parse_metadata_object("inputs")
        for experiment in EXPERIMENT_INPUTS:
            if create_wander_spec(experiment).input_sizes == input_sizes:
                return experiment
        raise self._create_metadata_error("inputs", "be those of one of the paper's experiments")
