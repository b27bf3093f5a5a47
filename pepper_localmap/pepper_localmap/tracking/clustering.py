"""Groups the hits of one sensor reading into person-sized clusters. Positions are in the odometry frame."""

from pepper_model.geometry.se2 import Pose, compute_norm
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Record, RecordArray, array_field
from pepper_model.robot.sensors import BEAM_COUNT
from pepper_perception.depth.depth_scan import COLUMN_COUNT

MAX_HIT_COUNT = max(BEAM_COUNT, COLUMN_COUNT)
MAX_HIT_SEPARATION_M = 0.33  # Between the hits of adjacent rays in one segment.
PERSON_WIDTH_M = 0.55
MIN_PERSON_WIDTH_M = 0.35  # A narrower cluster is a partly occluded person.
PERSON_HALF_DEPTH_M = 0.15  # From the visible surface to the center.
PERSON_COUNT_ROUNDING = 0.6  # Added to a segment's width in persons before truncation.
SPLIT_STD_FACTOR = 1.5  # The center of a cluster that was split from a wider segment is less certain.
MAX_STATIC_SEGMENT_PERSONS = 2  # Static clusters of a wider segment are a wall.


class Hit(Record):
    """The end point of one ray. It is dynamic if it lies in space that was recently observed to be free."""

    x: float
    y: float
    is_dynamic: bool


class Cluster(Record):
    """The estimated center of one person-sized group of hits."""

    x: float
    y: float
    position_std_m: float
    hit_count: int
    is_dynamic: bool
    is_associated: bool  # With a track.


class ClusterBuffer(Record):
    """Work arrays for the hits of one reading and their clusters."""

    hit_count: int
    hits: RecordArray[Hit] = array_field(Hit, MAX_HIT_COUNT)
    cluster_count: int
    clusters: RecordArray[Cluster] = array_field(Cluster, MAX_HIT_COUNT)


@kernel
def append_hit(buffer: ClusterBuffer, x: float, y: float, is_dynamic: bool) -> None:
    """Append a hit. Hits must be appended in the order of their rays."""
    hit = buffer.hits[buffer.hit_count]
    hit.x = x
    hit.y = y
    hit.is_dynamic = is_dynamic
    buffer.hit_count += 1


@kernel
def cluster_hits(buffer: ClusterBuffer, sensor_pose: Pose, ray_spacing_rad: float, position_std_m: float) -> None:
    """Replace the buffer's clusters by those of its hits, and remove the hits.

    Args:
        buffer: Holds the hits of one reading.
        sensor_pose: The origin of the rays.
        ray_spacing_rad: The angle between adjacent rays.
        position_std_m: Standard deviation of the center of a fully visible person, for this sensor.
    """
    buffer.cluster_count = 0
    first_index = 0
    for end_index in range(1, buffer.hit_count + 1):
        if end_index == buffer.hit_count or not _is_same_segment(buffer.hits[end_index - 1], buffer.hits[end_index]):
            _split_segment(buffer, first_index, end_index, sensor_pose, ray_spacing_rad, position_std_m)
            first_index = end_index
    buffer.hit_count = 0


@kernel
def _compute_separation_m(first_hit: Hit, second_hit: Hit) -> float:
    return compute_norm(first_hit.x - second_hit.x, first_hit.y - second_hit.y)


@kernel
def _is_same_segment(first_hit: Hit, second_hit: Hit) -> bool:
    is_same_class = first_hit.is_dynamic == second_hit.is_dynamic
    max_separation_m = MAX_HIT_SEPARATION_M if is_same_class else MAX_HIT_SEPARATION_M / 2
    return _compute_separation_m(first_hit, second_hit) < max_separation_m


@kernel
def _split_segment(
    buffer: ClusterBuffer,
    first_index: int,
    end_index: int,
    sensor_pose: Pose,
    ray_spacing_rad: float,
    position_std_m: float,
) -> None:
    """Append one cluster per person width, since people side by side form a single segment."""
    hit_count = end_index - first_index
    width_m = _compute_separation_m(buffer.hits[first_index], buffer.hits[end_index - 1])
    person_count = min(max(int(width_m / PERSON_WIDTH_M + PERSON_COUNT_ROUNDING), 1), hit_count)
    cluster_std_m = position_std_m if person_count == 1 else position_std_m * SPLIT_STD_FACTOR
    for person_index in range(person_count):
        cluster_first = first_index + hit_count * person_index // person_count
        cluster_end = first_index + hit_count * (person_index + 1) // person_count
        _fill_next_cluster(buffer, cluster_first, cluster_end, sensor_pose, ray_spacing_rad, cluster_std_m)
        if buffer.clusters[buffer.cluster_count].is_dynamic or person_count <= MAX_STATIC_SEGMENT_PERSONS:
            buffer.cluster_count += 1


@kernel
def _fill_next_cluster(
    buffer: ClusterBuffer,
    first_index: int,
    end_index: int,
    sensor_pose: Pose,
    ray_spacing_rad: float,
    position_std_m: float,
) -> None:
    """Write the cluster of a range of hits at `cluster_count`. Occlusion makes its center less certain."""
    sum_x = 0.0
    sum_y = 0.0
    dynamic_count = 0
    for index in range(first_index, end_index):
        hit = buffer.hits[index]
        sum_x += hit.x
        sum_y += hit.y
        if hit.is_dynamic:
            dynamic_count += 1
    hit_count = end_index - first_index
    dx = sum_x / hit_count - sensor_pose.x
    dy = sum_y / hit_count - sensor_pose.y
    range_m = max(compute_norm(dx, dy), PERSON_HALF_DEPTH_M)
    center_scale = 1.0 + PERSON_HALF_DEPTH_M / range_m
    occluded_width_m = max(MIN_PERSON_WIDTH_M - hit_count * range_m * ray_spacing_rad, 0.0)
    cluster = buffer.clusters[buffer.cluster_count]
    cluster.x = sensor_pose.x + dx * center_scale
    cluster.y = sensor_pose.y + dy * center_scale
    cluster.position_std_m = position_std_m + 0.5 * occluded_width_m
    cluster.hit_count = hit_count
    cluster.is_dynamic = dynamic_count >= hit_count / 2
    cluster.is_associated = False
