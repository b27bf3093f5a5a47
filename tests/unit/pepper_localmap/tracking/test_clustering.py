import numpy as np
import pytest
from pepper_localmap.tracking.clustering import PERSON_HALF_DEPTH_M, ClusterBuffer, append_hit, cluster_hits
from pepper_model.geometry.se2 import IDENTITY_POSE


def compute_clusters(lateral_positions_m, is_dynamic=True):
    buffer = ClusterBuffer.create()
    for y in lateral_positions_m:
        append_hit(buffer, 2.0, float(y), is_dynamic)
    cluster_hits(buffer, IDENTITY_POSE, 0.05, 0.05)
    return buffer.clusters[: buffer.cluster_count]


def test_cluster_hits_one_person_center_is_behind_surface():
    (cluster,) = compute_clusters(np.linspace(-0.2, 0.2, 5))
    assert (cluster.x, cluster.y) == pytest.approx((2.0 + PERSON_HALF_DEPTH_M, 0.0))


def test_cluster_hits_wide_dynamic_segment_is_split():
    assert len(compute_clusters(np.linspace(-0.5, 0.5, 11))) == 2


def test_cluster_hits_wide_static_segment_is_discarded():
    assert len(compute_clusters(np.linspace(-1.0, 1.0, 21), is_dynamic=False)) == 0


def test_cluster_hits_occluded_person_has_larger_uncertainty():
    assert compute_clusters([0.0])[0].position_std_m > compute_clusters(np.linspace(-0.2, 0.2, 5))[0].position_std_m
