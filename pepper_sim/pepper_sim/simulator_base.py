"""The state that the built-in simulator and the Gazebo backend share, and the reactions of people to the robot."""

import math

import numpy as np
from pepper_model.geometry.se2 import Pose, Twist
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.joints import BODY_JOINT_INDICES, STAND_POSITIONS_RAD
from pepper_model.robot.sensors import Camera

from pepper_sim.people.motion import assign_waypoints, is_following_waypoints
from pepper_sim.people.yield_planner import YIELD_SPEED_MPS, plan_yield_path
from pepper_sim.physics.arm_contacts import Touch
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.primitives import NO_OWNER
from pepper_sim.physics.world import WorldState
from pepper_sim.scenarios.scene import Scene

HEARING_RANGE_M = 2.5
REACTION_TIME_RANGE_S = (1.0, 3.0)
STAND_TOLERANCE_RAD = 1e-3


class SimulatorBase:
    """The ground truth of one episode.

    Attributes:
        robot: A view of `world.robot`.
        collision_state: A view of `world.collision_state`.
        solids: The current solids, in the order of `scene.solids`.
        people: The current people, in the order of `scene.people`.
        touches: The contacts of the arms and the head so far. A subclass records them.
    """

    touches: list[Touch]

    def __init__(self, scene: Scene, seed: int, parameters: SimulationParameters, camera: Camera) -> None:
        self.scene = scene
        self.camera = camera
        self.world = WorldState.create()
        self._rng = np.random.default_rng(seed)
        self.solids, self.people = scene.initialize_world(self.world, parameters, self._rng)
        self.robot = self.world.robot
        self.collision_state = self.world.collision_state

    @property
    def time_s(self) -> float:
        """The simulation time, rounded so that it equals a decimal multiple of the control period."""
        return round(float(self.world.time_s), 6)

    @property
    def pose(self) -> Pose:
        """The true pose of the base in the map frame."""
        return Pose(*self.robot.pose.item())

    @property
    def velocity(self) -> Twist:
        """The true velocity in the base frame."""
        return Twist(*self.robot.velocity.item())

    @property
    def is_arm_extended(self) -> bool:
        """Whether the body had left the standing posture, in which the arms are inside the footprint, a step ago."""
        deviations_rad = np.abs(self.robot.previous_joint_positions - STAND_POSITIONS_RAD)
        return bool(deviations_rad[BODY_JOINT_INDICES].max() > STAND_TOLERANCE_RAD)

    def _update_recorded_people(self) -> None:
        """Move the recorded people to their positions at the end of the next control period."""
        if self.scene.playback:
            recorded_people = self.people[len(self.scene.scenario.people) :]
            self.scene.playback.update_positions(recorded_people, self.time_s + PERIOD_S)

    def _handle_speech(self) -> None:
        """Make the people within hearing range yield, if they yield to speech."""
        for person_index, description in enumerate(self.scene.scenario.people):
            distance_m = math.dist(self._get_person_position(person_index), self.pose.xy)
            if description.yields_to == "speech" and distance_m < HEARING_RANGE_M:
                self._start_yielding(person_index)

    def _handle_touch(self, person_index: int) -> None:
        """Make a touched person yield, unless that person never does. Objects and recorded people do not react."""
        descriptions = self.scene.scenario.people
        if NO_OWNER < person_index < len(descriptions) and descriptions[person_index].yields_to != "nothing":
            self._start_yielding(person_index)

    def _start_yielding(self, person_index: int) -> None:
        """Send a standing person out of the robot's route, after a random reaction time."""
        person = self.people[person_index]
        description = self.scene.scenario.people[person_index]
        if description.seat or description.lying or is_following_waypoints(person):
            return
        position = self._get_person_position(person_index)
        waypoints = plan_yield_path(self.scene, self.solids, person_index, position, self.pose.xy)
        person.is_aware = True
        assign_waypoints(person, waypoints, YIELD_SPEED_MPS, self.time_s + self._rng.uniform(*REACTION_TIME_RANGE_S))

    def _get_person_position(self, person_index: int) -> Array:
        """Return a person's position in the map frame, without sway."""
        pose = self.people[person_index].pose
        return np.array((pose.x, pose.y))
