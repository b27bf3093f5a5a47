"""Builds a room with a narrow passage in its middle, and people or objects around that passage."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pepper_model.geometry.se2 import Pose

from pepper_sim.generators.obstacle_placement import ADULT_HEIGHT_RANGE_M
from pepper_sim.physics.primitives import WALL_HEIGHT_M
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.schema import Box, Obstacle, Person, Robot, Scenario, YieldTrigger

ROOM_LENGTH_M = 8.0
DEFAULT_ROOM_WIDTH_M = 4.0
PASSAGE_X_M = 4.0
UNMAPPED_WALL_PROBABILITY = 0.2

# An offset is from the center of the passage: x along the robot's route, and y to its left.
DOOR_PROBABILITY = 0.7  # Where a corridor is the alternative.
DOOR_WIDTH_RANGE_M = (0.8, 1.1)
DOOR_DEPTH_RANGE_M = (0.1, 0.2)
DOOR_OFFSET_X_RANGE_M = (-0.45, 0.25)
DOOR_OFFSET_Y_RANGE_M = (-0.12, 0.12)
SECOND_DOOR_WIDTH_M = 1.0
CORRIDOR_LENGTH_M = 2.4
CORRIDOR_WIDTH_RANGE_M = (1.1, 1.6)
NARROW_CORRIDOR_WIDTH_RANGE_M = (1.1, 1.3)
CORRIDOR_OFFSET_X_RANGE_M = (-0.6, 0.8)
CORRIDOR_OFFSET_Y_RANGE_M = (-0.15, 0.15)
BYSTANDER_OFFSET_X_RANGE_M = (-0.9, -0.4)
BYSTANDER_LATERAL_DISTANCE_RANGE_M = (0.8, 1.2)

FIDGET_AMPLITUDE_RANGE_M = (0.02, 0.08)
HANDS_IN_POCKETS_PROBABILITY = 0.1

START_X_M = 1.2
START_OFFSET_Y_RANGE_M = (-1.0, 1.0)
START_YAW_RANGE_RAD = (-0.6, 0.6)
GOAL_X_M = 6.5
GOAL_OFFSET_Y_RANGE_M = (-0.7, 0.7)


@dataclass
class PassageBuilder:
    """The contents of one scene while it is sampled. Methods take and return offsets from the passage's center, in m.

    Attributes:
        yields_to: What makes a person yield, unless `add_person` overrides it.
    """

    rng: np.random.Generator
    yields_to: YieldTrigger
    room_width_m: float = DEFAULT_ROOM_WIDTH_M
    obstacles: list[Obstacle] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)

    def sample_pose(self, offset_x: float, offset_y: float) -> Pose:
        """Return the pose in the map frame at an offset, with a random yaw."""
        return Pose(PASSAGE_X_M + offset_x, self.room_width_m / 2 + offset_y, self.rng.uniform(-math.pi, math.pi))

    def sample_signed_distance(self, distance_range_m: tuple[float, float]) -> float:
        """Return a distance from `distance_range_m` with a random sign."""
        return self.rng.choice((-1, 1)) * self.rng.uniform(*distance_range_m)

    def add_door(self, has_second_door: bool = False) -> tuple[float, float]:
        """Add a wall with a door, and return a random offset at which a blocker obstructs it."""
        self._add_walls(self.rng.uniform(*DOOR_WIDTH_RANGE_M), self.rng.uniform(*DOOR_DEPTH_RANGE_M), has_second_door)
        return self.rng.uniform(*DOOR_OFFSET_X_RANGE_M), self.rng.uniform(*DOOR_OFFSET_Y_RANGE_M)

    def add_corridor(self, width_range_m: tuple[float, float] = CORRIDOR_WIDTH_RANGE_M) -> tuple[float, float]:
        """Add a corridor, and return a random offset near its center line."""
        self._add_walls(self.rng.uniform(*width_range_m), CORRIDOR_LENGTH_M, has_second_door=False)
        return self.rng.uniform(*CORRIDOR_OFFSET_X_RANGE_M), self.rng.uniform(*CORRIDOR_OFFSET_Y_RANGE_M)

    def add_door_or_corridor(self) -> tuple[float, float]:
        """Add a door or a narrow corridor at random, and return a random offset at which a blocker obstructs it."""
        if self.rng.random() < DOOR_PROBABILITY:
            return self.add_door()
        return self.add_corridor(NARROW_CORRIDOR_WIDTH_RANGE_M)

    def add_person(self, offset_x: float, offset_y: float, **overrides: Any) -> None:
        """Add a random standing adult at an offset. `overrides` replace fields of the `Person`."""
        fields = {
            "height": self.rng.uniform(*ADULT_HEIGHT_RANGE_M),
            "yields_to": self.yields_to,
            "fidget": self.rng.uniform(*FIDGET_AMPLITUDE_RANGE_M),
            "hands": "pockets" if self.rng.random() < HANDS_IN_POCKETS_PROBABILITY else "hanging",
            "pose": self.sample_pose(offset_x, offset_y),
        }
        self.people.append(Person.model_validate(fields | overrides))

    def add_bystander(self) -> None:
        """Add an adult beside the entrance of the passage, who never yields."""
        offset_y = self.sample_signed_distance(BYSTANDER_LATERAL_DISTANCE_RANGE_M)
        self.add_person(self.rng.uniform(*BYSTANDER_OFFSET_X_RANGE_M), offset_y, yields_to="nothing")

    def build_scene(self) -> Scene:
        """Sample a start and a goal on opposite sides of the passage, and return the scene."""
        center_y = self.room_width_m / 2
        start_y = center_y + self.rng.uniform(*START_OFFSET_Y_RANGE_M)
        start_yaw_rad = self.rng.uniform(*START_YAW_RANGE_RAD)
        goal_y = center_y + self.rng.uniform(*GOAL_OFFSET_Y_RANGE_M)
        scenario = Scenario(
            room=(ROOM_LENGTH_M, self.room_width_m),
            robot=Robot(start=(START_X_M, start_y, start_yaw_rad), goal=(GOAL_X_M, goal_y)),
            obstacles=tuple(self.obstacles),
            people=tuple(self.people),
        )
        return Scene(scenario)

    def _add_walls(self, passage_width_m: float, passage_length_m: float, has_second_door: bool) -> None:
        """Add the walls on both sides of the passage. A second door is at the left side of the room."""
        wall_width_m = (self.room_width_m - passage_width_m) / 2
        is_mapped = self.rng.random() >= UNMAPPED_WALL_PROBABILITY
        left_end_y = self.room_width_m - SECOND_DOOR_WIDTH_M if has_second_door else self.room_width_m
        for start_y, end_y in ((0.0, wall_width_m), (self.room_width_m - wall_width_m, left_end_y)):
            pose = (PASSAGE_X_M, (start_y + end_y) / 2, 0.0)
            size_m = (passage_length_m, end_y - start_y)
            self.obstacles.append(Box(pose=pose, size=size_m, height=WALL_HEIGHT_M, mapped=is_mapped))
