"""The scenario file format. Field names are YAML keys, and values are in m, rad and s, in the map frame."""

import math
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from pepper_sim.people.body_geometry import ADULT_HEIGHT_M, HandPosture, SeatType
from pepper_sim.people.motion import MAX_WAYPOINTS

FORMAT_VERSION = 1
MAX_PERSON_COUNT = 500
MAX_OBSTACLE_COUNT = 5000
MAX_LENGTH_M = 200.0
MAX_TIME_LIMIT_S = 3600.0
MAX_YAW_RAD = math.tau + 0.1  # One turn, rounded generously. A larger value is probably in degrees.
DEFAULT_GOAL_TOLERANCE_M = 0.25


def _create_tuple_validator(*element_names: str) -> BeforeValidator:
    """Return a validator that requires a list with one number for each of `element_names`."""

    def validate_length(value: object) -> object:
        if not isinstance(value, list | tuple) or len(value) != len(element_names):
            layout = ", ".join(element_names)
            raise ValueError(f"should be {len(element_names)} numbers, written [{layout}] with decimal points")
        return value

    return BeforeValidator(validate_length)


def _create_list_validator(max_count: int) -> BeforeValidator:
    """Return a validator that limits a list's length, before its entries are validated, and accepts an empty key."""

    def validate_length(value: object) -> object:
        if isinstance(value, list | tuple) and len(value) > max_count:
            raise ValueError(f"has {len(value):,} entries; keep at most {max_count:,}")
        return () if value is None else value  # YAML gives None for a key whose entries are all commented out.

    return BeforeValidator(validate_length)


def _validate_yaw(yaw_rad: float) -> float:
    if abs(yaw_rad) > MAX_YAW_RAD:
        raise ValueError(f"{yaw_rad:g} is more than a full turn; give the angle in radians")
    return yaw_rad


def _normalize_keyword(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _normalize_type_key(entry: object) -> object:
    """Normalize an obstacle's `type` before pydantic uses it as the discriminator."""
    if isinstance(entry, dict) and "type" in entry:
        return entry | {"type": _normalize_keyword(entry["type"])}
    return entry


def _expand_home_directory(path: Path) -> Path:
    return path.expanduser() if path.parts[:1] == ("~",) else path


CaseInsensitive = BeforeValidator(_normalize_keyword)

FilePath = Annotated[Path, AfterValidator(_expand_home_directory)]
Coordinate = Annotated[float, Field(ge=-1e4, le=1e4)]
Length = Annotated[float, Field(gt=0, le=MAX_LENGTH_M)]
Height = Annotated[float, Field(gt=0, le=10)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Yaw = Annotated[float, AfterValidator(_validate_yaw)]
Position = Annotated[tuple[Coordinate, Coordinate], _create_tuple_validator("x", "y")]
PlanarPose = Annotated[tuple[Coordinate, Coordinate, Yaw], _create_tuple_validator("x", "y", "yaw")]
Size = Annotated[tuple[Length, Length], _create_tuple_validator("length", "width")]
YieldTrigger = Literal["speech", "touch", "nothing"]


class Section(BaseModel):
    """Base class of the file's mappings. They are immutable, and reject unknown keys and non-finite numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Robot(Section):
    """The robot's task. It has arrived when its distance from `goal` is at most `within`."""

    start: PlanarPose
    goal: Position
    within: Annotated[float, Field(ge=0.1, le=10)] = DEFAULT_GOAL_TOLERANCE_M


class PhysicalObject(Section):
    """Base class of the obstacles that have a surface."""

    surface: Annotated[Literal["matte", "black", "glass"], CaseInsensitive] = "matte"


class Table(PhysicalObject):
    """A thin top on four legs."""

    type: Literal["table"] = "table"
    pose: PlanarPose
    size: Size
    height: Height = 0.74


class Prism(PhysicalObject):
    """Base class of boxes and cylinders, which extend from `bottom` to `height` above the floor.

    A `mapped` prism is on the robot's map. The simulated detector always reports the limb `mistaken_for` at its center.
    """

    height: Height
    bottom: Annotated[float, Field(ge=0)] = 0.0
    mapped: bool = False
    mistaken_for: Annotated[Literal["hand", "arm"] | None, CaseInsensitive] = None

    @model_validator(mode="after")
    def _validate_heights(self) -> Self:
        if self.bottom >= self.height:
            raise ValueError(
                f"`bottom` must be below `height`, but {self.bottom:g} is not below {self.height:g}; "
                "both are measured from the floor"
            )
        return self


class Box(Prism):
    """A box that is centered on `pose`."""

    type: Literal["box"] = "box"
    pose: PlanarPose
    size: Size


class Cylinder(Prism):
    """An upright cylinder."""

    type: Literal["cylinder"] = "cylinder"
    position: Position
    radius: Length


class Drop(Section):
    """A cliff: a rectangular hole in the floor."""

    type: Literal["drop"] = "drop"
    pose: PlanarPose
    size: Size
    depth: Height = 0.17  # One stair step.


class Sunlight(Section):
    """A rectangular patch in which the fraction `blank` of the depth pixels is invalid."""

    type: Literal["sunlight"] = "sunlight"
    pose: PlanarPose
    size: Size
    blank: Fraction = 0.8


Obstacle = Annotated[
    Table | Box | Cylinder | Drop | Sunlight, Field(discriminator="type"), BeforeValidator(_normalize_type_key)
]


class Person(Section):
    """A person who stands, sits or lies at `pose`, or who walks back and forth along `path`."""

    pose: PlanarPose | None = None
    yields_to: Annotated[YieldTrigger, CaseInsensitive] = "speech"
    path: Annotated[tuple[Position, ...], Field(min_length=2, max_length=MAX_WAYPOINTS)] | None = None
    speed: Annotated[float, Field(gt=0, le=3)] = 1.2
    aware: bool = True
    height: Annotated[float, Field(ge=0.5, le=2.4)] = ADULT_HEIGHT_M
    hands: Annotated[HandPosture, CaseInsensitive] = "hanging"
    fidget: Annotated[float, Field(ge=0, le=0.2)] = 0.0
    seat: Annotated[SeatType | None, CaseInsensitive] = None
    lying: bool = False

    @model_validator(mode="after")
    def _validate_exclusive_keys(self) -> Self:
        if (self.pose is None) == (self.path is None):
            raise ValueError("give either `pose`, for a stationary person, or `path`, for a pedestrian")
        if (self.seat or self.lying) and self.path:
            raise ValueError("a person with `lying` or `seat` cannot walk; give `pose` instead of `path`")
        if self.seat and self.lying:
            raise ValueError("give `seat` or `lying`, not both")
        return self


class RecordedPeople(Section):
    """An ETH/UCY trajectory file, played from `start_time`, with `offset` added to every position."""

    file: FilePath
    start_time: Annotated[float, Field(ge=0)] = 0.0
    offset: Position = (0.0, 0.0)
    repeats: bool = False


class Scenario(Section):
    """The top level of a scenario file."""

    version: Annotated[int, Field(ge=1, le=FORMAT_VERSION)] = FORMAT_VERSION
    map: FilePath | None = None
    room: Size | None = None
    keep_out: FilePath | None = None
    robot: Robot
    time_limit: Annotated[float, Field(gt=0, le=MAX_TIME_LIMIT_S)] = 300.0
    obstacles: Annotated[tuple[Obstacle, ...], _create_list_validator(MAX_OBSTACLE_COUNT)] = ()
    people: Annotated[tuple[Person, ...], _create_list_validator(MAX_PERSON_COUNT)] = ()
    recorded_people: RecordedPeople | None = None

    @model_validator(mode="after")
    def _validate_floor_plan(self) -> Self:
        if (self.map is None) == (self.room is None):
            raise ValueError("map, room: give one of them, either `map: FILE.yaml` or `room: [length, width]`")
        return self
