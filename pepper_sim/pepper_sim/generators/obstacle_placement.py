"""Places random furniture and standing people on free floor."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from pepper_model.jit.record import Array

from pepper_sim.people.body_geometry import create_body
from pepper_sim.people.motion import SWAY_AMPLITUDE_M
from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.primitives import NO_OWNER, Solids, concatenate_solids, create_solids
from pepper_sim.scenarios.scene import create_obstacle_solids
from pepper_sim.scenarios.schema import Box, Cylinder, Obstacle, Person, Table

MAX_PLACEMENT_ATTEMPTS = 100

ADULT_HEIGHT_RANGE_M = (1.5, 2.0)
TABLE_LENGTH_RANGE_M = (0.8, 1.8)
TABLE_WIDTH_RANGE_M = (0.6, 0.9)
TABLE_HEIGHT_RANGE_M = (0.7, 0.78)
BOX_LENGTH_RANGE_M = (0.2, 1.0)
BOX_WIDTH_RANGE_M = (0.2, 0.7)
BOX_HEIGHT_RANGE_M = (0.15, 1.5)
BOX_PLACEMENT_RADIUS_M = 0.3  # Less than a large box needs, so boxes may touch other objects.
POLE_RADIUS_RANGE_M = (0.03, 0.25)
POLE_HEIGHT_RANGE_M = (0.3, 2.0)

PositionSampler: TypeAlias = Callable[[float], Array]  # From an object's radius in m to a position, shape (2,).


class ObstaclePlacer:
    """Collects the `obstacles` and `people` of a scenario, and samples new ones that avoid them and `walls`."""

    def __init__(self, rng: np.random.Generator, sample_position: PositionSampler, walls: Solids | None = None) -> None:
        self.obstacles: list[Obstacle] = []
        self.people: list[Person] = []
        self._rng = rng
        self._sample_position = sample_position
        self._solids = create_solids(0) if walls is None else walls

    def add_random_objects(
        self, table_count: int = 0, box_count: int = 0, pole_count: int = 0, standing_person_count: int = 0
    ) -> None:
        """Sample and add tables, boxes, poles, and adults who never yield, in that order."""
        for _ in range(table_count):
            self.add_obstacle(self.sample_table())
        for _ in range(box_count):
            self.add_obstacle(self.sample_box())
        for _ in range(pole_count):
            self.add_obstacle(self.sample_pole())
        for _ in range(standing_person_count):
            height_m = self._rng.uniform(*ADULT_HEIGHT_RANGE_M)
            body = create_body(height_m)
            radius_m = float(np.max(np.abs(body["left"]) + body["radius"])) + SWAY_AMPLITUDE_M
            person = Person(pose=self.sample_free_pose(radius_m), yields_to="nothing", height=height_m)
            self.add_person(person, radius_m)

    def add_obstacle(self, obstacle: Obstacle) -> None:
        """Add `obstacle` without checking for overlap."""
        self.obstacles.append(obstacle)
        self._solids = concatenate_solids([self._solids, create_obstacle_solids(obstacle)])

    def add_person(self, person: Person, radius_m: float) -> None:
        """Add a stationary `person`, and reserve a disk of `radius_m` around that person."""
        assert person.pose is not None
        self.people.append(person)
        footprint = create_solids(1, x=person.pose[0], y=person.pose[1], radius=radius_m, top=person.height)
        self._solids = concatenate_solids([self._solids, footprint])

    def sample_table(self) -> Table:
        """Return a random table on free floor, without adding it."""
        size_m = (self._rng.uniform(*TABLE_LENGTH_RANGE_M), self._rng.uniform(*TABLE_WIDTH_RANGE_M))
        pose = self.sample_free_pose(math.hypot(*size_m) / 2)
        return Table(pose=pose, size=size_m, height=self._rng.uniform(*TABLE_HEIGHT_RANGE_M))

    def sample_box(self) -> Box:
        """Return a random box on free floor, without adding it."""
        size_m = (self._rng.uniform(*BOX_LENGTH_RANGE_M), self._rng.uniform(*BOX_WIDTH_RANGE_M))
        pose = self.sample_free_pose(BOX_PLACEMENT_RADIUS_M)
        return Box(pose=pose, size=size_m, height=self._rng.uniform(*BOX_HEIGHT_RANGE_M))

    def sample_pole(self) -> Cylinder:
        """Return a random cylinder on free floor, without adding it."""
        radius_m = self._rng.uniform(*POLE_RADIUS_RANGE_M)
        height_m = self._rng.uniform(*POLE_HEIGHT_RANGE_M)
        return Cylinder(position=self.sample_free_pose(radius_m)[:2], radius=radius_m, height=height_m)

    def sample_free_pose(self, radius_m: float) -> tuple[float, float, float]:
        """Return a pose at which a disk overlaps nothing or, after MAX_PLACEMENT_ATTEMPTS, the last one sampled."""
        for _ in range(MAX_PLACEMENT_ATTEMPTS):
            x, y = self._sample_position(radius_m)
            if compute_clearance(self._solids, x, y, radius_m, NO_OWNER) >= radius_m:
                break
        return x, y, self._rng.uniform(-math.pi, math.pi)
