"""A scenario converted to solids and people, from which episodes start."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from pepper_localmap.grid import Grid
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import Pose
from pepper_model.io.schema_validation import read_yaml, validate_content
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M

from pepper_sim.people.body_geometry import create_body, create_lying_body, create_recorded_person_body
from pepper_sim.people.motion import SWAY_AMPLITUDE_M, People, PersonState, assign_waypoints, update_body_solids
from pepper_sim.people.trajectory_playback import TrajectoryPlayback
from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.primitives import (
    NO_OWNER,
    SUNLIGHT_HEIGHT_M,
    BodyPart,
    Solid,
    Solids,
    SurfaceType,
    concatenate_solids,
    create_box,
    create_solids,
    get_solid_pose,
)
from pepper_sim.physics.robot import initialize_robot
from pepper_sim.physics.world import WorldState
from pepper_sim.scenarios.map_loader import FloorPlan, create_empty_room, load_floor_plan, load_keep_out_mask
from pepper_sim.scenarios.schema import Box, Cylinder, Drop, Obstacle, Person, Prism, Scenario, Sunlight, Table

BUILTIN_SCENARIO_DIRECTORY = Path(__file__).parent / "builtin"
BUILTIN_SCENARIO_NAMES = ("doorway", "paper-room", "party")
DEMO_SCENARIO_PATH = BUILTIN_SCENARIO_DIRECTORY / "doorway.yaml"

TABLE_TOP_THICKNESS_M = 0.03
TABLE_LEG_RADIUS_M = 0.02
TABLE_LEG_INSET_M = 0.06
MAX_WALK_START_TIME_S = 3.0

_SURFACE_TYPES = {"matte": SurfaceType.MATTE, "black": SurfaceType.BLACK, "glass": SurfaceType.GLASS}
_MISTAKEN_PARTS = {None: BodyPart.OTHER, "hand": BodyPart.HAND, "arm": BodyPart.FOREARM}


class Scene:
    """The initial geometry of a scenario, in the map frame. Episodes work on copies of its solids and people.

    Attributes:
        goal: The robot's goal. Shape (2,).
        map: The robot's map: True for walls, unknown space and `mapped` obstacles.
        keep_out: True where the robot may not drive, or None.
        playback: The scenario's recorded people, or None.
        walls: The solids of the floor plan.
        furniture: The solids of the scenario's obstacles.
        solids: The walls, the furniture and the bodies of the people, in that order.
        people: The scenario's `people`, followed by the recorded people.
    """

    def __init__(
        self,
        scenario: Scenario,
        source: str = "generated",
        base_directory: Path = Path(),
        floor_plan: FloorPlan | None = None,
    ) -> None:
        """Build the scene. Raises InputError if a file that `scenario` names is invalid.

        Args:
            scenario: The validated scenario.
            source: Its name in error messages and reports.
            base_directory: The directory to which its paths are relative.
            floor_plan: Its `map`, if that is already loaded.
        """
        self.scenario = scenario
        self.source = source
        self.goal = np.array(scenario.robot.goal)
        if scenario.room:
            floor_plan = create_empty_room(*scenario.room)
        elif floor_plan is None:
            with self._add_error_context("map"):
                floor_plan = load_floor_plan(base_directory / str(scenario.map))
        self.map = floor_plan.map.with_cells(floor_plan.map.cells.copy())
        self.walls = floor_plan.walls
        with self._add_error_context("keep_out"):
            self.keep_out = load_keep_out_mask(base_directory / scenario.keep_out) if scenario.keep_out else None
        with self._add_error_context("recorded_people.file"):
            recorded_people = scenario.recorded_people
            self.playback = TrajectoryPlayback(recorded_people, base_directory) if recorded_people else None
        self.furniture = concatenate_solids([create_obstacle_solids(obstacle) for obstacle in scenario.obstacles])
        for obstacle in scenario.obstacles:
            if isinstance(obstacle, Prism) and obstacle.mapped:
                _mark_solid(self.map, create_obstacle_solids(obstacle)[0])
        self.solids, self.people = self._create_solids_and_people()

    @classmethod
    def from_file(cls, path: Path) -> "Scene":
        """Load and validate a scenario file. `path` may also be one of BUILTIN_SCENARIO_NAMES."""
        if str(path) in BUILTIN_SCENARIO_NAMES and not path.is_file():
            path = BUILTIN_SCENARIO_DIRECTORY / f"{path}.yaml"
        scene = cls(read_yaml(path, Scenario), str(path), path.parent)
        scene.validate_positions()
        return scene

    @classmethod
    def from_map(cls, path: Path, start: tuple[float, ...], goal: tuple[float, ...]) -> "Scene":
        """Create and validate a scene with only the map at `path`, a `start` (x, y, yaw) and a `goal` (x, y)."""
        scenario = validate_content({"map": path, "robot": {"start": start, "goal": goal}}, Scenario, str(path))
        scene = cls(scenario, str(path))
        scene.validate_positions()
        return scene

    def validate_positions(self) -> None:
        """Raise InputError if the robot cannot occupy its start or its goal, or if a person is off the map."""
        start = np.array(self.scenario.robot.start[:2])
        for key, position in (("robot.start", start), ("robot.goal", self.goal)):
            self._validate_on_map(key, position)
            if self.map.get_values(position):
                problem = "is inside a wall or unknown space; move it onto free floor"
                raise self._create_position_error(key, position, problem)
            if self.keep_out and self.keep_out.contains(position) and self.keep_out.get_values(position):
                raise self._create_position_error(key, position, "is in a keep-out zone; move it, or change the mask")
        for index, person in enumerate(self.scenario.people):
            if person.pose:
                self._validate_on_map(f"people[{index}].pose", np.array(person.pose[:2]))
        if compute_clearance(self.solids, start[0], start[1], 2 * BASE_RADIUS_M, NO_OWNER) <= BASE_RADIUS_M:
            raise InputError(
                f"{self.source}: robot.start: the robot would overlap a wall, an obstacle or a person; "
                f"move it more than {BASE_RADIUS_M} m clear"
            )

    def initialize_world(
        self, world: WorldState, parameters: SimulationParameters, rng: np.random.Generator
    ) -> tuple[Solids, People]:
        """Start an episode in a zeroed `world`, and return new copies of the solids and the people for it."""
        initialize_robot(world.robot, Pose(*self.scenario.robot.start), parameters, rng)
        people = self.people.copy()
        people["sway_phase_rad"] = rng.uniform(0.0, math.tau, len(people))
        people["start_time_s"] = rng.uniform(0.0, MAX_WALK_START_TIME_S, len(people))
        return self.solids.copy(), people

    def _create_solids_and_people(self) -> tuple[Solids, People]:
        """Return all solids and all people at their initial positions."""
        bodies = [_create_person_body(person) for person in self.scenario.people]
        if self.playback:
            bodies += [create_recorded_person_body()] * len(self.playback)
        static_solid_count = len(self.walls) + len(self.furniture)

        people = PersonState.create_array(len(bodies))
        people["solid_count"] = [len(body) for body in bodies]
        people["first_solid_index"] = static_solid_count + np.cumsum(people["solid_count"]) - people["solid_count"]
        for index, description in enumerate(self.scenario.people):
            _initialize_person(people[index], description)
        if self.playback:
            self.playback.update_positions(people[len(self.scenario.people) :], -math.inf)

        solids = concatenate_solids([self.walls, self.furniture, *bodies])
        solids["owner_index"][static_solid_count:] = np.repeat(np.arange(len(people)), people["solid_count"])
        for person in people:
            update_body_solids(person, solids, 0.0, 0.0)
        return solids, people

    def _validate_on_map(self, key: str, position: Array) -> None:
        if not self.map.contains(position):
            raise self._create_position_error(key, position, "is off the map; move it onto free floor")

    def _create_position_error(self, key: str, position: Array, problem: str) -> InputError:
        return InputError(f"{self.source}: {key}: ({position[0]:g}, {position[1]:g}) {problem}")

    @contextmanager
    def _add_error_context(self, key: str) -> Iterator[None]:
        """Prefix the message of an InputError with the scenario's name and `key`."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.source}: {key}: {error}") from error


def create_obstacle_solids(obstacle: Obstacle) -> Solids:
    """Return the solids that represent one entry of a scenario's `obstacles`."""
    match obstacle:
        case Cylinder(position=(x, y)):
            solids = create_solids(1, x=x, y=y, radius=obstacle.radius, bottom=obstacle.bottom, top=obstacle.height)
        case Box():
            solids = create_box(Pose(*obstacle.pose), obstacle.size, obstacle.height, obstacle.bottom)
        case Table():
            solids = _create_table_solids(obstacle)
        case Drop():
            return create_box(Pose(*obstacle.pose), obstacle.size, 0.0, -obstacle.depth, surface_type=SurfaceType.CLIFF)
        case Sunlight():
            return create_box(
                Pose(*obstacle.pose),
                obstacle.size,
                top_m=SUNLIGHT_HEIGHT_M,
                bottom_m=SUNLIGHT_HEIGHT_M,
                surface_type=SurfaceType.SUNLIGHT,
                depth_dropout=obstacle.blank,
            )
    solids["surface_type"] = _SURFACE_TYPES[obstacle.surface]
    if isinstance(obstacle, Prism):
        solids["mistaken_for"] = _MISTAKEN_PARTS[obstacle.mistaken_for]
    return solids


def _create_table_solids(table: Table) -> Solids:
    """Return the table's top, followed by its four legs."""
    pose = Pose(*table.pose)
    underside_m = max(table.height - TABLE_TOP_THICKNESS_M, 0.0)
    leg_offset_m = np.maximum(np.array(table.size) / 2 - TABLE_LEG_INSET_M, 0.0)
    x, y = pose.to_parent(leg_offset_m * [(1, 1), (1, -1), (-1, -1), (-1, 1)]).T
    legs = create_solids(4, x=x, y=y, radius=TABLE_LEG_RADIUS_M, top=underside_m)
    return concatenate_solids([create_box(pose, table.size, table.height, underside_m), legs])


def _mark_solid(grid: Grid, solid: Solid) -> None:
    """Set the cells whose centers `solid` covers. A solid that is thinner than a cell still marks one."""
    half_cell_m = grid.resolution_m / 2
    rows, columns = grid.get_disk_indices(np.array((solid.x, solid.y)), solid.bounding_radius + grid.resolution_m)
    centers_local = get_solid_pose(solid).to_local(grid.get_centers(rows, columns))
    half_extents_m = np.maximum((solid.half_x, solid.half_y), half_cell_m)
    distances_m = np.hypot(*np.maximum(np.abs(centers_local) - half_extents_m, 0.0).T)
    is_covered = distances_m <= max(solid.radius - half_cell_m, 0.0)
    grid.cells[rows[is_covered], columns[is_covered]] = True


def _create_person_body(description: Person) -> Solids:
    if description.lying:
        return create_lying_body(description.height)
    return create_body(description.height, description.hands, description.seat)


def _initialize_person(person: PersonState, description: Person) -> None:
    """Set a zeroed `person` from its entry in the scenario."""
    person.is_aware = description.aware
    person.sway_amplitude_m = 0.0 if description.lying else SWAY_AMPLITUDE_M
    person.fidget_amplitude_m = description.fidget
    if description.path:
        (x, y), (next_x, next_y) = description.path[:2]
        person["pose"] = (x, y, math.atan2(next_y - y, next_x - x))
        person.is_patrolling = True
        assign_waypoints(person, np.array(description.path), description.speed, 0.0)
    else:
        person["pose"] = description.pose
