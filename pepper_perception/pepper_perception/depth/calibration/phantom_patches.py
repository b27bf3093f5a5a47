"""Detection of fixed phantom patches, such as the lenses of Pepper's eyes cause at the top of the depth image.

A phantom keeps its depth while the camera turns and pitches, which no real surface does. The rows that contain one are
cropped, because invalidated pixels would look like a black obstacle.
"""

from pepper_model.geometry.se2 import wrap_angle
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field

# One pixel is sampled for each cell of a grid over the top third of the image.
CELL_COLUMN_COUNT = 32
CELL_ROW_COUNT = 10
IMAGE_HEIGHT_CELLS = 3 * CELL_ROW_COUNT
DEPTH_TOLERANCE_FRACTION = 0.02
MIN_YAW_SPAN_RAD = 0.95  # The depth of a wall changes by at least 12% over this angle, three times the tolerance.
MIN_PITCH_SPAN_RAD = 0.2  # The depth of a horizontal surface does not change with yaw.
MIN_FRAME_COUNT = 8
MIN_PHANTOM_CELL_COUNT = 6


class PhantomCell(Record):
    """A run of images in which one pixel had the same depth. Yaws are relative to `first_yaw_rad`."""

    depth_mm: float
    frame_count: int
    first_yaw_rad: float
    min_yaw_rad: float
    max_yaw_rad: float
    min_pitch_rad: float
    max_pitch_rad: float


class PhantomDetector(Record):
    """The cells, indexed by [row from the top, column]. They persist across images."""

    cells: RecordArray[PhantomCell] = array_field(PhantomCell, (CELL_ROW_COUNT, CELL_COLUMN_COUNT))


@kernel
def detect_phantom_rows(detector: PhantomDetector, depth_mm: Array, yaw_rad: float, pitch_rad: float) -> int:
    """Update `detector` with an image and the camera's angles in the odometry frame, and return the rows to crop."""
    height, width = depth_mm.shape
    phantom_count = 0
    end_row = 0
    for row in range(CELL_ROW_COUNT):
        v = row * height // IMAGE_HEIGHT_CELLS
        for column in range(CELL_COLUMN_COUNT):
            cell = detector.cells[row, column]
            _update_cell(cell, float(depth_mm[v, column * (width - 1) // (CELL_COLUMN_COUNT - 1)]), yaw_rad, pitch_rad)
            if _is_phantom(cell):
                phantom_count += 1
                end_row = row + 1
    return end_row * height // IMAGE_HEIGHT_CELLS if phantom_count >= MIN_PHANTOM_CELL_COUNT else 0


@kernel
def _update_cell(cell: PhantomCell, depth_mm: float, yaw_rad: float, pitch_rad: float) -> None:
    if abs(depth_mm - cell.depth_mm) < DEPTH_TOLERANCE_FRACTION * cell.depth_mm:
        relative_yaw_rad = wrap_angle(yaw_rad - cell.first_yaw_rad)
        cell.frame_count += 1
        cell.min_yaw_rad = min(cell.min_yaw_rad, relative_yaw_rad)
        cell.max_yaw_rad = max(cell.max_yaw_rad, relative_yaw_rad)
        cell.min_pitch_rad = min(cell.min_pitch_rad, pitch_rad)
        cell.max_pitch_rad = max(cell.max_pitch_rad, pitch_rad)
    elif depth_mm > cell.depth_mm or not _is_phantom(cell):  # A nearer surface may hide a phantom.
        cell.depth_mm = depth_mm
        cell.frame_count = 1
        cell.first_yaw_rad = yaw_rad
        cell.min_yaw_rad = 0.0
        cell.max_yaw_rad = 0.0
        cell.min_pitch_rad = pitch_rad
        cell.max_pitch_rad = pitch_rad


@kernel
def _is_phantom(cell: PhantomCell) -> bool:
    return (
        cell.frame_count >= MIN_FRAME_COUNT
        and cell.max_yaw_rad - cell.min_yaw_rad > MIN_YAW_SPAN_RAD
        and cell.max_pitch_rad - cell.min_pitch_rad > MIN_PITCH_SPAN_RAD
    )
