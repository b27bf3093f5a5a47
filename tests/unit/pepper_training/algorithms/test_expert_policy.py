import numpy as np
from pepper_evaluation.suites.wander import compute_covered_area_m2
from pepper_sim.episodes.wander_task import WanderEpisode
from pepper_training.algorithms.expert_policy import compute_expert_label
from support.scenes import TABLE, create_room_scene


def test_expert_room_with_a_table_covers_floor_without_collision():
    episode = WanderEpisode(create_room_scene(obstacles=[TABLE]), 2, np.random.default_rng(0))
    positions = []
    while not episode.is_done:
        episode.step(compute_expert_label(episode)[:3])
        positions.append(episode.pose.xy)
    assert not episode.has_collided
    assert compute_covered_area_m2(np.array(positions)) > 8
