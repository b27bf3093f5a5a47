"""Work arrays for the sensor layers, since kernels cannot allocate memory."""

import numpy as np
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field
from pepper_model.robot.sensors import BEAM_COUNT
from pepper_perception.depth.depth_scan import COLUMN_COUNT

from pepper_localmap.mapping.point_buffer import POINT_CAPACITY
from pepper_localmap.tracking.clustering import MAX_HIT_COUNT, ClusterBuffer


class MappingScratch(Record):
    """Holds nothing from one update of the local map to the next."""

    cluster_buffer: ClusterBuffer
    # Per beam or column.
    is_hit_matched: Array = array_field("u1", MAX_HIT_COUNT)  # Whether a stored point already represents the hit.
    beam_end_x: Array = array_field("f8", BEAM_COUNT)  # In the odometry frame.
    beam_end_y: Array = array_field("f8", BEAM_COUNT)
    free_ranges_m: Array = array_field("f8", COLUMN_COUNT)
    occluder_ranges_m: Array = array_field("f8", COLUMN_COUNT)
    # Per stored point.
    beam_coordinates: Array = array_field("f4", POINT_CAPACITY)
    laser_ranges_m: Array = array_field("f4", POINT_CAPACITY)
    is_visible: Array = array_field("u1", POINT_CAPACITY)
    visible_indices: Array = array_field("u2", POINT_CAPACITY)


@kernel
def collect_visible_indices(scratch: MappingScratch, point_count: int) -> int:
    """Write the indices at which `is_visible` is set to `visible_indices`, and return their number."""
    visible_count = np.uint64(0)
    for index in range(point_count):
        # The points are unordered, so a branch here would be mispredicted.
        scratch.visible_indices[visible_count] = index
        visible_count += scratch.is_visible[index]
    return int(np.int64(visible_count))
