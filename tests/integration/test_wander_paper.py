"""The wander paper's task, inputs and metrics, across the packages that implement them."""

import numpy as np
import pytest
from pepper_evaluation.suites.wander import run_wander_episode
from pepper_evaluation.summary import summarize_episodes
from pepper_evaluation.types import BenchmarkConfig
from pepper_model.geometry.se2 import Pose
from pepper_perception.depth.augmentation import preprocess_depth
from pepper_policies.learned.virtual_depth import render_virtual_depth
from pepper_runtime.options import StackOptions
from pepper_sim.episodes.runner import run_episode
from pepper_sim.episodes.wander_task import COLLISION_REWARD, WanderEpisode
from support.scenes import TABLE, create_room_scene


def test_wander_episode_table_above_the_lasers_ends_in_a_collision():
    episode = WanderEpisode(create_room_scene(obstacles=[TABLE]), 3, np.random.default_rng(0))
    rewards = []
    while not episode.is_done:
        rewards.append(episode.step(np.array((1.0, 0.0, 0.0))))
    assert rewards == [1.0] * (len(rewards) - 1) + [COLLISION_REWARD]
    assert episode.pose.x == pytest.approx(3.6 - 0.28, abs=0.2)


def test_default_wander_policy_avoids_collisions_at_speed_and_covers_floor():
    summary = summarize_episodes([run_wander_episode(BenchmarkConfig(), seed) for seed in range(100_000, 100_004)])
    assert summary["success"] >= 0.75
    assert summary["V"] > 0.28
    assert summary["covered_m2"] > 10


def test_render_virtual_depth_wall_resembles_the_camera_image():
    wall = {"type": "box", "pose": [2.6, 2.6, 0.3], "size": [0.1, 1.6], "height": 2.5}
    episode = WanderEpisode(create_room_scene((1, 2, 0), size=(12, 12), obstacles=[wall]), 3, np.random.default_rng(0))
    surface_map = Pose(2.6, 2.6, 0.3).to_parent(np.column_stack([np.full(17, -0.05), np.linspace(-0.8, 0.8, 17)]))
    camera_image = preprocess_depth(episode.render_images()[0]).astype(int)
    error_with_wall = np.abs(camera_image - render_virtual_depth(episode.pose.to_local(surface_map)))
    error_without_wall = np.abs(camera_image - render_virtual_depth(np.zeros((0, 2))))
    assert error_with_wall[8:, :70].mean() < 0.2 * error_without_wall[8:, :70].mean()


def test_navigation_with_scan_registration_arrives():
    result = run_episode(create_room_scene(obstacles=[TABLE]), 0, StackOptions(register_scans=True))
    assert result.outcome == "arrived"
