"""Ray drawing on square grids whose indices wrap around, so that the window follows the robot without copying."""

from pepper_model.geometry.se2 import Pose
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array

FRACTION_BITS = 20  # Of the fixed-point cell coordinates.


@kernel
def draw_ray(
    cells: Array,
    cell_size_m: float,
    origin: Pose,
    direction: tuple[float, float],
    start_m: float,
    end_m: float,
    step_cells: float,
    value: float,
) -> None:
    """Write `value` to the cells along a ray.

    Args:
        cells: A square grid whose edge length is a power of two, indexed by [row, column].
        cell_size_m: Edge length of a cell.
        origin: The ray's origin in the grid's frame. Its yaw is ignored.
        direction: The displacement per meter of `start_m` and `end_m`. It need not have unit length.
        start_m: The first distance that is written.
        end_m: The distance beyond which nothing is written.
        step_cells: The distance between samples, in cells.
        value: The value to write.
    """
    scale = 2.0**FRACTION_BITS
    index_mask = len(cells) - 1
    x = int((origin.x + start_m * direction[0]) / cell_size_m * scale)
    y = int((origin.y + start_m * direction[1]) / cell_size_m * scale)
    dx = int(step_cells * direction[0] * scale)
    dy = int(step_cells * direction[1] * scale)
    for _ in range(int((end_m - start_m) / (step_cells * cell_size_m) + 1.0)):
        cells[(y >> FRACTION_BITS) & index_mask, (x >> FRACTION_BITS) & index_mask] = value
        x += dx
        y += dy
