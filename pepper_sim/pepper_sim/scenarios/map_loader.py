"""Loads ROS map_server files, and converts their occupied cells to walls."""

import math
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

import cv2
import numpy as np
from pepper_localmap.grid import Grid
from pepper_localmap.planning.costmap import RESOLUTION_M
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import IDENTITY_POSE, Pose
from pepper_model.io.image_loader import load_image
from pepper_model.io.schema_validation import read_yaml
from pepper_model.jit.record import Array
from pydantic import BaseModel, ConfigDict, Field, model_validator

from pepper_sim.physics.primitives import WALL_HEIGHT_M, Solids, concatenate_solids, create_box, create_solids
from pepper_sim.scenarios.schema import CaseInsensitive, Fraction, PlanarPose

MAX_PIXEL_COUNT = 64_000_000
MAX_AREA_M2 = 90_000.0
WALL_THICKNESS_M = 0.1

# The cell values of nav_msgs/OccupancyGrid.
FREE = 0
OCCUPIED = 100
UNKNOWN = -1

MAX_INTENSITY = 255
LUMA_COEFFICIENTS = (0.299, 0.587, 0.114, -0.498)  # Rec. 601. The offset rounds down, as map_server's library does.


class MapMetadata(BaseModel):
    """A map's YAML file. As in map_server, unknown keys are ignored."""

    model_config = ConfigDict(allow_inf_nan=False)

    image: Path
    resolution: Annotated[float, Field(ge=0.001, le=1)]
    origin: PlanarPose
    negate: bool
    occupied_thresh: Fraction
    free_thresh: Fraction
    mode: Annotated[Literal["trinary", "scale", "raw"], CaseInsensitive] = "trinary"

    @model_validator(mode="after")
    def _validate_threshold_order(self) -> Self:
        if self.free_thresh > self.occupied_thresh:
            raise ValueError(
                f"free_thresh: {self.free_thresh:g} is above occupied_thresh, {self.occupied_thresh:g}; swap them"
            )
        return self


class FloorPlan(NamedTuple):
    """A building's obstacle grid, which is True where a cell is not free, and the same obstacles as solids."""

    map: Grid
    walls: Solids


def load_floor_plan(path: Path) -> FloorPlan:
    """Load a map's YAML file and its image, and extract the walls."""
    obstacle_grid = load_obstacle_grid(path)
    return FloorPlan(obstacle_grid, extract_walls(obstacle_grid))


def load_obstacle_grid(path: Path) -> Grid:
    """Return a grid that is True for all but the free cells. Unknown cells count, because mapped walls have gaps."""
    occupancy = load_occupancy_grid(path)
    return _create_bordered_grid(occupancy.cells == FREE, occupancy.resolution_m, occupancy.origin)


def load_keep_out_mask(path: Path) -> Grid:
    """Return a grid that is True where a Nav2 keep-out mask is occupied. Unknown cells are allowed."""
    occupancy = load_occupancy_grid(path)
    return occupancy.with_cells(occupancy.cells == OCCUPIED)


def load_occupancy_grid(path: Path) -> Grid:
    """Return a map's cells as FREE, OCCUPIED or UNKNOWN. Raises InputError if a file is invalid.

    The result is map_server's, except that a value between the two thresholds is UNKNOWN in every mode.
    """
    if path.suffix.lower() in (".pgm", ".png"):
        raise InputError(f"{path}: is an image; name the map's YAML file, which gives its scale and origin")
    metadata = read_yaml(path, MapMetadata)
    try:
        image = load_image(path.parent / metadata.image, MAX_PIXEL_COUNT)
    except InputError as error:
        raise InputError(f"{path}: image: {error}") from error
    if image.width * image.height * metadata.resolution**2 > MAX_AREA_M2:
        raise InputError(
            f"{path}: resolution: at {metadata.resolution:g} m per pixel the map covers more than {MAX_AREA_M2:g} m2; "
            "crop it or correct the value"
        )
    gray_image = image if image.mode == "L" else image.convert("RGBA").convert("RGB").convert("L", LUMA_COEFFICIENTS)
    cells = _build_occupancy_table(metadata)[np.asarray(gray_image)]
    if image.has_transparency_data and metadata.mode != "raw":
        cells[np.asarray(image.convert("RGBA").getchannel("A")) < MAX_INTENSITY] = UNKNOWN
    return Grid(cells[::-1], metadata.resolution, Pose(*metadata.origin))


def create_empty_room(length_m: float, width_m: float) -> FloorPlan:
    """Return the floor plan of a rectangular room from (0, 0) to (length_m, width_m)."""
    is_free = np.ones((max(round(width_m / RESOLUTION_M), 1), max(round(length_m / RESOLUTION_M), 1)), bool)
    offset_m = WALL_THICKNESS_M / 2
    side_size_m = (length_m + 2 * WALL_THICKNESS_M, WALL_THICKNESS_M)
    end_size_m = (WALL_THICKNESS_M, width_m)
    walls = [
        *(create_box(Pose(length_m / 2, y, 0.0), side_size_m, WALL_HEIGHT_M) for y in (-offset_m, width_m + offset_m)),
        *(create_box(Pose(x, width_m / 2, 0.0), end_size_m, WALL_HEIGHT_M) for x in (-offset_m, length_m + offset_m)),
    ]
    return FloorPlan(_create_bordered_grid(is_free, RESOLUTION_M, IDENTITY_POSE), concatenate_solids(walls))


def extract_walls(obstacle_grid: Grid) -> Solids:
    """Return boxes that cover exactly the obstacle cells that are adjacent to a free cell.

    Each run of such cells in a row becomes a box, and identical runs in consecutive rows are merged.
    """
    is_near_free = cv2.dilate((~obstacle_grid.cells).view(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    runs = _find_row_runs(obstacle_grid.cells & is_near_free)
    rows, start_columns, end_columns = np.array(runs)[:, np.lexsort(runs)]

    starts_box = np.ones(len(rows), bool)
    starts_box[1:] = (np.diff(rows) != 1) | (np.diff(start_columns) != 0) | (np.diff(end_columns) != 0)
    row_counts = np.diff(np.flatnonzero(starts_box), append=len(rows))
    start_columns = start_columns[starts_box]
    end_columns = end_columns[starts_box]

    center_rows = rows[starts_box] + (row_counts - 1) / 2
    x, y = obstacle_grid.get_centers(center_rows, (start_columns + end_columns - 1) / 2).T
    return create_solids(
        len(x),
        x=x,
        y=y,
        half_x=(end_columns - start_columns) * obstacle_grid.resolution_m / 2,
        half_y=row_counts * obstacle_grid.resolution_m / 2,
        cos=math.cos(obstacle_grid.origin.yaw),
        sin=math.sin(obstacle_grid.origin.yaw),
        top=WALL_HEIGHT_M,
    )


def _build_occupancy_table(metadata: MapMetadata) -> Array:
    """Return the cell value for each of the 256 intensities."""
    # Single precision, as in map_server, matters for an intensity that is exactly on a threshold.
    intensities = np.arange(MAX_INTENSITY + 1, dtype=np.float32)
    if metadata.mode == "raw":
        occupancies = np.where(intensities <= OCCUPIED, intensities / OCCUPIED, np.nan)
    elif metadata.negate:
        occupancies = intensities / MAX_INTENSITY
    else:
        occupancies = 1 - intensities / MAX_INTENSITY
    is_free = occupancies <= np.float32(metadata.free_thresh)
    is_occupied = occupancies >= np.float32(metadata.occupied_thresh)
    return np.select([is_free, is_occupied], [FREE, OCCUPIED], UNKNOWN).astype(np.int8)


def _create_bordered_grid(is_free: Array, resolution_m: float, origin: Pose) -> Grid:
    """Return an obstacle grid with an added border of obstacle cells, so that nothing can leave the map."""
    return Grid(~is_free, resolution_m, origin).pad(1, True)


def _find_row_runs(cells: Array) -> tuple[Array, Array, Array]:
    """Return the row, the start column and the exclusive end column of each horizontal run of True cells."""
    rows, edge_columns = np.nonzero(np.diff(cells, axis=1, prepend=False, append=False))
    return rows[::2], edge_columns[::2], edge_columns[1::2]
