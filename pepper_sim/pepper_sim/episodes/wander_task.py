"""The task of the wander paper: keep moving in a cluttered room without contact, for 500 steps of 400 ms."""

import math

import numpy as np
from pepper_localmap.mapping.laser_layer import integrate_scan
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.scratch import MappingScratch
from pepper_localmap.tracking.pedestrian_tracker import TrackerConfig
from pepper_model.geometry.se2 import ZERO_TWIST, Pose, Twist, get_pose, get_twist
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.base import MAX_ANGULAR_SPEED_RADPS, MAX_FORWARD_SPEED_MPS, PERIOD_S
from pepper_model.robot.sensors import DEPTH_CAMERA
from pepper_perception.depth.augmentation import add_edge_dropout, preprocess_depth
from pepper_perception.laser.beams import LaserBeams
from pepper_policies.learned.wander import (
    EXPERIMENT_INPUTS,
    WANDER_JOINT_POSITIONS,
    WANDER_PERIOD_S,
    Observation,
    create_wander_observation,
    decode_wander_action,
)

from pepper_sim.generators.rooms import RoomLayout, generate_room
from pepper_sim.people.motion import People
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.primitives import Solids
from pepper_sim.physics.world import WorldState, step_world
from pepper_sim.scenarios.scene import Scene
from pepper_sim.sensors.depth_renderer import DepthRenderer, render_noise_free_images
from pepper_sim.sensors.range_sensors import update_laser_scan

MAX_EPISODE_STEPS = 500
PERIODS_PER_STEP = round(WANDER_PERIOD_S / PERIOD_S)
EXPERIMENT_WITH_TABLES = 3

COLLISION_REWARD = -10.0
PROXIMITY_THRESHOLD_M = 0.6
PROXIMITY_PENALTY_GAIN = 1.5  # K in equation 3.


def generate_wander_room(experiment: int, rng: np.random.Generator) -> Scene:
    """Return a random room for the paper's experiment 1, 2 or 3. Only experiment 3 has tables."""
    return generate_room(RoomLayout() if experiment == EXPERIMENT_WITH_TABLES else RoomLayout(table_count=0), rng)


def compute_turn_magnitude(wz: float, previous_wz: float) -> float:
    """Return the larger of the angular speed and its change, in rad/s, up to the base's limit (equation 2)."""
    return min(max(abs(wz), abs(wz - previous_wz)), MAX_ANGULAR_SPEED_RADPS)


def compute_reward(command: Twist, previous_wz: float, nearest_obstacle_m: float) -> float:
    """Return the reward of a step without a collision: equation 3 near an obstacle, and otherwise equation 1."""
    if nearest_obstacle_m < PROXIMITY_THRESHOLD_M:
        return PROXIMITY_PENALTY_GAIN * (nearest_obstacle_m - 1.0)
    speed_fraction = command.vx / MAX_FORWARD_SPEED_MPS
    if speed_fraction < 0.0:
        return speed_fraction
    turn_radps = compute_turn_magnitude(command.wz, previous_wz)
    return speed_fraction * math.cos(math.pi / 2 * turn_radps / MAX_ANGULAR_SPEED_RADPS)


class WanderEpisode:
    """One episode of the task. There is no base shield, and the local map contains only laser points.

    Attributes:
        input_names: The observation keys that the experiment's policy reads.
        observation: The observation after the last step.
    """

    def __init__(self, scene: Scene, experiment: int, rng: np.random.Generator) -> None:
        self.input_names = EXPERIMENT_INPUTS[experiment]
        self.world = WorldState.create()
        self.beams = LaserBeams.create()
        self.local_map = LocalMap.create()
        self.solids, self.people = scene.initialize_world(self.world, SimulationParameters(), rng)
        self.step_count = 0
        self._rng = rng
        self._renderer = DepthRenderer.create()
        self._mapping_scratch = MappingScratch.create()
        self._tracker_config = TrackerConfig().to_record()
        self._previous_wz = 0.0
        self.observation = self._apply_command(ZERO_TWIST)  # The head tilts down during this step.

    @property
    def pose(self) -> Pose:
        """The true pose of the base in the map frame."""
        return Pose(*self.world.robot.pose.item())

    @property
    def has_collided(self) -> bool:
        """Whether the base has had any contact, regardless of fault."""
        return bool(self.world.collision_state.has_collided or self.world.collision_state.walked_into_count)

    @property
    def is_done(self) -> bool:
        """Whether the episode has ended, by a contact or after MAX_EPISODE_STEPS."""
        return self.has_collided or self.step_count >= MAX_EPISODE_STEPS

    def step(self, action: Array) -> float:
        """Apply the policy's `action`, shape (3,), for 400 ms. Update `observation`, and return the reward."""
        command = decode_wander_action(action)
        self.observation = self._apply_command(command)
        self.step_count += 1
        nearest_obstacle_m = float(np.hypot(*self.observation["points"].T).min())
        reward = (
            COLLISION_REWARD if self.has_collided else compute_reward(command, self._previous_wz, nearest_obstacle_m)
        )
        self._previous_wz = command.wz
        return reward

    def render_images(self) -> tuple[Array, Array]:
        """Return a noise-free depth image in mm, and the matching grayscale image."""
        shape = (DEPTH_CAMERA.height, DEPTH_CAMERA.width)
        depth_mm = np.empty(shape, np.uint16)
        gray_image = np.empty(shape, np.uint8)
        render_noise_free_images(self._renderer, self.world.robot, self.solids, DEPTH_CAMERA, depth_mm, gray_image)
        return depth_mm, gray_image

    def _apply_command(self, command: Twist) -> Observation:
        """Simulate one step of the task, and return the next observation."""
        _simulate_step(
            self.world,
            self.solids,
            self.people,
            self.beams,
            self.local_map,
            self._mapping_scratch,
            self._tracker_config,
            command,
            WANDER_JOINT_POSITIONS,
        )
        robot = self.world.robot
        points_base = Pose(*robot.odom.item()).to_local(self.local_map.laser_points.get_points()[:, :2])
        observation = create_wander_observation(points_base, self.beams, Twist(*robot.measured_velocity.item()))
        if "depth" in self.input_names:
            observation["depth"] = preprocess_depth(add_edge_dropout(*self.render_images(), self._rng))
        return observation


@kernel
def _simulate_step(
    world: WorldState,
    solids: Solids,
    people: People,
    beams: LaserBeams,
    local_map: LocalMap,
    scratch: MappingScratch,
    tracker_config: TrackerConfig,
    command: Twist,
    joint_targets: Array,
) -> None:
    """Hold `command` for PERIODS_PER_STEP control periods, and add each new laser scan to `local_map`."""
    robot = world.robot
    for _ in range(PERIODS_PER_STEP):
        step_world(world, solids, people, command, joint_targets)
        update_laser_scan(world.range_sensors, robot, solids, world.time_s)
        pose_odom = get_pose(robot.odom)
        twist = get_twist(robot.measured_velocity)
        integrate_scan(
            local_map, scratch, world.range_sensors.scan, beams, pose_odom, twist, world.time_s, tracker_config
        )
