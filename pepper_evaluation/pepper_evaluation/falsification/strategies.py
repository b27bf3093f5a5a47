"""Hypothesis strategies for whole scenarios.

Every number is a whole count of hundredths, which Hypothesis's hill climbing can vary and a reader can check. Objects
and people are placed relative to the doors, the route and the goal, because elsewhere they rarely affect the robot.
"""

import math
from dataclasses import dataclass, field
from typing import Any, get_args

from hypothesis import assume
from hypothesis import strategies as st
from pepper_sim.generators.obstacle_courses import CLIFF_DEPTH_RANGE_M, HEIGHT_RANGE_M, Surface, create_partition
from pepper_sim.people.body_geometry import HandPosture, SeatType
from pepper_sim.scenarios.schema import Box, Cylinder, Drop, Obstacle, Person, Robot, Scenario, Sunlight, Table

from pepper_evaluation.falsification.plausibility import is_plausible

TIME_LIMIT_S = 180.0
MAX_DOOR_COUNT = 2
MAX_OBSTACLE_COUNT = 4
MAX_GROUP_COUNT = 3
WALL_MARGIN_M = 0.4

ROOM_LENGTH_RANGE_M = (5.0, 8.0)
ROOM_WIDTH_RANGE_M = (1.4, 7.0)
ENDPOINT_END_WALL_DISTANCE_RANGE_M = (WALL_MARGIN_M, 1.5)
PARTITION_THICKNESS_RANGE_M = (0.08, 1.2)  # The door in a thick partition is a short corridor.
DOOR_WIDTH_RANGE_M = (0.7, 1.6)
FULL_TURN_RANGE_RAD = (-3.14, 3.14)

OBSTACLE_OFFSET_RANGE_M = (-0.8, 0.8)
LOW_HEIGHT_RANGE_M = (HEIGHT_RANGE_M[0], 0.15)
TALL_HEIGHT_RANGE_M = (HEIGHT_RANGE_M[1], 2.2)
SHALLOW_CLIFF_DEPTH_RANGE_M = (CLIFF_DEPTH_RANGE_M[0], 0.2)
THIN_RANGE_M = (0.01, 0.1)
SIZE_RANGE_M = (0.25, 3.0)
TABLE_SIZE_RANGE_M = (0.4, 1.8)
TABLE_HEIGHT_RANGE_M = (0.3, 1.15)
RADIUS_RANGE_M = (0.1, 0.5)
SUNLIGHT_DROPOUT_RANGE = (0.5, 1.0)

PERSON_OFFSET_RANGE_M = (-0.3, 0.3)
COMPANION_DISTANCE_RANGE_M = (0.45, 1.6)
ADULT_HEIGHT_RANGE_M = (1.55, 2.0)
CHILD_HEIGHT_RANGE_M = (0.7, 1.54)
FIDGET_RANGE_M = (0.0, 0.08)
WALKING_SPEED_RANGE_MPS = (0.3, 1.6)
PATH_HALF_LENGTH_RANGE_M = (0.8, 3.0)

Position = tuple[float, float]


@dataclass
class _ScenarioSampler:
    """Draws the parts of one scenario.

    Attributes:
        anchors: The positions in the map frame near which objects and people are placed.
    """

    draw: st.DrawFn
    room_size_m: tuple[float, float] = field(init=False)
    anchors: list[Position] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.room_size_m = (self.draw_number(ROOM_LENGTH_RANGE_M), self.draw_number(ROOM_WIDTH_RANGE_M))

    def draw_number(self, *ranges: tuple[float, float]) -> float:
        """Return a multiple of 0.01 from one of `ranges`."""
        lower, upper = self.draw(st.sampled_from(ranges))
        return self.draw(st.integers(round(100 * lower), round(100 * upper))) / 100

    def draw_empty_scenario(self) -> Scenario:
        """Return the room with the robot's task and perhaps a partition, and set `anchors`."""
        length_m, width_m = self.room_size_m
        y_range_m = (WALL_MARGIN_M, width_m - WALL_MARGIN_M)
        start = (self.draw_number(ENDPOINT_END_WALL_DISTANCE_RANGE_M), self.draw_number(y_range_m))
        goal_x = round(length_m - self.draw_number(ENDPOINT_END_WALL_DISTANCE_RANGE_M), 2)
        goal = (goal_x, self.draw_number(y_range_m))
        middle_x = round(length_m / 2, 2)
        door_count = self.draw(st.integers(0, MAX_DOOR_COUNT))
        doors = [(self.draw_number(y_range_m), self.draw_number(DOOR_WIDTH_RANGE_M)) for _ in range(door_count)]
        partition = []
        if doors:
            thickness_m = self.draw_number(PARTITION_THICKNESS_RANGE_M)
            partition = create_partition(middle_x, thickness_m, width_m, doors, is_mapped=self.draw(st.booleans()))
        passages = [(middle_x, y) for y, _ in doors] or [(middle_x, (start[1] + goal[1]) / 2)]
        self.anchors = [*passages, *passages, self._draw_free_position(), goal]  # A passage is twice as likely.
        robot = Robot(start=(*start, self.draw_number(FULL_TURN_RANGE_RAD)), goal=goal)
        return Scenario(room=self.room_size_m, robot=robot, time_limit=TIME_LIMIT_S, obstacles=tuple(partition))

    def draw_obstacle(self) -> Obstacle:
        """Return an obstacle of any type and surface."""
        obstacle_type = self.draw(st.sampled_from(("box", "cylinder", "table", "drop", "sunlight")))
        position = self._draw_anchored_position(OBSTACLE_OFFSET_RANGE_M)
        pose = (*position, self.draw_number(FULL_TURN_RANGE_RAD))
        if obstacle_type == "drop":
            depth_m = self.draw_number(SHALLOW_CLIFF_DEPTH_RANGE_M, CLIFF_DEPTH_RANGE_M)
            return Drop(pose=pose, size=self._draw_size(SIZE_RANGE_M), depth=depth_m)
        if obstacle_type == "sunlight":
            dropout = self.draw_number(SUNLIGHT_DROPOUT_RANGE)
            return Sunlight(pose=pose, size=self._draw_size(SIZE_RANGE_M), blank=dropout)
        surface = self.draw(st.sampled_from(get_args(Surface)))
        if obstacle_type == "table":
            height_m = self.draw_number(TABLE_HEIGHT_RANGE_M)
            return Table(pose=pose, size=self._draw_size(TABLE_SIZE_RANGE_M), height=height_m, surface=surface)
        height_m = self.draw_number(HEIGHT_RANGE_M, LOW_HEIGHT_RANGE_M, TALL_HEIGHT_RANGE_M)
        bottom_m = self.draw_number((0.0, 0.0), (0.0, height_m - THIN_RANGE_M[0]))
        if obstacle_type == "cylinder":
            radius_m = self.draw_number(RADIUS_RANGE_M, THIN_RANGE_M)
            return Cylinder(position=position, radius=radius_m, height=height_m, bottom=bottom_m, surface=surface)
        size_m = self._draw_size(SIZE_RANGE_M, THIN_RANGE_M)
        return Box(pose=pose, size=size_m, height=height_m, bottom=bottom_m, surface=surface)

    def draw_group(self) -> list[Person]:
        """Return a pedestrian, or a stationary person who may have a companion."""
        position = self._draw_anchored_position(PERSON_OFFSET_RANGE_M)
        group_type = self.draw(st.sampled_from(("single", "pair", "pedestrian")))
        if group_type == "pedestrian":
            return [self._draw_pedestrian(position)]
        people = [self._draw_stationary_person(position)]
        if group_type == "pair":
            distance_m = self.draw_number(COMPANION_DISTANCE_RANGE_M)
            companion_position = self._move_position(position, distance_m, self.draw_number(FULL_TURN_RANGE_RAD))
            people.append(self._draw_stationary_person(companion_position))
        return people

    def _draw_stationary_person(self, position: Position) -> Person:
        postures: list[dict[str, Any]] = [{"seat": seat} for seat in get_args(SeatType)] + [{"lying": True}]
        is_standing = self.draw(st.sampled_from((True, True, True, False)))
        return Person(
            pose=(*position, self.draw_number(FULL_TURN_RANGE_RAD)),
            height=self.draw_number(ADULT_HEIGHT_RANGE_M, CHILD_HEIGHT_RANGE_M),
            yields_to=self.draw(st.sampled_from(("touch", "nothing", "speech"))),
            hands=self.draw(st.sampled_from(get_args(HandPosture))),
            fidget=self.draw_number(FIDGET_RANGE_M),
            **({} if is_standing else self.draw(st.sampled_from(postures))),
        )

    def _draw_pedestrian(self, center: Position) -> Person:
        heading_rad = self.draw_number((0.0, 0.0), FULL_TURN_RANGE_RAD)  # A heading of 0 leads through a door.
        half_length_m = self.draw_number(PATH_HALF_LENGTH_RANGE_M)
        return Person(
            path=tuple(self._move_position(center, sign * half_length_m, heading_rad) for sign in (1, -1)),
            height=self.draw_number(ADULT_HEIGHT_RANGE_M, CHILD_HEIGHT_RANGE_M),
            speed=self.draw_number(WALKING_SPEED_RANGE_MPS),
            aware=self.draw(st.booleans()),
        )

    def _draw_size(self, *ranges_m: tuple[float, float]) -> tuple[float, float]:
        return self.draw_number(*ranges_m), self.draw_number(*ranges_m)

    def _draw_free_position(self) -> Position:
        length_m, width_m = self.room_size_m
        return self.draw_number((0.0, length_m)), self.draw_number((0.0, width_m))

    def _draw_anchored_position(self, offset_range_m: tuple[float, float]) -> Position:
        x, y = self.draw(st.sampled_from(self.anchors))
        return self._clip_position(x + self.draw_number(offset_range_m), y + self.draw_number(offset_range_m))

    def _move_position(self, position: Position, distance_m: float, heading_rad: float) -> Position:
        x, y = position
        return self._clip_position(x + distance_m * math.cos(heading_rad), y + distance_m * math.sin(heading_rad))

    def _clip_position(self, x: float, y: float) -> Position:
        """Return the nearest position that is at least WALL_MARGIN_M inside the room, rounded to 1 cm."""
        length_m, width_m = self.room_size_m
        clipped_x = min(max(x, WALL_MARGIN_M), length_m - WALL_MARGIN_M)
        clipped_y = min(max(y, WALL_MARGIN_M), width_m - WALL_MARGIN_M)
        return round(clipped_x, 2), round(clipped_y, 2)


@st.composite
def draw_scenario(draw: st.DrawFn) -> Scenario:
    """Draw a plausible scenario. An obstacle or a person that would make it implausible is omitted."""
    sampler = _ScenarioSampler(draw)
    scenario = sampler.draw_empty_scenario()
    assume(is_plausible(scenario))
    for _ in range(draw(st.integers(0, MAX_GROUP_COUNT))):
        for person in sampler.draw_group():
            scenario = _extend_if_plausible(scenario, people=(*scenario.people, person))
    for _ in range(draw(st.integers(0, MAX_OBSTACLE_COUNT))):
        scenario = _extend_if_plausible(scenario, obstacles=(*scenario.obstacles, sampler.draw_obstacle()))
    return scenario


def _extend_if_plausible(scenario: Scenario, **fields: object) -> Scenario:
    extended_scenario = scenario.model_copy(update=fields)
    return extended_scenario if is_plausible(extended_scenario) else scenario
